#include "descriptors/byte_map.hpp"

#include <algorithm>

#include "base/numbers.hpp"

namespace kiln::core {
namespace {

// Appends the spans of a part that lies at `offset`, and joins those that touch.
void append_spans(std::vector<ByteSpan>& spans, const std::vector<ByteSpan>& of_part, std::size_t offset) {
  for (const ByteSpan& span : of_part) {
    const ByteSpan moved{span.begin + static_cast<int>(offset), span.end + static_cast<int>(offset)};
    if (spans.empty() || spans.back().end < moved.begin) spans.push_back(moved);
    spans.back().end = moved.end;
  }
}

// Judges the gaps between a struct's own fields, by where a C compiler would have put each.
Gaps own_gaps(const Type& structure) {
  Gaps gaps = Gaps::padding;
  std::size_t end = 0;
  const auto judge = [&](std::size_t next, std::size_t alignment) {
    if (next > end) gaps = std::max(gaps, next > round_up(end, alignment) ? Gaps::fields : Gaps::unknown);
  };
  for (const TypeField& field : structure.fields) {
    judge(field.offset, std::min(field.type->alignment, structure.alignment));
    end = field.offset + field.type->size;
  }
  judge(structure.size, structure.alignment);
  return gaps;
}

}  // namespace

void map_bytes(Type& type) {
  type.used.clear();
  type.bools.clear();
  type.gaps = type.kind == TypeKind::structure && !type.padded ? own_gaps(type) : Gaps::padding;
  const auto place = [&](const Type& part, std::size_t offset) {
    append_spans(type.used, part.used, offset);
    append_spans(type.bools, part.bools, offset);
    type.gaps = std::max(type.gaps, part.gaps);
  };
  for (const TypeField& field : type.fields) place(*field.type, field.offset);
  for (std::size_t i = 0; type.kind == TypeKind::array && i < type.length; ++i)
    place(*type.element, i * type.element->size);
  if (type.used.empty()) type.used = {{0, static_cast<int>(type.size)}};
  if (type.category == Category::boolean) type.bools = type.used;
}

}  // namespace kiln::core
