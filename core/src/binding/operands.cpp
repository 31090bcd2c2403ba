#include "binding/operands.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/numbers.hpp"
#include "descriptors/conversion.hpp"
#include "descriptors/iterators.hpp"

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

Operand match(const kiln_parameter& parameter, const kiln_arg& arg) {
  Operand operand;
  operand.parameter = &parameter;
  operand.identity = identity_of(parameter, arg);
  operand.description = description_of(arg);
  operand.present = arg.kind != KILN_ARG_NONE;
  if (parameter.role == KILN_ROLE_SIZE) return operand;
  if (parameter.role == KILN_ROLE_FLAG) {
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
    const bool output = parameter.role == KILN_ROLE_OUTPUT;
    if (output ? !operand.iterator->writable : !operand.iterator->readable) {
      fail(KILN_ERROR_TYPE, "{} cannot be {}", operand.description, output ? "written" : "read");
    }
  }
  return operand;
}

TypeRef with_float_lanes(const TypeRef& type) {
  if (type->is_half()) return scalar_type(KILN_FLOAT32);
  const bool of_halves = type->kind == TypeKind::vector && type->element->is_half();
  return of_halves ? vector_type(*scalar_type(KILN_FLOAT32), type->length) : type;
}

}  // namespace

kiln_shape Operand::shape() const {
  return {.size = sizeof(kiln_shape),
          .present = present ? 1U : 0U,
          .item_size = item ? static_cast<std::uint32_t>(item->size) : 0,
          .item_alignment = item ? static_cast<std::uint32_t>(item->alignment) : 0,
          .pack = static_cast<std::uint32_t>(pack),
          .contiguous = iterator && iterator->is_pointer() && *iterator->type == *item ? 1U : 0U,
          .commutes = use.code && use.code->commutes ? 1U : 0U,
          .flag = flag,
          .indirect = (use.code && use.code->indirect()) || (iterator && iterator->indirect()) ? 1U : 0U};
}

Operands::Operands(const Algorithm& algorithm, Arguments arguments) : algorithm_(&algorithm) {
  arguments.check_count(algorithm);
  for (const kiln_parameter& parameter : algorithm.parameters) {
    operands_.push_back(for_parameter(parameter, [&] { return match(parameter, arguments[operands_.size()]); }));
  }
  for (Operand& operand : operands_) for_parameter(*operand.parameter, [&] { settle(operand); });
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
  if (operand.has(KILN_PARAMETER_FOLD)) return accumulator(operand);
  if (operand.parameter->type != nullptr) return type_named(operand.parameter->type);
  if (!operand.iterator) return nullptr;
  if (operand.iterator->type) return operand.iterator->type;
  // A discard that takes anything, where nothing else decides.
  for (const Operand& other : operands_) {
    if (other.use.code && other.use.code->type) return other.use.code->type;
  }
  const auto input =
      std::ranges::find_if(operands_, [](const Operand& other) { return other.iterator && other.iterator->type; });
  return input != operands_.end() ? input->iterator->type : scalar_type(KILN_UINT8);
}

// The operator's declared type. Else what the fold's operands have in common. Else that of its value, output or input.
TypeRef Operands::accumulator(const Operand& fold) const {
  const OperatorCode* op = fold.use.code.get();
  if (op != nullptr && op->type) return op->type;
  std::vector<TypeRef> types;
  for (const kiln_role role : {KILN_ROLE_VALUE, KILN_ROLE_OUTPUT, KILN_ROLE_INPUT, KILN_ROLE_UPDATE}) {
    for (const Operand& operand : operands_) {
      const bool feeds = operand.parameter->role == role && operand.iterator && operand.iterator->type &&
                         !operand.plain_number && &fold - operands_.data() == algorithm_->find(operand.parameter->type);
      if (feeds) types.push_back(operand.iterator->type);
    }
  }
  if (types.empty()) return nullptr;
  TypeRef common = types.front();
  for (const TypeRef& type : types) {
    common = common_type(common, type);
    if (!common) return types.front();
  }
  const bool builtin_sum = op != nullptr && op->form == OperatorForm::builtin && op->builtin == KILN_PLUS;
  return builtin_sum ? with_float_lanes(common) : common;
}

