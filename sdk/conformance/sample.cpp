#include "sample.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "operators.hpp"

namespace kiln::conformance {
namespace {

constexpr std::size_t kMargin = 64;  // items

// Calls `body` with a zero of the C++ type as which items are compared. All but floats are compared byte by byte.
template <class Body>
void with_number(const Type& type, Body&& body) {
  if (type == Type(KILN_FLOAT32)) return body(0.0F);
  if (type == Type(KILN_FLOAT64)) return body(0.0);
  body(static_cast<unsigned char>(0));
}

// The bytes of these numbers as items of `type`. A 16-bit float gets the number's bits, which keeps their order.
Bytes as_items(const std::vector<std::uint64_t>& numbers, const Type& type) {
  const std::size_t stride = type.size();
  Bytes bytes(numbers.size() * stride);
  with_number(type, [&]<class T>(T /*zero*/) {
    using Stored = std::conditional_t<std::is_floating_point_v<T>, T, std::uint64_t>;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const auto number = static_cast<Stored>(numbers[i]);
      std::memcpy(&bytes[i * stride], &number, std::min(sizeof number, stride));
    }
  });
  return bytes;
}

}  // namespace

Sample::Sample(const Executor& on, Form form, std::int64_t n, Variation variation)
    : form_(std::move(form)),
      variation_(std::move(variation)),
      sizes_(form_),
      n_(sizes_.limit(n)),
      count_(std::min(variation_.count.value_or(n_), n_)) {
  for (std::size_t i = 0; i < form_.table.size(); ++i) {
    const kiln_parameter& parameter = form_.table[i];
    if (form_.omitted[i]) {
      args_.push_back(kiln_arg_none());
    } else if (parameter.role == KILN_ROLE_FLAG) {
      args_.push_back(kiln_arg_integer(1));
    } else if (parameter.role == KILN_ROLE_SIZE) {
      args_.push_back(add_size(on, i));
    } else if (parameter.role == KILN_ROLE_OPERATOR) {
      args_.push_back(Arg(operators_.emplace_back(operator_for(form_, parameter))));
    } else {
      args_.push_back(add_array(on, i));
    }
  }
  refill(0);
}

kiln_arg Sample::add_size(const Executor& on, std::size_t parameter) {
  const std::int64_t size = sizes_.size(parameter, count_);
  if (!variation_.on_device || !form_.has(parameter, KILN_PARAMETER_ON_DEVICE)) return kiln_arg_integer(size);
  const std::int64_t* address = device_counts_.emplace_back(on, std::span(&size, 1)).data();
  return kiln_arg_device_count(kiln_type_scalar(KILN_INT64), address, sizes_.size(parameter, n_));
}

kiln_arg Sample::add_array(const Executor& on, std::size_t parameter) {
  const Type type = form_.type_of(parameter);
  const std::size_t items = sizes_.items(parameter, n_);
  arrays_.push_back({parameter, type, items, {on, (kMargin + items + kMargin) * type.size()}, {}});
  const void* address = items > 0 ? arrays_.back().memory.data() + kMargin * type.size() : nullptr;

  const auto length = variation_.lengths.find(parameter);
  if (length == variation_.lengths.end()) return kiln_arg_pointer(type.get(), address);
  arrays_.back().length = length->second;
  return Arg(iterators_.emplace_back(Iterator(TypedPointer(type, address)).bounded(length->second)));
}

