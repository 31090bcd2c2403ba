// Runs the suite on the target that KILN_TEST_TARGET names: host (the default), cuda, or cuda:ARCH.
#define CATCH_CONFIG_RUNNER
#include "support/test.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): any other exception should end the run
  constexpr int kSkipped = 77;
  try {
    if (test::on_gpu()) kiln::device();
  } catch (const kiln::Error& error) {
    const bool missing = error.status() == KILN_ERROR_NO_DEVICE;
    std::printf("%s: these tests need a GPU: %s\n", missing ? "SKIPPED" : "FAILED", error.what());
    return missing ? kSkipped : 1;
  }
  return Catch::Session().run(argc, argv) == 0 ? 0 : 1;
}
