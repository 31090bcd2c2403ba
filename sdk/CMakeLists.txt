add_library(kiln_sdk INTERFACE)
add_library(kiln::sdk ALIAS kiln_sdk)
target_include_directories(kiln_sdk INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(kiln_sdk INTERFACE kiln_headers)

set_property(GLOBAL PROPERTY KILN_SDK_INCLUDE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/include")
include(cmake/KilnAddPlugin.cmake)
