// An operator that notices any operand that is not a real item, or not the neighbour of the other.
#pragma once

#include "support/test.hpp"

namespace test {

struct Span {
  std::int32_t begin, end;
  bool operator==(const Span&) const = default;
};
KILN_STRUCT(Span, begin, end)

// Item i is [i, i + 1).
inline std::vector<Span> unit_spans(std::int32_t count) {
  std::vector<Span> spans(count);
  for (std::int32_t i = 0; i < count; ++i) spans[i] = {i, i + 1};
  return spans;
}

inline Operator join_spans(std::int32_t* faults) {
  return Operator::source(R"(
    Span join(int* faults, Span a, Span b) {
      if (a.end != b.begin || a.begin >= a.end || b.begin >= b.end) atomicAdd(faults, 1);
      return {a.begin, b.end};
    })",
                          "join", {.state = faults});
}

}  // namespace test
