// Unusual plugins that the ABI allows.
#include "loader/puppet.hpp"

using namespace test;

TEST_CASE("an operator may have no arguments") {
  Puppet puppet;
  puppet.table[1] = {sizeof(kiln_parameter), "make", KILN_ROLE_OPERATOR, 0, "out", {}, nullptr, nullptr};
  puppet.algorithm.describe = [](const kiln_services* services, const kiln_request*, kiln_recipe* recipe) {
    return Puppet::host_variant(services, recipe,
                                "void run(kiln::arg::out out, kiln::arg::make make) { out.store(0, make()); }");
  };
  for (const Operator& seven :
       {Operator::expression("7"), Operator::expression("state", {.state = 7}),
        Operator::source("int f() { return 7; }", "f"), Operator::function(+[](int* result) { *result = 7; })}) {
    int out = 0;
    puppet.runtime.host().run("puppet", &out, seven);
    CHECK(out == 7);
  }
}

TEST_CASE("an extent is a sum of products") {
  Puppet puppet;
  puppet.table[0].extent = "2*n*n + n + 3";
  const auto args = kiln::arg_list(kiln::Arg(), kiln_arg_integer(10));
  std::int64_t items = 0;
  kiln::check(kiln_parameter_extent(puppet.runtime.get(), "puppet", args.data(), args.size(), 0, &items));
  CHECK(items == 213);
  std::array<int, 5> out{};
  expect_error(KILN_ERROR_ARGUMENT, {"5 items", "needs 6"},
               [&] { puppet.runtime.host().run("puppet", Iterator(out.data()).bounded(5), 1); });
}

TEST_CASE("a plugin that was built for Kiln 0.1.0 has no version of the kernels' headers, and no descriptions") {
  Puppet puppet;
  puppet.entry.size = offsetof(kiln_plugin, jit_version);
  puppet.entry.jit_version = 99;
  puppet.algorithm.size = offsetof(kiln_algorithm, description);
  puppet.algorithm.description = "not the plugin's";
  CHECK(puppet.call() == 7);
  const kiln_algorithm_info info = puppet.runtime.algorithm("puppet");
  CHECK(std::string(info.description).empty());
  CHECK(std::string(info.parameter_descriptions[1]).empty());
}

TEST_CASE("structs that are shorter or longer than the loader's are read by their size") {
  struct Longer {
    kiln_parameter known;
    std::array<std::int64_t, 3> future;
  };
  Puppet puppet;
  std::array<Longer, 2> table{{{puppet.table[0], {-1, -1, -1}}, {puppet.table[1], {-1, -1, -1}}}};
  for (Longer& row : table) row.known.size = sizeof row;
  puppet.algorithm.parameters = &table[0].known;
  puppet.entry.size += 64;
  puppet.algorithm.size = offsetof(kiln_algorithm, check);
  puppet.algorithm.check = [](auto...) { return KILN_ERROR_PLUGIN; };

  CHECK(puppet.call() == 7);
  const kiln_algorithm_info info = puppet.runtime.algorithm("puppet");
  CHECK(info.parameters[1].name == std::string("n"));
  CHECK(info.parameters[1].size == sizeof(kiln_parameter));
}
