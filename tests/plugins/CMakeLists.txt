# Libraries for the tests of the loader and of the conformance kit. They stay out of libkiln's search path.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:kiln>/fixtures")
set(CMAKE_SHARED_MODULE_PREFIX "")

foreach(twin 1 2)
  kiln_add_plugin(twin${twin} SOURCES twin.cpp)
  target_compile_definitions(twin${twin} PRIVATE TWIN="${twin}")
endforeach()
kiln_add_plugin(faulty SOURCES faulty.cpp KERNELS faulty.cuh)
set_target_properties(faulty PROPERTIES LINK_OPTIONS "")
kiln_add_plugin(careless SOURCES careless.cpp KERNELS careless.cuh)
kiln_add_plugin(endless SOURCES careless.cpp KERNELS careless.cuh)
target_compile_definitions(endless PRIVATE ENDLESS)
kiln_add_plugin(promising SOURCES promising.cpp KERNELS promising.cuh)
kiln_add_plugin(adoptive SOURCES adoptive.cpp)

add_library(blank MODULE blank.c)
add_library(old_nvjitlink SHARED old_nvjitlink.c)
add_library(orphan MODULE blank.c)
target_link_libraries(orphan PRIVATE "-Wl,--no-as-needed" old_nvjitlink)
set_target_properties(orphan PROPERTIES SKIP_BUILD_RPATH ON)

add_dependencies(kiln-tests twin1 twin2 blank orphan)
set_source_files_properties(../loader/toolchains.cpp TARGET_DIRECTORY kiln-tests
                            PROPERTIES COMPILE_DEFINITIONS "CUDA_ROOT=\"${KILN_CUDA_ROOT}\"")

# Kiln's own plugins pass the kit. Where there is no GPU, the other checks still run, and the test shows as skipped.
# tests/cards builds them for every architecture, so one serves here.
get_property(plugins GLOBAL PROPERTY KILN_PLUGINS)
foreach(plugin IN LISTS plugins)
  add_test(NAME conformance/${plugin} COMMAND kiln_cli plugins check --arch 90 --skip-status 77
                                              "$<TARGET_FILE:${plugin}>")
endforeach()
foreach(target host cuda)
  add_test(NAME ${target}/plugin_verbs COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/verbs.sh" ${target} "$<TARGET_FILE:kiln_cli>"
                                               "$<TARGET_FILE_DIR:faulty>")
endforeach()
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
                     ENVIRONMENT "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kiln-cache")
