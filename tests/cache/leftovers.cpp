// Names that outlive what they named: temporary folders, and the paths of loaded programs.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "base/files.hpp"
#include "base/temporary_folder.hpp"
#include "sandbox.hpp"

using namespace test;

namespace {

std::ptrdiff_t files_in(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), fs::directory_iterator());
}

}  // namespace

TEST_CASE("the folder of a build that was killed is removed by the next build") {
  const Sandbox box;
  const fs::path temporary = box.path / "tmp";
  box.write("tmp/kiln-work-mine/files/notes", "This folder only looks like one of Kiln's.");
  const std::string killer = box.write("killer", "#!/bin/sh\ntouch \"$TMPDIR/cc.o\"\nkill -9 $PPID\n");
  fs::permissions(killer, fs::perms::owner_all);
  const auto build_with = [&](const std::string& compiler) {
    return Child([&] {
             setenv("TMPDIR", temporary.c_str(), 1);
             return apply(box.runtime({{"KILN_CXX", compiler}}).host(), Operator::expression("x + 1"), 1);
           })
        .wait();
  };
  const core::TemporaryFolder in_use(temporary);
  for (int round = 0; round < 3; ++round) {
    CHECK(build_with(killer) == -SIGKILL);
    CHECK(files_in(temporary) == 3);
  }
  CHECK(build_with("c++") == 2);
  CHECK(files_in(temporary) == 2);
  CHECK(fs::exists(in_use.path));
  CHECK(fs::exists(temporary / "kiln-work-mine/files/notes"));
}

TEST_CASE("processes that make temporary folders at once never remove each other's") {
  const Folder parent;
  const auto churn = [&] {
    for (int round = 0; round < 500; ++round) {
      const core::TemporaryFolder folder(parent.path);
      if (mkdir((folder.path / "x").c_str(), 0700) != 0) return 1;
    }
    return 0;
  };
  std::array<Child, 3> children{Child(churn), Child(churn), Child(churn)};
  for (Child& child : children) CHECK(child.wait() == 0);
  CHECK(files_in(parent.path) == 0);
}

TEST_CASE("a program is not mistaken for one that was loaded through the same descriptor") {
  const Sandbox box;
  const kiln::Runtime runtime = box.runtime();
  CHECK(apply(runtime.host(), Operator::expression("x + 1"), 0) == 1);
  const std::string first = box.store().read(box.store().list().at(0))->payload;

  // Another library of the process loads code from memory too, and closes its descriptors afterwards.
  Child process([&] {
    std::vector<int> descriptors(16);
    for (int& descriptor : descriptors) {
      descriptor = memfd_create("other", 0);
      const std::string path = fmt::format("/proc/self/fd/{}", descriptor);
      core::write_file(path, first);
      if (dlopen(path.c_str(), RTLD_NOW) == nullptr) return 0;
    }
    for (const int descriptor : descriptors) close(descriptor);
    return apply(runtime.host(), Operator::expression("x + 2"), 0);
  });
  CHECK(process.wait() == 2);
}

TEST_CASE("a loaded program holds no descriptor that its process could close and reuse") {
  const Sandbox box;
  const kiln::Runtime runtime = box.runtime({{"KILN_CACHE_DISABLE", "1"}});
  const std::ptrdiff_t before = files_in("/proc/self/fd");
  CHECK(apply(runtime.host(), Operator::expression("x + 1"), 0) == 1);
  CHECK(apply(runtime.host(), Operator::expression("x + 2"), 0) == 2);
  CHECK(files_in("/proc/self/fd") == before);
}
