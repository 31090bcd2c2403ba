#include "binding/signature.hpp"

#include <algorithm>
#include <cstring>

#include "base/numbers.hpp"

namespace kiln::core {
namespace {

template <class T>
void put(std::byte* state, const T& value) {
  std::memcpy(state, &value, sizeof value);
}

template <class T>
T take(const kiln_argument& argument) {
  return *static_cast<const T*>(argument.data);
}

std::int64_t size_of(const kiln_parameter& parameter, const kiln_arg& arg) {
  if (arg.kind == KILN_ARG_NONE && (parameter.traits & KILN_PARAMETER_OPTIONAL) != 0) return -1;
  const std::int64_t size = integer_of(arg);
  if (size < 0) fail(KILN_ERROR_ARGUMENT, "it is negative: {}", size);
  if (size > KILN_MAX_SIZE) fail(KILN_ERROR_LIMIT, "{} exceeds the limit of 2^48", size);
  return size;
}

// An absent size counts as 0. The product stops growing at the limit on sizes, so it cannot overflow.
std::int64_t product(const std::vector<int>& sizes, const Frame& frame) {
  std::int64_t items = 1;
  for (const int index : sizes) {
    const std::int64_t size = std::max<std::int64_t>(take<std::int64_t>(frame.arguments[index]), 0);
    if (__builtin_mul_overflow(items, size, &items) || items > KILN_MAX_SIZE) items = KILN_MAX_SIZE;
  }
  return items;
}

[[noreturn, gnu::cold]] void refuse(const kiln_parameter& parameter, const std::string& built_for,
                                    const kiln_arg& arg) {
  fail(KILN_ERROR_TYPE, "the plan was built for {}, and was given {}", built_for,
       parameter.role == KILN_ROLE_FLAG ? std::to_string(static_cast<std::int64_t>(identity_of(parameter, arg).low))
                                        : description_of(arg));
}

void fill_slot(const kiln_parameter& parameter, Hash identity, const std::string& built_for, const kiln_arg& arg,
               std::byte* state) {
  if (identity_of(parameter, arg) != identity) refuse(parameter, built_for, arg);
  if (parameter.role == KILN_ROLE_SIZE) return put(state, size_of(parameter, arg));
  if (parameter.role == KILN_ROLE_FLAG) return put(state, identity.low);
  switch (arg.kind) {
    case KILN_ARG_NONE: return put(state, std::uintptr_t{0});
    case KILN_ARG_POINTER: return put(state, arg.address);
    case KILN_ARG_INTEGER: return put(state, arg.integer);
    case KILN_ARG_VALUE:
      std::memcpy(state, &required(static_cast<const char*>(arg.address), "its value"), type_of(arg).size);
      return;
    case KILN_ARG_ITERATOR: std::memcpy(state, iterator_of(arg).state.data(), iterator_of(arg).state.size()); return;
    case KILN_ARG_OPERATOR: {
      const kiln_operator& op = operator_of(arg);
      if (op.state.empty()) return;
      std::memcpy(state, op.state.data(), op.state.size());
      if (arg.address != nullptr && op.code->state_type) {
        std::memcpy(state + op.code->user_state_offset(), arg.address, op.code->state_type->size);
      }
    }
  }
}

}  // namespace

Signature::Signature(const Algorithm& algorithm, const Operands& operands) : algorithm_(&algorithm) {
  std::size_t end = 0;
  for (const Operand& operand : operands.all()) {
    const kiln_parameter& parameter = *operand.parameter;
    if (operand.iterator && operand.iterator->is_pointer()) {
      const bool written = parameter.role != KILN_ROLE_INPUT && parameter.role != KILN_ROLE_VALUE;
      memory_.push_back({static_cast<int>(slots_.size()), operand.iterator->type, algorithm.extent_of(parameter),
                         algorithm.find(parameter.in_place), written});
    }
    slots_.push_back(
        {operand.identity, round_up(end, operand.state_alignment), operand.state_size, operand.description});
    end = slots_.back().offset + operand.state_size;
  }
  if (end > Frame::kCapacity) {
    fail(KILN_ERROR_LIMIT, "the arguments hold {} bytes of state in all, and the limit is {}", end, Frame::kCapacity);
  }
}

void Signature::fill(Arguments arguments, Frame& frame) const {
  arguments.check_count(*algorithm_);
  const kiln_parameter* parameter = algorithm_->parameters.data();
  std::size_t i = 0;
  for (const Slot& slot : slots_) {
    std::byte* const state = &frame.storage[slot.offset];
    for_parameter(*parameter, [&] { fill_slot(*parameter, slot.identity, slot.description, arguments[i], state); });
    frame.arguments[i++] = {state, slot.size};
    ++parameter;
  }
}

void Signature::check_memory(const Frame& frame) const {
  struct Range {
    std::uintptr_t begin;
    std::uintptr_t end;
  };
  std::array<Range, KILN_MAX_PARAMETERS> ranges;
  const auto name = [&](const Memory& memory) { return algorithm_->parameters[memory.index].name; };

  for (std::size_t i = 0; i < memory_.size(); ++i) {
    const Memory& mine = memory_[i];
    const auto begin = take<std::uintptr_t>(frame.arguments[mine.index]);
    const std::int64_t items = mine.extent ? product(*mine.extent, frame) : 0;
    if ((begin & (mine.type->alignment - 1)) != 0) [[unlikely]] {
      for_parameter(algorithm_->parameters[mine.index],
                    [&] { check_aligned(*mine.type, take<const void*>(frame.arguments[mine.index])); });
    }
    if (begin == 0 && items > 0) fail(KILN_ERROR_ARGUMENT, "parameter '{}': the pointer is null", name(mine));
    ranges[i] = {begin, begin + items * mine.type->size};

    for (std::size_t j = 0; j < i; ++j) {
      const Memory& other = memory_[j];
      if (!mine.written && !other.written) continue;
      if (std::max(ranges[i].begin, ranges[j].begin) >= std::min(ranges[i].end, ranges[j].end)) continue;
      const bool allowed = mine.in_place == other.index || other.in_place == mine.index;
      if (allowed && begin == ranges[j].begin && mine.type->size == other.type->size) continue;
      fail(KILN_ERROR_OVERLAP, "parameter '{}' overlaps '{}'{}", name(mine), name(other),
           allowed ? "; to work in place they must have the same address and item size" : "");
    }
  }
}

}  // namespace kiln::core
