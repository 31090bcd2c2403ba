// The files under format1/ are as format 1 first wrote them, and must never be regenerated. Each holds Fake builds 0 to
// 2. The bundle also holds the probe plugin's program for sm_90, with the operator "x + 1". gather.json is a call as
// release 0.1.0 recorded it: a segmented_reduce through a gather of structs, a transform and an output transform.
#include "base/files.hpp"
#include "record/record.hpp"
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

TEST_CASE("a call with iterators that release 0.1.0 recorded is rebuilt") {
  const Sandbox box;
  Fake fake{0};
  core::Entry entry = fake.entry();
  entry.key.algorithm = "segmented_reduce";
  entry.request = core::read_file(fs::path(FORMAT_1) / "gather.json");
  fs::create_directory(box.cache.path);
  box.store().put(entry);
  const Ran ran = box.kiln({"warm", "--only", "recorded", "--arch", "host"});
  INFO(ran.err);
  CHECK(ran.out == "Jobs: 1, of which 0 skipped and 0 failed. New entries: 1.\n");
}
