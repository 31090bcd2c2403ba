#include "kiln/device/layout.hpp"
#include "kiln/device/tile.cuh"
#include "visit.hpp"

using namespace kiln;
using Item = arg::items::Item;
using Packed = arg::items::Pack;
using constant::packs, constant::threads;
constexpr int pack = arg::items::pack;
constexpr int full_tile = threads * packs * pack;

// Packs of several 16-byte words would be stored in pieces of sectors, at half the speed, so they go through shared
// memory.
constexpr bool staged = sizeof(Packed) > 16 && sizeof(Item) * full_tile <= 48 * 1024;

KILN_INLINE bool update(Packed& items, const arg::op& op) {
  const Packed before = items;
#pragma unroll
  for (int k = 0; k < pack; ++k) op(items.items[k]);
  return !identical(items, before);
}

KILN_INLINE void update_in_shared(const arg::items& items, Count first, const arg::op& op) {
  __shared__ __align__(16) Packed tile[staged ? threads * packs : 1];
  Loads<threads> loads;
  start_tile(loads, tile->items, items, first, full_tile);
  loads.finish();
  bool changed = false;
#pragma unroll
  for (int p = 0; p < packs; ++p) {
    Packed held;
    BankOrder<Packed>::load(held, tile + p * threads + threadIdx.x);
    changed |= update(held, op);
    BankOrder<Packed>::store(tile + p * threads + threadIdx.x, held);
  }
  if (__syncthreads_or(changed)) store_tile<threads>(items, first, tile->items, full_tile);
}

KILN_INLINE void update_in_registers(const arg::items& items, Count first, const arg::op& op) {
  first += threadIdx.x * pack;
  Packed held[packs];
#pragma unroll
  for (int p = 0; p < packs; ++p) held[p] = items.load_pack(first + p * threads * pack);
#pragma unroll
  for (int p = 0; p < packs; ++p) {
    if (update(held[p], op)) items.store_pack(first + p * threads * pack, held[p]);
  }
}

// Real addresses, whose alignment a mask shows to the compiler, so that it can merge narrow accesses.
KILN_INLINE void visit_packs(const arg::items& items, Count first, const arg::op& op) {
  const auto address = __cvta_generic_to_global(items.address(first + threadIdx.x * pack));
  auto* mine = static_cast<Packed*>(__cvta_global_to_generic(address & -alignof(Packed)));
#pragma unroll
  for (int i = 0; i < packs * pack; ++i) op(mine[i / pack * threads].items[i % pack]);
}

extern "C" __global__ void __launch_bounds__(threads) for_each(arg::items items, Count n, arg::op op, EvenTiles tiles) {
  const Count first = tiles.start(blockIdx.x);
  const int count = tiles.length(blockIdx.x, n);
  if (count == full_tile) {
    if (op.local() && items.writable()) {
      if (staged && items.contiguous()) return update_in_shared(items, first, op);
      if (sizeof(Packed) <= 128 && items.wide(first)) return update_in_registers(items, first, op);
    } else if ((sizeof(Item) < 4 || sizeof(Item) % 16 == 0) && sizeof(Packed) <= 128 && items.contiguous() &&
               items.wide(first)) {
      return visit_packs(items, first, op);
    }
#pragma unroll unroll_if_small(sizeof(Item), 8)
    for (int i = 0; i < packs * pack; ++i) visit(items, first + threadIdx.x + i * threads, op);
    return;
  }
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += threads) visit(items, first + i, op);
}
