kiln_add_plugin(segmented_sort
  SOURCES segmented_sort.cpp
  KERNELS segmented_sort.cuh sort_short.cuh sort_listed.cuh merge_long.cuh move_wide.cuh team_sort.cuh tag_sort.cuh
          sort_by_counting.cuh transpose.cuh lists.cuh columns.cuh segments.hpp layout.hpp segmented_sort_host.hpp)
