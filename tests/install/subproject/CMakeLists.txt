# A parent project that fetches Kiln from KILN_URL.
cmake_minimum_required(VERSION 3.25)
project(Parent LANGUAGES CXX)

function(settings out)
  foreach(name CMAKE_BUILD_TYPE CMAKE_CXX_FLAGS CMAKE_CXX_STANDARD CMAKE_EXPORT_COMPILE_COMMANDS BUILD_SHARED_LIBS
               CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_LIBRARY_OUTPUT_DIRECTORY CMAKE_INSTALL_LIBDIR CMAKE_CUDA_COMPILER)
    string(APPEND all " ${name}=${${name}}")
  endforeach()
  get_directory_property(options COMPILE_OPTIONS)
  set(${out} "${all} ${options}" PARENT_SCOPE)
endfunction()

settings(before)
add_custom_target(reduce)
include(FetchContent)
FetchContent_Declare(Kiln GIT_REPOSITORY "${KILN_URL}" GIT_TAG main)
FetchContent_MakeAvailable(Kiln)
settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "Kiln changed the parent's settings from\n${before}\nto\n${after}")
endif()

# This only shortens the test, which would spend much of its time on parsing these headers.
target_precompile_headers(kiln_core PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex> <ranges>
                                            <set> <unordered_map> <variant> <vector> <fmt/format.h>)
target_precompile_headers(kiln REUSE_FROM kiln_core)

# The sources are those of examples/cpp_host and examples/histogram.
add_executable(cpp_host host.cpp)
target_link_libraries(cpp_host PRIVATE kiln::kiln)
kiln_add_plugin(histogram SOURCES histogram.cpp KERNELS histogram.cuh histogram_host.hpp)
