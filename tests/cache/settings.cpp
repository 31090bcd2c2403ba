// Paths as people type them.
#include <pwd.h>

#include "sandbox.hpp"

using namespace test;

TEST_CASE("a tilde stands for the home folder in every path") {
  const Sandbox box;
  const Variable home("HOME", box.path);
  const std::array<kiln_setting, 5> typed{{{"KILN_CACHE_DIR", "~/x"},
                                           {"KILN_CACHE_BUNDLES", "~/a:/b/~:~"},
                                           {"KILN_PLUGIN_PATH", "~root/p"},
                                           {"KILN_CUDA_ROOT", "~/cuda"},
                                           {"KILN_CXX", "~/bin/c++"}}};
  const core::Settings settings(typed);
  CHECK(settings.cache_dir == box.path / "x");
  CHECK(settings.cache_bundles == std::vector<fs::path>{box.path / "a", "/b/~", box.path});
  CHECK(settings.plugin_path == std::vector{fs::path(getpwnam("root")->pw_dir) / "p"});
  CHECK(settings.cuda_root == box.path / "cuda");
  CHECK(settings.host_compiler == box.path / "bin/c++");
  expect_error(KILN_ERROR_ARGUMENT, {"KILN_CACHE_DIR", "no such user"}, [&] {
    box.runtime({{"KILN_CACHE_DIR", "~no-such-user/x"}});
  });
  CHECK(box.kiln({"cache", "path"}, {{"KILN_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "~/xdg"}}).out ==
        (box.path / "xdg/kiln\n").string());

  box.write("include/k.h", "#define K 7\n");
  fs::copy(PROBE_1, box.path);
  const Variable temporary("TMPDIR", "~/include");
  const kiln::Runtime runtime = box.runtime({{"KILN_PLUGIN_PATH", ""}});
  runtime.load_plugin("~/probe.so");
  const auto op = Operator::source("#include <k.h>\nint f(int) { return K; }", "f", {.flags = {"-I~/include"}});
  CHECK(apply(runtime.host(), op, 0) == 7);
}

TEST_CASE("the command's paths may start with a tilde") {
  const Sandbox box;
  const Overrides home{{"HOME", box.path / "home"}};
  fs::create_directory(box.path / "home");
  box.store().put(Fake{0}.entry());
  CHECK(box.kiln({"cache", "export", "~/app.kiln"}, home).status == 0);
  CHECK(fs::exists(box.path / "home/app.kiln"));
  CHECK(box.kiln({"cache", "verify", "--from=~/app.kiln"}, home).out == "1 entry sound, 0 damaged.\n");
}

TEST_CASE("a TMPDIR that is missing is named") {
  const Sandbox box;
  const Variable temporary("TMPDIR", box.path / "missing");
  expect_error(KILN_ERROR_SYSTEM, {"TMPDIR", box.path / "missing", "No such file"},
               [&] { apply(box.runtime().host(), Operator::expression("x + 1"), 0); });
}
