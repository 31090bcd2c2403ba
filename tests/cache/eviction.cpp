// The size limit, and the statistics that decide what goes.
#include "sandbox.hpp"

using namespace test;

TEST_CASE("the file stays within its limit, and the least recently used go first") {
  const Sandbox box;
  const Overrides limited{{"KILN_CACHE_MAX_SIZE", "200K"}};
  for (int number = 1; number <= 100; ++number) {
    REQUIRE(Fake{0}.hits(*box.open(limited)) == (number > 1));
    REQUIRE_FALSE(Fake{number}.hits(*box.open(limited)));
    REQUIRE(fs::file_size(box.cache.store()) <= 200 << 10);
  }
  const int kept = static_cast<int>(box.store().count()) - 1;
  CHECK(kept > 10);
  const auto cache = box.open();
  for (int number = 1; number <= 100; ++number) CHECK(Fake{number}.hits(*cache) == (number > 100 - kept));
}

TEST_CASE("a lower limit shrinks the file, even one that has been reset") {
  const Sandbox box;
  if (GENERATE(false, true)) {
    box.store();
    box.write("cache/kiln-v1.sqlite", std::string(5000, 'x'));
    box.cache.reset();
  }
  for (int number = 0; number < 100; ++number) box.store().put(Fake{number}.entry());
  REQUIRE(fs::file_size(box.cache.store()) > 500 << 10);
  Fake{100}.hits(*box.open({{"KILN_CACHE_MAX_SIZE", "100K"}}));
  CHECK(fs::file_size(box.cache.store()) <= 100 << 10);
  CHECK(Fake{100}.hits(*box.open()));
}

TEST_CASE("a build that cannot fit evicts nothing") {
  const Sandbox box;
  Fake{0}.hits(*box.open());
  const std::string limit = std::to_string(fs::file_size(box.cache.store()));
  const std::string warning = errors_of([&] { Fake{4}.hits(*box.open({{"KILN_CACHE_MAX_SIZE", limit}})); });
  CHECK(mentions(warning, "KILN_CACHE_MAX_SIZE"));
  CHECK(box.store().count() == 1);
  CHECK(Fake{0}.hits(*box.open()));
}

TEST_CASE("a hit writes nothing until the runtime closes, unless its entry has long been unused") {
  const Sandbox box;
  const core::Store store = box.store();
  store.put(Fake{0}.entry());
  auto cache = box.open();
  REQUIRE(Fake{0}.hits(*cache));
  CHECK(store.totals().hits == 0);
  cache.reset();
  CHECK(store.totals().hits == 1);
  CHECK(store.totals().saved_us == 1000);

  store.database.run("UPDATE entries SET used_us = 5");
  cache = box.open();
  REQUIRE(Fake{0}.hits(*cache));
  CHECK(store.list().at(0).used_us > 5);
  CHECK(store.list().at(0).hits == 2);
}

TEST_CASE("a program that never closes its runtime records its hits as it exits, and its children add only their own") {
  const Sandbox box;
  for (const int number : {0, 1}) box.store().put(Fake{number}.entry());
  std::fflush(nullptr);
  Child program([&] {
    const auto cache = box.open();
    Fake{0}.hits(*cache);
    Child([&] { return Fake{1}.hits(*cache), std::exit(0), 0; }).wait();
    return std::exit(0), 0;
  });
  REQUIRE(program.wait() == 0);
  CHECK(box.store().totals().hits == 2);
  for (const core::Summary& entry : box.store().list()) CHECK(entry.hits == 1);
}

TEST_CASE("statistics that cannot be written at once are dropped in silence") {
  const Sandbox box;
  const core::Store store = box.store();
  store.put(Fake{0}.entry());
  const core::Transaction other_writer(store.database, core::Transaction::Kind::write);
  CHECK(errors_of([&] { CHECK(Fake{0}.hits(*box.open({}, {.for_store = 24h}))); }).empty());
  CHECK(store.totals().hits == 0);
}
