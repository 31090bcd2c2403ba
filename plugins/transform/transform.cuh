#include "apply.hpp"
#include "kiln/device/layout.hpp"
#include "kiln/device/tile.cuh"

using namespace kiln;
using constant::full_tile, constant::pack, constant::staged, constant::threads;
constexpr bool binary = arg::in2::present;

// `pack` items in a row, in as many of the iterator's own packs as that takes.
template <class It>
struct Run {
  template <Reach R>
  KILN_INLINE void load(const It& items, Count first) {
#pragma unroll
    for (int p = 0; p < pack / It::pack; ++p) packs[p] = items.template load_pack<R>(first + p * It::pack);
  }
  KILN_INLINE void store(const It& items, Count first) const {
#pragma unroll
    for (int p = 0; p < pack / It::pack; ++p) items.store_pack(first + p * It::pack, packs[p]);
  }
  KILN_INLINE auto& operator[](int i) { return packs[i / It::pack].items[i % It::pack]; }

  typename It::Pack packs[pack / It::pack];
};

template <Reach R>
KILN_INLINE void through_registers(const arg::in& in, const arg::in2& in2, const arg::out& out, const arg::op& op,
                                   Count first) {
  constexpr int runs = staged ? 1 : full_tile / (threads * pack);
  first += threadIdx.x * pack;
  Run<arg::in> a[runs];
  Run<arg::in2> b[runs];
#pragma unroll
  for (int r = 0; r < runs; ++r) {
    a[r].template load<R>(in, first + r * threads * pack);
    if constexpr (binary) b[r].template load<R>(in2, first + r * threads * pack);
  }
#pragma unroll
  for (int r = 0; r < runs; ++r) {
    Run<arg::out> result;
#pragma unroll
    for (int i = 0; i < pack; ++i) result[i] = apply(op, a[r][i], [&] { return b[r][i]; });
    result.store(out, first + r * threads * pack);
  }
}

KILN_INLINE void through_shared(const arg::in& in, const arg::in2& in2, const arg::out& out, const arg::op& op,
                                Count first) {
  __shared__ __align__(128) arg::in::Item a[staged ? full_tile : 1];
  __shared__ __align__(128) arg::in2::Item b[staged && binary ? full_tile : 1];
  __shared__ __align__(128) arg::out::Item results[staged ? full_tile : 1];
  Loads<threads> loads;
  start_tile(loads, a, in, first, full_tile);
  if constexpr (binary) start_tile(loads, b, in2, first, full_tile);
  loads.finish();
#pragma unroll 2
  for (int i = threadIdx.x; i < full_tile; i += threads)
    store_item(results, i, apply(op, load_item(a, i), [&]() -> decltype(auto) { return load_item(b, i); }));
  store_tile<threads>(out, first, results, full_tile);
}

extern "C" __global__ void __launch_bounds__(threads)
    transform(arg::in in, arg::out out, Count n, arg::op op, arg::in2 in2, EvenTiles tiles) {
  const Count first = tiles.start(blockIdx.x);
  const int count = tiles.length(blockIdx.x, n);
  if (count == full_tile) {
    if constexpr (staged) {
      return through_shared(in, in2, out, op, first);
    } else if (out.wide(first)) {
      if (in.wide(first) && (!binary || in2.wide(first)))
        return through_registers<Reach::exact>(in, in2, out, op, first);
      if (pack >= 8 && first >= pack && n - first >= full_tile + pack && in.wide<Reach::around>(first) &&
          (!binary || in2.wide<Reach::around>(first)))
        return through_registers<Reach::around>(in, in2, out, op, first);
    }
  }
  in_batches<threads, staged ? 1 : 4>(
      threadIdx.x, count, [&](int i) { return apply(op, in[first + i], [&] { return in2[first + i]; }); },
      [&](int i, const arg::out::Item& result) { out.store(first + i, result); });
}
