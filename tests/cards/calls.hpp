// Calls of every algorithm, for the stand-in driver's cards.
#pragma once

#include "driver/stand_in.hpp"
#include "support/items.hpp"

namespace test {

// The target for the card of this name. A `restriction` other than 0 is an older architecture to build for.
kiln_target card(std::string_view name, int restriction = 0);

// Makes a one-shot call on `n` items, with every argument that the algorithm takes together, and returns its launches.
// The arrays are addresses with no memory.
std::vector<stand_in::Launch> call(const kiln::Executor& on, const std::string& algorithm, const Items& items,
                                   std::int64_t n = 10'000'000);

// Builds the same call into the cache.
void precompile(const kiln::Executor& on, const std::string& algorithm, const Items& items);

// How calls differ from the plain ones that Form makes up.
struct Variation {
  bool counts_on_device = false;
  const Operator* combine = nullptr;  // Replaces each operator that makes one item out of two.
};

// Calls each form of an algorithm on up to `n` items, with its sizes in many proportions, because those may take
// different kernels. Returns one launch of each kernel for each form.
std::vector<stand_in::Launch> kernels_of_every_form(const kiln::Executor& on, const std::string& algorithm,
                                                    const Items& items, std::int64_t n, const Variation& variation);

}  // namespace test
