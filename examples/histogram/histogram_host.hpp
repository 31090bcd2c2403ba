#include <algorithm>

void run(kiln::arg::samples samples, kiln::Count n, kiln::arg::bin_of bin_of, kiln::arg::counts counts,
         kiln::Count bins) {
  std::fill_n(counts, bins, 0);
  for (kiln::Count i = 0; i < n; ++i) {
    if (const kiln::Count b = bin_of(samples[i]); b >= 0 && b < bins) ++counts[b];
  }
}
