#include "binding/signature.hpp"

#include <algorithm>
#include <bit>

#include "base/numbers.hpp"
#include "binding/sizes.hpp"
#include "descriptors/conversion.hpp"

namespace kiln::core {
namespace {

bool is_whole(const Type& type) { return type.is_integer() || type.is(KILN_BOOL); }

[[noreturn, gnu::cold]] void refuse(const kiln_parameter& parameter, const std::string& built_for,
                                    const kiln_arg& arg) {
  fail(KILN_ERROR_TYPE, "the plan was built for {}, and was given {}", built_for,
       parameter.role == KILN_ROLE_FLAG ? std::to_string(static_cast<std::int64_t>(identity_of(parameter, arg).low))
                                        : description_of(parameter, arg));
}

// For an argument whose identity is not the slot's. An output that may be short is let through if it differs only in
// whether its length is known. If the kernels do not check that length, MemoryCheck asks for the whole extent.
[[gnu::noinline]] void check_other_identity(const kiln_parameter& parameter, const Signature::Slot& slot,
                                            const kiln_arg& arg) {
  // Each identity holds its own answer to that, and is given the other's, so that only the items are compared.
  const Hash given = identity_of_items(identity_of(parameter, arg), slot.bounded);
  const Hash built_for = identity_of_items(slot.identity, is_bounded(parameter, arg));
  if (given != built_for || !takes_either_length(parameter)) refuse(parameter, slot.description, arg);
  if (!slot.bounded && !slot.has_extent) {
    fail(KILN_ERROR_TYPE, "the plan cannot check its length; build the plan with an output of known length");
  }
}

void fill_slot(const Algorithm& algorithm, int index, const Signature::Slot& slot, Arguments arguments,
               std::byte* state) {
  const kiln_parameter& parameter = algorithm.parameters[index];
  const kiln_arg& arg = arguments[index];
  if (identity_of(parameter, arg) != slot.identity) [[unlikely]]
    check_other_identity(parameter, slot, arg);
  if (parameter.role == KILN_ROLE_SIZE) {
    const std::int64_t size = size_in_call(algorithm, index, arguments);
    return slot.put_size(state,
                         arg.kind == KILN_ARG_DEVICE_COUNT ? device_size(size, arg.address) : kiln_size{size, nullptr});
  }
  if (parameter.role == KILN_ROLE_FLAG) return put(state, slot.identity.low);
  if (slot.has_length) slot.put_length(state, length_of(arg).value_or(kNoEnd));
  switch (arg.kind) {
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
      return;
    }
    default: return put(state, std::uintptr_t{0});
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
      fits_.push_back({index, operand.iterator->type, index, operand.item});
    }
    const bool narrow_count = operand.has(KILN_PARAMETER_COUNT) && operand.iterator && operand.iterator->type->size < 8;
    for (std::size_t size = 0; narrow_count && size < all.size(); ++size) {
      if (all[size].parameter->role == KILN_ROLE_SIZE && all[size].present)
        fits_.push_back({size, scalar_type(KILN_INT64), index, operand.iterator->type});
    }
    if (operand.is_device_count()) counts_.push_back({index, operand.iterator->type});
    slots_.push_back({.identity = operand.identity,
                      .offset = round_up(end, operand.state_alignment),
                      .size = operand.state_size,
                      .has_length = operand.has_length() && operand.present,
                      .bounded = operand.bounded,
                      .has_extent = operands.known_extent(index).has_value(),
                      .description = operand.description});
    end = slots_.back().offset + operand.state_size;
  }
  if (end > Frame::kCapacity) {
    fail(KILN_ERROR_LIMIT, "the arguments hold {} bytes of state in all, and the limit is {}", end, Frame::kCapacity);
  }
}

void Signature::fill(Arguments arguments, Frame& frame) const {
  arguments.check_count(*algorithm_);
  int i = 0;
  unsigned inferred = 0;  // a bit for each parameter
  for (const Slot& slot : slots_) {
    std::byte* const state = &frame.storage[slot.offset];
    for_parameter(algorithm_->parameters[i], [&] { fill_slot(*algorithm_, i, slot, arguments, state); });
    if (arguments[i].kind == KILN_ARG_INFERRED_SIZE) inferred |= 1U << i;
    frame.arguments[i++] = {state, slot.size};
  }
  for (; inferred != 0; inferred &= inferred - 1) {
    check_all_is_read(*algorithm_, std::countr_zero(inferred), arguments, frame.arguments);
  }
  if (!fits_.empty()) check_fits(frame);
}

void Signature::check_fits(const Frame& frame) const {
  for (const Fit& fit : fits_) {
    const __int128_t value = read_integer(*fit.given, frame.arguments[fit.argument].data);
    const bool is_signed = fit.type->category == Category::signed_integer;
    const __int128_t end = __int128_t{1} << (fit.type->is(KILN_BOOL) ? 1 : 8 * fit.type->size - (is_signed ? 1 : 0));
    if (value >= (is_signed ? -end : 0) && value < end) continue;
    fail(KILN_ERROR_ARGUMENT, "parameter '{}': {}{}{} does not fit in {}", algorithm_->parameters[fit.parameter].name,
         fit.argument == fit.parameter ? "" : "the count may reach ", value,
         fit.argument == fit.parameter ? "" : ", which", fit.type->name);
  }
}

void Signature::read_counts(Frame& frame) const {
  for (const Count& count : counts_) {
    auto& size = *reinterpret_cast<kiln_size*>(&frame.storage[slots_[count.parameter].offset]);
    const __int128_t value = read_integer(*count.type, size.address);
    if (value < 0 || value > size.bound) {
      fail(KILN_ERROR_FAULT, "parameter '{}': the count {} is negative or over its bound of {}",
           algorithm_->parameters[count.parameter].name, value, size.bound);
    }
    size.bound = static_cast<std::int64_t>(value);
  }
}

}  // namespace kiln::core
