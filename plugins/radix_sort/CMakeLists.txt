kiln_add_plugin(radix_sort
  SOURCES radix_sort.cpp
  KERNELS radix_sort.cuh count_root.cuh count.cuh lowest_first.cuh plan.cuh children.cuh split.cuh split_levels.cuh
          sort_buckets.cuh sort_few.cuh split_once.cuh digit_look_back.cuh records.cuh layout.hpp schedule.hpp
          radix_sort_host.hpp)
