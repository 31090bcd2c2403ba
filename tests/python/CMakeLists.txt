# A plugin on the C ABI alone, for the Python tests to call by name. It stays out of libkiln's search path.
if(KILN_BUILD_PYTHON)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:kiln>/fixtures")
  kiln_add_plugin(python_count_if NAME acme.count_if SOURCES "${PROJECT_SOURCE_DIR}/examples/c_plugin/count_if.c")
endif()
