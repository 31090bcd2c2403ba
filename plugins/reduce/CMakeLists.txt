kiln_add_plugin(reduce SOURCES reduce.cpp KERNELS reduce.cuh shares.hpp reduce_host.hpp)
