kiln_add_plugin(merge_sort
  SOURCES merge_sort.cpp
  KERNELS merge_sort.cuh sort_tiles.cuh cut_runs.cuh find_cut.cuh merge_runs.cuh move_wide.cuh records.cuh run.cuh
          device_count.cuh layout.hpp schedule.hpp merge_sort_host.hpp)
