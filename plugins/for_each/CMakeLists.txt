kiln_add_plugin(for_each SOURCES for_each.cpp KERNELS for_each.cuh for_each_host.hpp visit.hpp)
