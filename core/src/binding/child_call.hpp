#pragma once

#include "binding/term.hpp"

namespace kiln::core {

// A call that a plugin's recipe declares.
struct DeclaredChild {
  std::string name;
  std::string algorithm;
  std::vector<Term> terms;
};

// That call, bound to the operands of one call of its parent.
class ChildCall {
 public:
  ChildCall(const DeclaredChild& declared, AlgorithmRef callee, const Operands& parent);

  // What to build the child for. They borrow from this object.
  Arguments arguments() const { return {prototypes_}; }

  // Fills the frame of the plan that was built for those. Core has checked the parent's memory, so the child's is not
  // checked again for overlap. Its extents are checked against the lengths of its terms, where those are known.
  void fill(const Signature& signature, const kiln_argument* parent, std::span<const std::int64_t> blanks,
            Frame& frame) const;

  std::string name;
  AlgorithmRef algorithm;

 private:
  std::vector<BoundTerm> terms_;  // one for each of the child's parameters
  std::vector<kiln_arg> prototypes_;
  std::size_t blanks_ = 0;
};

// Runs `body`, and names the child in any error.
template <class Body>
auto for_child(const std::string& algorithm, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    fail(error.status(), "its child {}: {}", algorithm, error.what());
  }
}

}  // namespace kiln::core
