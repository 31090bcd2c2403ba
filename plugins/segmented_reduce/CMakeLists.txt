kiln_add_plugin(segmented_reduce
  SOURCES segmented_reduce.cpp
  KERNELS segmented_reduce.cuh segments.cuh thin.cuh window.cuh batch.cuh long.cuh columns.cuh layout.hpp bounds.hpp
          segmented_reduce_host.hpp)
