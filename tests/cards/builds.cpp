// Which build a card gets, when it is not simply its own architecture's.
#include <cstring>

#include "calls.hpp"
#include "kiln/device/layout.hpp"

using namespace test;

namespace {

const Items& words() {
  static const Items items(4, 4);
  return items;
}

// A cache of builds for one architecture, on a machine that has no toolkit.
struct Prebuilt : Folder {
  void add(int arch, const std::string& form) const { precompile(for_arch(open_with_toolkit(), arch), form, words()); }
  kiln::Runtime open_with_toolkit() const { return kiln::Runtime{{"KILN_CACHE_DIR", path / "cache"}}; }
  kiln::Runtime open() const { return kiln::Runtime{{"KILN_CACHE_DIR", path / "cache"}, {"KILN_CUDA_ROOT", path}}; }
};

}  // namespace

TEST_CASE("a build restricted to an older architecture fits a newer card's smaller shared memory") {
  const kiln::Runtime runtime;
  for (const auto& [name, restriction, arch] : {std::tuple("sm_120", 90, 120), std::tuple("sm_86", 80, 86)}) {
    for (const char* form : {"scan", "merge_sort"}) {
      CAPTURE(name, form);
      stand_in::state().imports.clear();
      const stand_in::Launch first = call(runtime.on(card(name, restriction)), form, words()).at(0);
      CHECK(first.arch == arch);
      CHECK(first.blocks_on_multiprocessor >= 2);
      CHECK(stand_in::state().imports.empty());
    }
  }
}

TEST_CASE("with no toolkit, builds for sm_80 run on cards with less shared memory") {
  const Prebuilt prebuilt;
  // Scan's kernel does not depend on the limit, and so gets smaller tiles. The sort's does, and just fits.
  for (const auto& [form, blocks] : {std::pair("scan", 3), std::pair("merge_sort", 1)}) {
    prebuilt.add(80, form);
    for (const char* name : {"sm_86", "sm_89"}) {
      CAPTURE(form, name);
      const stand_in::Launch first = call(prebuilt.open().on(card(name)), form, words()).at(0);
      CHECK(first.arch == 80);
      CHECK(first.blocks_on_multiprocessor == blocks);
    }
  }
  expect_error(KILN_ERROR_TOOLCHAIN, {"--arch sm_120", "not in the cache"},
               [&] { call(prebuilt.open().on(card("sm_120")), "scan", words()); });
}

TEST_CASE("with no toolkit, a build that does not fit names the architecture to add") {
  const Prebuilt prebuilt;
  const auto with_plugin = [](kiln::Runtime runtime) {
    runtime.load_plugin(GREEDY_PLUGIN);
    return runtime;
  };
  for_arch(with_plugin(prebuilt.open_with_toolkit()), 80).precompile("greedy", Iterator::counting(0), 1);
  CHECK_NOTHROW(with_plugin(prebuilt.open()).on(card("sm_80")).run("greedy", Iterator::counting(0), 1));
  expect_error(KILN_ERROR_TOOLCHAIN, {"--arch sm_86", "sm_80 does not fit", "shared memory"},
               [&] { with_plugin(prebuilt.open()).on(card("sm_86")).run("greedy", Iterator::counting(0), 1); });
}

TEST_CASE("a GPU that is newer than the toolkit gets the nearest build that runs on it") {
  const kiln::Runtime runtime;
  const int arch = call(runtime.on(card("future minor")), "for_each", words()).at(0).arch;
  CHECK((arch >= 103 && arch < 109));

  const Prebuilt prebuilt;
  prebuilt.add(109, "for_each");
  CHECK(call(prebuilt.open().on(card("future minor")), "for_each", words()).at(0).arch == arch);
}

TEST_CASE("a GPU for which the toolkit can build nothing is a fault of the toolchain") {
  const kiln::Runtime runtime;
  for (const int restriction : {0, 90}) {
    expect_error(KILN_ERROR_TOOLCHAIN, {"NVRTC 13.", "sm_990", "KILN_CUDA_ROOT"},
                 [&] { call(runtime.on(card("future major", restriction)), "for_each", words()); });
  }
}

