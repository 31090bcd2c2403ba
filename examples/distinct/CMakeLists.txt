cmake_minimum_required(VERSION 3.25)
project(Distinct VERSION 1.0 LANGUAGES CXX)

find_package(Kiln REQUIRED)
kiln_add_plugin(distinct NAME acme.distinct SOURCES distinct.cpp)
