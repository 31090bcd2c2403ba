// Which file serves an algorithm.
#include "loader/fixtures.hpp"

using namespace test;
namespace fs = std::filesystem;

namespace {

class WorkingIn {
 public:
  explicit WorkingIn(const fs::path& folder) { fs::current_path(folder); }
  ~WorkingIn() { fs::current_path(before_); }

 private:
  fs::path before_ = fs::current_path();
};

}  // namespace

TEST_CASE("a plugin loaded by hand wins over an added path, and that over KILN_PLUGIN_PATH, in its order") {
  const Folder folder;
  const auto place = [&](const char* name) { return copy_fixture("twin1.so", folder.path / name / "twin1.so"); };
  const std::string by_hand = place("hand"), added = place("added"), first = place("z");
  place("a");
  const std::string path = fmt::format("{0}/missing:{0}/z:{0}/a", folder.path.string());

  const kiln::Runtime runtime{{"KILN_PLUGIN_PATH", path}};
  const int steps = GENERATE(0, 1, 2);
  if (steps >= 1) kiln::add_plugin_path(runtime, folder.path / "added");
  if (steps >= 2) runtime.load_plugin(by_hand);
  CHECK(runtime.algorithm("twin1").file == std::array{first, added, by_hand}.at(steps));
}

TEST_CASE("the install folder comes last, and the plugin that loses is listed with the reason") {
  const Folder folder;
  const std::string own = kiln::Runtime().algorithm("reduce").file;
  const fs::path copy = folder.path / "reduce.so";
  fs::copy_file(own, copy);
  const kiln::Runtime runtime{{"KILN_PLUGIN_PATH", folder.path}};

  const auto plugins = kiln::plugins(runtime);
  CHECK(runtime.algorithm("reduce").file == copy);
  CHECK(plugins.front().file == copy);
  CHECK(plugins.front().algorithms == std::vector<std::string>{"reduce"});
  CHECK(plugins.front().version == kiln_version());
  const auto loser = std::ranges::find(plugins, own, &kiln::PluginInfo::file);
  REQUIRE(loser != plugins.end());
  CHECK(loser->error == fmt::format("cannot use the plugin {}: the name reduce is taken by {}", own, copy.string()));
}

TEST_CASE("a file named after an algorithm keeps it, whatever was loaded before") {
  const Folder folder;
  copy_fixture("twin1.so", folder.path / "a.so");
  const std::string named = copy_fixture("twin1.so", folder.path / "twin1.so");
  const std::string unnamed = copy_fixture("twin2.so", folder.path / "b.so");
  const kiln::Runtime runtime{{"KILN_PLUGIN_PATH", folder.path}};
  if (GENERATE(false, true)) CHECK(runtime.algorithm("twin2").file == unnamed);
  CHECK(runtime.algorithm("twin1").file == named);
}

TEST_CASE("the working directory is never searched") {
  const Folder folder;
  copy_fixture("twin1.so", folder.path / "twin1.so");
  copy_fixture("twin1.so", folder.path / "kiln/plugins/twin1.so");
  const WorkingIn there(folder.path);
  const kiln::Runtime runtime{{"KILN_PLUGIN_PATH", GENERATE("", ":", "::/missing:")}};
  expect_error(KILN_ERROR_NOT_FOUND, {"twin1", "kiln/plugins", "reduce"}, [&] { runtime.algorithm("twin1"); });
  runtime.load_plugin("twin1.so");
  CHECK(runtime.algorithm("twin1").file == folder.path / "twin1.so");
}

TEST_CASE("a plugin that appears later is found, and each file is listed once") {
  const Folder folder;
  const kiln::Runtime runtime{{"KILN_PLUGIN_PATH", fmt::format("{0}:{0}/.", folder.path.string())}};
  const std::size_t before = kiln::plugins(runtime).size();
  expect_error(KILN_ERROR_NOT_FOUND, {folder.path}, [&] { runtime.algorithm("twin1"); });

  const std::string file = copy_fixture("twin1.so", folder.path / "twin1.so");
  fs::create_symlink(file, folder.path / "alias.so");
  CHECK(run_twin(runtime, "twin1") == 1);
  runtime.load_plugin(file);
  runtime.load_plugin(fixture("twin2.so"));
  const auto plugins = kiln::plugins(runtime);
  REQUIRE(plugins.size() == before + 2);
  CHECK(plugins[0].file == fixture("twin2.so"));
  CHECK(plugins[1].file == file);
}

TEST_CASE("the list of plugins checks its arguments, and outlives its runtime") {
  const kiln_plugin_list* list = nullptr;
  kiln::check(kiln_runtime_plugins(kiln::Runtime().get(), &list));
  kiln_plugin_info info{};
  CHECK(kiln_plugin_list_get(list, 0, &info) == KILN_ERROR_ARGUMENT);
  info.size = sizeof info;
  CHECK(kiln_plugin_list_get(list, kiln_plugin_list_size(list), &info) == KILN_ERROR_ARGUMENT);
  CHECK(kiln_plugin_list_get(nullptr, 0, &info) == KILN_ERROR_ARGUMENT);
  REQUIRE(kiln_plugin_list_get(list, 0, &info) == KILN_OK);
  CHECK(fs::path(info.file).stem() == info.algorithms[0]);
  kiln_plugin_list_release(list);
  expect_error(KILN_ERROR_ARGUMENT, {"empty"}, [] { kiln::add_plugin_path(kiln::Runtime(), ""); });
}
