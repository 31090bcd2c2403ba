// A bad plugin gives an error that names its file, and the others go on working.
#include <sys/stat.h>

#include "loader/puppet.hpp"

using namespace test;
namespace fs = std::filesystem;

namespace {

// Every route to the file reports it, and a plugin behind it on the path still runs.
void expect_refusal(const std::string& file, const std::string& reason) {
  const fs::path path = file;
  copy_fixture("twin1.so", path.parent_path() / "zz.so");
  const kiln::Runtime runtime{{"KILN_PLUGIN_PATH", path.parent_path()}};
  expect_error(KILN_ERROR_PLUGIN, {file, reason}, [&] { runtime.load_plugin(file); });
  expect_error(KILN_ERROR_PLUGIN, {file, reason}, [&] { runtime.algorithm(path.stem()); });
  expect_error(KILN_ERROR_NOT_FOUND, {file, reason}, [&] { runtime.algorithm("absent"); });
  const kiln::PluginInfo listed = kiln::plugins(runtime).front();
  CHECK(listed.file == file);
  CHECK(listed.error.find(reason) != std::string::npos);
  CHECK(run_twin(runtime, "twin1") == 1);
}

}  // namespace

TEST_CASE("a file that is no plugin is refused") {
  const Folder folder;
  const std::string file = folder.path / "bad.so";
  SECTION("text") { expect_refusal(folder.write("bad.so", std::string(100, 'x')), "invalid ELF header"); }
  SECTION("empty") { expect_refusal(folder.write("bad.so", ""), "file too short"); }
  SECTION("another library") { expect_refusal(copy_fixture("libold_nvjitlink.so", file), "kiln_plugin_entry"); }
  SECTION("a missing dependency") { expect_refusal(copy_fixture("orphan.so", file), "libold_nvjitlink.so"); }
  SECTION("half a plugin") {
    fs::resize_file(copy_fixture("twin2.so", file), 5000);
    expect_refusal(file, "cut short");
  }
  SECTION("a pipe") {
    REQUIRE(mkfifo(file.c_str(), S_IRWXU) == 0);
    expect_refusal(file, "not a regular file");
  }
  SECTION("a link to itself") {
    fs::create_symlink(file, file);
    expect_refusal(file, "symbolic links");
  }
  SECTION("nothing") {
    expect_error(KILN_ERROR_PLUGIN, {file, "No such file"}, [&] { kiln::Runtime().load_plugin(file); });
  }
}

TEST_CASE("an entry or a table that breaks the ABI is refused") {
  const std::vector<std::pair<const char*, void (*)(Puppet&)>> faults{
      {"built for plugin ABI 2, and this Kiln has ABI 1", [](Puppet& p) { p.entry.abi_major = 2; }},
      {"rebuild the plugin", [](Puppet& p) { ++p.entry.jit_version; }},
      {"size field", [](Puppet& p) { p.entry.size = 0; }},
      {"version is NULL", [](Puppet& p) { p.entry.version = nullptr; }},
      {"no algorithm", [](Puppet& p) { p.entry.algorithm_count = 0; }},
      {"the name puppet is taken", [](Puppet& p) { p.entry.algorithm_count = 2; }},
      {"'a b' is not a name", [](Puppet& p) { p.algorithm.name = "a b"; }},
      {"lacks one of", [](Puppet& p) { p.algorithm.launch = nullptr; }},
      {"more than 16", [](Puppet& p) { p.algorithm.parameter_count = 17; }},
      {"used twice", [](Puppet& p) { p.table[1].name = "out"; }},
      {"unknown role", [](Puppet& p) { std::memset(&p.table[0].role, 1, sizeof(kiln_role)); }},
      {"unknown trait", [](Puppet& p) { p.table[0].traits = 1U << 20; }},
      {"'out' leads to no type", [](Puppet& p) { p.table[0].type = "out"; }},
      {"'int32' leads to no type", [](Puppet& p) { p.table[0].name = p.table[0].type = "int32"; }},
      {"its extent 'm'", [](Puppet& p) { p.table[0].extent = "m"; }},
      {"its extent ''", [](Puppet& p) { p.table[0].extent = "n+"; }},
      {"only a SIZE", [](Puppet& p) { p.table[0].traits = KILN_PARAMETER_ON_DEVICE; }},
      {"only the extent of an OUTPUT", [](Puppet& p) { p.table[1].traits = KILN_PARAMETER_AT_MOST; }},
      {"its in_place 'in'", [](Puppet& p) { p.table[0].in_place = "in"; }},
      {"needs a scalar type", [](Puppet& p) { p.table[0].role = KILN_ROLE_POINTER; }}};
  for (const auto& [reason, spoil] : faults) {
    Puppet puppet;
    spoil(puppet);
    expect_refusal(puppet.file, reason);
  }
}

TEST_CASE("a plugin with a name that is taken is refused whole") {
  Puppet puppet;
  kiln_algorithm second = puppet.algorithm;
  second.name = "twin1";
  puppet.algorithms[1] = &second;
  puppet.entry.algorithm_count = 2;
  const kiln::Runtime runtime;
  runtime.load_plugin(fixture("twin1.so"));
  expect_error(KILN_ERROR_PLUGIN, {puppet.file, fixture("twin1.so")}, [&] { runtime.load_plugin(puppet.file); });
  expect_error(KILN_ERROR_NOT_FOUND, {"puppet"}, [&] { runtime.algorithm("puppet"); });
  CHECK(run_twin(runtime, "twin1") == 1);
}

TEST_CASE("a plugin that throws is named") {
  Puppet puppet;
  SECTION("through the SDK") {
    puppet.runtime.load_plugin(fixture("twin1.so"));
    expect_error(KILN_ERROR_PLUGIN, {fixture("twin1.so"), "a rash decision"},
                 [&] { puppet.runtime.on(target()).run("twin1", filled(1, 0).data(), 13); });
    CHECK(run_twin(puppet.runtime, "twin1") == 1);
  }
  SECTION("across the ABI, in a build") {
    puppet.algorithm.describe = [](auto...) -> kiln_status { throw std::logic_error("no recipe"); };
    expect_error(KILN_ERROR_PLUGIN, {puppet.file, "no recipe"}, [&] { puppet.call(); });
  }
  SECTION("across the ABI, in a launch") {
    puppet.algorithm.check = [](auto...) -> kiln_status { throw 42; };
    expect_error(KILN_ERROR_PLUGIN, {puppet.file, "unknown type"}, [&] { puppet.call(); });
  }
}
