// Filling the cache ahead of time: common shapes, and recorded calls.
#include <nlohmann/json.hpp>
#include <set>

#include "kiln/c/cache.h"
#include "sandbox.hpp"

using namespace test;

namespace {

constexpr const char* kPtx = R"(.version 8.0
.target sm_75
.address_size 64
.visible .func keep(.param .b64 x, .param .b64 result) { ret; }
)";

// Between them, every kind of type, operator and iterator.
void precompile_variety(const kiln::Executor& on, const Sandbox& box) {
  int* const ints = nullptr;
  box.write("h\xe9.h", "// Latin-1: \xe9\n#define TWICE(x) (2 * (x))\n");
  const Type inner = Type::structure("Inner", {{"tag", KILN_UINT8}, {"value", KILN_FLOAT64}}, 0, 1);
  const Type outer = Type::structure("Outer", {{"lanes", Type::named("float3")},
                                               {"inner", Type::array(inner, 2)},
                                               {"next", Type::pointer(inner), 64},
                                               {"any", Type::pointer()},
                                               {"rest", Type::opaque(6, 2)}});
  const Operator source = Operator::source(
      "#include \"h\xe9.h\"\nint f(short s, const Outer& x) { return TWICE(s) + K + make_int2(1, x.inner[1].tag).y; }",
      "f", {.type = KILN_INT32, .state = short{2}, .flags = {"-I" + box.path.string(), "-DK=4", "--ftz=true"}});
  on.precompile("probe", kiln::TypedPointer(outer, nullptr), ints, 0, source, ints, 7);

  const Iterator in =
      Iterator::zip({Iterator::permutation(Iterator::cache_modified(ints, KILN_LOAD_READ_ONLY), Iterator::counting(0)),
                     Iterator::transform(Iterator::strided(ints, {2, 3}, {4, 8}), KILN_NEGATE),
                     Iterator::custom(KILN_FLOAT32, Operator::expression("x * 0.5f")), Iterator::constant(1.5)});
  const Iterator out = Iterator::transform_output(Iterator::reverse(ints, 0), Operator::expression("x + 1"));
  on.precompile("probe", in, out, 0, Operator::expression("x._0 + x._1"));
  on.precompile("probe", ints, Iterator::discard(), 0, Operator::compiled({KILN_PTX, kPtx}, "keep"));
}

}  // namespace

TEST_CASE("after warm, a first call on a common shape compiles no kernel unit") {
  const Sandbox box;
  const std::vector<std::string> command{"warm",  "--arch", "sm_90", "--algorithm",
                                         "probe", "--type", "int16", "--json"};
  const Ran ran = box.kiln(command);
  REQUIRE(ran.status == 0);
  CHECK(nlohmann::json::parse(ran.out)["built"] == box.store().count());
  CHECK(nlohmann::json::parse(box.kiln(command).out)["built"] == 0);

  const kiln::Runtime runtime = box.runtime();
  const auto array = [](kiln_scalar type) { return kiln::TypedPointer(type, nullptr); };
  const Operator op = Operator::expression("x + x");
  for_arch(runtime, 90).precompile("probe", array(KILN_FLOAT16), array(KILN_FLOAT16), 0, op);
  for_arch(runtime, 90).precompile("probe", array(KILN_UINT16), array(KILN_FLOAT32), 0, op, array(KILN_INT32), 1);
  for_arch(runtime, 90).precompile("probe", array(KILN_INT16), array(KILN_FLOAT64), 0, op, array(KILN_UINT64));
  for_arch(runtime, 90)
      .precompile("probe", array(KILN_INT16), array(KILN_INT16), 0, op, std::nullopt, 0,
                  kiln::TypedPointer(Type::named("uchar4"), nullptr));
  CHECK(builds(runtime) == Builds{0, 4, 4});
}

