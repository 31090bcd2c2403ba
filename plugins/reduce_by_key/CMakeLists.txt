kiln_add_plugin(reduce_by_key SOURCES reduce_by_key.cpp
                KERNELS reduce_by_key.cuh count_runs.cuh carry.cuh reduce_by_key_host.hpp)
