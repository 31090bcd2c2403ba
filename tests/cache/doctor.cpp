#include <nlohmann/json.hpp>

#include "sandbox.hpp"

using namespace test;
using nlohmann::json;

TEST_CASE("doctor tells what is only missing from what is broken, and says how to mend each") {
  const Sandbox box;
  const auto examine = [&](int status, const Overrides& overrides) {
    const Ran ran = box.kiln({"doctor", "--json"}, overrides);
    INFO(ran.out);
    CHECK(ran.status == status);
    const json report = json::parse(ran.out);
    std::map<std::string, std::string> parts;
    for (const json& check : report["checks"])
      parts[check["part"]] =
          fmt::format("{}: {} {}", check.value("status", ""), check.value("detail", ""), check.value("remedy", ""));
    return parts;
  };
  auto parts = examine(0, {});
  for (const char* part : {"CUDA compilers", "CUDA headers", "host compiler", "plugins", "cache"})
    CHECK(parts[part].starts_with("ok"));
  CHECK((parts.contains("driver") && parts.contains("GPU") && mentions(parts["plugins"], "probe")));

  Overrides overrides{{"KILN_CUDA_ROOT", box.path}, {"KILN_CXX", "no-such-compiler"}};
  parts = examine(0, overrides);
  CHECK((parts["CUDA compilers"].starts_with("missing") && mentions(parts["CUDA compilers"], "KILN_CUDA_ROOT")));
  CHECK((parts["host compiler"].starts_with("missing") && mentions(parts["host compiler"], "KILN_CXX")));

  box.write("cache/kiln-v1.sqlite", std::string(200, 'x'));
  overrides.insert({{"KILN_PLUGIN_PATH", box.write("bad.so", "x")}, {"KILN_CACHE_BUNDLES", box.path / "gone"}});
  parts = examine(1, overrides);
  CHECK((parts["plugin"].starts_with("broken") && mentions(parts["plugin"], "bad.so")));
  CHECK((parts["cache"].starts_with("broken") && mentions(parts["cache"], "--repair")));
  CHECK((parts["bundle"].starts_with("broken") && mentions(parts["bundle"], "gone")));
  CHECK(mentions(box.kiln({"doctor"}, overrides).out, "KILN_CACHE_BUNDLES"));
}
