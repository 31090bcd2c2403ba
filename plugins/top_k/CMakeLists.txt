# The two algorithms share most of their code. Each has a file of its own name, so that the loader opens no other.
set(shared block_select.cuh block_sort.cuh filter.cuh keys.cuh layout.hpp lists.cuh merge_lists.cuh sample.hpp
           select_host.hpp)
kiln_add_plugin(top_k SOURCES top_k.cpp KERNELS top_k.cuh top_k_host.hpp ${shared})
kiln_add_plugin(segmented_top_k
  SOURCES segmented_top_k.cpp
  KERNELS segmented_top_k.cuh segmented_top_k_host.hpp segments.hpp warp_select.cuh ${shared})
