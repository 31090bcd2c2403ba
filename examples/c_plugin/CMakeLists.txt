cmake_minimum_required(VERSION 3.25)
project(CountIf VERSION 1.0 LANGUAGES C)

find_package(Kiln REQUIRED)
kiln_add_plugin(count_if NAME acme.count_if SOURCES count_if.c)
