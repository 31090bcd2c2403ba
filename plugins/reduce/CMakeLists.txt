kiln_add_plugin(reduce SOURCES reduce.cpp KERNELS reduce.cuh reduce_host.hpp)
