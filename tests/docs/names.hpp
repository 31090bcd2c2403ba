// What the manual's C++ snippets use without declaring it. Where they ask for the GPU, they get the target under test.
#pragma once

#include <deque>

#include "docs/names.h"
#include "support/test.hpp"

#define cuda(...) on(test::target() __VA_OPT__(, ) __VA_ARGS__)

namespace docs {

struct Lookup {
  const float* table;
  int length;
};
KILN_STRUCT(Lookup, table, length)

struct Settings {
  float gamma;
};
KILN_STRUCT(Settings, gamma)

class Names {
  // Zeros, which also serve as offsets and indices. There are enough for any count below, and for scratch.
  template <class T>
  T* array() {
    return reinterpret_cast<T*>(memory_.emplace_back(test::on(), test::Bytes(1 << 20)).data());
  }

  std::deque<kiln::Buffer<std::uint8_t>> memory_;

 public:
  std::string error_of(C_SNIPPET((*snippet))) const {
    const char* message = snippet(test::target(), stream, in, out, n);
    return message != nullptr ? message : "";
  }

  ~Names() { kiln_synchronize(test::target(), stream); }

  const kiln::Executor gpu = test::on();
  kiln_stream stream = nullptr, stream_of_device_1 = nullptr;
  const kiln::Operator op = KILN_PLUS;
  const int n = 12, rows = 3, columns = 4, segments = 3, length = 12;

  float *in = array<float>(), *out = array<float>(), *items = array<float>(), *samples = array<float>();
  float *x = array<float>(), *y = array<float>(), *table = array<float>();
  float *matrix = array<float>(), *row_sums = array<float>(), *column_sums = array<float>();
  float *values = array<float>(), *firsts = array<float>(), *sums = array<float>();
  int *keys = array<int>(), *groups = array<int>(), *order = array<int>(), *offsets = array<int>();
  int *bins = array<int>(), *count = array<int>();
  std::uint64_t* counts = array<std::uint64_t>();
  std::uint8_t *bitmap = array<std::uint8_t>(), *scratch = array<std::uint8_t>();

  using Lookup = docs::Lookup;
  const Settings settings{2.2F};
};

}  // namespace docs