TEST_CASE("warm covers a fold, with a built-in or a user's operator") {
  const Sandbox box;
  REQUIRE(box.kiln({"warm", "--arch", "90", "--algorithm", "reduce", "--type", "int32"}).status == 0);
  const kiln::Runtime runtime = box.runtime();
  float* const items = nullptr;
  for_arch(runtime, 90).precompile("reduce", items, items, 0, KILN_PLUS);
  for_arch(runtime, 90).precompile("reduce", items, items, 0, Operator::expression("a * b"), 1.0F);
  CHECK(builds(runtime) == Builds{0, 2, 2});
}

TEST_CASE("a recorded call is rebuilt for another architecture exactly as its program would build it") {
  const Sandbox first;
  precompile_variety(for_arch(first.runtime(), 80), first);
  REQUIRE(first.kiln({"cache", "export", "b"}).status == 0);
  fs::remove(first.path / "h\xe9.h");

  const Sandbox box;
  const Ran ran = box.kiln({"warm", "--only", "recorded", "--arch", "90", "--from", first.path / "b"});
  INFO(ran.err);
  REQUIRE(ran.status == 0);
  const kiln::Runtime runtime = box.runtime();
  precompile_variety(for_arch(runtime, 90), box);
  CHECK(builds(runtime) == Builds{0, 0, 0});
  CHECK(runtime.counters().cache_hits == 3);
}

TEST_CASE("a record that does not say whether an output's length was known is rebuilt both ways") {
  const Sandbox box;
  const bool says = GENERATE(false, true);
  int* const ints = nullptr;
  const auto select = [&](const kiln::Runtime& runtime, std::int64_t length) {
    runtime.host().precompile("select", ints, Iterator(ints).bounded(length), ints, 0, KILN_IDENTITY);
    return builds(runtime)[2];
  };
  const Sandbox first;
  select(first.runtime(), KILN_UNKNOWN_LENGTH);
  const std::string key = nlohmann::json::parse(first.kiln({"cache", "list", "--json"}).out).at(0).at("key");
  auto record = nlohmann::json::parse(first.kiln({"cache", "show", key, "--request"}).out);
  REQUIRE(record["arguments"]["out"]["bounded"] == false);
  if (!says) record["arguments"]["out"].erase("bounded");
  kiln::check(kiln_cache_rebuild(box.runtime().get(), kiln_target_host(), record.dump().c_str()));
  CHECK(select(box.runtime(), KILN_UNKNOWN_LENGTH) == 0);
  CHECK(select(box.runtime(), 0) == (says ? 1 : 0));
}

TEST_CASE("warm skips a call that cannot exist on the target, and fails on one that does not compile") {
  const Sandbox box;
  apply(box.runtime().host(), Operator::function(+[](const int* x, int* result) { *result = *x; }), 0);
  const std::vector<std::string> command{"warm", "--only", "recorded", "--arch", "90"};
  Ran ran = box.kiln(command);
  CHECK(ran.status == 0);
  CHECK(mentions(ran.err, "a host function does not run on the cuda target"));

  apply(box.runtime().host(),
        Operator::source("#ifdef __CUDACC_RTC__\n#error host only\n#endif\nint f(int x) { return x; }", "f"), 0);
  ran = box.kiln(command);
  CHECK(ran.status == 1);
  CHECK(mentions(ran.err, "host only"));
}

TEST_CASE("warm names the cause when it cannot start") {
  const Sandbox box;
  const auto refuses = [&](int status, const char* cause, std::vector<std::string> words,
                           const Overrides& overrides = {}) {
    words.insert(words.begin(), {"warm", "--algorithm", "probe"});
    const Ran ran = box.kiln(words, overrides);
    INFO(ran.err);
    CHECK(ran.status == status);
    CHECK(mentions(ran.err, cause));
  };
  refuses(2, "sm_70", {"--arch", "sm_70"});
  refuses(1, "--arch", {}, {{"CUDA_VISIBLE_DEVICES", ""}});
  refuses(1, "nonesuch", {"--arch", "90", "--algorithm", "nonesuch"});
  refuses(1, "int33", {"--arch", "90", "--type", "int33"});
  refuses(1, "no-bundle", {"--arch", "90", "--from", "no-bundle"});
  refuses(1, "KILN_CACHE_DISABLE", {"--arch", "90"}, {{"KILN_CACHE_DISABLE", "1"}});
  refuses(1, "KILN_CUDA_ROOT", {"--arch", "90"}, {{"KILN_CUDA_ROOT", box.path}});
}

