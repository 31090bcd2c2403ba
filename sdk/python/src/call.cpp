#include "call.hpp"

#include "libraries.hpp"

namespace kiln::python {
namespace {

constexpr std::size_t kSettledCapacity = 128;

const Attribute kDefaults("_defaults");
const Memo kShortOperators("kiln._operators", "operator_for");

std::string describe(const kiln_type* type) {
  if (type == nullptr) return "no items";
  return nb::cast<nb::str>(package_function("kiln._types", "describe")(Type(type))).c_str();
}

// What `_settle` says of a parameter that an operator may update.
enum class Update { none, by_cpp, by_result };

}  // namespace

Algorithm& Algorithm::of(nb::handle self) {
  Algorithm& algorithm = *nb::inst_ptr<Algorithm>(self);
  if (!algorithm.slots) self.attr("_load")();
  return algorithm;
}

Given Algorithm::sort(Keywords keywords, nb::handle plan) {
  Given given;
  if (keywords.names && !keywords.names.is(latest_names)) {
    latest_names.reset();
    latest_slots.clear();
    for (const nb::handle keyword : nb::borrow<nb::tuple>(keywords.names)) {
      PyObject* const slot = PyDict_GetItem(slots.ptr(), keyword.ptr());
      if (slot == nullptr) fail(KILN_ERROR_TYPE, "{}: there is no keyword {}", name, nb::repr(keyword).c_str());
      latest_slots.push_back(nb::cast<int>(nb::handle(slot)));
    }
    latest_names = nb::borrow(keywords.names);
  }
  for (std::size_t i = 0; keywords.names && i < latest_slots.size(); ++i) given[latest_slots[i]] = keywords.values[i];
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!absent(given[i])) continue;
    const kiln_role role = parameters[i].role;
    const bool planned = role == KILN_ROLE_OPERATOR || (role >= KILN_ROLE_SIZE && !parameters[i].required);
    if (plan && planned) given[i] = PyTuple_GET_ITEM(kDefaults(plan).ptr(), i);
    if (absent(given[i]) && parameters[i].preset) given[i] = parameters[i].preset;
  }
  return given;
}

std::string Algorithm::reworded(std::string message) const {
  if (message.starts_with(name + ":")) message.replace(0, name.size(), function);
  for (const Parameter& parameter : parameters) {
    const std::size_t at = message.find('\'' + parameter.name + '\'');
    if (at < message.find('\n')) message.replace(at + 1, parameter.name.size(), parameter.keyword);
  }
  return message;
}

Call::Call(Algorithm& algorithm, const Given& given, bool launches, const ItemTypes* fixed, bool any_iterator)
    : placement(launches ? Placement(given[kStream]) : Placement()),
      algorithm_(algorithm),
      parameters_(algorithm.parameters),
      given_(given),
      operands_(parameters_.size(), boost::container::default_init) {
  unsigned counts = 0;
  for_each_parameter([&](std::size_t i) {
    const Parameter& parameter = parameters_[i];
    args_[i] = kiln_arg_none();
    if (parameter.role == KILN_ROLE_SIZE || parameter.role == KILN_ROLE_FLAG) {
      if (!read_number(i)) counts |= 1U << i;
      return;
    }
    if (absent(given[i])) {
      if (parameter.required) fail(KILN_ERROR_TYPE, "it is missing");
    } else if (parameter.role == KILN_ROLE_OPERATOR) {
      read_operator(i);
    } else if (parameter.role == KILN_ROLE_VALUE) {
      read_value(i, fixed != nullptr ? (*fixed)[i] : nullptr);
    } else {
      read_items(i);
    }
    const bool plain = operands_[i].kind == Operand::Kind::plain;
    if (any_iterator && operands_[i].kind == Operand::Kind::iterator) return;
    if (fixed != nullptr && (plain || operands_[i].type != (*fixed)[i])) {
      fail(KILN_ERROR_TYPE, "the plan was made for {}, and was given {}", describe((*fixed)[i]),
           plain ? "a value" : describe(operands_[i].type));
    }
  });
  if (counts != 0) {
    for_each_parameter([&](std::size_t i) {
      if ((counts >> i & 1U) != 0) read_count(i);
    });
  }
  const nb::object settled = settle();
  for_each_parameter([&](std::size_t i) {
    if (PyObject* const found = PyTuple_GET_ITEM(settled.ptr(), i); found != Py_None) finish(i, found);
  });
}

