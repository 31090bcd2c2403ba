#include "binding/child_call.hpp"

#include "binding/sizes.hpp"

namespace kiln::core {
namespace {

// Refuses what the child's own matching cannot see in the term's prototype.
void check_term(const BoundTerm& term, const Operand& operand) {
  const kiln_role role = operand.parameter->role;
  const kiln_arg_kind kind = term.prototype().kind;
  if (role == KILN_ROLE_FLAG && operand.present && !term.is_constant()) {
    fail(KILN_ERROR_PLUGIN, "a flag must be known when the plan is built");
  }
  const bool is_size = kind == KILN_ARG_INTEGER || kind == KILN_ARG_DEVICE_COUNT;
  if (role == KILN_ROLE_SIZE && !is_size && (operand.present || !operand.has(KILN_PARAMETER_OPTIONAL))) {
    fail(KILN_ERROR_PLUGIN, "it needs a size, and was given {}", operand.description);
  }
  if (operand.written && term.is_read_only())
    fail(KILN_ERROR_PLUGIN, "it would write an argument that the parent may only read");
}

}  // namespace

ChildCall::ChildCall(const DeclaredChild& declared, AlgorithmRef callee, const Operands& parent)
    : name(declared.name), algorithm(std::move(callee)) {
  const std::vector<kiln_parameter>& table = algorithm->parameters;
  if (declared.terms.size() > table.size()) {
    fail(KILN_ERROR_PLUGIN, "it takes {} arguments, and was given {}", table.size(), declared.terms.size());
  }
  static const Term kAbsent = [] {
    kiln_term none{};
    none.size = sizeof none;
    return Term(&none);
  }();
  for (std::size_t i = 0; i < table.size(); ++i) {
    const Term& term = i < declared.terms.size() ? declared.terms[i] : kAbsent;
    for_parameter(table[i], [&] { terms_.emplace_back(term, parent, blanks_); });
  }
  for (std::size_t i = 0; i < table.size(); ++i) {
    const std::optional<int> size = takes_either_length(table[i]) ? algorithm->extents[i]->sole_size() : std::nullopt;
    if (size) terms_[i].drop_length_if_room_for(terms_[*size]);
    prototypes_.push_back(terms_[i].prototype());
  }
  const Operands operands(*algorithm, arguments());
  for (std::size_t i = 0; i < table.size(); ++i)
    for_parameter(table[i], [&] { check_term(terms_[i], operands.all()[i]); });
}

void ChildCall::fill(const Signature& signature, const kiln_argument* parent, std::span<const std::int64_t> blanks,
                     Frame& frame) const {
  if (blanks.size() != blanks_)
    fail(KILN_ERROR_PLUGIN, "its terms have {} blanks, and were given {}", blanks_, blanks.size());
  const BoundTerm::Values values{parent, blanks.data()};
  std::array<std::int64_t, KILN_MAX_PARAMETERS> lengths;
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const Signature::Slot& slot = signature.slots()[i];
    std::byte* const state = &frame.storage[slot.offset];
    frame.arguments[i] = {state, slot.size};
    lengths[i] = kNoEnd;
    for_parameter(algorithm->parameters[i], [&] {
      if (algorithm->parameters[i].role == KILN_ROLE_SIZE) {
        const kiln_size size = terms_[i].size(values);
        if (prototypes_[i].kind != KILN_ARG_NONE) checked_size(size.bound);
        slot.put_size(state, size);
      } else {
        slot.put_length(state, lengths[i] = terms_[i].write_state(values, state));
      }
    });
  }
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const kiln_parameter& parameter = algorithm->parameters[i];
    const std::optional<Extent>& extent = algorithm->extents[i];
    if (lengths[i] == kNoEnd || !extent) continue;
    if (has_trait(parameter, KILN_PARAMETER_AT_MOST) && signature.slots()[i].bounded) continue;  // Its kernels check.
    if (const auto needed = extent_in_frame(*extent, frame.arguments); needed > lengths[i]) {
      fail(KILN_ERROR_ARGUMENT, "parameter '{}': it has {} items, and the call needs {}", parameter.name, lengths[i],
           *needed);
    }
  }
  signature.check_fits(frame);
}

}  // namespace kiln::core