void Operands::settle(Operand& operand) const {
  const kiln_parameter& parameter = *operand.parameter;
  if (parameter.role == KILN_ROLE_SIZE || parameter.role == KILN_ROLE_FLAG) return;
  operand.item = item_of(operand);
  if (parameter.role == KILN_ROLE_OPERATOR) {
    OperatorUse& use = operand.use;
    use.result = operand.item;
    use.sorts = operand.has(KILN_PARAMETER_ORDERING);
    if (operand.has(KILN_PARAMETER_FOLD)) use.arguments.assign(2, operand.item);
    for (const char* name : parameter.arguments) {
      if (TypeRef type = type_named(name)) use.arguments.push_back(type);
    }
    if (const int first = algorithm_->find(parameter.arguments[0]); first != Algorithm::kNone && !use.result) {
      const Operand& items = operands_[first];
      use.updates = items.parameter->role == KILN_ROLE_UPDATE && items.iterator && items.iterator->writable &&
                    !(use.code && use.code->reads_only);
    }
    if (use.code) use.check();
    operand.state_alignment = std::max<std::size_t>(16, use.code ? use.code->state_alignment() : 1);
    operand.state_size =
        round_up(std::max(kSmallState, use.code ? use.code->state_size() : 0), operand.state_alignment);
  } else {
    settle_items(operand);
  }
}

void Operands::settle_items(Operand& operand) const {
  const kiln_parameter& parameter = *operand.parameter;
  const IteratorCode* iterator = operand.iterator.get();
  if (const int source = algorithm_->find(parameter.type); source != Algorithm::kNone) {
    const Operand& other = operands_[source];
    const bool paired = other.has(KILN_PARAMETER_OPTIONAL) && parameter.role == KILN_ROLE_OUTPUT;
    if (paired ? other.present != operand.present : operand.present && !operand.item) {
      fail(KILN_ERROR_ARGUMENT, "it must be given together with '{}'", parameter.type);
    }
  }
  if (parameter.role == KILN_ROLE_POINTER) {
    if (iterator != nullptr && operand.identity != pointer_hash(*operand.item)) {
      fail(KILN_ERROR_TYPE, "it needs a pointer to {}, and was given {}", operand.item->name, operand.description);
    }
    return;
  }
  if (iterator != nullptr && iterator->type) {
    const Type& own = *iterator->type;
    if (operand.has(KILN_PARAMETER_INTEGERS) && !own.is_integer()) {
      fail(KILN_ERROR_TYPE, "it needs integers, and was given {}", operand.description);
    }
    if (operand.has(KILN_PARAMETER_TYPED) && (own.kind != TypeKind::scalar || own.category == Category::complex)) {
      fail(KILN_ERROR_TYPE, "it needs real numbers, and was given {}", operand.description);
    }
    if (parameter.role != KILN_ROLE_OUTPUT) check_convertible(own, *operand.item);
    if (parameter.role == KILN_ROLE_OUTPUT || parameter.role == KILN_ROLE_UPDATE) check_convertible(*operand.item, own);
  }
  const bool value = parameter.role == KILN_ROLE_VALUE;
  if (iterator != nullptr && !value) operand.pack = pack_for(operand.item->size, *iterator);
  const std::size_t least = value ? std::max(kSmallState, operand.item ? operand.item->size : 0)
                                  : (iterator != nullptr ? kIteratorState : 16);
  operand.state_alignment = std::max<std::size_t>(16, iterator != nullptr ? iterator->state_alignment : 1);
  operand.state_size =
      round_up(std::max(least, iterator != nullptr ? iterator->state_size : 0), operand.state_alignment);
}

}  // namespace kiln::core
