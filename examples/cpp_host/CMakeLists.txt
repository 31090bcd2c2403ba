cmake_minimum_required(VERSION 3.25)
project(CppHost LANGUAGES CXX)

find_package(Kiln REQUIRED)
add_executable(cpp_host host.cpp)
target_link_libraries(cpp_host PRIVATE kiln::kiln)
