// The sizes of the calls that the kit makes up, and the numbers of items that follow from them.
#pragma once

#include "form.hpp"

namespace kiln::conformance {

// One size leads: the first on which some array's extent depends, or else the first. It is the size of the test, and
// the others are small. Distinct indices need as many places as there are indices, so in a table that has them, every
// size on which an extent depends follows the leading one. A size named `capacity` is kSmall times the leading one,
// which is room for as many items as small counts can ask for.
class Sizes {
 public:
  static constexpr std::int64_t kSmall = 9;

  explicit Sizes(const Form& form);

  // `n`, or less if the arrays would be too large for a test, or their types too narrow for distinct items.
  std::int64_t limit(std::int64_t n) const;

  // The value of a size parameter when the leading size is `n`.
  std::int64_t size(std::size_t parameter, std::int64_t n) const;

  // Whether the table names a number of `segments` that lie within as many items as the leading size says. They then
  // each get an equal part of those.
  bool has_segments_within() const { return segments_within_; }

  // The items of an array or a value. If the table gives no extent, there is room for the product of the sizes.
  std::int64_t items(std::size_t parameter, std::int64_t n) const;

 private:
  using Parameters = std::bitset<KILN_MAX_PARAMETERS>;

  // The table's extent, or KILN_UNKNOWN_LENGTH, when the sizes in `large` are `n` and the others are small.
  std::int64_t extent(std::size_t parameter, const Parameters& large, std::int64_t n) const;

  Form form_;
  Parameters given_;  // the sizes that the form has
  Parameters grows_;  // those that are as large as the leading one
  bool segments_within_ = false;
};

}  // namespace kiln::conformance