TEST_CASE("text that is no record is refused") {
  const Sandbox box;
  const char* text =
      GENERATE("", "[]", R"({"algorithm": "probe"})", R"({"algorithm": "probe", "arguments": {"in": {"pointer": 0}}})",
               R"({"algorithm": "probe", "arguments": {}, "types": [{"kind": 1}]})",
               R"({"algorithm": "probe", "arguments": {}, "iterators": [{"kind": "Pointer"}]})");
  expect_error(KILN_ERROR_ARGUMENT, {"not one that Kiln recorded"},
               [&] { kiln::check(kiln_cache_rebuild(box.runtime().get(), kiln_target_host(), text)); });
}

TEST_CASE("warm compiles the shapes of an algorithm's children") {
  const Sandbox box;
  const Ran ran =
      box.kiln({"warm", "--only", "shapes", "--arch", "90", "--algorithm", "run_length_encode", "--type", "int32"});
  INFO(ran.err);
  REQUIRE(ran.status == 0);
  const kiln::Runtime runtime = box.runtime();
  int* const ints = nullptr;
  for_arch(runtime, 90).precompile("run_length_encode", ints, ints, ints, ints, 0, KILN_EQUAL_TO);
  CHECK(builds(runtime)[0] == 0);
}

TEST_CASE("a call with children is recorded, rebuilt and bundled whole") {
  const auto group = [](const kiln::Runtime& runtime) {
    std::vector keys{2, 1, 2}, values{10, 20, 30}, groups(3, 0), totals(3, 0);
    int count = 0;
    runtime.host().run("group_by", keys.data(), values.data(), groups.data(), totals.data(), &count, 3, KILN_PLUS,
                       KILN_LESS);
    totals.resize(count);
    return totals;
  };
  const auto algorithms_in = [](const Sandbox& box) {
    std::multiset<std::string> names;
    for (const core::Summary& entry : box.store().list()) names.insert(entry.algorithm);
    return names;
  };
  const std::multiset<std::string> family{"group_by", "merge_sort", "reduce_by_key"};
  const Sandbox maker;
  group(maker.runtime());
  apply(maker.runtime().host(), Operator::expression("x"), 0);
  CHECK(maker.kiln({"cache", "verify"}).status == 0);
  const auto listed = nlohmann::json::parse(maker.kiln({"cache", "list", "--algorithm", "group_by", "--json"}).out);
  const std::string parent = listed.at(0).at("key");
  CHECK(mentions(maker.kiln({"cache", "show", parent}).out, "child "));
  CHECK(mentions(maker.kiln({"cache", "show", parent, "--request"}).out, "group_by"));

  // A bundle of the one algorithm needs no compiler.
  CHECK(maker.kiln({"cache", "export", "--algorithm", "group_by", "app.kiln"}).out == "Exported 3 entries.\n");
  const Sandbox bare;
  CHECK(group(bare.runtime({{"KILN_CACHE_BUNDLES", maker.path / "app.kiln"}, {"KILN_CXX", "no-such-compiler"}})) ==
        std::vector{20, 40});

  const Sandbox importer;
  REQUIRE(importer.kiln({"cache", "import", "--algorithm", "group_by", maker.cache.path}).status == 0);
  CHECK(algorithms_in(importer) == family);

  // The parent's record is enough to build a child that has gone.
  REQUIRE(importer.kiln({"cache", "prune", "--algorithm", "reduce_by_key"}).status == 0);
  CHECK(mentions(importer.kiln({"cache", "export", "--algorithm", "group_by", "app.kiln"}).err, "which is missing"));
  REQUIRE(importer.kiln({"warm", "--only", "recorded", "--arch", "host", "--algorithm", "group_by"}).status == 0);
  CHECK(algorithms_in(importer) == family);
}
