#include <kiln/conformance/catch.hpp>
#include <kiln/kiln.hpp>

TEST_CASE("the plugin conforms") { kiln::conformance::expect_conformance(PLUGIN); }

// The kit holds the GPU to the host variant, so it remains to show that the host variant is right.
TEST_CASE("samples are counted by bin, and those outside are ignored") {
  const kiln::Runtime runtime;
  runtime.load_plugin(PLUGIN);
  const std::vector<float> samples{0.5, 2.5, -1, 2.25, 3};
  std::vector<std::uint64_t> counts(3, 99);
  runtime.host().run("acme.histogram", samples.data(), 5, kiln::Operator::expression("floorf(x)"), counts.data(), 3);
  CHECK(counts == std::vector<std::uint64_t>{1, 0, 2});
}
