kiln_add_plugin(unique SOURCES unique.cpp KERNELS unique.cuh unique_host.hpp)
