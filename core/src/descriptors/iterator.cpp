#include "descriptors/iterator.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace kiln::core {

bool IteratorCode::indirect() const {
  return kind == "Permutation" || std::ranges::any_of(parts, &IteratorCode::indirect) ||
         std::ranges::any_of(operators, [](const OperatorUse& use) { return use.code->indirect(); });
}

bool IteratorCode::computes() const {
  return !operators.empty() || std::ranges::any_of(parts, &IteratorCode::computes);
}

Gaps IteratorCode::gaps() const {
  Gaps worst = parts.empty() && addressable ? type->gaps : Gaps::padding;
  for (const auto& part : parts) worst = std::max(worst, part->gaps());
  return worst;
}

std::string IteratorCode::description() const {
  const std::string items = type ? describe(*type) : "anything";
  return is_pointer() ? "a pointer to " + items : fmt::format("a {} iterator of {} ({})", kind, items, hash.tag());
}

IteratorBuilder::IteratorBuilder(const char* kind, TypeRef type, const char* header) {
  code_.kind = kind;
  code_.header = header;
  code_.type = std::move(type);
}

std::size_t IteratorBuilder::append(const void* bytes, std::size_t size, std::size_t alignment) {
  const std::size_t offset = round_up(state_.size(), alignment);
  if (offset + size > KILN_MAX_STATE_SIZE) {
    fail(KILN_ERROR_LIMIT, "the iterator's state exceeds the limit of {} bytes", KILN_MAX_STATE_SIZE);
  }
  state_.resize(offset);
  state_.append(static_cast<const char*>(bytes), size);
  code_.state_alignment = std::max(code_.state_alignment, alignment);
  return offset;
}

void IteratorBuilder::append_position(std::int64_t position, std::int64_t amount) {
  code_.steps.push_back({append(&position, sizeof position), amount});
}

void IteratorBuilder::add(const kiln_iterator& part, int direction) {
  const IteratorCode& inner = *part.code;
  if (inner.depth >= KILN_MAX_NESTING) fail(KILN_ERROR_LIMIT, "iterators nest more than {} deep", KILN_MAX_NESTING);
  const std::size_t offset = append(part.state.data(), part.state.size(), inner.state_alignment);
  code_.parts.push_back(part.code);
  code_.offsets.push_back(offset);
  code_.depth = std::max(code_.depth, inner.depth + 1);
  if (direction == 0) return;
  footprint_.join(part.footprint);
  footprint_.move(0, direction);
  for (const Step& step : inner.steps) code_.steps.push_back({offset + step.offset, step.amount * direction});
  code_.stored_size += inner.stored_size;
  if (inner.narrowest != 0 && (code_.narrowest == 0 || inner.narrowest < code_.narrowest)) {
    code_.narrowest = inner.narrowest;
  }
}

void IteratorBuilder::add(const kiln_operator& op, OperatorUse use) {
  if (code_.type) use.check();
  code_.operators.push_back(std::move(use));
  code_.offsets.push_back(append(op.state.data(), op.state.size(), op.code->state_alignment()));
}

Ref<IteratorCode> finish(IteratorCode code) {
  if (code.is_pointer()) {
    code.hash = pointer_hash(*code.type);
  } else {
    Hasher hasher(code.kind, code.type ? pointer_hash(*code.type) : Hash(), code.variant, code.readable, code.writable);
    for (const auto& part : code.parts) hasher.add(part->hash);
    for (const OperatorUse& use : code.operators) hasher.add(use.hash());
    code.hash = hasher.result();
  }
  return share(std::move(code));
}

Ref<IteratorCode> taking(const IteratorCode& code, const TypeRef& type) {
  IteratorCode typed = code;
  typed.type = type;
  if (!typed.operators.empty()) {
    typed.operators.front().arguments = {type};
    typed.operators.front().check();
  } else if (!typed.parts.empty()) {
    typed.parts.front() = taking(*typed.parts.front(), type);
  }
  return finish(std::move(typed));
}

IteratorRef IteratorBuilder::finish() {
  code_.state_size = state_.size();
  kiln_iterator iterator;
  iterator.code = core::finish(std::move(code_));
  iterator.state = std::move(state_);
  iterator.footprint = std::move(footprint_);
  return share(std::move(iterator));
}

void move_state(const IteratorCode& code, void* state, std::int64_t offset) {
  for (const Step& step : code.steps) {
    char* const place = static_cast<char*>(state) + step.offset;
    std::uint64_t position = 0;
    std::memcpy(&position, place, sizeof position);
    position += static_cast<std::uint64_t>(offset) * static_cast<std::uint64_t>(step.amount);
    std::memcpy(place, &position, sizeof position);
  }
}

IteratorRef offset_iterator(const kiln_iterator& base, std::int64_t offset) {
  kiln_iterator moved = base;
  move_state(*base.code, moved.state.data(), offset);
  moved.footprint.move(offset, 1);
  return share(std::move(moved));
}

IteratorRef bounded_iterator(const kiln_iterator& base, std::int64_t length) {
  const std::int64_t most = base.footprint.length().value_or(INT64_MAX);
  if (length < KILN_UNKNOWN_LENGTH) fail(KILN_ERROR_ARGUMENT, "the length is negative: {}", length);
  if (length > most) fail(KILN_ERROR_ARGUMENT, "an iterator of {} items cannot be bounded to {}", most, length);
  kiln_iterator bounded = base;
  bounded.footprint.bounds.reset();
  bounded.footprint.uneven = false;
  if (length != KILN_UNKNOWN_LENGTH) bounded.footprint.bounds = {0, length};
  return share(std::move(bounded));
}

}  // namespace kiln::core
