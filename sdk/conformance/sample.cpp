#include "sample.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "operators.hpp"

namespace kiln::conformance {
namespace {

constexpr std::int64_t kSmallSize = 9;
constexpr std::int64_t kMostItems = 1 << 24;
constexpr std::size_t kMargin = 64;  // items
constexpr int kUnwritten = 99;

// The first size that is some array's extent, or else the first size.
std::optional<std::size_t> leading_size(const Form& form) {
  std::optional<std::size_t> first;
  for (std::size_t i = 0; i < form.table.size(); ++i) {
    if (form.table[i].role != KILN_ROLE_SIZE || form.omitted[i]) continue;
    if (std::ranges::any_of(form.table, [&](const kiln_parameter& p) { return form.find(p.extent) == i; })) return i;
    if (!first) first = i;
  }
  return first;
}

// Calls `body` with a zero of the C++ type in which the items' numbers are read and written.
template <class Body>
void with_number(const Type& type, Body&& body) {
  if (type == Type(KILN_FLOAT32)) return body(0.0F);
  if (type == Type(KILN_FLOAT64)) return body(0.0);
  body(static_cast<unsigned char>(0));
}

}  // namespace

Sample::Sample(const Executor& on, Form form, std::int64_t n) : form_(std::move(form)), n_(n) {
  const auto leading = leading_size(form_);
  std::int64_t others = 1;
  for (std::size_t i = 0; i < form_.table.size(); ++i) {
    if (form_.table[i].role == KILN_ROLE_SIZE && !form_.omitted[i] && i != leading) others *= kSmallSize;
  }
  others = std::min(others, kMostItems);
  n_ = std::min(n, kMostItems / others);
  const auto size = [&](std::size_t i) { return i == leading ? n_ : kSmallSize; };
  const auto extent = [&](const kiln_parameter& parameter) -> std::int64_t {
    if (const auto counter = form_.find(parameter.extent); counter && !form_.omitted[*counter]) return size(*counter);
    const bool one = parameter.extent != nullptr && std::string_view(parameter.extent) == "1";
    return one || parameter.role == KILN_ROLE_VALUE ? 1 : std::max(n_, kSmallSize) * others;
  };

  for (std::size_t i = 0; i < form_.table.size(); ++i) {
    const kiln_parameter& parameter = form_.table[i];
    if (form_.omitted[i]) {
      args_.push_back(kiln_arg_none());
    } else if (parameter.role == KILN_ROLE_SIZE || parameter.role == KILN_ROLE_FLAG) {
      args_.push_back(kiln_arg_integer(parameter.role == KILN_ROLE_SIZE ? size(i) : 1));
    } else if (parameter.role == KILN_ROLE_OPERATOR) {
      args_.push_back(Arg(operators_.emplace_back(operator_for(form_, parameter))));
    } else {
      args_.push_back(add_array(on, i, extent(parameter)));
    }
  }
  refill(0);
}

kiln_arg Sample::add_array(const Executor& on, std::size_t parameter, std::size_t items) {
  const Type type = form_.type_of(parameter);
  arrays_.push_back({parameter, type, {on, (kMargin + items + kMargin) * type.size()}, {}});
  return kiln_arg_pointer(type.get(), items > 0 ? arrays_.back().memory.data() + kMargin * type.size() : nullptr);
}

void Sample::refill(unsigned seed) {
  std::mt19937 random(seed);
  for (Array& array : arrays_) {
    const kiln_role role = form_.table[array.parameter].role;
    const bool truth = array.type == Type(KILN_BOOL);
    // Values rise along the table, as a lower and an upper bound would.
    const auto next = [&]() -> std::size_t {
      if (role == KILN_ROLE_OUTPUT) return kUnwritten;
      return role == KILN_ROLE_VALUE ? array.parameter : random() % std::clamp<std::int64_t>(n_, 1, kSmallSize - 1);
    };
    array.written.assign(array.memory.size(), 0);
    with_number(array.type, [&, stride = array.type.size()](auto number) {
      for (std::size_t at = 0; at < array.written.size(); at += stride) {
        number = truth ? next() % 2 : next();
        std::memcpy(&array.written[at], &number, sizeof number);
      }
    });
    array.memory.write(array.written);
  }
}

Contents Sample::read() const {
  Contents contents;
  for (const Array& array : arrays_) {
    const Bytes& now = contents.emplace_back(array.memory.read());
    const kiln_role role = form_.table[array.parameter].role;
    const bool input = role == KILN_ROLE_INPUT || role == KILN_ROLE_VALUE;
    const std::size_t margin = kMargin * array.type.size();
    for (std::size_t at = 0; at < now.size(); ++at) {
      const bool inside = at >= margin && at < now.size() - margin;
      if (now[at] == array.written[at] || (inside && !input)) continue;
      fail(array, at / array.type.size(),
           inside ? "is an input, and was changed" : "is out of bounds, and was written");
    }
  }
  return contents;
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
  throw std::runtime_error(form_.text() + " of size " + std::to_string(n_) + ": " + form_.table[array.parameter].name +
                           "[" + std::to_string(index) + "] " + what);
}

}  // namespace kiln::conformance
