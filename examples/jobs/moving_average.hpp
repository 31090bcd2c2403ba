// An exponential moving average of bfloat16 samples that arrive in chunks, as a scan in float32.
#pragma once

#include <kiln/scan.hpp>
#include <kiln/transform.hpp>

namespace jobs {

// The map from y to a * y + b. Each sample is one, and composing them is associative.
struct alignas(8) Step {
  float a;
  float b;
};
KILN_STRUCT(Step, a, b)

// y[i] = (1 - weight) * y[i - 1] + weight * x[i], starting from 0.
class MovingAverage {
 public:
  MovingAverage(const kiln::Executor& on, float weight)
      : on_(on),
        carry_(on, std::vector<Step>{{0, 0}}),
        step_(kiln::Operator::expression("{1 - state, state * float(x)}", {.state = weight})) {}

  // Goes on from the previous chunk, whose last average never leaves the device.
  void operator()(const void* samples, float* averages, std::int64_t n) const {
    if (n == 0) return;
    const auto steps =
        kiln::Iterator::transform(kiln::TypedPointer(KILN_BFLOAT16, samples), step_, kiln::type_of<Step>());
    const auto out = kiln::Iterator::transform_output(averages, average_, kiln::type_of<Step>());
    kiln::inclusive_scan(on_, steps, out, n, compose_, carry_.data());
    kiln::transform(on_, averages + n - 1, carry_.data(), 1, constant_);
  }

 private:
  kiln::Executor on_;
  kiln::Buffer<Step> carry_;  // the last average so far, as the constant map {0, average}
  kiln::Operator step_;
  kiln::Operator compose_ = kiln::Operator::expression("{a.a * b.a, fmaf(b.a, a.b, b.b)}");
  kiln::Operator average_ = kiln::Operator::expression("x.b");
  kiln::Operator constant_ = kiln::Operator::expression("{0, x}");
};

}  // namespace jobs
