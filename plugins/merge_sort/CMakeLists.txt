kiln_add_plugin(merge_sort
  SOURCES merge_sort.cpp
  KERNELS merge_sort.cuh sort_tiles.cuh cut_runs.cuh merge_runs.cuh move_wide.cuh records.cuh device_count.cuh
          layout.hpp schedule.hpp merge_sort_host.hpp)
