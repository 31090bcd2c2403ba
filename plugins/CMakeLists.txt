# Each folder here is a plugin. libkiln finds them in kiln/plugins beside itself.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:kiln>/kiln/plugins")

# A parent project may well have targets named `scan` or `select`.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(KILN_PLUGIN_TARGET_PREFIX kiln_)
endif()

# With code and constants in one segment, a plugin loads with fewer mappings and page faults.
include(CheckLinkerFlag)
check_linker_flag(CXX LINKER:-z,noseparate-code KILN_LINKER_JOINS_SEGMENTS)
if(KILN_LINKER_JOINS_SEGMENTS)
  add_link_options(LINKER:-z,noseparate-code)
endif()

# A host that links kiln::kiln gets the plugins built, and their typed calls, such as kiln/reduce.hpp.
file(GLOB plugin_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(plugin_list IN LISTS plugin_lists)
  cmake_path(GET plugin_list PARENT_PATH folder)
  add_subdirectory("${folder}")
  get_directory_property(plugin DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  add_dependencies(kiln ${plugin})
  target_include_directories(kiln INTERFACE "$<BUILD_INTERFACE:${folder}/include>")
  set_property(GLOBAL APPEND PROPERTY KILN_PLUGINS ${plugin})
endforeach()
