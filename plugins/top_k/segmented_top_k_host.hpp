// Threads first share out the short segments, and then work together on each long one.
#include "segments.hpp"
#include "select_host.hpp"

void run(kiln::arg::keys_in keys_in, kiln::arg::keys_out keys_out, kiln::Count count, kiln::Count k,
         kiln::arg::begin begin, kiln::arg::end end, kiln::arg::op less, kiln::arg::indices_out indices_out,
         kiln::arg::values_in values_in, kiln::arg::values_out values_out, kiln::Count length, kiln::Count stride,
         kiln::Count n) {
  using namespace top;
  const HostSelect select{keys_in, keys_out, k, less, indices_out, values_in, values_out};
  const Segments segments(keys_in, values_in, count, begin, end,
                          {.k = k, .length = length, .stride = host::larger(stride, 1), .items = n});
  Count items = 0;
  for (Count i = 0; i < count; ++i) items += segments[i].length;

  // A segment is long only if it is also a large share of all, since threads otherwise have enough segments each.
  constexpr Count kChunks = 256;
  const Count longest = host::larger(HostSelect::kLongestAlone, items / 64);
  const Count bytes = items * host::kItemBytes<kiln::arg::keys_in> + count * host::smaller(k, longest) * 256;
  host::for_chunks({count, host::larger(count / kChunks, 1)}, bytes, [=](const host::Range& range) {
    HostSelect::Buffers buffers;
    for (Count i = range.first; i < range.end; ++i) {
      if (const Segment segment = segments[i]; segment.length <= longest) select.alone(segment, buffers);
    }
  });
  for (Count i = 0; i < count && items > longest; ++i) {
    if (const Segment segment = segments[i]; segment.length > longest) select.shared(segment);
  }
}
