// What makes a build miss, and what does not.
#include "kiln/c/cache.h"
#include "sandbox.hpp"

using namespace test;

TEST_CASE("an edit to a header, two includes down, is seen by the next process") {
  const Sandbox box;
  box.write("outer.h", "#include \"inner.h\"\n");
  const auto scaled = [&](int scale, std::uint64_t compiles) {
    box.write("inner.h", fmt::format("#define SCALE {}\n", scale));
    const kiln::Runtime runtime = box.runtime();
    const auto op = Operator::source("#include \"outer.h\"\nint f(int x) { return x * SCALE; }", "f",
                                     {.flags = {"-I" + box.path.string()}});
    CHECK(apply(runtime.host(), op, 5) == 5 * scale);
    CHECK(runtime.counters().links == compiles);
  };
  scaled(2, 1);
  scaled(3, 1);
  scaled(2, 0);
}

TEST_CASE("each setting that affects a build misses, and going back hits") {
  const Sandbox box;
  const auto build = [&](int arch, const char* definition, const char* plugin) {
    const kiln::Runtime runtime = box.runtime({{"KILN_PLUGIN_PATH", plugin}});
    precompile(runtime, arch, Operator::expression("x + K", {.flags = {definition}}));
    return builds(runtime);
  };
  CHECK(build(90, "-DK=1", PROBE_1) == Builds{1, 1, 1});
  CHECK(build(80, "-DK=1", PROBE_1) == Builds{1, 1, 1});
  CHECK(build(90, "-DK=2", PROBE_1) == Builds{0, 1, 1});
  CHECK(build(90, "-DK=1", PROBE_2) == Builds{1, 0, 1});
  CHECK(build(90, "-DK=1", PROBE_1) == Builds{0, 0, 0});
}

TEST_CASE("another compiler misses, going back hits, and with none any build will do") {
  const Sandbox box;
  const std::string wrapper = box.write("other-c++", "#!/bin/sh\nexec c++ \"$@\"\n");
  fs::permissions(wrapper, fs::perms::owner_all);
  const auto compiles = [&](const std::string& compiler) {
    const kiln::Runtime runtime = box.runtime({{"KILN_CXX", compiler}});
    CHECK(apply(runtime.host(), Operator::expression("x + 1"), 1) == 2);
    return runtime.counters().links;
  };
  CHECK(compiles("c++") == 1);
  CHECK(compiles(wrapper) == 1);
  CHECK(compiles("c++") == 0);
  CHECK(compiles("no-such-compiler") == 0);
}

TEST_CASE("the host compiler sees no header that is not in the key") {
  const Sandbox box;
  box.write("unseen.h", "#define K 1\n");
  setenv("CPATH", box.path.c_str(), 1);
  expect_error(KILN_ERROR_COMPILE, {"unseen.h"}, [&] {
    apply(box.runtime().host(), Operator::source("#include <unseen.h>\nint f(int) { return K; }", "f"), 0);
  });
  unsetenv("CPATH");
}

TEST_CASE("a key is the same in any folder") {
  const auto keys_in_a_new_folder = [] {
    const Sandbox box;
    box.write("include/k.h", "constexpr int k = 3;\n");
    fs::copy(PROBE_1, box.path);
    precompile(box.runtime({{"KILN_PLUGIN_PATH", box.path}}), 90,
               Operator::source("#include <k.h>\nint f(int x) { return k * x; }", "f",
                                {.flags = {"-I" + (box.path / "include").string()}}));
    std::vector<std::string> keys;
    for (const core::Summary& entry : box.store().list()) keys.push_back(entry.key + entry.toolchain);
    return keys;
  };
  const std::vector<std::string> keys = keys_in_a_new_folder();
  CHECK(keys.size() == 3);
  CHECK(keys == keys_in_a_new_folder());
}

TEST_CASE("an operator's state is in no key") {
  const Sandbox box;
  std::uint64_t compiles = 0;
  for (int number = 0; number < 100; ++number) {
    const kiln::Runtime runtime = box.runtime();
    REQUIRE(apply(runtime.host(), Operator::expression("x + state", {.state = number}), 7) == 7 + number);
    compiles += runtime.counters().links;
  }
  CHECK(compiles == 1);
}

TEST_CASE("an operator that needs all of NVRTC's declarations is built and kept like any other") {
  const Sandbox box;
  const Operator fetch =
      Operator::expression("tex1Dfetch<int>(cudaTextureObject_t(state), x)", {.state = std::uint64_t{0}});
  for (const Builds& expected : {Builds{1, 1, 1}, Builds{0, 0, 0}}) {
    const kiln::Runtime runtime = box.runtime();
    precompile(runtime, 90, fetch);
    CHECK(builds(runtime) == expected);
  }
}

TEST_CASE("errors are the same cold and warm, and none is stored") {
  const Sandbox box;
  for (int run = 0; run < 2; ++run) {
    const kiln::Runtime runtime = box.runtime();
    expect_error(KILN_ERROR_COMPILE, {"nonsense"},
                 [&] { precompile(runtime, 90, Operator::expression("x + nonsense")); });
    expect_error(KILN_ERROR_LINK, {"absent"}, [&] {
      precompile(runtime, 90, Operator::source("int absent(int); int f(int x) { return absent(x); }", "f"));
    });
  }
  CHECK(std::ranges::count(box.store().list(), "program", &core::Summary::kind) == 0);
}

TEST_CASE("a host's blobs are kept by owner, parts and toolchain, with no toolchain of Kiln's") {
  const Sandbox box;
  const Overrides bare{{"KILN_CUDA_ROOT", box.path}, {"KILN_CXX", "no-such-compiler"}};
  const auto with_key = [&](const char* owner, const char* toolchain, const char* value, const auto& call) {
    const std::array<kiln_key_part, 2> parts{{{"global", value}, {"global", "'); DROP TABLE entries; --"}}};
    const kiln_cache_key key{sizeof key, owner, nullptr, toolchain, parts.data(), parts.size()};
    kiln::check(call(box.runtime(bare).get(), &key));
  };
  const auto put = [&](const char* value, const std::string& bytes) {
    with_key("python", "numba 1", value,
             [&](auto... head) { return kiln_cache_put(head..., bytes.data(), bytes.size(), 5); });
  };
  const auto get = [&](const char* owner, const char* toolchain, const char* value) {
    const kiln_blob* blob = nullptr;
    with_key(owner, toolchain, value, [&](auto... head) { return kiln_cache_get(head..., &blob); });
    std::string bytes =
        blob == nullptr ? "miss" : std::string(static_cast<const char*>(kiln_blob_data(blob)), kiln_blob_size(blob));
    kiln_blob_release(blob);
    return bytes;
  };
  const std::string binary("a\0\xff", 3);
  CHECK(get("python", "numba 1", "K=10") == "miss");
  put("K=10", "old");
  put("K=10", binary);
  put("K=0", "");
  CHECK(get("python", "numba 1", "K=10") == binary);
  CHECK(get("python", nullptr, "K=10") == binary);
  CHECK(get("python", "numba 1", "K=0").empty());
  CHECK(get("python", "numba 1", "K=20") == "miss");
  CHECK(get("python", "numba 2", "K=10") == "miss");
  CHECK(get("julia", "numba 1", "K=10") == "miss");
  expect_error(KILN_ERROR_ARGUMENT, {"owner"}, [&] { get(nullptr, nullptr, "K=10"); });
}
