// The lengths of the segments that the segmented algorithms are timed on.
#pragma once

#include <algorithm>
#include <cmath>

#include "cases.hpp"

namespace bench {

// Draws the length of one segment among `n` items.
using Lengths = std::function<std::int64_t(std::mt19937_64&, std::int64_t n)>;

inline Lengths up_to(std::int64_t most) {
  return [most](std::mt19937_64& engine, std::int64_t) { return static_cast<std::int64_t>(engine() % (most + 1)); };
}

inline Lengths each(std::int64_t length) {
  return [length](std::mt19937_64&, std::int64_t) { return length; };
}

inline Lengths equal_parts(std::int64_t parts) {
  return [parts](std::mt19937_64&, std::int64_t n) { return (n + parts - 1) / parts; };
}

inline Lengths pareto(double exponent) {
  return [exponent](std::mt19937_64& engine, std::int64_t) {
    return static_cast<std::int64_t>(std::pow(1 - std::generate_canonical<double, 53>(engine), -1 / exponent));
  };
}

// The offsets of segments that lie end to end and cover the trial's items. A rehearsal has no segments.
inline std::vector<std::int64_t> draw_offsets(const Trial& trial, const Lengths& draw) {
  const std::int64_t n = trial.row.n;
  std::mt19937_64 engine(trial.seed);
  std::vector<std::int64_t> offsets{0};
  while (trial.gpu != nullptr && offsets.back() < n) offsets.push_back(std::min(offsets.back() + draw(engine, n), n));
  return offsets;
}

}  // namespace bench
