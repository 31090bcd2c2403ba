cmake_minimum_required(VERSION 3.25)
project(Histogram VERSION 1.0 LANGUAGES CXX)

find_package(Kiln REQUIRED)
kiln_add_plugin(histogram NAME acme.histogram SOURCES histogram.cpp KERNELS histogram.cuh histogram_host.hpp)

enable_testing()
add_subdirectory(test)
