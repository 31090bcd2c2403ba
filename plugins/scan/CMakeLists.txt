kiln_add_plugin(scan SOURCES scan.cpp KERNELS scan.cuh scan_host.hpp)
