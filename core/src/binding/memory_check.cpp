#include "binding/memory_check.hpp"

#include <algorithm>
#include <array>

#include "binding/sizes.hpp"

namespace kiln::core {
namespace {

// A count on the device is an array of one item.
bool is_pointer(const kiln_arg& arg) { return arg.kind == KILN_ARG_POINTER || arg.kind == KILN_ARG_DEVICE_COUNT; }

const Extent kOneItem("1", {});

// The regions of a pointer or an iterator.
class Regions {
 public:
  explicit Regions(const kiln_arg& arg) {
    if (is_pointer(arg)) own_ = {&type_of(arg), reinterpret_cast<std::uintptr_t>(arg.address), {}};
    all = is_pointer(arg) ? std::span<const Region>(&own_, 1) : iterator_of(arg).footprint.regions;
  }
  Regions(const Regions&) = delete;
  Regions& operator=(const Regions&) = delete;
  ~Regions() = default;

  std::span<const Region> all;

 private:
  Region own_{};
};

[[noreturn, gnu::cold]] void refuse_short(const kiln_parameter& parameter, std::int64_t length, std::int64_t needed) {
  const char* const remedy = has_trait(parameter, KILN_PARAMETER_AT_MOST)
                                 ? "; to give it a shorter one, build the plan with an output of known length"
                                 : "";
  fail(KILN_ERROR_ARGUMENT, "it has {} items, and the call needs {}{}", length, needed, remedy);
}

}  // namespace

bool writes_into(const kiln_arg& output, const kiln_arg& other) {
  for (const kiln_arg* arg : {&output, &other}) {
    if (!is_pointer(*arg) && arg->kind != KILN_ARG_ITERATOR) {
      fail(KILN_ERROR_TYPE, "a pointer or an iterator is needed, and {} was given", description_of(*arg));
    }
  }
  const auto count = [](const kiln_arg& arg) {
    return arg.kind == KILN_ARG_DEVICE_COUNT ? 1 : std::min(length_of(arg).value_or(0), KILN_MAX_SIZE);
  };
  const Regions written(output);
  const Regions read(other);
  for (const Region& a : written.all) {
    for (const Region& b : read.all) {
      if (a.stored && overlap({a, count(output)}, {b, count(other)})) return true;
    }
  }
  return false;
}

MemoryCheck::MemoryCheck(const Algorithm& algorithm, const Operands& operands) : algorithm_(&algorithm) {
  for (const Operand& operand : operands.all()) {
    if (!operand.iterator || operand.host_value) continue;
    const kiln_parameter& parameter = *operand.parameter;
    const int index = static_cast<int>(&operand - operands.all().data());
    const std::optional<Extent>& extent = algorithm.extents[index];
    memory_.push_back({.index = index,
                       .code = operand.iterator,
                       .extent = operand.is_device_count() ? &kOneItem
                                 : extent                  ? &*extent
                                                           : nullptr,
                       .may_be_short = operand.may_be_short(),
                       .in_place = algorithm.find(parameter.in_place),
                       .written = operand.written});
  }
}

// Where the table does not say how many items the call takes, it may take all that there are.
[[gnu::always_inline]] inline MemoryCheck::Use MemoryCheck::use_of(const Memory& memory, const kiln_arg& arg,
                                                                   std::span<const kiln_argument> filled) const {
  const std::optional<std::int64_t> length = length_of(arg);
  std::optional<std::int64_t> needed =
      memory.extent != nullptr ? extent_in_frame(*memory.extent, filled) : std::nullopt;
  if (needed && length && *needed > *length) {
    if (!memory.may_be_short) refuse_short(algorithm_->parameters[memory.index], *length, *needed);
    needed = length;
  }
  Use use{&memory, &arg, needed.value_or(std::min(length.value_or(0), KILN_MAX_SIZE)), {}};
  if (is_pointer(arg)) {
    const Type& type = *memory.code->type;
    const auto begin = reinterpret_cast<std::uintptr_t>(arg.address);
    if ((begin & (type.alignment - 1)) != 0) [[unlikely]]
      check_aligned(type, arg.address);
    if (begin == 0 && use.count > 0) fail(KILN_ERROR_ARGUMENT, "the pointer is null");
    use.range = {begin, begin + use.count * type.size};
  } else if (arg.kind == KILN_ARG_ITERATOR && use.count > 0) {
    use.range = {UINTPTR_MAX, 0};
    for (const Region& region : iterator_of(arg).footprint.regions) {
      const Range range = range_of({region, use.count});
      if (range.begin == range.end) continue;
      if (region.address == 0) fail(KILN_ERROR_ARGUMENT, "the pointer is null");
      use.range = {std::min(use.range.begin, range.begin), std::max(use.range.end, range.end)};
    }
    if (memory.written) check_alone(use);
  }
  return use;
}

void MemoryCheck::operator()(Arguments arguments, std::span<const kiln_argument> filled) const {
  union Slot {  // left uninitialised, since most calls need few
    Slot() {}   // NOLINT(modernize-use-equals-default)
    Use use;
  };
  std::array<Slot, KILN_MAX_PARAMETERS> slots;
  for (std::size_t i = 0; i < memory_.size(); ++i) {
    const Memory& memory = memory_[i];
    const Use& mine = slots[i].use = for_parameter(algorithm_->parameters[memory.index],
                                                   [&] { return use_of(memory, arguments[memory.index], filled); });
    for (std::size_t j = 0; j < i; ++j) {
      const Use& other = slots[j].use;
      if ((memory.written || memory_[j].written) && mine.range.meets(other.range)) check_pair(mine, other);
    }
  }
}

// No two items of a written iterator may share memory, and writing them must not change its own indices.
void MemoryCheck::check_alone(const Use& use) const {
  const std::vector<Region>& regions = iterator_of(*use.arg).footprint.regions;
  const char* const remedy =
      parameter(use).role == KILN_ROLE_UPDATE ? "; if the operator only reads, mark it reads_only" : "";
  for (const Region& region : regions) {
    if (!use.memory->code->stores(region)) continue;
    if (overlaps_itself({region, use.count})) {
      fail(KILN_ERROR_OVERLAP, "its items overlap, as in a broadcast or a sliding window, and so cannot be written{}",
           remedy);
    }
    for (const Region& other : regions) {
      if (&other != &region && overlap({region, use.count}, {other, use.count})) {
        fail(KILN_ERROR_OVERLAP, "two of its parts overlap, and so it cannot be written{}", remedy);
      }
    }
  }
}

void MemoryCheck::check_pair(const Use& mine, const Use& other) const {
  const Memory& a = *mine.memory;
  const Memory& b = *other.memory;
  const bool allowed = a.in_place == b.index || b.in_place == a.index;
  const bool unchanged = ((parameter(mine).traits | parameter(other).traits) & KILN_PARAMETER_UNCHANGED_IN_PLACE) != 0;
  const bool same_items = *a.code->type == *b.code->type && !a.code->computes() && !b.code->computes();
  const bool pointers = mine.arg->kind == KILN_ARG_POINTER && other.arg->kind == KILN_ARG_POINTER;
  if (allowed && pointers && same_items && mine.range.begin == other.range.begin) return;

  const Regions of_a(*mine.arg);
  const Regions of_b(*other.arg);
  for (std::size_t i = 0; i < of_a.all.size(); ++i) {
    for (std::size_t j = 0; j < of_b.all.size(); ++j) {
      const Access x{of_a.all[i], mine.count};
      const Access y{of_b.all[j], other.count};
      if (!(a.written && a.code->stores(x.region)) && !(b.written && b.code->stores(y.region))) continue;
      if (!overlap(x, y)) continue;
      const bool is_count = mine.arg->kind == KILN_ARG_DEVICE_COUNT || other.arg->kind == KILN_ARG_DEVICE_COUNT;
      const char* remedy = is_count ? "; a call cannot write the count that it reads, so give it a second one" : "";
      if (allowed) {
        // An algorithm that moves items reads a scatter's indices at other times than it writes through them.
        const bool aligned = in_step(x, y) && (x.region.stored || !a.written) && (y.region.stored || !b.written);
        if (aligned && (!unchanged || (same_items && i == j))) continue;
        remedy = aligned ? "; to work in place they must be the same items, of the same type"
                         : "; to work in place, each item must have the same address and item size in both";
      }
      fail(KILN_ERROR_OVERLAP, "parameter '{}' overlaps '{}'{}", parameter(mine).name, parameter(other).name, remedy);
    }
  }
}

}  // namespace kiln::core
