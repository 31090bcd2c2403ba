// The files under format1/ are as format 1 first wrote them, and must never be regenerated. Each holds Fake builds 0 to
// 2. The bundle also holds the probe plugin's program for sm_90, with the operator "x + 1".
#include "sandbox.hpp"

using namespace test;

namespace {

// Whatever permissions the checkout gave it, the copy is trusted.
void copy_private(const char* name, const fs::path& to) {
  fs::copy_file(fs::path(FORMAT_1) / name, to);
  fs::permissions(to, fs::perms::owner_read | fs::perms::owner_write);
}

}  // namespace

TEST_CASE("a cache of format 1 is read and written") {
  const Sandbox box;
  fs::create_directory(box.cache.path);
  copy_private("kiln-v1.sqlite", box.cache.path / "kiln-v1.sqlite");
  for (const int number : {0, 1, 2, 3}) CHECK(Fake{number}.hits(*box.open()) == (number < 3));
  CHECK(box.kiln({"cache", "verify"}).out == "4 entries sound, 0 damaged.\n");
}

TEST_CASE("a bundle of format 1 is read, and its recorded call is rebuilt") {
  const Sandbox box;
  copy_private("bundle.kiln", box.path / "b");
  for (const int number : {0, 1, 2}) CHECK(Fake{number}.hits(*box.open({{"KILN_CACHE_BUNDLES", box.path / "b"}})));
  CHECK(box.kiln({"cache", "verify", "--from", "b"}).out == "4 entries sound, 0 damaged.\n");

  REQUIRE(box.kiln({"warm", "--only", "recorded", "--algorithm", "probe", "--arch", "host", "--from", "b"}).status ==
          0);
  CHECK(apply(box.runtime({{"KILN_CXX", "no-such-compiler"}}).host(), Operator::expression("x + 1"), 1) == 2);
}
