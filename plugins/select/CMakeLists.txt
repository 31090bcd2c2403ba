kiln_add_plugin(select SOURCES select.cpp KERNELS select.cuh select_host.hpp)
