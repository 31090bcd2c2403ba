// Calls of every algorithm, for the stand-in driver's cards.
#pragma once

#include "driver/stand_in.hpp"
#include "support/items.hpp"

namespace test {

// The target for the card of this name. A `restriction` other than 0 is an older architecture to build for.
kiln_target card(std::string_view name, int restriction = 0);

// Each algorithm, and each form of one that has kernels of its own.
const std::vector<std::string>& all_forms();

// Makes a one-shot call of a form on `n` items, and returns its launches. The arrays are addresses with no memory.
std::vector<stand_in::Launch> call(const kiln::Executor& on, const std::string& form, const Items& items,
                                   std::int64_t n = 10'000'000);

// Builds the same call into the cache.
void precompile(const kiln::Executor& on, const std::string& form, const Items& items);

}  // namespace test
