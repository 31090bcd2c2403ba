// What a child's terms do at a launch. This allocates only to fail.
#include <algorithm>

#include "binding/sizes.hpp"
#include "binding/term.hpp"

namespace kiln::core {
namespace {

template <class T>
T get(const void* state, std::size_t offset = 0) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(state) + offset, sizeof value);
  return value;
}

}  // namespace

kiln_size BoundTerm::size(Values values) const {
  switch (kind_) {
    case KILN_TERM_NONE: return {-1, nullptr};
    case KILN_TERM_SIZE: return {values.blanks[index_], nullptr};
    case KILN_TERM_INTEGER: return {prototype_.integer, nullptr};
    case KILN_TERM_DEVICE_COUNT: {
      const void* address = nullptr;
      if (parts_[0].write_state(values, reinterpret_cast<std::byte*>(&address)) == 0)
        fail(KILN_ERROR_ARGUMENT, "the array that holds its count has no items");
      return device_size(parts_[1].size(values).bound, address);
    }
    default:
      const void* const given = values.parent[index_].data;
      return prototype_.kind == KILN_ARG_DEVICE_COUNT ? get<kiln_size>(given)
                                                      : kiln_size{get<std::int64_t>(given), nullptr};
  }
}

std::int64_t BoundTerm::write_state(Values values, std::byte* state) const {
  if (!iterator_ && !operator_) {  // It is absent, or a plain number.
    put(state, kind_ == KILN_TERM_NONE ? 0 : size(values).bound);
    return kNoEnd;
  }
  const std::string& own = iterator_ ? iterator_->state : operator_->state;
  switch (kind_) {
    case KILN_TERM_PARAMETER:
      std::memcpy(state, values.parent[index_].data, own.size());
      return parameter_length(values);
    case KILN_TERM_ARRAY: put(state, values.blanks[index_]); return kNoEnd;
    case KILN_TERM_NOT: return parts_[0].write_state(values, state);
    default:
      if (!parts_.empty()) return write_parts(values, state);
      std::memcpy(state, own.data(), own.size());
      return kNoEnd;
  }
}

// An output that may be short has both a length and an extent, and ends at the first of them.
std::int64_t BoundTerm::parameter_length(Values values) const {
  const kiln_argument& given = values.parent[index_];
  const std::int64_t length = has_length_ ? get<std::int64_t>(given.data, given.size - sizeof(std::int64_t)) : kNoEnd;
  if (!extent_) return length;
  const auto size_of = [&](int size) { return get<std::int64_t>(values.parent[size].data); };
  return std::min(length, extent_->items(size_of).value_or(kNoEnd));
}

// The layout is that of the makers in descriptors/iterators.cpp.
std::int64_t BoundTerm::write_parts(Values values, std::byte* state) const {
  const IteratorCode& code = *iterator_->code;
  const auto write = [&](std::size_t part) { return parts_[part].write_state(values, state + code.offsets[part]); };
  if (kind_ == KILN_TERM_OFFSET) {
    const std::int64_t length = parts_[0].write_state(values, state);
    const std::int64_t skipped = checked_size(parts_[1].size(values).bound);
    move_state(code, state, skipped);
    return length == kNoEnd ? kNoEnd : std::max<std::int64_t>(length - skipped, 0);
  }
  if (kind_ == KILN_TERM_REVERSE) {
    const std::int64_t count = checked_size(parts_[1].size(values).bound);
    if (const std::int64_t length = write(0); length < count) {
      fail(KILN_ERROR_ARGUMENT, "it has {} items, and the call needs {}", length, count);
    }
    move_state(*code.parts[0], state + code.offsets[0], count - 1);
    return count;
  }
  if (kind_ == KILN_TERM_PERMUTATION) {
    const std::int64_t length = write(0);
    if (code.variant != 0) put(state, length);  // Indices are checked against it.
    return write(1);
  }
  std::int64_t shortest = kNoEnd;
  for (std::size_t part = 0; part < parts_.size(); ++part) shortest = std::min(shortest, write(part));
  return shortest;
}

}  // namespace kiln::core
