kiln_add_plugin(transform SOURCES transform.cpp KERNELS transform.cuh transform_host.hpp apply.hpp)
