// An odd CUDA installation works, or the error names the part, its version and its path.
#include <cstdlib>

#include "loader/fixtures.hpp"
#include "support/processes.hpp"

using namespace test;
namespace fs = std::filesystem;

namespace {

// Links to the parts of the real toolkit, in a folder with a space and an accent.
struct Toolkit : Folder {
  Toolkit() {
    const char* given = std::getenv("KILN_CUDA_ROOT");
    const fs::path real = given != nullptr ? given : CUDA_ROOT;
    fs::create_directory_symlink(real / "include", path / "include");
    fs::create_directory(path / "lib");
    for (const fs::path& file : fs::directory_iterator(real / (fs::exists(real / "lib64") ? "lib64" : "lib"))) {
      fs::create_symlink(file, path / "lib" / file.filename());
    }
  }

  kiln_counters compile() const {
    const kiln::Runtime runtime{{"KILN_CUDA_ROOT", path}, {"KILN_CACHE_DISABLE", "1"}};
    const float* const items = nullptr;
    for_arch(runtime, 90).precompile("reduce", items, items, 0, KILN_PLUS);
    return runtime.counters();
  }

  fs::path linker = path / "lib/libnvJitLink.so.13";
};

}  // namespace

TEST_CASE("a toolkit works from a path with a space and an accent") { CHECK(Toolkit().compile().links == 1); }

TEST_CASE("a missing part of the toolkit is named") {
  const Toolkit toolkit;
  const fs::path part = toolkit.path / GENERATE("include", "lib/libnvrtc.so.13", "lib/libnvJitLink.so.13");
  fs::remove(part);
  expect_error(KILN_ERROR_TOOLCHAIN, {part, "CUDA 13", "KILN_CUDA_ROOT"}, [&] { toolkit.compile(); });
}

TEST_CASE("an NVRTC that is newer than nvJitLink is refused with both versions and paths") {
  const Toolkit toolkit;
  fs::remove(toolkit.linker);
  copy_fixture("libold_nvjitlink.so", toolkit.linker);
  expect_error(KILN_ERROR_TOOLCHAIN,
               {"NVRTC 13.", toolkit.path / "lib/libnvrtc.so.13", "nvJitLink 12.9", toolkit.linker},
               [&] { toolkit.compile(); });
}

TEST_CASE("a host compiler that is missing, or is a folder, is named") {
  const Folder folder;
  for (const std::string& compiler : {std::string("no-such-c++"), folder.path.string()}) {
    const kiln::Runtime runtime{{"KILN_CXX", compiler}, {"KILN_CACHE_DISABLE", "1"}};
    int item = 0;
    expect_error(KILN_ERROR_TOOLCHAIN, {compiler, "KILN_CXX"},
                 [&] { runtime.host().run("scan", &item, &item, 1, KILN_PLUS); });
  }
}

TEST_CASE("a missing function is a link error on the host, whatever the user's language") {
  const Folder folder;
  const std::string bilingual = folder.write("c++", R"(#!/bin/sh
    [ "$LANGUAGE" = fr ] || exec c++ "$@"
    echo "référence indéfinie vers « absent »"; exit 1)");
  fs::permissions(bilingual, fs::perms::owner_all);
  Child french([&] {
    setenv("LANGUAGE", "fr", 1);
    const kiln::Runtime runtime{{"KILN_CXX", bilingual}, {"KILN_CACHE_DISABLE", "1"}};
    const auto op = Operator::source("void absent(); void f(int) { absent(); }", "f");
    int item = 0;
    const auto args = kiln::arg_list(&item, kiln_arg_integer(1), op);
    return kiln_run(runtime.get(), kiln_target_host(), "for_each", args.data(), args.size(), nullptr);
  });
  CHECK(french.wait() == KILN_ERROR_LINK);
}