TEST_CASE("cards of one architecture share a build, and each is paced by its own figures") {
  const Prebuilt prebuilt;
  prebuilt.add(90, "scan");
  const auto pacing_on = [&](const char* name) {
    const std::string bytes = call(prebuilt.open().on(card(name)), "scan", words()).at(0).arguments.at(7);
    kiln::Pacing pacing{};
    REQUIRE(bytes.size() == sizeof pacing);
    std::memcpy(&pacing, bytes.data(), sizeof pacing);
    return std::vector<std::int64_t>{pacing.tiles_ahead, pacing.resident_blocks, pacing.cycles_per_tile};
  };
  CHECK(pacing_on("sm_90") == std::vector<std::int64_t>{80, 396, 47});
  CHECK(pacing_on("faster sm_90") == std::vector<std::int64_t>{80, 396, 33});
  // Its small L2 bounds the prefetch, and with no known bandwidth there is no stagger.
  CHECK(pacing_on("slice of sm_90") == std::vector<std::int64_t>{3, 48, 0});
}

TEST_CASE("a kernel that takes no Pacing can still prefetch and stagger") {
  const kiln::Runtime runtime;
  runtime.load_plugin(GREEDY_PLUGIN);
  stand_in::state().launches.clear();
  runtime.on(card("sm_120")).run("greedy", Iterator::counting(0), 1);
  CHECK(stand_in::state().launches.size() == 1);
}

TEST_CASE("a GPU is described by its own figures") {
  const kiln_device_info gpu = kiln::device(card("sm_86").device);
  CHECK(std::string(gpu.name) == "sm_86");
  CHECK(std::vector<std::int64_t>{gpu.arch, gpu.multiprocessors, gpu.shared_limit, gpu.l2_bytes, gpu.clock_hz,
                                  gpu.memory_bytes_per_second, gpu.memory_pools} ==
        std::vector<std::int64_t>{86, 82, 99 << 10, 6 << 20, 1'980'000'000, 936'096'000'000, 1});
  CHECK(kiln::device(card("no pools").device).memory_pools == 0);
}

TEST_CASE("a kernel in clusters gets a grid of whole clusters that the card holds") {
  const kiln::Runtime runtime;
  runtime.load_plugin(GREEDY_PLUGIN);
  const auto launch = [&](const char* name, int n) {
    runtime.on(card(name)).run("clustered", n);
    return std::pair<int, int>(stand_in::state().launches.back().grid_blocks,
                               stand_in::state().launches.back().cluster_blocks);
  };
  CHECK(launch("sm_90", 1) == std::pair(4, 4));
  CHECK(launch("sm_90", 1 << 30) == std::pair(132 * 8, 4));
  CHECK(launch("sm_80", 1) == std::pair(1, 1));
}

// A program that can fault costs the driver milliseconds, once in each context.
TEST_CASE("an output that may be short links a check only if its length is known") {
  const kiln::Runtime runtime;
  const kiln::Executor gpu = runtime.on(card("sm_90"));
  int* const ints = nullptr;
  const auto can_fault = [&](const char* algorithm, const auto&... args) {
    stand_in::state().imports.clear();
    gpu.build(algorithm, args...);
    return stand_in::state().imports.contains("__assertfail");
  };
  for (const bool known : {false, true}) {
    CAPTURE(known);
    const Iterator out = Iterator(ints).bounded(known ? 0 : KILN_UNKNOWN_LENGTH);
    CHECK(can_fault("select", ints, out, ints, 0, KILN_IDENTITY) == known);
    CHECK(can_fault("unique", ints, out, ints, 0, KILN_EQUAL_TO) == known);
    CHECK(can_fault("run_length_encode", ints, ints, out, ints, 0, KILN_EQUAL_TO) == known);
    CHECK(can_fault("group_by", ints, ints, out, ints, ints, 0, KILN_PLUS, KILN_LESS) == known);
  }
}

TEST_CASE("an error in a child that another thread builds names that child, and the next call works") {
  const kiln::Runtime runtime;
  const kiln::Executor on = runtime.on(card("sm_120"));
  int* const ints = nullptr;
  const Operator broken = Operator::source("int f(int a, int b) { return undeclared(a, b); }", "f");
  const Operator less = Operator::expression("a < b");  // KILN_LESS would also link radix_sort, which takes seconds.
  expect_error(KILN_ERROR_COMPILE, {"reduce_by_key", "undeclared"},
               [&] { on.build("group_by", ints, ints, ints, ints, ints, 0, broken, less); });
  CHECK(on.build("group_by", ints, ints, ints, ints, ints, 0, KILN_PLUS, less).get() != nullptr);
}

TEST_CASE("the stand-in driver sees what a kernel imports") {
  stand_in::state().imports.clear();
  const kiln::Runtime runtime;
  runtime.on(card("sm_120")).run("for_each", Iterator::counting(0), 1, Operator::expression("printf(\"%d\", x)"));
  CHECK(stand_in::state().imports == std::set<std::string>{"vprintf"});
}
