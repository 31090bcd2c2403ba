# The code in README.md and docs/ is compiled and run. snippets.py has the rules.
if(NOT KILN_BUILD_EXAMPLES)
  return()
endif()
find_package(Python3 COMPONENTS Interpreter REQUIRED)
set(script "${CMAKE_CURRENT_SOURCE_DIR}/snippets.py")

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
file(GLOB_RECURSE examples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*.[ch]*" "${PROJECT_SOURCE_DIR}/examples/*.py")
file(GLOB typed_calls CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/plugins/*/include/kiln/*.hpp")
add_custom_command(OUTPUT snippets.cpp snippets.c COMMAND Python3::Interpreter "${script}" write .
                   DEPENDS "${script}" ${pages} ${examples} ${typed_calls}
                   COMMENT "Extracting the manual's snippets" VERBATIM)
add_executable(kiln-docs-tests snippets.cpp snippets.c)
target_link_libraries(kiln-docs-tests PRIVATE kiln_test_support kiln::conformance)
target_compile_options(kiln-docs-tests PRIVATE -O0 -Wno-unused -Wno-unused-parameter)

# A snippet loads build/acme.histogram.so.
add_dependencies(kiln-docs-tests histogram)
file(CREATE_LINK "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" "${CMAKE_CURRENT_BINARY_DIR}/build" SYMBOLIC)

set(cache "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kiln-cache")
foreach(target host cuda)
  add_test(NAME ${target}/docs COMMAND kiln-docs-tests [docs])
  set_tests_properties(${target}/docs PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
                       ENVIRONMENT "KILN_TEST_TARGET=${target};${cache}")
endforeach()
if(KILN_BUILD_PYTHON)
  find_package(Python COMPONENTS Interpreter REQUIRED)
  add_test(NAME python/docs COMMAND Python::Interpreter "${script}" run)
  set_tests_properties(python/docs PROPERTIES TIMEOUT 900 ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;${cache}")
endif()
