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
  for (const Step& step : inner.steps) code_.steps.push_back({offset + step.offset, step.amount * direction});
  code_.stored_size += inner.stored_size;
  if (inner.narrowest != 0 && (code_.narrowest == 0 || inner.narrowest < code_.narrowest)) {
    code_.narrowest = inner.narrowest;
  }
}

void IteratorBuilder::add(const kiln_operator& op, TypeRef result, std::vector<TypeRef> arguments) {
  code_.operators.push_back({op.code, std::move(result), std::move(arguments)});
  code_.operators.back().check();
  code_.offsets.push_back(append(op.state.data(), op.state.size(), op.code->state_alignment()));
}

Ref<IteratorCode> finish(IteratorCode code) {
  if (code.is_pointer()) {
    code.hash = pointer_hash(*code.type);
  } else {
    Hasher hasher(code.kind, code.type ? code.type->hash : Hash(), code.variant, code.readable, code.writable);
    for (const auto& part : code.parts) hasher.add(part->hash);
    for (const OperatorUse& use : code.operators) hasher.add(use.hash());
    code.hash = hasher.result();
  }
  return share(std::move(code));
}

IteratorRef IteratorBuilder::finish() {
  code_.state_size = state_.size();
  kiln_iterator iterator;
  iterator.code = core::finish(std::move(code_));
  iterator.state = std::move(state_);
  return share(std::move(iterator));
}

IteratorRef offset_iterator(const kiln_iterator& base, std::int64_t offset) {
  kiln_iterator moved = base;
  for (const Step& step : base.code->steps) {
    std::uint64_t position = 0;
    std::memcpy(&position, &moved.state[step.offset], sizeof position);
    position += static_cast<std::uint64_t>(offset) * static_cast<std::uint64_t>(step.amount);
    std::memcpy(&moved.state[step.offset], &position, sizeof position);
  }
  return share(std::move(moved));
}

}  // namespace kiln::core
