# The plugins that runtime/children.cpp and runtime/kernels.cpp load. They stay out of libkiln's search path.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:kiln>/fixtures")

kiln_add_plugin(parents SOURCES parents.cpp KERNELS parents.cuh)
kiln_add_plugin(clustered SOURCES clustered.cpp KERNELS clustered.cuh)
kiln_add_plugin(released SOURCES released.cpp KERNELS released.cuh released_host.hpp)
kiln_add_plugin(distinct_example SOURCES "${PROJECT_SOURCE_DIR}/examples/distinct/distinct.cpp")
foreach(plugin parents clustered released distinct_example)
  target_compile_options(${plugin} PRIVATE -O0)
  add_dependencies(kiln-tests ${plugin})
endforeach()

add_test(NAME composition/count_as_blank
         COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -DCOUNT_AS_BLANK
                 "-I$<JOIN:$<TARGET_PROPERTY:parents,INCLUDE_DIRECTORIES>,;-I>" "${CMAKE_CURRENT_SOURCE_DIR}/parents.cpp"
         COMMAND_EXPAND_LISTS)
set_tests_properties(composition/count_as_blank PROPERTIES PASS_REGULAR_EXPRESSION "failed[^\n]*cannot fill a blank")