void Call::use_array(std::size_t index, bool as_view) {
  Operand& operand = operands_[index];
  operand.kind = Operand::Kind::settled;
  operand.type = operand.array.type;
  operand.readonly = operand.array.readonly;
  if (as_view) operand.iterator = operand.array.strided();
  args_[index] = as_view ? kiln_arg_iterator(operand.iterator->get()) : operand.array.pointer();
}

const Items& Call::use_iterator(std::size_t index, nb::handle iterator) {
  const Items& items = NativeIterator::refresh(iterator, placement);
  Operand& operand = operands_[index];
  operand.source = iterator;
  operand.iterator = items.handle;
  operand.readonly = items.readonly;
  operand.partly_writable = items.partly_writable;
  args_[index] = kiln_arg_iterator(operand.iterator->get());
  return items;
}

// Bit k of `choice` makes a view of the k-th array that may be one. False once `choice` has run past them all.
bool Call::choose_views(unsigned choice) {
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    Operand& operand = operands_[i];
    if (operand.source) {
      const nb::object chosen = operand.source.attr("_with_views")(choice);
      operand.iterator = nb::cast<Items>(chosen[0].attr("_items")()).handle;
      args_[i] = kiln_arg_iterator(operand.iterator->get());
      choice = nb::cast<unsigned>(chosen[1]);
    } else if (operand.array.type != nullptr && operand.array.dense && !parameters_[i].prefers_pointer()) {
      use_array(i, choice % 2 == 1);
      choice /= 2;
    }
  }
  return choice == 0;
}

void Call::read_items(std::size_t index) {
  Operand& operand = operands_[index];
  operand.written = parameters_[index].is_output();
  if (library_of(given_[index]).iterator) {
    const Items& items = use_iterator(index, given_[index]);
    operand.kind = Operand::Kind::iterator;
    operand.type = items.type;
    if (items.type == nullptr)
      operand.identity = reinterpret_cast<std::uintptr_t>(items.stored) + (items.waits_for_type ? 1 : 0);
    return;
  }
  Array& array = operand.array;
  const bool prefers_pointer = parameters_[index].prefers_pointer();
  if (!array.read(given_[index], placement, prefers_pointer ? Array::kPointer : Array::kView))
    refuse("an array or an iterator", given_[index]);
  use_array(index, prefers_pointer ? !array.contiguous : !array.dense);
}

// A value in host memory is copied, whatever the target.
void Call::read_value(std::size_t index, const kiln_type* fixed) {
  Operand& operand = operands_[index];
  const nb::handle object = given_[index];
  if (parameters_[index].converted && is_plain(object)) {
    operand.kind = Operand::Kind::plain;
    if (fixed == nullptr) {
      operand.identity = PyFloat_Check(object.ptr()) ? 1 : 0;
      return;
    }
    convert_plain(object, operand.type = fixed, operand.bytes);
  } else if (operand.type = read_scalar(object, operand.bytes); operand.type == nullptr) {
    Array& array = operand.array;
    if (library_of(object).iterator || !array.read(object, placement, Array::kValue)) return read_items(index);
    if (array.device != kHost) return use_array(index, !array.contiguous);
    if (array.size != 1) fail(KILN_ERROR_ARGUMENT, "it needs one item, and was given {}", array.size);
    operand.type = array.type;
    append(operand.bytes, array.address, array.item_size);
  }
  operand.kind = Operand::Kind::settled;
  args_[index] = kiln_arg_value(operand.type, operand.bytes.data());
}

