#include "loader/extent.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"

namespace kiln::core {
namespace {

// The parts between separators, without the spaces around them.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    std::string_view part = text.substr(start, end - start);
    part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
    parts.push_back(part.substr(0, part.find_last_not_of(' ') + 1));
    start = end + 1;
  }
  return parts;
}

}  // namespace

Extent::Extent(std::string_view text, std::span<const kiln_parameter> table) {
  for (const std::string_view summand : split(text, '+')) {
    Product product;
    for (const std::string_view factor : split(summand, '*')) {
      std::uint32_t number = 0;
      if (const auto [end, error] = std::from_chars(factor.begin(), factor.end(), number);
          error == std::errc() && end == factor.end()) {
        product.factor =
            static_cast<std::int64_t>(std::min<__int128_t>(__int128_t{product.factor} * number, KILN_MAX_SIZE));
        continue;
      }
      const auto size = std::ranges::find(table, factor, &kiln_parameter::name);
      if (size == table.end() || size->role != KILN_ROLE_SIZE) {
        fail(KILN_ERROR_PLUGIN, "its extent '{}' is not a SIZE parameter or a whole number", factor);
      }
      product.sizes.push_back(static_cast<int>(size - table.begin()));
    }
    if (product.sizes.empty()) {
      constant_ = std::min(constant_ + product.factor, KILN_MAX_SIZE);
    } else {
      products_.push_back(std::move(product));
    }
  }
}

bool Extent::mentions(int index) const {
  return std::ranges::any_of(products_,
                             [&](const Product& product) { return std::ranges::count(product.sizes, index) > 0; });
}

}  // namespace kiln::core
