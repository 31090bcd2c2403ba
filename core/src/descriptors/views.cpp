#include "descriptors/views.hpp"

#include <bit>

namespace kiln::core {
namespace {

// The parts from this one on move in step with the iterator.
std::size_t first_part_in_step(const IteratorCode& code) {
  if (code.kind == "Permutation") return 1;
  return code.kind == "Transform" || code.kind == "Zip" ? 0 : code.parts.size();
}

void find_views(const IteratorCode& code, std::size_t offset, bool stored, Views& views) {
  if (code.kind == "Strided") {
    views.found.push_back({.offset = offset, .rank = code.variant, .item_size = code.type->size, .stored = stored});
  } else if (first_part_in_step(code) == code.parts.size()) {
    views.complete &= code.kind == "Constant" || code.kind == "Discard";
  }
  for (std::size_t i = first_part_in_step(code); i < code.parts.size(); ++i)
    find_views(*code.parts[i], offset + code.offsets[i], stored && code.kind != "Permutation", views);
}

}  // namespace

Views views_of(const IteratorCode& iterator) {
  Views views;
  find_views(iterator, 0, /*stored=*/true, views);
  return views;
}

Ref<IteratorCode> as_line(const IteratorCode& iterator, bool dense) {
  IteratorCode line = iterator;
  if (line.kind == "Strided") {
    line.kind = "StridedLine";
    line.header = "strided_line.hpp";
    line.variant = dense ? 1 : 0;
  }
  for (std::size_t i = first_part_in_step(line); i < line.parts.size(); ++i)
    line.parts[i] = as_line(*line.parts[i], dense);
  return finish(std::move(line));
}

jit::Axis make_axis(std::int64_t extent, std::int64_t stride) {
  const int bits = std::bit_width(static_cast<std::uint64_t>(extent - 1));
  return {extent, stride, static_cast<std::uint64_t>((__uint128_t{1} << (63 + bits)) / extent + 1), bits - 1};
}

}  // namespace kiln::core
