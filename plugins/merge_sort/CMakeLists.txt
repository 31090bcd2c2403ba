kiln_add_plugin(merge_sort
  SOURCES merge_sort.cpp
  KERNELS merge_sort.cuh records.cuh merge.cuh sort_tiles.cuh cut.cuh merge_runs.cuh wide.cuh layout.hpp merge_sort_host.hpp)
