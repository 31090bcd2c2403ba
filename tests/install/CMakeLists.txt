# Kiln as outsiders meet it. All of these work in one folder, whose path has a space and an accent.
set(work "${CMAKE_CURRENT_BINARY_DIR}/tést folder")
set(environment "WORK=${work}" "KILN_SOURCE=${PROJECT_SOURCE_DIR}" "KILN_BUILD=${PROJECT_BINARY_DIR}"
                "KILN_CUDA_ROOT=${KILN_CUDA_ROOT}" "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kiln-cache"
                "CC=${CMAKE_C_COMPILER}" "CXX=${CMAKE_CXX_COMPILER}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}"
                "CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}")

if(KILN_INSTALL)
  add_test(NAME install/tree COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tree.sh")
  add_test(NAME install/projects COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/projects.sh")
  add_test(NAME host/examples_installed COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/examples.sh" host)
  add_test(NAME cuda/examples_installed COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/examples.sh" cuda)
  set_tests_properties(install/tree PROPERTIES FIXTURES_SETUP tree)
  set_tests_properties(install/projects PROPERTIES FIXTURES_REQUIRED tree FIXTURES_SETUP projects)
  set_tests_properties(host/examples_installed cuda/examples_installed PROPERTIES FIXTURES_REQUIRED projects)
endif()
add_test(NAME install/subproject COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/subproject.sh")

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT "${environment}")
set_tests_properties(install/subproject PROPERTIES COST 100)

add_executable(dlopen_host dlopen_host.c)
target_link_libraries(dlopen_host PRIVATE kiln_headers ${CMAKE_DL_LIBS})
set_target_properties(dlopen_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
