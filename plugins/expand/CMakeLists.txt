kiln_add_plugin(expand SOURCES expand.cpp KERNELS expand.cuh tile_copies.cuh write_window.cuh layout.hpp expand_host.hpp)
