// An iterator is a tree of kinds. This is what all kinds have in common; iterators.hpp makes each.
#pragma once

#include <string>
#include <vector>

#include "descriptors/footprint.hpp"
#include "descriptors/operator.hpp"
#include "kiln/c/iterator.h"

namespace kiln::core {

// To move an iterator by one item, add `amount` to the int64 at `offset` of its state.
struct Step {
  std::size_t offset;
  std::int64_t amount;
};

// All of an iterator but the value of its state. A member that affects a build belongs in record/fields.hpp too.
struct IteratorCode : Counted {
  std::string kind;    // its template in kiln::jit
  std::string header;  // where that is defined
  TypeRef type;        // null for an output that takes whatever the algorithm gives it
  int variant = 0;
  std::vector<Ref<IteratorCode>> parts;
  std::vector<OperatorUse> operators;

  bool readable = false;
  bool writable = false;
  bool addressable = false;  // each item has an address of its own
  std::vector<Step> steps;
  std::size_t stored_size = 0;  // bytes of memory that an item takes, in all its arrays
  std::size_t narrowest = 0;    // the smallest item of those arrays, or 0 if there is none

  // The state is the kind's own bytes, then that of each part, then that of each operator.
  std::vector<std::size_t> offsets;
  std::size_t state_size = 0;
  std::size_t state_alignment = 8;

  int depth = 0;
  Hash hash;

  // Bit i of a zip's variant says that writing it leaves part i as it is.
  static constexpr int kMostKeptParts = 31;
  bool stores(const Region& region) const {
    return region.stored && !(kind == "Zip" && region.part < kMostKeptParts && (variant >> region.part & 1) != 0);
  }

  bool is_pointer() const { return kind == "Pointer"; }
  // Whether it gathers, or calls an operator whose state holds a pointer.
  bool indirect() const;
  // Whether an operator of its own stands between its items and memory.
  bool computes() const;
  // The worst gaps among the items that writing it stores.
  Gaps gaps() const;
  // `type`, or for an output that has none, the type that its operator stores. Null for a discard of anything.
  TypeRef stored_type() const { return type || parts.empty() ? type : parts.front()->stored_type(); }
  std::string description() const;
};

// Hashes the code and shares it.
Ref<IteratorCode> finish(IteratorCode code);

// An output with no type, once it is known to take `type`. Its state stays as it is.
Ref<IteratorCode> taking(const IteratorCode& code, const TypeRef& type);

// A plain pointer has the same identity as an iterator and as a bare argument.
inline Hash pointer_hash(const Type& type) {
  const unsigned mark = 1 + static_cast<unsigned>(type.gaps);
  return {type.hash.low + mark, type.hash.high + mark};
}

}  // namespace kiln::core

struct kiln_iterator : kiln::core::Counted {
  kiln::core::Ref<kiln::core::IteratorCode> code;
  std::string state;
  kiln::core::Footprint footprint;
};

namespace kiln::core {

using IteratorRef = Ref<kiln_iterator>;

// An iterator or an operator whose state is all zeros. It serves to build a call, but not to launch one.
template <class Handle, class Code>
Ref<Handle> stateless(const Ref<Code>& code, std::size_t state_size) {
  Handle handle;
  handle.code = code;
  handle.state.resize(state_size);
  return share(std::move(handle));
}

// Puts an iterator together, in the order of its state.
class IteratorBuilder {
 public:
  IteratorBuilder(const char* kind, TypeRef type, const char* header = "iterators.hpp");

  IteratorCode& code() { return code_; }
  Footprint& footprint() { return footprint_; }

  // Appends bytes to the state, and returns their offset.
  std::size_t append(const void* bytes, std::size_t size, std::size_t alignment = 8);
  // Appends an index or address that moves with the iterator.
  void append_position(std::int64_t position, std::int64_t amount);
  // The part moves by `direction` items for each of ours. With 0, its footprint is left to the caller.
  void add(const kiln_iterator& part, int direction = 1);
  void add(const kiln_operator& op, OperatorUse use);

  IteratorRef finish();

 private:
  IteratorCode code_;
  std::string state_;
  Footprint footprint_;
};

// Changes an iterator's state so that it starts `offset` items later.
void move_state(const IteratorCode& code, void* state, std::int64_t offset);

IteratorRef offset_iterator(const kiln_iterator& base, std::int64_t offset);
IteratorRef bounded_iterator(const kiln_iterator& base, std::int64_t length);

}  // namespace kiln::core
