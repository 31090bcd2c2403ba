add_subdirectory(kiln)
if(KILN_BUILD_BENCHMARK)
  add_subdirectory(bench)
endif()
