// What every test uses: the target under test, arrays on it, and checks.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "kiln/kiln.hpp"
#include "support/catch.hpp"

namespace test {

using kiln::Buffer;
using kiln::Iterator;
using kiln::Operator;
using kiln::Type;
using kiln::type_of;
using Bytes = std::vector<std::uint8_t>;

// What an output holds before a call.
constexpr std::uint8_t kUntouched = 99;

kiln_target target();
inline bool on_gpu() { return target().kind == KILN_TARGET_CUDA; }

// The size of a test's input. KILN_TEST_SHRINK divides the GPU's, for tools that slow kernels down.
int sized(int for_gpu, int for_host);

// Of the runtime that the tests share.
const kiln::Executor& on();

// For precompiling, which needs no GPU.
inline kiln::Executor for_arch(const kiln::Runtime& runtime, int arch) {
  return runtime.on({KILN_TARGET_CUDA, KILN_CURRENT_DEVICE, arch});
}

template <class T>
Buffer<T> upload(const std::vector<T>& items) {
  return {on(), items};
}

template <class T>
Buffer<T> filled(std::size_t count, T value) {
  return upload(std::vector<T>(count, value));
}

// Builds a plan and launches it, with scratch that is dirty, misaligned, and checked for overruns.
void launch(const char* algorithm, kiln::ArgList args);

template <kiln::Arguments... Args>
void launch(const char* algorithm, const Args&... args) {
  launch(algorithm, kiln::arg_list(args...));
}

// Checks that `action` fails with `status`, and that the message has each of `words`.
void expect_error(kiln_status status, const std::vector<std::string>& words, const std::function<void()>& action);

// The index of the first difference, or -1. It keeps a failure's report short.
template <class T>
std::int64_t first_difference(const std::vector<T>& a, const std::vector<T>& b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  return in_a == a.end() && in_b == b.end() ? -1 : in_a - a.begin();
}

template <class T>
std::vector<T> random_numbers(std::size_t count, T low, T high, std::uint64_t seed = 1) {
  std::mt19937_64 engine(seed);
  std::conditional_t<std::is_integral_v<T>, std::uniform_int_distribution<std::int64_t>,
                     std::uniform_real_distribution<T>>
      draw(low, high);
  std::vector<T> numbers(count);
  for (T& number : numbers) number = static_cast<T>(draw(engine));
  return numbers;
}

// A folder that is removed with this object. Its path has a space and an accent.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  std::string write(const std::string& name, const std::string& text) const;

  std::filesystem::path path;
};

}  // namespace test
