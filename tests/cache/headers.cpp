// Whatever a compiler finds for itself, in its own folders or in the environment, can change a build.
#include <thread>

#include "base/files.hpp"
#include "cache/inputs.hpp"
#include "cuda/toolkit.hpp"
#include "sandbox.hpp"

using namespace test;

namespace {

// A host compiler whose own search path starts with the folders "first" and "second", and that counts its runs.
struct Installed : Sandbox {
  Installed() {
    const std::string script = fmt::format(
        "#!/bin/sh\necho >> '{0}/runs'\nexec c++ -isystem '{0}/first' -isystem '{0}/second' \"$@\"\n", path.string());
    fs::permissions(write("c++", script), fs::perms::owner_all);
  }

  // What the operator returns in a new runtime, and whether that ran the compiler.
  std::pair<int, bool> run(const char* source, Overrides overrides = {}) const {
    write("runs", "");
    overrides.insert({"KILN_CXX", path / "c++"});
    const int result = apply(runtime(overrides).host(), Operator::source(source, "f"), 0);
    return {result, fs::file_size(path / "runs") > 0};
  }
};

std::pair<int, bool> compiled(int result) { return {result, true}; }
std::pair<int, bool> cached(int result) { return {result, false}; }

constexpr const char* kUsesLibrary = "#include <mylib.h>\nint f(int) { return VALUE; }";

// A toolkit made of links to the real one, to which headers can be added.
fs::path link_toolkit(const fs::path& root) {
  const core::cuda::Toolkit real{core::Settings()};
  fs::create_directories(root / "include");
  fs::create_directory_symlink(real.nvrtc.parent_path(), root / "lib");
  for (const fs::path& file : fs::directory_iterator(real.root / "include")) {
    fs::create_symlink(file, root / "include" / file.filename());
  }
  return root;
}

}  // namespace

TEST_CASE("a header in the host compiler's own folders is seen when it is edited, hidden, added or removed") {
  const Installed box;
  box.write("second/mylib.h",
            "#if __has_include(<my/extra.h>)\n#define VALUE 9\n#else\n#include \"my/k $#.h\"\n#endif\n");
  const std::string inner = box.write("second/my/k $#.h", "#define VALUE 1\n");
  CHECK(box.run(kUsesLibrary) == compiled(1));
  CHECK(box.run(kUsesLibrary) == cached(1));

  // Neither the file's size nor its time of modification gives this edit away.
  const auto modified = fs::last_write_time(inner);
  box.write("second/my/k $#.h", "#define VALUE 2\n");
  fs::last_write_time(inner, modified);
  CHECK(box.run(kUsesLibrary) == compiled(2));

  box.write("second/my/k $#.h", "#define VALUE 2\n");
  box.write("second/unrelated.h", "");
  CHECK(box.run(kUsesLibrary) == cached(2));

  box.write("first/my/extra.h", "");
  CHECK(box.run(kUsesLibrary) == compiled(9));
  box.write("first/mylib.h", "#define VALUE 3\n");
  CHECK(box.run(kUsesLibrary) == compiled(3));
  fs::remove_all(box.path / "first");
  CHECK(box.run(kUsesLibrary) == compiled(2));
  CHECK(box.store().count() == 1);
}

TEST_CASE("a bundle serves a machine that lacks a header, and not one where the header has been edited") {
  const Installed box;
  box.write("second/mylib.h", "#define VALUE 1\n");
  box.run(kUsesLibrary);
  REQUIRE(box.kiln({"cache", "export", "app.kiln"}).status == 0);
  fs::remove_all(box.cache.path);
  const Overrides bundled{{"KILN_CACHE_BUNDLES", box.path / "app.kiln"}};
  CHECK(box.run(kUsesLibrary, bundled) == cached(1));
  fs::remove_all(box.path / "second");
  CHECK(box.run(kUsesLibrary, bundled) == cached(1));
  box.write("second/mylib.h", "#define VALUE 2\n");
  CHECK(box.run(kUsesLibrary, {{"KILN_CACHE_BUNDLES", box.path / "app.kiln"}, {"KILN_CXX", "none"}}) == cached(1));
  CHECK(box.run(kUsesLibrary, bundled) == compiled(2));
}

TEST_CASE("a variable that steers the host compiler is part of the toolchain, and other variables are not") {
  const Installed box;
  const char* source = "int f(int) { return __DATE__[10] - '0'; }";
  const auto in_year = [&](int year) {
    const Variable date("SOURCE_DATE_EPOCH", std::to_string((year - 1970) * 366 * 86400));
    const Variable other("KILN_TEST_NOISE", std::to_string(std::random_device()()));
    return box.run(source).second;
  };
  CHECK(in_year(1971));
  CHECK(in_year(1972));
  CHECK_FALSE(in_year(1971));
}

