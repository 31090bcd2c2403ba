// Host code is built for an instruction level.
#include "base/cpu_level.hpp"
#include "kiln/transform.hpp"
#include "support/test.hpp"

using namespace test;
using kiln::core::kCpuLevels;

namespace {

kiln::Runtime at_level(std::size_t level, const Folder& cache, const char* compiler = nullptr) {
  kiln::Settings settings{{"KILN_CPU_LEVEL", std::string(kCpuLevels.at(level))}, {"KILN_CACHE_DIR", cache.path}};
  if (compiler != nullptr) settings.insert(settings.end(), {"KILN_CXX", compiler});
  return kiln::Runtime(settings);
}

// The level that the compiler built for.
int built_level(const kiln::Runtime& runtime) {
  const auto op = Operator::source(R"(
int f(int) {
#if __AVX512F__
  return 3;
#elif __AVX2__
  return 2;
#elif __SSE4_2__
  return 1;
#else
  return 0;
#endif
})",
                                   "f");
  int level = -1;
  kiln::transform(runtime.host(), &level, &level, 1, op);
  return level;
}

}  // namespace

TEST_CASE("stored code serves its own level, and without a compiler the higher ones, but never a lower") {
  const std::size_t highest = kiln::core::machine_cpu_level();
  const Folder cache;
  CHECK(built_level(at_level(highest, cache)) == static_cast<int>(highest));
  if (highest > 0) {
    expect_error(KILN_ERROR_TOOLCHAIN, {"newer processor", "KILN_CPU_LEVEL"},
                 [&] { built_level(at_level(0, cache, "no-such-compiler")); });
  }
  CHECK(built_level(at_level(0, cache)) == 0);

  const Folder portable;
  built_level(at_level(0, portable));
  CHECK(built_level(at_level(highest, portable, "no-such-compiler")) == 0);
  expect_error(KILN_ERROR_ARGUMENT, {"KILN_CPU_LEVEL", std::string(kCpuLevels[0])}, [] {
    kiln::Runtime({{"KILN_CPU_LEVEL", "fast"}});
  });
}

TEST_CASE("a vectorised complex product has no fused multiply-add") {
  constexpr int n = 1000;
  const auto parts = random_numbers<float>(std::size_t{2} * n, -1, 1);
  std::vector<float> squares(parts.size());
  const auto as_complex = [](const float* items) { return kiln::TypedPointer{KILN_COMPLEX64, items}; };
  kiln::transform(on(), as_complex(parts.data()), as_complex(parts.data()), as_complex(squares.data()), n,
                  KILN_MULTIPLIES);
  int wrong = 0;
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    const volatile float real = parts[i] * parts[i];
    const volatile float imaginary = parts[i + 1] * parts[i + 1];
    wrong += squares[i] != real - imaginary ? 1 : 0;
  }
  CHECK(wrong == 0);
}
