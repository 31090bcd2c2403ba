// One call of any algorithm: from Python's keywords to core's arguments. call.cpp and sizes.cpp read them, and
// checks.cpp checks them.
#pragma once

#include <array>
#include <boost/container/static_vector.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "iterator.hpp"

namespace kiln::python {

template <class T>
using PerParameter = std::array<T, KILN_MAX_PARAMETERS>;

// A row of a plugin's table, and how Python's side of the algorithm treats it.
struct Parameter {
  std::string name;
  std::string keyword;
  kiln_role role;
  bool required;      // for a size, that core infers it if it is left out
  bool converted;     // the table says which type a value is converted to
  nb::object preset;  // the argument if none is given, or null
  bool single;        // an array for it holds one item
  bool on_device;     // a size that may be a count in the target's memory

  // Whether an array that happens to be contiguous is passed as a pointer, whatever its strides.
  bool prefers_pointer() const { return single || role == KILN_ROLE_POINTER; }
  bool is_output() const { return role == KILN_ROLE_OUTPUT || role == KILN_ROLE_POINTER; }
};

// What a call was given: one slot per parameter, and then these.
enum Slot { kStream = KILN_MAX_PARAMETERS, kScratch, kIgnored, kSlots };
using Given = std::array<nb::handle, kSlots>;

// As Python's vectorcall passes them. `names` is a tuple, or null if there are none.
struct Keywords {
  PyObject* const* values;
  nb::handle names;
};

// The type of each argument's items, or null.
using ItemTypes = PerParameter<const kiln_type*>;

struct Algorithm {
  // The native part of `self`, which reads its plugin's table when it is first called.
  static Algorithm& of(nb::handle self);

  // Puts each value in its slot. Operators, flags and optional sizes that are left out come from `plan`, if there is
  // one.
  Given sort(Keywords keywords, nb::handle plan = {});

  // Runs `body`, and names the keywords in its errors instead of the table's parameters.
  template <class Body>
  auto with_keywords(Body&& body) const {
    try {
      return body();
    } catch (const Error& error) {
      throw Error(error.status(), reworded(error.what()));
    }
  }
  std::string reworded(std::string message) const;

  vectorcallfunc vectorcall = nullptr;
  std::string name;
  std::string function;  // its name in Python
  std::vector<Parameter> parameters;
  nb::object slots;  // keyword to slot

  // A line of Python passes the same tuple each time.
  nb::object latest_names;
  std::vector<int> latest_slots;

  // For each combination of types and operators met lately, what Python's `_settle` gave.
  using Key = PerParameter<std::uintptr_t>;
  std::vector<std::pair<Key, nb::object>> settled;
};

class Call {
 public:
  // Reads the arguments. If a plan has fixed the item types, others are refused, unless they are those of an
  // iterator and `any_iterator` is set.
  Call(Algorithm& algorithm, const Given& given, bool launches, const ItemTypes* fixed = nullptr,
       bool any_iterator = false);

  // Checks what core cannot see: read-only arrays, and arrays that operators have captured.
  void check_arrays();

  // Tells the libraries of the arrays that the call writes, which include its scratch if that is not null.
  void note_writes(nb::handle scratch = {}) const;

  // Where nothing can be compiled, a stored program for a view also serves a contiguous array. This calls `attempt`
  // with the arguments as they are, and then with each choice of such arrays as views, until one has its program.
  template <class Attempt>
  kiln_status with_any_layout(Attempt&& attempt) {
    const kiln_status status = attempt();
    if (status != KILN_ERROR_TOOLCHAIN) return status;
    const Error first(status, kiln_last_error());
    for (unsigned choice = 1; choose_views(choice); ++choice) {
      if (const kiln_status next = attempt(); next != KILN_ERROR_TOOLCHAIN) return next;
    }
    throw Error(first);
  }

  ArgList args() const { return {args_.data(), parameters_.size()}; }
  ItemTypes types() const;

  Placement placement;
  unsigned counts_on_device = 0;  // a bit for each parameter

 private:
  struct Operand {
    Operand() {}  // NOLINT(modernize-use-equals-default): see Array

    enum class Kind { absent, settled, plain, iterator, function } kind = Kind::absent;
    const kiln_type* type = nullptr;
    std::uintptr_t identity = 0;
    bool written = false;
    bool readonly = false;
    bool partly_writable = false;
    nb::object owner;   // of an operator, or a function's Captures
    nb::handle source;  // the Python iterator that `iterator` comes from, if any
    std::optional<Iterator> iterator;
    Bytes bytes;  // of a value, or of a function's state
    Array array;
  };

  template <class Body>
  void for_each_parameter(Body&& body) {
    std::size_t i = 0;
    try {
      for (; i < parameters_.size(); ++i) body(i);
    } catch (const Error& error) {
      fail(error.status(), "{}: parameter '{}': {}", algorithm_.name, parameters_[i].name, error.what());
    } catch (nb::python_error& error) {
      blame(error, fmt::format("{}: parameter '{}'", algorithm_.function, parameters_[i].keyword));
    }
  }
  // False for a size that may be an array. read_count() takes that, once the other arguments have chosen the target.
  bool read_number(std::size_t index);
  [[gnu::noinline]] void read_count(std::size_t index);
  void read_items(std::size_t index);
  void read_value(std::size_t index, const kiln_type* fixed);
  void read_operator(std::size_t index);
  void use_array(std::size_t index, bool as_view);
  const Items& use_iterator(std::size_t index, nb::handle iterator);
  bool choose_views(unsigned choice);
  nb::object settle();
  [[gnu::cold]] nb::object settle_in_python(const Algorithm::Key& key);
  void finish(std::size_t index, nb::handle settled);
  void check_written(std::size_t index) const;
  void check_captured(std::size_t index) const;

  Algorithm& algorithm_;
  const std::span<const Parameter> parameters_;
  const Given& given_;
  boost::container::static_vector<Operand, KILN_MAX_PARAMETERS> operands_;
  PerParameter<kiln_arg> args_;
};

}  // namespace kiln::python
