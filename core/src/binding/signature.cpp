#include "binding/signature.hpp"

#include <algorithm>
#include <cstring>

#include "base/numbers.hpp"
#include "descriptors/conversion.hpp"

namespace kiln::core {
namespace {

template <class T>
void put(std::byte* state, const T& value) {
  std::memcpy(state, &value, sizeof value);
}

bool is_whole(const Type& type) { return type.is_integer() || type.is(KILN_BOOL); }

std::int64_t size_of(const kiln_parameter& parameter, const kiln_arg& arg) {
  if (arg.kind == KILN_ARG_NONE && (parameter.traits & KILN_PARAMETER_OPTIONAL) != 0) return -1;
  const std::int64_t size = integer_of(arg);
  if (size < 0) fail(KILN_ERROR_ARGUMENT, "it is negative: {}", size);
  if (size > KILN_MAX_SIZE) fail(KILN_ERROR_LIMIT, "{} exceeds the limit of 2^48", size);
  return size;
}

[[noreturn, gnu::cold]] void refuse(const kiln_parameter& parameter, const std::string& built_for,
                                    const kiln_arg& arg) {
  fail(KILN_ERROR_TYPE, "the plan was built for {}, and was given {}", built_for,
       parameter.role == KILN_ROLE_FLAG ? std::to_string(static_cast<std::int64_t>(identity_of(parameter, arg).low))
                                        : description_of(parameter, arg));
}

void fill_slot(const kiln_parameter& parameter, Hash identity, const std::string& built_for, const kiln_arg& arg,
               std::byte* state, std::size_t size) {
  if (identity_of(parameter, arg) != identity) refuse(parameter, built_for, arg);
  if (parameter.role == KILN_ROLE_SIZE) return put(state, size_of(parameter, arg));
  if (parameter.role == KILN_ROLE_FLAG) return put(state, identity.low);
  if (is_bounded(parameter, arg)) put(state + size - sizeof(std::int64_t), *length_of(arg));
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

Signature::Signature(const Algorithm& algorithm, const Operands& operands)
    : algorithm_(&algorithm), memory_(algorithm, operands) {
  const std::vector<Operand>& all = operands.all();
  std::size_t end = 0;
  for (const Operand& operand : all) {
    const std::size_t index = slots_.size();
    if (operand.host_value && is_whole(*operand.iterator->type) && is_whole(*operand.item) &&
        !holds(*operand.item, *operand.iterator->type)) {
      fits_.push_back({index, index, operand.item});
    }
    const bool narrow_count = operand.has(KILN_PARAMETER_COUNT) && operand.iterator && operand.iterator->type->size < 8;
    for (std::size_t size = 0; narrow_count && size < all.size(); ++size) {
      if (all[size].parameter->role == KILN_ROLE_SIZE && all[size].present)
        fits_.push_back({size, index, operand.iterator->type});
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
    for_parameter(*parameter,
                  [&] { fill_slot(*parameter, slot.identity, slot.description, arguments[i], state, slot.size); });
    frame.arguments[i++] = {state, slot.size};
    ++parameter;
  }
  for (const Fit& fit : fits_) check_fit(fit, arguments[fit.argument]);
}

void Signature::check_fit(const Fit& fit, const kiln_arg& arg) const {
  const bool from_uint64 = arg.kind == KILN_ARG_VALUE && type_of(arg).is(KILN_UINT64);
  const std::int64_t bits = integer_of(arg);
  const __int128_t value = from_uint64 ? __int128_t{static_cast<std::uint64_t>(bits)} : __int128_t{bits};
  const bool is_signed = fit.type->category == Category::signed_integer;
  const __int128_t end = __int128_t{1} << (fit.type->is(KILN_BOOL) ? 1 : 8 * fit.type->size - (is_signed ? 1 : 0));
  if (value >= (is_signed ? -end : 0) && value < end) return;
  const char* name = algorithm_->parameters[fit.parameter].name;
  if (fit.argument == fit.parameter)
    fail(KILN_ERROR_ARGUMENT, "parameter '{}': {} does not fit in {}", name, value, fit.type->name);
  fail(KILN_ERROR_ARGUMENT, "parameter '{}': the count may reach {}, which does not fit in {}", name, value,
       fit.type->name);
}

}  // namespace kiln::core