TEST_CASE("__has_include sees an operator's own folders, and absolute paths") {
  const Sandbox box;
  const std::string source = fmt::format(
      "#if __has_include(<my/a.h>) && \\\n !__has_include(\"b.h\")\n#define A 1\n#else\n#define A 0\n#endif\n"
      "#define HAS_C __has_include(\"{}/c.h\")\n#if HAS_C\n#define C 10\n#else\n#define C 0\n#endif\n"
      "int f(int) {{ return A + C + 100 * __LINE__; }}",
      box.path.string());
  const auto result = [&] {
    return apply(box.runtime().host(), Operator::source(source, "f", {.flags = {"-I" + box.path.string()}}), 0);
  };
  CHECK(result() == 1300);
  box.write("my/a.h", "");
  box.write("c.h", "");
  CHECK(result() == 1311);
}

TEST_CASE("a header in the toolkit, and NVRTC's flags from the environment, are seen by the next process") {
  const Sandbox box;
  const auto build = [&](const fs::path& toolkit) {
    const kiln::Runtime runtime = box.runtime({{"KILN_CUDA_ROOT", toolkit}});
    precompile(runtime, 90, Operator::source(kUsesLibrary, "f"));
    return builds(runtime);
  };
  const char* outer = "#if __has_include(<extra.h>)\n#error extra\n#endif\n#include \"my/k.h\"\n";
  const fs::path first = link_toolkit(box.path / "first");
  box.write("first/include/mylib.h", outer);
  box.write("first/include/my/k.h", "#define VALUE 1\n");
  CHECK(build(first) == Builds{1, 1, 1});
  CHECK(build(first) == Builds{0, 0, 0});

  // The record of what was read applies to whichever copy of the toolkit is in use.
  const fs::path second = link_toolkit(box.path / "second");
  box.write("second/include/mylib.h", outer);
  box.write("second/include/my/k.h", "#define VALUE 1\n");
  CHECK(build(second) == Builds{0, 0, 0});
  box.write("second/include/my/k.h", "#define VALUE EDITED\n");
  expect_error(KILN_ERROR_COMPILE, {"EDITED"}, [&] { build(second); });
  {
    const Variable flags("NVRTC_APPEND_FLAGS", "-DUNUSED");
    CHECK(build(first) == Builds{1, 1, 1});
  }
  box.write("first/include/extra.h", "");
  expect_error(KILN_ERROR_COMPILE, {"extra"}, [&] { build(first); });
}

TEST_CASE("an entry with no record of its headers is rebuilt where that is possible, and served where it is not") {
  const Sandbox box;
  box.store().put(Fake{0}.entry());
  const auto get = [&](const char* toolchain) {
    return box.open()->get(Fake{0}.key(), {toolchain, box.path}, [] { return core::Compiled{"new"}; })->bytes;
  };
  CHECK((get("") == Fake{0}.bytes()));
  CHECK((get(Fake::kToolchain) == "new"));
}

TEST_CASE("a header that is edited during the compile leaves a record that never passes") {
  const Folder folder;
  const std::string header = folder.write("k.h", "old");
  core::Inputs inputs(folder.path);
  std::this_thread::sleep_for(20ms);  // Files' times come from a clock that ticks every few milliseconds.
  folder.write("k.h", "new");
  CHECK_FALSE(core::check_inputs(inputs.record_after([&] { inputs.read(header); }), folder.path));
}

TEST_CASE("a header that was only touched is read once, after which its new time is on record") {
  const Sandbox box;
  const std::string header = box.write("include/k.h", "text");
  const auto recorded = [&] {
    box.open()->get(Fake{0}.key(), {Fake::kToolchain, box.path / "include"}, [&] {
      core::Inputs inputs(box.path / "include");
      return core::Compiled{"bytes", inputs.record_after([&] { inputs.read(header); })};
    });
    return box.store().read(box.store().list().at(0))->inputs;
  };
  const std::string young = recorded();
  std::this_thread::sleep_for(2100ms);  // A file's time is not trusted until it is two seconds old.
  const std::string settled = recorded();
  CHECK(settled != young);
  CHECK(recorded() == settled);
  CHECK(box.store().totals().misses == 1);
  box.write("include/k.h", "edit");
  recorded();
  CHECK(box.store().totals().misses == 2);
}

TEST_CASE("joined records that share a folder each keep their own check of it") {
  const Folder folder;
  const std::string library = folder.write("include/library.h", "text");
  const std::string own = folder.write("include/own.h", "text");
  std::this_thread::sleep_for(2100ms);
  const auto record_of = [&](const std::string& header, core::Inputs::Watch watch) {
    core::Inputs inputs(folder.path, watch);
    return inputs.record_after([&] { inputs.read(header); });
  };
  const std::string record =
      record_of(library, core::Inputs::Watch::folders) + record_of(own, core::Inputs::Watch::files);
  CHECK(core::check_inputs(record, folder.path) == "");

  folder.write("include/own.h", "edit");
  CHECK_FALSE(core::check_inputs(record, folder.path));
  folder.write("include/own.h", "text");
  CHECK(core::check_inputs(record, folder.path));
  fs::rename(folder.write("include/new.h", "edit"), library);
  CHECK_FALSE(core::check_inputs(record, folder.path));
}
