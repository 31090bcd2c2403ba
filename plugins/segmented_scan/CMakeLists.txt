# The two algorithms share most of their code. Each has a file of its own name, so that the loader opens no other.
set(shared initial_value.hpp layout.hpp strips.cuh tile_heads.cuh lines_host.hpp stretch_host.hpp)
kiln_add_plugin(scan_by_key SOURCES scan_by_key.cpp KERNELS scan_by_key.cuh scan_by_key_host.hpp ${shared})
kiln_add_plugin(segmented_scan
  SOURCES segmented_scan.cpp
  KERNELS segmented_scan.cuh offsets.cuh mark_segments.cuh equal_lengths.cuh columns.cuh column_look_back.cuh patch.cuh
          small.cuh positions.hpp segmented_scan_host.hpp columns_host.hpp ${shared})
