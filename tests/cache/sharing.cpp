// Many threads and processes on one cache.
#include <unistd.h>

#include <list>
#include <thread>

#include "sandbox.hpp"

using namespace test;

namespace {

// Starts them at the same moment, and returns their exit statuses.
std::vector<int> together(int count, const std::function<int(int)>& body) {
  const Signal start;
  std::list<Child> children;
  for (int i = 0; i < count; ++i) children.emplace_back([&] { return start.wait(), body(i); });
  start.post(count);
  std::vector<int> statuses;
  for (Child& child : children) statuses.push_back(child.wait());
  return statuses;
}

int sum(const std::vector<int>& numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0); }

// Begins a build, says so, and never finishes.
int build_for_ever(
    const Sandbox& box, const Signal& building, const std::function<void()>& meanwhile = [] {}) {
  box.open()->get(Fake{1}.key(), {Fake::kToolchain},
                  [&] { return meanwhile(), building.post(), pause(), core::Compiled(); });
  return 0;
}

const core::Patience kEndless{.for_builder = 24h};

}  // namespace

TEST_CASE("32 processes that start on a missing cache are all right, with one compile for each key") {
  const Sandbox box;
  std::vector<int> compiles;
  const std::string warnings = errors_of([&] {
    compiles = together(32, [&](int process) {
      const kiln::Runtime runtime = box.runtime();
      for (const int k : {process % 2, 1 - process % 2}) {
        const Operator op = Operator::expression(fmt::format("x + {}", k));
        if (apply(runtime.host(), op, process) != process + k) return 99;
      }
      const Builds made = builds(runtime);
      return static_cast<int>(made[0] + made[1] + made[2]);
    });
  });
  CHECK(warnings.empty());
  CHECK(sum(compiles) == 2);
  CHECK(box.store().totals().misses == 2);
}

TEST_CASE("processes that link different operators share one compile of the kernel unit") {
  const Sandbox box;
  CHECK(sum(together(4, [&](int process) {
          const kiln::Runtime runtime = box.runtime();
          precompile(runtime, 90, Operator::expression(fmt::format("x + {}", process)));
          return static_cast<int>(runtime.counters().kernel_compiles);
        })) == 1);
  CHECK(box.store().count() == 1 + 4 + 4);
}

TEST_CASE("8 threads that start cold make one build, on one runtime or on several") {
  const Sandbox box;
  std::vector<kiln::Runtime> runtimes;
  for (int count = GENERATE(1, 4); count > 0; --count) runtimes.push_back(box.runtime());
  const Operator twice = Operator::expression("2 * x");
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads(8);
  for (int t = 0; t < 8; ++t) {
    threads[t] = std::thread([&, t] {
      for (int call = 0; call < 500; ++call) wrong += apply(runtimes[t % runtimes.size()].host(), twice, t) != 2 * t;
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == 0);
  std::uint64_t compiles = 0;
  for (const kiln::Runtime& runtime : runtimes) compiles += runtime.counters().links;
  CHECK(compiles == 1);
}

TEST_CASE("a builder that dies holds no one up, even if a child of its lives on") {
  const Sandbox box;
  const Signal building;
  const Signal finished;
  std::optional<Child> orphan;
  Child builder(
      [&] { return build_for_ever(box, building, [&] { orphan.emplace([&] { return finished.wait(), 0; }); }); });
  building.wait();
  std::thread killer([&] { std::this_thread::sleep_for(50ms), builder.kill(); });
  CHECK_FALSE(Fake{1}.hits(*box.open({}, kEndless)));
  killer.join();
  finished.post();
  CHECK(Fake{1}.hits(*box.open()));
}

TEST_CASE("a builder that hangs costs a bounded wait and one warning, and only for its own key") {
  const Sandbox box;
  const Signal building;
  const Child builder([&] { return build_for_ever(box, building); });
  building.wait();
  CHECK_FALSE(Fake{2}.hits(*box.open({}, kEndless)));
  const std::string warning = errors_of([&] { CHECK_FALSE(Fake{1}.hits(*box.open({}, {.for_builder = 20ms}))); });
  CHECK(occurrences(warning, "gave up waiting") == 1);
  CHECK(Fake{1}.hits(*box.open()));
}

TEST_CASE("a forked child goes on with its parent's cache, whatever the other threads were doing") {
  const Sandbox box;
  const auto cache = box.open();
  const Signal building;
  const Signal forked;
  std::thread builder([&] {
    cache->get(Fake{0}.key(), {Fake::kToolchain},
               [&] { return building.post(), forked.wait(), core::Compiled{Fake{0}.bytes()}; });
  });
  std::atomic<bool> done = false;
  std::thread writer([&] {
    for (int number = 1000; !done; ++number) Fake{number}.hits(*cache), std::this_thread::sleep_for(2ms);
  });
  building.wait();
  for (int number = 1; number <= 20; ++number) {
    CHECK(Child([&] { return Fake{number}.hits(*cache) ? 1 : 0; }).wait() == 0);
    CHECK(Fake{number}.hits(*cache));
  }
  Child heir([&] { return Fake{0}.hits(*cache) ? 0 : 1; });
  forked.post();
  CHECK(heir.wait() == 0);
  done = true;
  builder.join();
  writer.join();
  CHECK_NOTHROW(box.store().check_structure());
}

TEST_CASE("the command may list, verify, prune and clear while programs write and evict") {
  const Sandbox box;
  const Overrides limited{{"KILN_CACHE_MAX_SIZE", "150K"}};
  const std::vector<std::vector<std::string>> commands{
      {"cache", "list"}, {"cache", "verify"}, {"cache", "prune", "--algorithm", "odd"}, {"cache", "clear"}};
  std::vector<int> failures;
  const std::string warnings = errors_of([&] {
    failures = together(4, [&](int process) {
      int failed = 0;
      for (int round = 0; round < 30; ++round) {
        const Ran ran = box.kiln(commands.at((round + process) % commands.size()));
        if (ran.status != 0) fmt::print(stderr, "{}{}", ran.out, ran.err), ++failed;
        const auto cache = box.open(limited);
        for (int number = 0; number < 30; ++number) Fake{number + process * round}.hits(*cache);
      }
      return failed;
    });
  });
  INFO(warnings);
  CHECK(warnings.empty());
  CHECK(sum(failures) == 0);
}

TEST_CASE("200 kills of a writer, at random moments, damage nothing") {
  const Sandbox box;
  const Overrides limited{{"KILN_CACHE_MAX_SIZE", "150K"}};
  std::mt19937 engine(1);
  for (int round = 0; round < 200; ++round) {
    if (round % 10 == 0) fs::remove_all(box.cache.path);  // so that some die while they create it
    const Signal started;
    Child writer([&] {
      const auto cache = box.open(limited);
      started.post();
      for (int number = round;; ++number) Fake{number}.hits(*cache);
      return 0;
    });
    started.wait();
    std::this_thread::sleep_for(engine() % 4000 * 1us);
    writer.kill();

    CAPTURE(round);
    REQUIRE(errors_of([&] { Fake{round}.hits(*box.open(limited, kEndless)); }).empty());
    const core::Store store = box.store();
    REQUIRE_NOTHROW(store.check_structure());
    for (const core::Summary& entry : store.list()) REQUIRE(store.read(entry));
  }
}
