// Plugins, plans and threads do not disturb each other.
#include <dlfcn.h>

#include <atomic>
#include <future>

#include "loader/fixtures.hpp"

using namespace test;

namespace {

bool is_loaded(const std::string& file) {
  void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD);
  return library != nullptr && dlclose(library) == 0;
}

}  // namespace

TEST_CASE("two plugins with the same internal names each run their own code, in both orders") {
  const Folder folder;
  const kiln::Runtime runtime;
  const int first = GENERATE(1, 2);
  for (const int twin : {first, 3 - first}) {
    const std::string name = fmt::format("twin{}", twin);
    runtime.load_plugin(copy_fixture(name + ".so", folder.path / (name + ".so")));
    CHECK(run_twin(runtime, name.c_str()) == twin);
  }
  CHECK(run_twin(runtime, "twin1") == 1);
  CHECK(run_twin(runtime, "twin2") == 2);
}

TEST_CASE("a plan keeps its plugin loaded, and no longer") {
  const Folder folder;
  const std::string file = copy_fixture("twin2.so", folder.path / "twin2.so");
  const auto out = filled(1, 0);
  kiln::Plan plan = kiln::Runtime{{"KILN_PLUGIN_PATH", file}}.on(target()).build("twin2", out.data());
  CHECK(is_loaded(file));
  plan.launch({}, nullptr, out.data());
  CHECK(out.read()[0] == 2);
  plan = {};
  CHECK_FALSE(is_loaded(file));
}

TEST_CASE("plugins are added while other threads run") {
  const Folder folder;
  const kiln::Runtime runtime{{"KILN_PLUGIN_PATH", fixture("twin1.so")}};
  const std::string broken = folder.write("broken.so", "text");
  std::atomic<bool> done = false;
  std::atomic<int> wrong = 0;
  const auto keep_running = [&] {
    do wrong += run_twin(runtime, "twin1") != 1;
    while (!done);
  };
  const auto keep_adding = [&] {
    for (int round = 0; round < 20; ++round) {
      wrong += kiln_runtime_load_plugin(runtime.get(), broken.c_str()) != KILN_ERROR_PLUGIN;
      runtime.load_plugin(fixture("twin2.so"));
      kiln::add_plugin_path(runtime, folder.path);
      kiln::plugins(runtime);
      wrong += run_twin(runtime, "twin2") != 2;
    }
  };
  std::array runners{std::async(std::launch::async, keep_running), std::async(std::launch::async, keep_running)};
  std::array adders{std::async(std::launch::async, keep_adding), std::async(std::launch::async, keep_adding)};
  for (auto& adder : adders) CHECK_NOTHROW(adder.get());
  done = true;
  for (auto& runner : runners) CHECK_NOTHROW(runner.get());
  CHECK(wrong == 0);
}
