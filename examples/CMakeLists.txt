foreach(example first wordcount)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE kiln::kiln)
endforeach()

# The jobs of docs/jobs.md. Their targets have a suffix, since a plugin may have the same name.
add_executable(group_by_job jobs/group_by_main.cpp)
add_executable(moving_average_job jobs/moving_average_main.cpp)
add_executable(deduplicate_job jobs/deduplicate_main.c jobs/deduplicate.c)
foreach(job group_by moving_average deduplicate)
  target_link_libraries(${job}_job PRIVATE kiln::kiln)
  set_target_properties(${job}_job PROPERTIES OUTPUT_NAME ${job})
endforeach()

# Each folder is a project of its own, which tests/install builds against an installed Kiln. Here they only enter
# compile_commands.json, for editors and the linter, with this build standing in for the package.
if(KILN_BUILD_TESTS)
  file(TOUCH "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/KilnConfig.cmake")
  foreach(project histogram distinct c_plugin c_host cpp_host)
    add_subdirectory(${project} EXCLUDE_FROM_ALL)
  endforeach()
endif()
