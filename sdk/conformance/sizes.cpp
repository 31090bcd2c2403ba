#include "sizes.hpp"

#include <algorithm>

namespace kiln::conformance {
namespace {

constexpr std::int64_t kMostItems = 1 << 24;

// How many distinct numbers a type of this size surely holds, whether it is signed or a float.
std::int64_t distinct_values(std::size_t bytes) {
  if (bytes == 1) return 128;
  return bytes == 2 ? 2048 : kMostItems;
}

}  // namespace

Sizes::Sizes(const Form& form) : form_(form) {
  const std::vector<std::size_t> sizes = form.given([](const kiln_parameter& p) { return p.role == KILN_ROLE_SIZE; });
  for (const std::size_t size : sizes) given_.set(size);

  const bool distinct = !form.given(KILN_PARAMETER_DISTINCT).empty();
  for (const std::size_t size : sizes) {
    const auto depends = [&](std::size_t array) {
      return extent(array, Parameters().set(size), kSmall + 1) != extent(array, {}, kSmall);
    };
    if ((grows_.none() || distinct) && std::ranges::any_of(form.given(holds_items), depends)) grows_.set(size);
  }
  if (grows_.none() && !sizes.empty()) grows_.set(sizes.front());
  const std::optional<std::size_t> segments = form.find("segments");
  segments_within_ = segments && given_[*segments] && !grows_[*segments];
}

std::int64_t Sizes::size(std::size_t parameter, std::int64_t n) const {
  if (grows_[parameter]) return n;
  if (parameter == form_.find("capacity")) return n * kSmall;
  return segments_within_ && parameter == form_.find("length") ? n / kSmall : kSmall;
}

std::int64_t Sizes::limit(std::int64_t n) const {
  const auto too_many = [&](std::size_t array) {
    const bool distinct = form_.has(array, KILN_PARAMETER_DISTINCT);
    return items(array, n) > (distinct ? distinct_values(form_.type_of(array).size()) : kMostItems);
  };
  while (n > 1 && std::ranges::any_of(form_.given(holds_items), too_many)) n /= 2;
  return n;
}

std::int64_t Sizes::items(std::size_t parameter, std::int64_t n) const {
  if (const std::int64_t known = extent(parameter, grows_, n); known != KILN_UNKNOWN_LENGTH) return known;
  if (form_.table[parameter].role == KILN_ROLE_VALUE) return 1;
  std::int64_t room = std::max(n, kSmall);
  for (std::size_t i = 1; i < given_.count() && room <= kMostItems; ++i) room *= kSmall;
  return room;
}

std::int64_t Sizes::extent(std::size_t parameter, const Parameters& large, std::int64_t n) const {
  std::vector<kiln_arg> args(form_.table.size(), kiln_arg_none());
  for (std::size_t i = 0; i < args.size(); ++i) {
    if (given_[i]) args[i] = kiln_arg_integer(large[i] ? n : kSmall);
    if (given_[i] && !large[i] && large.any() && i == form_.find("capacity")) args[i].integer *= n;
  }
  std::int64_t items = 0;
  check(kiln_parameter_extent(form_.runtime, form_.algorithm, args.data(), args.size(), parameter, &items));
  return items;
}

}  // namespace kiln::conformance