void Call::read_operator(std::size_t index) {
  Operand& operand = operands_[index];
  const nb::handle object = given_[index];
  if (PyCallable_Check(object.ptr()) != 0) {
    operand.kind = Operand::Kind::function;
    operand.owner = Captures::of(object, operand.bytes, placement);
    operand.identity = nb::inst_ptr<Captures>(operand.owner)->serial;
    return;
  }
  // An OpKind equals its number, which is no operator.
  const bool kind = PyLong_Check(object.ptr()) && !PyLong_CheckExact(object.ptr()) && !PyBool_Check(object.ptr());
  const bool is_short = kind || PyUnicode_Check(object.ptr());
  if (!is_short && !nb::isinstance<NativeOperator>(object))
    refuse("an OpKind, a C++ expression, a RawOp or a function", object);
  operand.owner = is_short ? kShortOperators(object) : nb::borrow(object);
  const NativeOperator* op = nb::inst_ptr<NativeOperator>(operand.owner);
  operand.kind = Operand::Kind::settled;
  operand.identity = op->serial;
  args_[index] = kiln_arg_operator(op->handle.get());
}

// Plain values, tuples' iterators and functions all depend on the types that core settles on for the whole call.
nb::object Call::settle() {
  Algorithm::Key key{};
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const Operand& operand = operands_[i];
    key[i] =
        (operand.identity | reinterpret_cast<std::uintptr_t>(operand.type)) << 3 | static_cast<unsigned>(operand.kind);
  }
  for (auto entry = algorithm_.settled.rbegin(); entry != algorithm_.settled.rend(); ++entry) {
    if (std::equal(key.begin(), key.begin() + parameters_.size(), entry->first.begin(), std::equal_to()))
      return entry->second;
  }
  return settle_in_python(key);
}

nb::object Call::settle_in_python(const Algorithm::Key& key) {
  nb::list arguments;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const Operand& operand = operands_[i];
    if (operand.owner) {
      arguments.append(operand.owner);
    } else if (operand.kind == Operand::Kind::settled) {
      arguments.append(Type(operand.type));
    } else {
      arguments.append(operand.kind == Operand::Kind::absent ? nb::none() : nb::borrow(given_[i]));
    }
  }
  nb::object settled = nb::tuple(nb::find(algorithm_).attr("_settle")(arguments));
  auto& known = algorithm_.settled;
  const auto evicted = known.size() >= kSettledCapacity ? std::exchange(known, {}) : std::decay_t<decltype(known)>();
  known.emplace_back(key, settled);
  return settled;
}

void Call::finish(std::size_t index, nb::handle settled) {
  Operand& operand = operands_[index];
  if (parameters_[index].role == KILN_ROLE_UPDATE) {
    const auto update = static_cast<Update>(nb::cast<int>(settled));
    operand.written = update != Update::none;
    operand.partly_writable &= update == Update::by_result;  // C++ gets a const item instead.
  } else if (operand.kind == Operand::Kind::plain) {
    convert_plain(given_[index], operand.type = nb::inst_ptr<Type>(settled)->get(), operand.bytes);
    args_[index] = kiln_arg_value(operand.type, operand.bytes.data());
  } else if (operand.kind == Operand::Kind::function) {
    operand.owner = nb::borrow(settled);
    args_[index] =
        kiln_arg_operator_with_state(nb::inst_ptr<NativeOperator>(settled)->handle.get(), operand.bytes.data());
  } else {
    // The given iterator keeps the converted one alive.
    use_iterator(index, given_[index].attr("_as")(settled, parameters_[index].is_output()));
  }
}

ItemTypes Call::types() const {
  ItemTypes types{};
  std::ranges::transform(operands_, types.begin(), &Operand::type);
  return types;
}

}  // namespace kiln::python
