// The arguments of a child call. A plugin declares each as a Term. When the plan is built, the term is bound to the
// parent's operands, which gives the descriptor that the child is built for. At each launch, the bound term then writes
// the child's state from the parent's, with no allocation.
#pragma once

#include <optional>

#include "binding/signature.hpp"

namespace kiln::core {

// A copy of a kiln_term.
struct Term {
  explicit Term(const kiln_term* declared, int depth = 0);

  kiln_term_kind kind;
  std::string text;
  std::optional<std::string> type;
  std::int64_t number;
  std::vector<Term> parts;
};

class BoundTerm {
 public:
  // What one launch supplies: the parent's arguments in the form that kernels take, and the values of the blanks.
  struct Values {
    const kiln_argument* parent;
    const std::int64_t* blanks;
  };

  // `blanks` counts those in the terms so far.
  BoundTerm(const Term& term, const Operands& parent, std::size_t& blanks);

  // For building the child. It has no address and no state. Its length is 0 if launches will know the real one, so that
  // a child that takes indices, or whose output may be short, is built to check it.
  const kiln_arg& prototype() const { return prototype_; }

  // For an output of which the child writes at most `size` items. If that is all of a parent's output that is sure to
  // have room for as many, the child is given no length, and so is built without a check.
  void drop_length_if_room_for(const BoundTerm& size);

  // Whether it is an integer that is the same at each launch, as a flag must be.
  bool is_constant() const { return kind_ == KILN_TERM_INTEGER; }
  // Whether writing it would write a parameter that the parent may only read.
  bool is_read_only() const;

  // For a term that is a size or absent.
  kiln_size size(Values values) const;
  // For any other. It returns the number of items, or kNoEnd.
  std::int64_t write_state(Values values, std::byte* state) const;

 private:
  void bind_parameter(const std::string& name, const Operands& parent);
  void bind_iterator(const Term& term, const TypeRef& type);
  void take(IteratorRef iterator);
  void take(OperatorRef op);

  // These refuse a part that is of another kind.
  const kiln_iterator& items(std::size_t part) const;
  const kiln_operator& operator_at(std::size_t part) const;
  void require_size(std::size_t part, bool on_host) const;

  std::int64_t parameter_length(Values values) const;
  std::int64_t write_parts(Values values, std::byte* state) const;

  kiln_term_kind kind_;
  std::vector<BoundTerm> parts_;
  kiln_arg prototype_{};
  IteratorRef iterator_;
  OperatorRef operator_;
  std::size_t index_ = 0;  // of the parameter, or of the blank

  // Of a parameter.
  bool has_length_ = false;        // see Operand::has_length
  std::optional<Extent> extent_;   // where it limits the items that a child may reach
  bool has_whole_extent_ = false;  // it is an AT_MOST output that this plan does not allow to be short
  bool read_only_ = false;
  bool sorts_ = false;
};

}  // namespace kiln::core
