// Binds a child's terms when its plan is built. term_state.cpp has what they do at a launch.
#include "binding/term.hpp"

#include <algorithm>

#include "base/sized.hpp"
#include "descriptors/iterators.hpp"

namespace kiln::core {
namespace {

// How many parts a term has. A zip may have more.
std::size_t arity(kiln_term_kind kind) {
  switch (kind) {
    case KILN_TERM_NOT:
    case KILN_TERM_ZIP: return 1;
    case KILN_TERM_DEVICE_COUNT:
    case KILN_TERM_TRANSFORM:
    case KILN_TERM_TRANSFORM_OUTPUT:
    case KILN_TERM_PERMUTATION:
    case KILN_TERM_OFFSET:
    case KILN_TERM_REVERSE: return 2;
    default: return 0;
  }
}

// Null for an absent parameter.
TypeRef type_named(const std::string& name, const Operands& parent) {
  const int index = parent.algorithm().find(name.c_str());
  if (index == Algorithm::kNone) {
    if (TypeRef type = find_type(name)) return type;
    fail(KILN_ERROR_PLUGIN, "'{}' is neither a type nor a parameter", name);
  }
  const Operand& operand = parent.all()[index];
  if (operand.parameter->role >= KILN_ROLE_SIZE) fail(KILN_ERROR_PLUGIN, "the parameter '{}' has no items", name);
  return operand.given ? operand.given->type : operand.present ? operand.item : nullptr;
}

// Arrays that a plugin gives a child are its own, so nothing lies between their fields.
TypeRef without_gaps(const TypeRef& type) {
  if (!type->fieldwise()) return type;
  if (type->kind == TypeKind::array) return array_type(*without_gaps(type->element), type->length);
  std::vector<TypeField> fields = type->fields;
  for (TypeField& field : fields) field.type = without_gaps(field.type);
  return padded_type(*struct_type(type->name, std::move(fields), type->size, type->alignment));
}

IteratorRef constant_number(const Type& type, std::int64_t number) {
  const auto of = [&](auto value) { return constant_iterator(type, &value); };
  if (type.is(KILN_FLOAT32)) return of(static_cast<float>(number));
  if (type.is(KILN_FLOAT64)) return of(static_cast<double>(number));
  // The low bytes of an integer come first, on all the machines that CUDA runs on.
  if (type.is_integer() && type.size <= sizeof number && read_integer(type, &number) == number) return of(number);
  if (type.is(KILN_BOOL)) return of(number != 0);
  fail(KILN_ERROR_TYPE, "the constant {} cannot be given as {}", number, describe(type));
}

}  // namespace

Term::Term(const kiln_term* declared, int depth) {
  const kiln_term term = read_sized(required(declared, "a term"), "a term");
  unsigned code = 0;  // C lets it hold values that C++ may not read as the enum.
  std::memcpy(&code, &term.kind, sizeof code);
  if (code > KILN_TERM_REVERSE) fail(KILN_ERROR_PLUGIN, "a term is of an unknown kind");
  if (depth > KILN_MAX_NESTING) fail(KILN_ERROR_LIMIT, "terms nest more than {} deep", KILN_MAX_NESTING);
  kind = term.kind;
  if (term.part_count < arity(kind) || (term.part_count > arity(kind) && kind != KILN_TERM_ZIP)) {
    fail(KILN_ERROR_PLUGIN, "a term has {} parts, and its kind takes {}", term.part_count, arity(kind));
  }
  if (term.text != nullptr) text = term.text;
  if (term.type != nullptr) type = term.type;
  number = term.number;
  for (const kiln_term* part : required(term.parts, term.part_count, "a term's parts"))
    parts.emplace_back(part, depth + 1);
}

BoundTerm::BoundTerm(const Term& term, const Operands& parent, std::size_t& blanks) : kind_(term.kind) {
  for (const Term& part : term.parts) parts_.emplace_back(part, parent, blanks);
  if (kind_ == KILN_TERM_ARRAY || kind_ == KILN_TERM_SIZE) index_ = blanks++;
  const TypeRef type = term.type ? type_named(*term.type, parent) : nullptr;
  kiln_operator_options options{};
  options.type = type.get();
  switch (kind_) {
    case KILN_TERM_NONE: return;
    case KILN_TERM_PARAMETER: bind_parameter(term.text, parent); return;
    case KILN_TERM_SIZE: prototype_ = kiln_arg_integer(0); return;
    case KILN_TERM_INTEGER: prototype_ = kiln_arg_integer(term.number); return;
    case KILN_TERM_DEVICE_COUNT:
      require_size(1, false);
      if (!items(0).code->is_pointer())
        fail(KILN_ERROR_TYPE, "a count must lie at a pointer, and not in {}", items(0).code->description());
      prototype_ = kiln_arg_device_count(items(0).code->type.get(), nullptr, 0);
      return;
    case KILN_TERM_BUILTIN:
      if (term.number < 0 || term.number > KILN_MAXIMUM) fail(KILN_ERROR_PLUGIN, "{} is no kiln_builtin", term.number);
      take(builtin_operator(static_cast<kiln_builtin>(term.number), options));
      return;
    case KILN_TERM_EXPRESSION: take(expression_operator(term.text, options)); return;
    case KILN_TERM_NOT: take(negated_operator(operator_at(0), parts_[0].sorts_)); return;
    default: bind_iterator(term, type);
  }
}

void BoundTerm::bind_parameter(const std::string& name, const Operands& parent) {
  const int index = parent.algorithm().find(name.c_str());
  if (index == Algorithm::kNone) fail(KILN_ERROR_PLUGIN, "'{}' is not a parameter", name);
  index_ = index;
  const Operand& operand = parent.all()[index];
  const kiln_role role = operand.parameter->role;
  if (role == KILN_ROLE_FLAG) {
    kind_ = KILN_TERM_INTEGER;
    prototype_ = kiln_arg_integer(operand.flag);
  } else if (!operand.present && (role != KILN_ROLE_SIZE || operand.has(KILN_PARAMETER_OPTIONAL))) {
    kind_ = KILN_TERM_NONE;
  } else if (role == KILN_ROLE_SIZE) {
    if (operand.is_device_count()) iterator_ = stateless<kiln_iterator>(operand.iterator, 0);
    prototype_ = iterator_ ? kiln_arg_device_count(iterator_->code->type.get(), nullptr, 0) : kiln_arg_integer(0);
  } else if (role == KILN_ROLE_OPERATOR) {
    sorts_ = operand.use.sorts;
    take(stateless<kiln_operator>(operand.use.code, operand.use.code->state_size()));
  } else {
    has_length_ = operand.has_length();
    const bool indexed = operand.bounded && operand.has(KILN_PARAMETER_INDEXED);
    if (!indexed && !operand.host_value) extent_ = parent.known_extent(index);
    has_whole_extent_ = operand.has(KILN_PARAMETER_AT_MOST) && !operand.bounded;
    read_only_ = !operand.written;
    const IteratorRef blank = stateless<kiln_iterator>(operand.given, operand.given->state_size);
    take(bounded_iterator(*blank, has_length_ || extent_ ? 0 : KILN_UNKNOWN_LENGTH));
    if (operand.host_value) {
      prototype_ = operand.plain_number ? kiln_arg_integer(0) : kiln_arg_value(operand.given->type.get(), nullptr);
    }
  }
}

void BoundTerm::bind_iterator(const Term& term, const TypeRef& type) {
  // An iterator over an optional parameter is left out together with it, and so is an array of its type.
  const auto is_absent = [](const BoundTerm& part) { return part.kind_ == KILN_TERM_NONE; };
  if ((term.type && !type) || std::ranges::any_of(parts_, is_absent)) {
    kind_ = KILN_TERM_NONE;
    return;
  }
  const auto needed_type = [&]() -> const Type& { return item_type(type.get(), "a term's type"); };
  switch (kind_) {
    case KILN_TERM_ARRAY: return take(pointer_iterator(*without_gaps(&needed_type()), nullptr));
    case KILN_TERM_COUNTING: return take(counting_iterator(needed_type(), nullptr, nullptr));
    case KILN_TERM_CONSTANT: return take(constant_number(needed_type(), term.number));
    case KILN_TERM_DISCARD: return take(discard_iterator(type.get()));
    case KILN_TERM_TRANSFORM: return take(transform_iterator(items(0), operator_at(1), type.get()));
    case KILN_TERM_TRANSFORM_OUTPUT: return take(transform_output_iterator(items(0), operator_at(1), type.get()));
    case KILN_TERM_PERMUTATION: return take(permutation_iterator(items(0), items(1)));
    case KILN_TERM_OFFSET: require_size(1, true); return take(IteratorRef(&items(0)));
    case KILN_TERM_REVERSE: require_size(1, true); return take(bounded_iterator(*reverse_iterator(items(0), 0), 0));
    default:
      std::vector<const kiln_iterator*> columns(parts_.size());
      for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = &items(i);
      return take(zip_iterator(columns, type.get()));
  }
}

void BoundTerm::drop_length_if_room_for(const BoundTerm& size) {
  if (!has_whole_extent_ || !extent_ || size.kind_ != KILN_TERM_PARAMETER) return;
  if (extent_->sole_size() != static_cast<int>(size.index_)) return;
  has_length_ = false;
  extent_.reset();
  take(bounded_iterator(*iterator_, KILN_UNKNOWN_LENGTH));
}

void BoundTerm::take(IteratorRef iterator) {
  iterator_ = std::move(iterator);
  const IteratorCode& code = *iterator_->code;
  const std::int64_t length = iterator_->footprint.length().value_or(KILN_UNKNOWN_LENGTH);
  prototype_ =
      code.is_pointer() ? kiln_arg_array(code.type.get(), nullptr, length) : kiln_arg_iterator(iterator_.get());
}

void BoundTerm::take(OperatorRef op) {
  operator_ = std::move(op);
  prototype_ = kiln_arg_operator(operator_.get());
}

const kiln_iterator& BoundTerm::items(std::size_t part) const {
  const BoundTerm& term = parts_[part];
  if (!term.iterator_ || term.prototype_.kind == KILN_ARG_DEVICE_COUNT) {
    fail(KILN_ERROR_PLUGIN, "a term needs items, and was given {}", description_of(term.prototype_));
  }
  return *term.iterator_;
}

const kiln_operator& BoundTerm::operator_at(std::size_t part) const {
  const BoundTerm& term = parts_[part];
  if (!term.operator_)
    fail(KILN_ERROR_PLUGIN, "a term needs an operator, and was given {}", description_of(term.prototype_));
  return *term.operator_;
}

void BoundTerm::require_size(std::size_t part, bool on_host) const {
  const kiln_arg& given = parts_[part].prototype_;
  if (given.kind == KILN_ARG_INTEGER || (given.kind == KILN_ARG_DEVICE_COUNT && !on_host)) return;
  fail(given.kind == KILN_ARG_DEVICE_COUNT ? KILN_ERROR_UNSUPPORTED : KILN_ERROR_PLUGIN,
       "a term needs a size that the host knows, and was given {}", description_of(given));
}

// Writing an iterator writes its first part, or all the parts of a zip.
bool BoundTerm::is_read_only() const {
  if (kind_ == KILN_TERM_ZIP) return std::ranges::any_of(parts_, &BoundTerm::is_read_only);
  return parts_.empty() ? read_only_ : parts_[0].is_read_only();
}

}  // namespace kiln::core
