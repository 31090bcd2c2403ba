# A libcuda.so.1 that runs nothing, but applies the limits of cards that are not here. It has a folder to itself, so
# that only the program that links it finds it.
add_library(stand_in_driver SHARED driver/cubin.cpp driver/devices.cpp driver/kernels.cpp driver/memory.cpp)
target_link_libraries(stand_in_driver PUBLIC kiln_cuda_headers)
target_compile_options(stand_in_driver PRIVATE -O0)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                                 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/driver")

kiln_add_plugin(greedy SOURCES greedy/greedy.cpp KERNELS greedy/greedy.cuh)
set_target_properties(greedy PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kiln-card-tests ${sources})
target_link_libraries(kiln-card-tests PRIVATE kiln_test_support kiln::sdk stand_in_driver)
target_compile_definitions(kiln-card-tests PRIVATE GREEDY_PLUGIN="$<TARGET_FILE:greedy>"
                                                   PLUGINS_FOLDER="${PROJECT_SOURCE_DIR}/plugins")
add_dependencies(kiln-card-tests greedy)
target_compile_options(kiln-card-tests PRIVATE -O0)
set_target_properties(kiln-card-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH, which may lead to a real driver.
target_link_options(kiln-card-tests PRIVATE LINKER:--disable-new-dtags)

# Any further arguments are variables of the test's environment.
function(add_card_test name filter)
  add_test(NAME cards/${name} COMMAND kiln-card-tests --filenames-as-tags "${filter}")
  set_tests_properties(cards/${name} PROPERTIES TIMEOUT 3600
    ENVIRONMENT "KILN_TEST_TARGET=host;KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kiln-cache;${ARGN}")
endfunction()

foreach(file builds scratch start)
  add_card_test(${file} "[#${file}]")
endforeach()
foreach(arch 75 80 86 89 90 100 120)
  add_card_test(algorithms:${arch} "[#algorithms]~[largest]" KILN_TEST_ARCH=${arch})
endforeach()
get_property(plugins GLOBAL PROPERTY KILN_PLUGINS)
foreach(plugin IN LISTS plugins)
  get_target_property(algorithm ${plugin} OUTPUT_NAME)
  add_card_test(algorithms:largest:${algorithm} "[#algorithms][largest]" KILN_TEST_ALGORITHM=${algorithm})
endforeach()

# A libcuda.so.1 that does not load is a broken driver, and not a missing one.
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/broken/libcuda.so.1" "")
add_test(NAME cards/broken_driver COMMAND kiln_cli doctor)
set_tests_properties(cards/broken_driver PROPERTIES PASS_REGULAR_EXPRESSION "driver +broken +cannot load"
  ENVIRONMENT "LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/broken;KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kiln-cache")
