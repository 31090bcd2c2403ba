#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// Bits [begin, end) of a key, counted from the lowest. They are those of the unsigned integer that orders as the key
// does: a signed integer has its sign bit flipped, a negative float all of its bits, and a struct has its first field
// highest.
struct BitRange {
  std::int64_t begin;
  std::int64_t end;
};

// A stable sort of numbers, or of zips or structs of them. `order` is KILN_LESS or KILN_GREATER. The output may be the
// input. With `bits`, only those bits of each key count.
inline void radix_sort(const Executor& on, InputArg keys_in, OutputArg keys_out, SizeArg n,
                       kiln_builtin order = KILN_LESS, std::optional<BitRange> bits = {}) {
  on.run("radix_sort", keys_in, keys_out, n, order, Arg(), Arg(), bits ? Arg(bits->begin) : Arg(),
         bits ? Arg(bits->end) : Arg());
}

// The same, moving each key's value with it. Either output may be a discard.
inline void radix_sort_by_key(const Executor& on, InputArg keys_in, InputArg values_in, OutputArg keys_out,
                              OutputArg values_out, SizeArg n, kiln_builtin order = KILN_LESS,
                              std::optional<BitRange> bits = {}) {
  on.run("radix_sort", keys_in, keys_out, n, order, values_in, values_out, bits ? Arg(bits->begin) : Arg(),
         bits ? Arg(bits->end) : Arg());
}

}  // namespace kiln
