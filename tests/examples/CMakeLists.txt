find_package(Python3 COMPONENTS Interpreter REQUIRED)
if(TARGET wordcount)
  add_test(NAME examples/wordcount COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_wordcount.py" $<TARGET_FILE:wordcount>)
  add_test(NAME examples/first COMMAND first host)
  set_tests_properties(examples/first PROPERTIES PASS_REGULAR_EXPRESSION "farthest -7, sum 3")
  set_tests_properties(examples/wordcount examples/first PROPERTIES ENVIRONMENT "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache-of-examples")
endif()

# The functions of examples/jobs on each target, and then their programs.
add_executable(kiln-job-tests jobs.cpp "${PROJECT_SOURCE_DIR}/examples/jobs/deduplicate.c")
target_include_directories(kiln-job-tests PRIVATE "${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(kiln-job-tests PRIVATE kiln_test_support)
target_compile_options(kiln-job-tests PRIVATE -O1)
foreach(target host cuda)
  add_test(NAME ${target}/jobs COMMAND kiln-job-tests)
  set_tests_properties(${target}/jobs PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
    ENVIRONMENT "KILN_TEST_TARGET=${target};KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kiln-cache")
endforeach()

function(add_job_test job output)
  if(TARGET ${job}_job)
    add_test(NAME examples/${job} COMMAND ${job}_job host)
    set_tests_properties(examples/${job} PROPERTIES PASS_REGULAR_EXPRESSION "${output}"
      ENVIRONMENT "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kiln-cache")
  endif()
endfunction()
add_job_test(group_by "2025, shop 7: sum 6, count 2, minimum 1.5")
add_job_test(moving_average "after 300 samples: 0.9509")
add_job_test(deduplicate "order 3: paid\norder 7: shipped")
