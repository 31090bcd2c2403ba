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

// The kit's sizes are small, but for the first.
TEST_CASE("the GPU counts more bins than its shared memory holds") {
  try {
    kiln::device();
  } catch (const kiln::Error& error) {
    if (error.status() != KILN_ERROR_NO_DEVICE) throw;
    WARN("SKIPPED: this test needs a GPU: " << error.what());
    return;
  }
  const kiln::Runtime runtime;
  runtime.load_plugin(PLUGIN);
  const kiln::Buffer<std::uint64_t> counts(runtime.cuda(), 5000);
  runtime.cuda().run("acme.histogram", kiln::Iterator::counting(0), 600'000, kiln::Operator::expression("x % 6000"),
                     counts.data(), counts.size());
  CHECK(counts.read() == std::vector<std::uint64_t>(5000, 100));
}
