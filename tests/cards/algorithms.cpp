// Every algorithm loads and launches on every architecture, keeps it busy, and leaves nothing to the driver.
#include <cstdlib>
#include <span>

#include "calls.hpp"

using namespace test;

namespace {

constexpr std::array kArchitectures{75, 80, 86, 89, 90, 100, 120};

// Whether a multiprocessor may hold only one block of a kernel. docs/cards.md lists the same cases.
bool may_be_alone(const std::string& kernel, int arch, std::size_t item_size) {
  // Half of a small shared memory would leave a sort of wide records under 5 of them for each thread. Here a record is
  // a key and a value of `item_size` each, and from 64 bytes the sort moves indices instead.
  if (kernel == "sort_tiles" || kernel == "merge_runs") {
    const bool small_shared = arch != 80 && arch != 90 && arch != 100;
    return (small_shared && item_size == 24) || (arch == 75 && item_size == 8);
  }
  // Each tile of the largest values needs kilobytes of scratch, so tiles are as large as they can be.
  if (kernel == "reduce_by_key") return item_size > 256;
  // A block's partial totals of the largest items take over half of sm_75's shared memory.
  return arch == 75 && item_size == 4096 && (kernel == "reduce" || kernel == "scan" || kernel == "fold_long");
}

bool exhaustive() { return std::getenv("KILN_TEST_EXHAUSTIVE") != nullptr; }

void check_call(int arch, const std::string& form, const Items& items) {
  const char* only = std::getenv("KILN_TEST_ITEM_SIZE");
  if (only != nullptr && std::stoul(only) != items.size) return;
  CAPTURE(arch, form, items.size);
  stand_in::state().imports.clear();
  static const kiln::Runtime runtime;
  const kiln::Executor gpu = runtime.on(card(fmt::format("sm_{}", arch)));
  const std::vector<stand_in::Launch> launches = call(gpu, form, items, (256 << 20) / items.size);
  CHECK(!launches.empty());
  for (const stand_in::Launch& launch : launches) {
    CAPTURE(launch.kernel);
    CHECK(launch.arch == arch);
    if (!may_be_alone(launch.kernel, arch, items.size)) CHECK(launch.blocks_on_multiprocessor >= 2);
  }
  // Faults are reported through this one. Any other is a slow path, such as a bulk copy that the GPU cannot do itself.
  stand_in::state().imports.erase("__assertfail");
  CAPTURE(stand_in::state().imports);
  CHECK(stand_in::state().imports.empty());
}

}  // namespace

// All the combinations take a quarter of an hour to compile. So by default each form meets each size once, on a
// different architecture, in a pattern that shifts from one form to the next.
TEST_CASE("every algorithm launches on every architecture") {
  const std::array sizes{Items(1, 1), Items(3, 1), Items(4, 4), Items(8, 8), Items(24, 8), Items(64, 8), Items(256, 8)};
  for (std::size_t f = 0; f < all_forms().size(); ++f) {
    for (std::size_t a = 0; a < kArchitectures.size(); ++a) {
      for (std::size_t s = 0; s < sizes.size(); ++s) {
        if (exhaustive() || s == (a + f) % sizes.size()) check_call(kArchitectures.at(a), all_forms()[f], sizes.at(s));
      }
    }
  }
}

// These are slow to link, so by default they are tried only in the smallest shared memory.
TEST_CASE("every algorithm launches with the largest items") {
  for (const int arch : std::span(kArchitectures).first(exhaustive() ? kArchitectures.size() : 1)) {
    for (const std::string& form : all_forms()) check_call(arch, form, Items(4096, 8));
  }
}

TEST_CASE("the stand-in driver sees what a kernel imports") {
  stand_in::state().imports.clear();
  const kiln::Runtime runtime;
  runtime.on(card("sm_120")).run("for_each", Iterator::counting(0), 1, Operator::expression("printf(\"%d\", x)"));
  CHECK(stand_in::state().imports == std::set<std::string>{"vprintf"});
}
