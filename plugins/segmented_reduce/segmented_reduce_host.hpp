// segmented_reduce on the host target.
#include "bounds.hpp"
#include "kiln/device/host_fold.hpp"

void run(kiln::arg::in in, kiln::arg::out out, kiln::Count segments, kiln::arg::begin begin, kiln::arg::end end,
         kiln::arg::op op, kiln::arg::init init, kiln::Count length, kiln::Count stride, kiln::Count /*longest*/) {
  const kiln::Count step = kiln::constant::columns ? stride : 1;
  segmented::check_stride(segments, step);
  for (kiln::Count s = 0; s < segments; ++s) {
    kiln::Count first = step == 1 ? s * length : s / step * length * step + s % step;
    kiln::Count count = length;
    if constexpr (begin.present) {
      const segmented::Range range{begin[s], end[s]};
      segmented::check_segment(range, in);
      first = range.begin;
      count = range.length();
    }
    if (count > 0) {
      const auto total = kiln::fold_tree(in, first, count, op, step);
      out.store(s, init ? op(*init, total) : total);
    } else if (init) {
      out.store(s, *init);
    }
  }
}
