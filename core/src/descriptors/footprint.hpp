// What an iterator reaches: the indices that it has, and the memory behind them. This follows from its state, so it
// never affects a build. Launches use it to check counts and overlap.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "descriptors/type.hpp"
#include "kiln/jit/strided_state.hpp"

namespace kiln::core {

// The items of one array that an iterator reaches. The iterator's item i is the array's item origin + direction * i.
struct Region {
  const Type* type;             // of the array's items; the iterator's code keeps it alive
  std::uintptr_t address;       // of the array's item 0
  std::vector<jit::Axis> axes;  // of a view, fastest first; none where the items lie side by side
  std::int64_t origin = 0;
  int direction = 1;
  // For the values of a permutation: any item may lead to any of this many, counted from `origin` in `direction`.
  std::optional<std::int64_t> scattered{};
  bool stored = true;  // whether writing the iterator writes here, which it does not for a permutation's indices
  int part = 0;        // which part of the outermost zip it belongs to
};

struct Footprint {
  // The iterator has the items [first, end). `first` is negative where an offset has skipped some.
  struct Bounds {
    std::int64_t first;
    std::int64_t end;
  };

  // The number of items from item 0 on, where Kiln knows it.
  std::optional<std::int64_t> length() const;

  // Item i becomes what item offset + direction * i was.
  void move(std::int64_t offset, int direction);
  // Adds a part that moves along with this iterator, which then ends where either does.
  void join(const Footprint& part);

  std::optional<Bounds> bounds;
  bool uneven = false;  // It was joined from parts of different lengths.
  std::vector<Region> regions;
};

}  // namespace kiln::core
