#include "binding/operands.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/numbers.hpp"
#include "binding/accumulator.hpp"
#include "descriptors/algebra.hpp"
#include "descriptors/builtin.hpp"
#include "descriptors/conversion.hpp"
#include "descriptors/declaration.hpp"
#include "descriptors/iterators.hpp"
#include "descriptors/thread_safety.hpp"

namespace kiln::core {
namespace {

constexpr std::size_t kIteratorState = 128;
constexpr std::size_t kSmallState = 64;

// Enough items for 16-byte accesses, as long as they fit in a thread's registers.
std::size_t pack_for(std::size_t item_size, const IteratorCode& iterator) {
  const auto for_size = [](std::size_t size) { return 16 / std::gcd<std::size_t>(size, 16); };
  std::size_t pack = std::max(for_size(item_size), for_size(iterator.stored_size));
  if (iterator.narrowest != 0) pack = std::max(pack, for_size(iterator.narrowest) / 2);
  const std::size_t budget = item_size > iterator.stored_size && iterator.stored_size != 0 ? 256 : 128;
  while (pack > 1 && pack * item_size > budget) pack /= 2;
  return pack;
}

Ref<IteratorCode> items_from(const kiln_parameter& parameter, const kiln_arg& arg) {
  static constexpr std::array<char, KILN_MAX_ITEM_SIZE> kAnyValue{};
  const bool value = parameter.role == KILN_ROLE_VALUE;
  if (arg.kind == KILN_ARG_ITERATOR) return iterator_of(arg).code;
  if (arg.kind == KILN_ARG_POINTER) return pointer_iterator(item_type(&type_of(arg), "its type"), nullptr)->code;
  if (arg.kind == KILN_ARG_VALUE && value)
    return constant_iterator(item_type(&type_of(arg), "its type"), &kAnyValue)->code;
  if (arg.kind == KILN_ARG_INTEGER && value) return constant_iterator(*scalar_type(KILN_INT64), &kAnyValue)->code;
  fail(KILN_ERROR_TYPE, "it needs {}, and was given {}", value ? "a value or a pointer" : "a pointer or an iterator",
       description_of(arg));
}

Ref<IteratorCode> count_from(const kiln_parameter& parameter, const kiln_arg& arg) {
  if (!has_trait(parameter, KILN_PARAMETER_ON_DEVICE)) {
    fail(KILN_ERROR_UNSUPPORTED, "its plugin needs this size on the host, and was given {}", description_of(arg));
  }
  if (!type_of(arg).is_integer()) fail(KILN_ERROR_TYPE, "it needs an integer, and was given {}", description_of(arg));
  return pointer_iterator(type_of(arg), nullptr)->code;
}

// A zip is not written back to the parts that the operator only reads.
Ref<IteratorCode> updated_by(const OperatorUse& use, const Ref<IteratorCode>& items) {
  if (items->kind != "Zip" || use.arguments.size() != 1 || *use.arguments[0] != *items->type) return items;
  IteratorCode zip = *items;
  for (std::size_t i = 0; i < std::min<std::size_t>(zip.parts.size(), IteratorCode::kMostKeptParts); ++i) {
    if (leaves_field_alone(*use.code, *zip.type, zip.type->fields[i].name)) zip.variant |= 1 << i;
  }
  return finish(std::move(zip));
}

Operand match(const kiln_parameter& parameter, const kiln_arg& arg) {
  Operand operand;
  operand.parameter = &parameter;
  operand.identity = identity_of(parameter, arg);
  operand.description = description_of(parameter, arg);
  operand.present = arg.kind != KILN_ARG_NONE;
  if (parameter.role == KILN_ROLE_SIZE) {
    if (operand.present && arg.kind != KILN_ARG_DEVICE_COUNT) operand.description = "an integer";
    if (operand.has(KILN_PARAMETER_ON_DEVICE)) operand.state_size = sizeof(kiln_size);
    if (arg.kind == KILN_ARG_DEVICE_COUNT) operand.iterator = count_from(parameter, arg);
  } else if (parameter.role == KILN_ROLE_FLAG) {
    operand.flag = operand.present ? integer_of(arg) : 0;
    operand.description = std::to_string(operand.flag);
  } else if (!operand.present) {
    if (!operand.has(KILN_PARAMETER_OPTIONAL)) fail(KILN_ERROR_ARGUMENT, "it is missing");
  } else if (parameter.role == KILN_ROLE_OPERATOR) {
    if (arg.kind != KILN_ARG_OPERATOR)
      fail(KILN_ERROR_TYPE, "it needs an operator, and was given {}", operand.description);
    operand.use.code = operator_of(arg).code;
  } else {
    operand.iterator = items_from(parameter, arg);
    operand.plain_number = arg.kind == KILN_ARG_INTEGER;
    operand.host_value = operand.plain_number || arg.kind == KILN_ARG_VALUE;
    operand.bounded = is_bounded(parameter, arg);
    const bool output = parameter.role == KILN_ROLE_OUTPUT;
    if (output ? !operand.iterator->writable : !operand.iterator->readable) {
      fail(KILN_ERROR_TYPE, "{} cannot be {}", operand.description, output ? "written" : "read");
    }
  }
  return operand;
}

}  // namespace

kiln_shape Operand::shape() const {
  // Where a size lies is settled at the link, so it is no part of its shape.
  const IteratorCode* const items = is_device_count() ? nullptr : iterator.get();
  return {.size = sizeof(kiln_shape),
          .present = present ? 1U : 0U,
          .item_size = item ? static_cast<std::uint32_t>(item->size) : 0,
          .item_alignment = item ? static_cast<std::uint32_t>(item->alignment) : 0,
          .pack = static_cast<std::uint32_t>(pack),
          .contiguous = items != nullptr && items->is_pointer() && *items->type == *item && !fieldwise() ? 1U : 0U,
          .commutes = use.code && use.code->commutes ? 1U : 0U,
          .flag = flag,
          .indirect = (use.code && use.code->indirect()) || (items != nullptr && items->indirect()) ? 1U : 0U,
          .given_item_size = items != nullptr ? static_cast<std::int64_t>(items->type->size) : 0,
          .rank_bits = static_cast<std::uint32_t>(numeric_order(use).bits),
          .in_memory = items != nullptr && (items->stored_size > 0 || items->indirect()) ? 1U : 0U,
          .uniform = is_uniform() ? 1U : 0U,
          .adds_integers = use.code && adds_integers(use) ? 1U : 0U};
}

Operands::Operands(const Algorithm& algorithm, Arguments arguments) : algorithm_(&algorithm) {
  arguments.check_count(algorithm);
  for (const kiln_parameter& parameter : algorithm.parameters) {
    operands_.push_back(for_parameter(parameter, [&] { return match(parameter, arguments[operands_.size()]); }));
  }
  // Each type is found before any operand changes, and operators come first, since they decide what is written.
  for (Operand& operand : operands_) {
    if (operand.parameter->role >= KILN_ROLE_SIZE) continue;
    for_parameter(*operand.parameter, [&] { operand.item = item_of(operand); });
  }
  for (Operand& operand : operands_) {
    if (operand.parameter->role == KILN_ROLE_OPERATOR)
      for_parameter(*operand.parameter, [&] { settle_operator(operand); });
  }
  for (Operand& operand : operands_) {
    if (operand.parameter->role < KILN_ROLE_OPERATOR) for_parameter(*operand.parameter, [&] { settle_items(operand); });
  }
}

TypeRef Operands::type_named(const char* name) const {
  if (name == nullptr) return nullptr;
  const int index = algorithm_->find(name);
  return index == Algorithm::kNone ? find_type(name) : item_of(operands_[index]);
}

bool Operands::exposed(const char* name) const {
  const int index = algorithm_->find(name);
  if (index == Algorithm::kNone) return name != nullptr;
  const Operand& operand = operands_[index];
  return operand.has(KILN_PARAMETER_TYPED) || (!operand.has(KILN_PARAMETER_FOLD) && exposed(operand.parameter->type));
}

TypeRef Operands::item_of(const Operand& operand) const {
  if (operand.item) return operand.item;
  if (operand.has(KILN_PARAMETER_FOLD)) {
    std::vector<const Operand*> folded;
    for (const Operand& other : operands_) {
      if (algorithm_->find(other.parameter->type) == &operand - operands_.data()) folded.push_back(&other);
    }
    return accumulator_of(operand.use.code.get(), folded);
  }
  if (operand.parameter->type != nullptr) return type_named(operand.parameter->type);
  if (!operand.iterator) return nullptr;
  return operand.iterator->type ? operand.iterator->type : type_given_to(operand);
}

std::vector<TypeRef> Operands::arguments_of(const Operand& op) const {
  std::vector<TypeRef> types;
  if (op.has(KILN_PARAMETER_FOLD)) types.assign(2, item_of(op));
  for (const char* name : op.parameter->arguments) {
    if (TypeRef type = type_named(name)) types.push_back(type);
  }
  return types;
}

// For an output transform with no type, the operator whose results it takes. Null for any other operand.
const Operand* Operands::producer_of(const Operand& output) const {
  if (!output.iterator || output.iterator->type || !output.iterator->stored_type()) return nullptr;
  const auto names_output = [&](const char* name) { return algorithm_->find(name) == &output - operands_.data(); };
  const auto found = std::ranges::find_if(operands_, [&](const Operand& op) {
    return op.use.code && names_output(op.parameter->type) &&
           std::ranges::none_of(op.parameter->arguments, names_output);
  });
  return found != operands_.end() && output.parameter->type == nullptr ? &*found : nullptr;
}

// The type of an output that takes anything, where the table does not name one.
TypeRef Operands::type_given_to(const Operand& output) const {
  TypeRef stored = output.iterator->stored_type();
  if (const Operand* op = producer_of(output)) {
    const OperatorCode& code = *op->use.code;
    if (code.form == OperatorForm::builtin && !code.type)
      return unwrapped_result(code.builtin, arguments_of(*op), stored);
    return yielding_use(op->use.code, arguments_of(*op), stored).result;
  }
  if (stored) return stored;
  // Any type will do for a discard.
  for (const Operand& other : operands_) {
    if (other.use.code && other.use.code->type) return other.use.code->type;
  }
  const auto input = std::ranges::find_if(operands_, [](const Operand& other) {
    return other.iterator && other.iterator->type && !other.is_device_count();
  });
  return input != operands_.end() ? input->iterator->type : scalar_type(KILN_UINT8);
}

std::optional<Extent> Operands::known_extent(std::size_t index) const {
  const auto size_of = [&](int size) {
    const Operand& operand = operands_[size];
    return !operand.present && operand.has(KILN_PARAMETER_OPTIONAL) ? -1 : 0;
  };
  const std::optional<Extent>& extent = algorithm_->extents[index];
  return extent && extent->items(size_of) ? extent : std::nullopt;
}

void Operands::settle_operator(Operand& operand) const {
  const kiln_parameter& parameter = *operand.parameter;
  OperatorUse& use = operand.use;
  use.result = operand.item;
  use.arguments = arguments_of(operand);
  use.sorts = operand.has(KILN_PARAMETER_ORDERING);
  if (use.code) {
    if (const int output = algorithm_->find(parameter.type);
        output != Algorithm::kNone && producer_of(operands_[output]) == &operand) {
      use.guessed = yielding_use(use.code, use.arguments, use.result).guessed;
    }
    if (const int first = algorithm_->find(parameter.arguments[0]); first != Algorithm::kNone && !use.result) {
      const Operand& items = operands_[first];
      const bool reads_only =
          use.code->reads_only || (use.arguments.size() == 1 && leaves_item_alone(*use.code, *use.arguments[0]));
      use.updates =
          items.parameter->role == KILN_ROLE_UPDATE && items.iterator && items.iterator->writable && !reads_only;
    }
    use.check();
    if (operand.has(KILN_PARAMETER_NUMERIC)) check_numeric_order(use);
  }
  operand.state_alignment = std::max<std::size_t>(16, use.code ? use.code->state_alignment() : 1);
  operand.state_size = round_up(std::max(kSmallState, use.code ? use.code->state_size() : 0), operand.state_alignment);
}

void Operands::settle_items(Operand& operand) const {
  const kiln_parameter& parameter = *operand.parameter;
  if (const int source = algorithm_->find(parameter.type); source != Algorithm::kNone) {
    const Operand& other = operands_[source];
    const bool paired = other.has(KILN_PARAMETER_OPTIONAL) && parameter.role == KILN_ROLE_OUTPUT;
    if (paired ? other.present != operand.present : operand.present && !operand.item) {
      fail(KILN_ERROR_ARGUMENT, "it must be given together with '{}'", parameter.type);
    }
  }
  if (operand.iterator) {
    if (!operand.iterator->type) operand.iterator = taking(*operand.iterator, operand.item);
    operand.given = operand.iterator;
    const auto action = std::ranges::find_if(operands_, [&](const Operand& op) {
      return op.use.code && !op.use.result &&
             algorithm_->find(op.parameter->arguments[0]) == &operand - operands_.data();
    });
    // Items are left alone if the operator that could update them does not.
    const bool only_read = action != operands_.end() && !action->use.updates;
    operand.written = parameter.role == KILN_ROLE_OUTPUT || parameter.role == KILN_ROLE_POINTER ||
                      (parameter.role == KILN_ROLE_UPDATE && operand.iterator->writable && !only_read);
    if (action != operands_.end() && action->use.updates) operand.iterator = updated_by(action->use, operand.iterator);
    check_items(operand);
  }
  if (parameter.role == KILN_ROLE_POINTER) return;

  const IteratorCode* iterator = operand.iterator.get();
  const bool value = parameter.role == KILN_ROLE_VALUE;
  if (iterator != nullptr && !value) operand.pack = pack_for(operand.item->size, *iterator);
  const std::size_t least = value ? std::max(kSmallState, operand.item ? operand.item->size : 0)
                                  : (iterator != nullptr ? kIteratorState : 16);
  const bool ends_with_length = operand.has(KILN_PARAMETER_INDEXED | KILN_PARAMETER_AT_MOST);
  const std::size_t own =
      iterator != nullptr ? iterator->state_size + (ends_with_length ? sizeof(std::int64_t) : 0) : 0;
  operand.state_alignment = std::max<std::size_t>(16, iterator != nullptr ? iterator->state_alignment : 1);
  operand.state_size = round_up(std::max(least, own), operand.state_alignment);
}

void Operands::check_items(const Operand& operand) const {
  const kiln_parameter& parameter = *operand.parameter;
  const Type& own = *operand.iterator->type;
  if (parameter.role == KILN_ROLE_POINTER) {
    if (operand.identity == pointer_hash(*operand.item)) return;
    fail(KILN_ERROR_TYPE, "it needs a pointer to {}, and was given {}", operand.item->name, operand.description);
  }
  if (operand.has(KILN_PARAMETER_INTEGERS) && !own.is_integer()) {
    fail(KILN_ERROR_TYPE, "it needs integers, and was given {}", operand.description);
  }
  if (operand.has(KILN_PARAMETER_TYPED) && (own.kind != TypeKind::scalar || own.category == Category::complex)) {
    fail(KILN_ERROR_TYPE, "it needs real numbers, and was given {}", operand.description);
  }
  if (parameter.role != KILN_ROLE_OUTPUT) check_convertible(own, *operand.item);
  if (parameter.role == KILN_ROLE_OUTPUT || parameter.role == KILN_ROLE_UPDATE) check_convertible(*operand.item, own);

  // Where records are moved, it is anyone's guess whether the fields that were not described should move or stay.
  const int source = algorithm_->find(parameter.type);
  const bool moved = source != Algorithm::kNone && operands_[source].parameter->role == KILN_ROLE_INPUT;
  if (moved && operand.written && !operand.iterator->computes() && operand.iterator->gaps() == Gaps::fields) {
    fail(KILN_ERROR_TYPE,
         "{} has room for fields that are not described, which would not move with the others; describe them all, or "
         "zip the columns that should move",
         describe(own));
  }
}

bool Operands::are_thread_safe() const {
  return std::ranges::all_of(operands_, [](const Operand& operand) {
    return (!operand.use.code || is_thread_safe(operand.use)) &&
           (!operand.iterator || is_thread_safe(*operand.iterator, operand.written));
  });
}

}  // namespace kiln::core
