// Moves a patch between an iterator and shared memory, where its rows lie side by side. It takes the fastest of:
//
//   - one tile, if the patch has whole rows of the array;
//   - words of 16 bytes or smaller ones, if the items are plain memory and each row is aligned for those;
//   - single items.
//
// A bulk copy for each row is no faster than words are. The whole block calls these functions.
#pragma once

#include "kiln/device/tile.cuh"

namespace segment_scan {

using namespace kiln;
using constant::threads;

template <class Item>
struct Patch {
  KILN_INLINE int count() const { return rows * width; }
  KILN_INLINE bool whole_rows() const { return width == stride; }

  // Starts bringing the patch into L2.
  template <class In>
  KILN_INLINE void prefetch(const In& in) const {
    const int pieces = whole_rows() ? 1 : rows;
#pragma unroll 1
    for (int r = threadIdx.x; r < pieces; r += threads) {
      in.prefetch(first + r * stride, first + r * stride + (whole_rows() ? count() : width));
    }
  }

  // It calls `meanwhile()` while the items are on their way, and ends with a barrier.
  template <class In, class Work>
  KILN_INLINE void load(const In& in, Loads<threads>& loads, Work meanwhile) const {
    if (whole_rows()) {
      start_tile(loads, items, in, first, count());
    } else {
      start_rows(in);
    }
    meanwhile();
    finish_words();
    loads.finish();
  }

  // It starts with a barrier.
  template <class Out>
  KILN_INLINE void store(const Out& out) const {
    if (whole_rows()) return store_tile<threads, kStorePieceBytes>(out, first, items, count());
    __syncthreads();
    if (aligned_for<Word16>(out)) {
      return for_words<Word16>(out, [](Word16* shared, Word16* global) { *global = *shared; });
    }
    if (kWordsBeatItems && aligned_for<Word<8>>(out)) {
      return for_words<Word<8>>(out, [](Word<8>* shared, Word<8>* global) { *global = *shared; });
    }
    for_cells<unroll_if_small(sizeof(Item), 2)>(width, stride,
                                                [&](int i, Count offset) { out.store(first + offset, items[i]); });
  }

  Item* items;   // in shared memory
  Count first;   // the index of items[0]
  Count stride;  // of the array's rows
  int rows;
  int width;

 private:
  // Neighbouring lanes that store larger items than this do not write neighbouring bytes.
  static constexpr bool kWordsBeatItems = sizeof(Item) > 8;

  template <class In>
  KILN_INLINE void start_rows(const In& in) const {
#if __CUDA_ARCH__ >= 800
    if (aligned_for<Word16>(in)) {
      return for_words<Word16>(in, [](Word16* shared, Word16* global) { ptx::start_copy_16(shared, global); });
    }
    if (aligned_for<unsigned>(in)) {
      return for_words<unsigned>(in, [](unsigned* shared, unsigned* global) { ptx::start_copy_4(shared, global); });
    }
#endif
    in_full_batches<threads, kInFlight<Item>>(
        threadIdx.x, count(), [&](unsigned i) { return in[first + i / width * stride + i % width]; },
        [&](int i, const Item& item) { items[i] = item; });
  }

  template <class W, class It>
  KILN_INLINE bool aligned_for(const It& array) const {
    if (!array.flat()) return false;
    const unsigned starts = misalignment(array.address(first)) | misalignment(items);
    return (starts | stride * sizeof(Item) | width * sizeof(Item)) % sizeof(W) == 0;
  }

  // Takes each row as `in_row` cells, and calls `visit(i, offset)` with the place of each cell in shared memory, and in
  // the array, whose rows are `pitch` cells apart. It keeps track of the column, which spares each cell a division.
  template <int Unroll, class Visit>
  KILN_INLINE void for_cells(unsigned in_row, Count pitch, Visit visit) const {
    const unsigned columns_on = threads % in_row;
    const Count step = threads / in_row * pitch + columns_on;
    unsigned column = threadIdx.x % in_row;
    Count offset = threadIdx.x / in_row * pitch + column;
#pragma unroll Unroll
    for (int i = threadIdx.x; i < int(rows * in_row); i += threads) {
      visit(i, offset);
      column += columns_on;
      const bool wraps = column >= in_row;
      column -= wraps ? in_row : 0;
      offset += wraps ? step + pitch - in_row : step;
    }
  }

  // Calls `move(shared, global)` with the two addresses of each word.
  template <class W, class It, class Move>
  KILN_INLINE void for_words(const It& array, Move move) const {
    auto* const global = reinterpret_cast<W*>(array.address(first));
    for_cells</*Unroll=*/2>(width * sizeof(Item) / sizeof(W), stride * sizeof(Item) / sizeof(W),
                            [&](int w, Count offset) { move(reinterpret_cast<W*>(items) + w, global + offset); });
  }
};

}  // namespace segment_scan
