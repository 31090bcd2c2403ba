// Every algorithm loads and launches on every architecture, keeps it busy, and leaves nothing to the driver.
#include <cstdlib>
#include <span>

#include "calls.hpp"
#include "support/forms.hpp"

using namespace test;

namespace {

constexpr std::array kArchitectures{75, 80, 86, 89, 90, 100, 120};

// Whether a multiprocessor may hold only one block of a kernel. docs/cards.md lists the same cases.
bool may_be_alone(const std::string& kernel, int arch, std::size_t item_size) {
  const bool small_shared = arch != 80 && arch != 90 && arch != 100;
  // Half of a small shared memory would leave a sort of wide records under 5 of them for each thread. Here a record is
  // a key and a value of `item_size` each, and from 64 bytes the sort moves indices instead.
  if (kernel == "sort_tiles" || kernel == "merge_runs" || kernel == "sort_listed" || kernel == "merge_long") {
    return (small_shared && item_size == 24) || (arch == 75 && item_size == 8);
  }
  // radix_sort counts its first digit, and sorts few keys, in one block of 1024 threads on each multiprocessor.
  if (kernel == "count_root" || kernel == "sort_few") return true;
  // Its smallest bucket must fit in shared memory. It holds whole records of up to 16 bytes in a small one and 32 in a
  // large one, and otherwise only the keys. Here a key has at most 8 bytes.
  if (kernel == "sort_buckets")
    return (arch == 75 && item_size > 1) || (small_shared && item_size == 8) || (arch == 80 && item_size == 24);
  // Each tile of the largest values needs kilobytes of scratch, so tiles are as large as they can be.
  if (kernel == "reduce_by_key") return item_size > 256;
  // A block's partial totals of the largest items take over half of sm_75's shared memory.
  const bool scans_strips = kernel == "scan" || kernel == "scan_rows" || kernel == "scan_by_key";
  return arch == 75 && item_size == 4096 && (kernel == "reduce" || scans_strips || kernel == "fold_long");
}

bool exhaustive() { return std::getenv("KILN_TEST_EXHAUSTIVE") != nullptr; }

// Whether a variable of the environment, if it is set, picks this value.
bool picked(const char* variable, const auto& value) {
  const char* only = std::getenv(variable);
  return only == nullptr || only == fmt::to_string(value);
}

const kiln::Runtime& runtime() {
  static const kiln::Runtime shared;
  return shared;
}

// A plugin that is made only of children launches kernels that are tested under their own algorithms' names.
bool has_kernels(const std::string& algorithm) {
  const std::filesystem::path folder = std::filesystem::path(PLUGINS_FOLDER) / algorithm;
  const auto is_kernel = [](const std::filesystem::path& file) { return file.extension() == ".cuh"; };
  return !is_directory(folder) || std::any_of(std::filesystem::directory_iterator(folder), {}, is_kernel);
}

void check_calls(int arch, const std::string& algorithm, const Items& items, const Variation& variation = {}) {
  if (!picked("KILN_TEST_ALGORITHM", algorithm)) return;
  if (!picked("KILN_TEST_ARCH", arch) || !picked("KILN_TEST_ITEM_SIZE", items.size)) return;
  CAPTURE(arch, algorithm, items.size, variation.counts_on_device);
  stand_in::state().imports.clear();
  const kiln::Executor gpu = runtime().on(card(fmt::format("sm_{}", arch)));
  const auto launched = kernels_of_every_form(gpu, algorithm, items, (256 << 20) / items.size, variation);
  CHECK(!launched.empty());
  for (const stand_in::Launch& launch : launched) {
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

// All the combinations take over a quarter of an hour to compile. So by default each algorithm meets about half of the
// sizes, each on a different architecture, in a pattern that shifts from one algorithm to the next. Counts on the
// device cost another link, and meet one size. So does an algorithm that has no kernels of its own.
TEST_CASE("every algorithm launches on every architecture") {
  constexpr std::size_t kAlwaysTried = 24;
  const std::array sizes{Items(1, 1), Items(3, 1), Items(4, 4), Items(8, 8), Items(24, 8), Items(64, 8), Items(256, 8)};
  std::size_t shift = 0;
  for (const std::string& algorithm : all_algorithms(runtime())) {
    for (std::size_t a = 0; a < kArchitectures.size(); ++a) {
      for (std::size_t s = 0; s < sizes.size(); ++s) {
        if (!exhaustive() && s != (a + shift) % sizes.size()) continue;
        const bool fully = exhaustive() || sizes.at(s).size == kAlwaysTried;
        const bool sampled = (s + shift) % 2 == 0 && has_kernels(algorithm);
        if (fully || sampled) check_calls(kArchitectures.at(a), algorithm, sizes.at(s));
        if (fully) check_calls(kArchitectures.at(a), algorithm, sizes.at(s), {.counts_on_device = true});
      }
    }
    ++shift;
  }
}

// By default these are tried only in the smallest shared memory. An algorithm's kernels see only an item's size and
// alignment, but the linker's time grows with the number of its elements. So the items are 512 words, which link over
// ten times as fast as 4096 bytes, and by default only one algorithm also gets the bytes.
TEST_CASE("every algorithm launches with the largest items", "[largest]") {
  const Items bytes(4096, 8);
  Items words = bytes;
  words.type = Type::structure("Words", {{"words", Type::array(KILN_UINT64, 512)}});
  const Operator combine = Operator::source(R"(
    Result combine(const Result& a, const Result& b) {
      Result c;
      for (int i = 0; i < 512; ++i) c.words[i] = a.words[i] ^ b.words[i];
      return c;
    })",
                                            "combine");
  for (const int arch : std::span(kArchitectures).first(exhaustive() ? kArchitectures.size() : 1)) {
    for (const std::string& algorithm : all_algorithms(runtime())) {
      if (exhaustive() || has_kernels(algorithm)) check_calls(arch, algorithm, words, {.combine = &combine});
      if (exhaustive() || algorithm == "reduce") check_calls(arch, algorithm, bytes);
    }
  }
}
