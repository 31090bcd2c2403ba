foreach(example first wordcount)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE kiln::kiln)
endforeach()

# The jobs of docs/jobs.md.
add_executable(group_by jobs/group_by_main.cpp)
add_executable(moving_average jobs/moving_average_main.cpp)
add_executable(deduplicate jobs/deduplicate_main.c jobs/deduplicate.c)
foreach(job group_by moving_average deduplicate)
  target_link_libraries(${job} PRIVATE kiln::kiln)
endforeach()

# Each folder is a project of its own, which tests/install builds against an installed Kiln. Here they only enter
# compile_commands.json, for editors and the linter, with this build standing in for the package.
if(KILN_BUILD_TESTS)
  file(TOUCH "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/KilnConfig.cmake")
  foreach(project histogram c_plugin c_host cpp_host)
    add_subdirectory(${project} EXCLUDE_FROM_ALL)
  endforeach()
endif()
