# Each folder here is a plugin. libkiln finds them in kiln/plugins beside itself.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/kiln/plugins")

# A host links kiln::algorithms for the plugins' typed calls, such as kiln/reduce.hpp.
add_library(kiln_algorithms INTERFACE)
add_library(kiln::algorithms ALIAS kiln_algorithms)
target_link_libraries(kiln_algorithms INTERFACE kiln::kiln)

file(GLOB plugin_lists CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
foreach(plugin_list IN LISTS plugin_lists)
  cmake_path(GET plugin_list PARENT_PATH plugin)
  add_subdirectory(${plugin})
  add_dependencies(kiln_algorithms ${plugin})
  target_include_directories(kiln_algorithms INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/${plugin}/include>")
endforeach()