// A number for each item of the array and of its margins.
std::vector<std::uint64_t> Sample::numbers_for(const Array& array, unsigned seed) const {
  std::vector<std::uint64_t> numbers(array.memory.size() / array.type.size());
  const kiln_role role = form_.table[array.parameter].role;
  std::mt19937 random(std::size_t{seed} * KILN_MAX_PARAMETERS + array.parameter);
  if (role == KILN_ROLE_OUTPUT) {
    std::ranges::fill(numbers, variation_.unwritten);
  } else if (role == KILN_ROLE_VALUE) {
    std::ranges::fill(numbers, array.parameter);  // Values rise along the table, as a lower and an upper bound would.
  } else {
    std::ranges::generate(numbers, [&] { return random() % std::clamp<std::int64_t>(count_, 1, Sizes::kSmall - 1); });
  }
  if (array.type == Type(KILN_BOOL)) {
    for (std::uint64_t& number : numbers) number %= 2;
  }
  if (role == KILN_ROLE_OUTPUT) return numbers;

  // Only the items that the call counts keep the table's promises, so reading past them is likely to show.
  const auto counted = std::span(numbers).subspan(kMargin, sizes_.items(array.parameter, count_));
  if (form_.has(array.parameter, KILN_PARAMETER_DISTINCT)) {
    std::iota(counted.begin(), counted.end(), 0);
    std::ranges::shuffle(counted, random);
  }
  if (form_.has(array.parameter, KILN_PARAMETER_SORTED)) std::ranges::sort(counted);

  // Each segment starts and ends a few items inside its part, so that none overlap.
  const bool is_end = array.parameter == form_.find("end");
  if (sizes_.has_segments_within() && (is_end || array.parameter == form_.find("begin"))) {
    const std::uint64_t part = count_ / Sizes::kSmall;
    for (std::size_t s = 0; s < counted.size(); ++s) {
      const std::uint64_t inset = std::min(counted[s], part);
      counted[s] = is_end ? (s + 1) * part - inset : s * part + inset;
    }
  }
  return numbers;
}

void Sample::refill(unsigned seed) {
  for (Array& array : arrays_) {
    array.written = as_items(numbers_for(array, seed), array.type);
    array.memory.write(array.written);
  }
}

Contents Sample::read() const {
  Contents contents;
  for (const Array& array : arrays_) {
    const Bytes& now = contents.emplace_back(array.memory.read());
    const kiln_role role = form_.table[array.parameter].role;
    const bool input = role == KILN_ROLE_INPUT || role == KILN_ROLE_VALUE;
    const std::size_t begin = kMargin * array.type.size();
    const std::size_t end = begin + array.length * array.type.size();
    for (std::size_t at = 0; at < now.size(); ++at) {
      const bool inside = at >= begin && at < end;
      if (now[at] == array.written[at] || (inside && !input)) continue;
      fail(array, at / array.type.size(),
           inside ? "is an input, and was changed" : "is out of bounds, and was written");
    }
  }
  return contents;
}

// An item that the call wrote is the same in both runs, and any other is not.
std::int64_t Sample::written_length(std::size_t parameter, const Contents& a, const Contents& b) const {
  const std::size_t i = std::ranges::find(arrays_, parameter, &Array::parameter) - arrays_.begin();
  const std::size_t stride = arrays_[i].type.size();
  std::size_t length = arrays_[i].length;
  for (; length > 0; --length) {
    const std::size_t last = (kMargin + length - 1) * stride;
    if (std::memcmp(&a[i][last], &b[i][last], stride) == 0) break;
  }
  return static_cast<std::int64_t>(length);
}

std::string Sample::text() const {
  const std::string bound = variation_.on_device ? " on the device, with the bound " + std::to_string(n_) : "";
  return form_.text() + " of size " + std::to_string(count_) + bound;
}

void Sample::expect_same(const Contents& a, const Contents& b, const std::string& how, double tolerance) const {
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    with_number(arrays_[i].type, [&]<class T>(T x) {
      for (std::size_t at = 0; at < a[i].size(); at += sizeof(T)) {
        if (std::memcmp(&a[i][at], &b[i][at], sizeof(T)) == 0) continue;
        T y{};
        std::memcpy(&x, &a[i][at], sizeof x);
        std::memcpy(&y, &b[i][at], sizeof y);
        const bool close = std::fabs(x - y) <= tolerance * std::max<double>(std::fabs(x), 1);
        if (std::is_floating_point_v<T> && tolerance > 0 && (close || (std::isnan(x) && std::isnan(y)))) continue;
        fail(arrays_[i], at / arrays_[i].type.size(), "differs between " + how);
      }
    });
  }
}

void Sample::fail(const Array& array, std::size_t item, const std::string& what) const {
  const auto index = static_cast<std::int64_t>(item - kMargin);
  throw std::runtime_error(text() + ": " + form_.table[array.parameter].name + "[" + std::to_string(index) + "] " +
                           what);
}

}  // namespace kiln::conformance
