cmake_minimum_required(VERSION 3.25)
project(CHost LANGUAGES C)

find_package(Kiln REQUIRED)
add_executable(c_host host.c)
target_link_libraries(c_host PRIVATE kiln::kiln)
