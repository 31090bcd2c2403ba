// The arguments of a child call, for Recipe::child(). kiln_term in kiln/plugin.h has the rules.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "kiln/c/operator.h"
#include "kiln/plugin.h"

namespace kiln {

class Term {
 public:
  // An optional argument that is left out.
  Term() = default;
  // Whatever the caller gave for this parameter of the plugin's own.
  Term(const char* parameter) : Term(KILN_TERM_PARAMETER, {}, {}, 0, parameter) {}
  Term(kiln_builtin kind) : Term(KILN_TERM_BUILTIN, {}, {}, kind) {}
  Term(kiln_term_kind kind, std::vector<Term> parts, std::string type = {}, std::int64_t number = 0,
       std::string text = {})
      : kind_(kind), parts_(std::move(parts)), type_(std::move(type)), number_(number), text_(std::move(text)) {}

  // The ABI's form of a list of terms, which it borrows.
  class List {
   public:
    explicit List(const std::vector<Term>& terms) {
      parts_.reserve(terms.size());
      plain_.reserve(terms.size());
      for (const Term& term : terms) {
        const List& parts = parts_.emplace_back(term.parts_);
        const char* const type = term.type_.empty() ? nullptr : term.type_.c_str();
        plain_.push_back(
            {sizeof(kiln_term), term.kind_, term.text_.c_str(), type, term.number_, parts.data(), parts.size()});
        addresses_.push_back(&plain_.back());
      }
    }

    const kiln_term* const* data() const { return addresses_.data(); }
    std::size_t size() const { return addresses_.size(); }

   private:
    std::vector<List> parts_;
    std::vector<kiln_term> plain_;
    std::vector<const kiln_term*> addresses_;
  };

 private:
  kiln_term_kind kind_ = KILN_TERM_NONE;
  std::vector<Term> parts_;
  std::string type_;
  std::int64_t number_ = 0;
  std::string text_;
};

// A `type` is the name of a scalar, of a parameter for the items that the caller gave, or of an operator for its
// result.
namespace term {

// These two are blanks. Queue::call() takes an address for each array and an integer for each size, in the order in
// which they appear.
inline Term array(const std::string& type) { return {KILN_TERM_ARRAY, {}, type}; }
inline Term size() { return {KILN_TERM_SIZE, {}}; }

// A size, a flag or an initial value that never changes.
inline Term integer(std::int64_t number) { return {KILN_TERM_INTEGER, {}, {}, number}; }
// The size that an earlier step has left in the array `count`.
inline Term device_count(const Term& count, const Term& bound) { return {KILN_TERM_DEVICE_COUNT, {count, bound}}; }

inline Term expression(const std::string& text, const std::string& type = {}) {
  return {KILN_TERM_EXPRESSION, {}, type, 0, text};
}
inline Term negation(const Term& predicate) { return {KILN_TERM_NOT, {predicate}}; }

// These are the iterators of the same names in kiln/c/iterator.h.
inline Term counting(const std::string& type) { return {KILN_TERM_COUNTING, {}, type}; }
inline Term constant(const std::string& type, std::int64_t value) { return {KILN_TERM_CONSTANT, {}, type, value}; }
inline Term discard(const std::string& type = {}) { return {KILN_TERM_DISCARD, {}, type}; }
inline Term transform(const Term& base, const Term& op, const std::string& type = {}) {
  return {KILN_TERM_TRANSFORM, {base, op}, type};
}
inline Term transform_output(const Term& base, const Term& op, const std::string& type = {}) {
  return {KILN_TERM_TRANSFORM_OUTPUT, {base, op}, type};
}
template <class... Parts>
Term zip(const Parts&... parts) {
  return {KILN_TERM_ZIP, {Term(parts)...}};
}
inline Term permutation(const Term& values, const Term& indices) { return {KILN_TERM_PERMUTATION, {values, indices}}; }
inline Term offset(const Term& base, const Term& items) { return {KILN_TERM_OFFSET, {base, items}}; }
inline Term reverse(const Term& base, const Term& count) { return {KILN_TERM_REVERSE, {base, count}}; }

}  // namespace term
}  // namespace kiln
