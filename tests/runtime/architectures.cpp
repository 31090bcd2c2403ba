// Builds that need no GPU. The tests in tests/cards load and launch every algorithm for every architecture.
#include "support/forms.hpp"

using namespace test;

TEST_CASE("every algorithm's kernels link for items that have no address") {
  const kiln::Runtime runtime;
  for (const std::string& algorithm : all_algorithms(runtime)) {
    CAPTURE(algorithm);
    CHECK_NOTHROW(with_fullest_form(runtime.get(), algorithm, type_of<int>(), [&](Form& form) {
      form.use_iterators();
      for_arch(runtime, 90).precompile(algorithm.c_str(), form.args);
    }));
  }
}

TEST_CASE("an architecture that is too old is refused") {
  const int* const data = nullptr;
  expect_error(KILN_ERROR_UNSUPPORTED, {"sm_70", "sm_75"},
               [&] { for_arch(kiln::Runtime(), 70).precompile("reduce", data, data, 0, KILN_PLUS); });
}
