// How many items a parameter has, as a function of a call's sizes. This is the one place that reads an extent's text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kiln/c/parameter.h"

namespace kiln::core {

// A sum of products of SIZE parameters and whole numbers.
class Extent {
 public:
  // Throws KILN_ERROR_PLUGIN if `text` is anything else.
  Extent(std::string_view text, std::span<const kiln_parameter> table);

  // `size_of(index)` gives the value of a SIZE parameter, or -1 if it is absent, and then the extent is unknown. The
  // result stops growing just past the limit on sizes, so it cannot overflow.
  template <class SizeOf>
  std::optional<std::int64_t> items(SizeOf&& size_of) const {
    std::int64_t sum = constant_;
    for (const Product& product : products_) {
      std::int64_t items = product.factor;
      for (const int index : product.sizes) {
        const std::int64_t size = size_of(index);
        if (size < 0) return std::nullopt;
        if (__builtin_mul_overflow(items, size, &items) || items > KILN_MAX_SIZE) items = KILN_MAX_SIZE;
      }
      sum += items;
    }
    return std::min(sum, KILN_MAX_SIZE + 1);
  }

  // If the extent is the size `index` plus a constant, the value of that size at which it has `length` items.
  std::optional<std::int64_t> solve(int index, std::int64_t length) const {
    if (products_.size() != 1 || products_[0].factor != 1) return std::nullopt;
    if (products_[0].sizes.size() != 1 || products_[0].sizes[0] != index) return std::nullopt;
    return std::max<std::int64_t>(length - constant_, 0);
  }

  // If the extent is one size and nothing more, the index of that size.
  std::optional<int> sole_size() const {
    const bool sole = constant_ == 0 && products_.size() == 1 && solve(products_[0].sizes[0], 0);
    return sole ? std::optional(products_[0].sizes[0]) : std::nullopt;
  }

  bool mentions(int index) const;

 private:
  struct Product {
    std::int64_t factor = 1;
    std::vector<int> sizes;
  };

  std::int64_t constant_ = 0;
  std::vector<Product> products_;
};

}  // namespace kiln::core
