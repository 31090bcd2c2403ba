#include "trial.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <chrono>

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;
using namespace std::chrono_literals;

// The value that a `share` of the times lie below.
double quantile(std::vector<double> times, double share) {
  std::ranges::sort(times);
  return times[static_cast<std::size_t>(share * static_cast<double>(times.size() - 1))];
}

// The time of one call, in microseconds.
double time_once(const Work& work) {
  const auto start = Clock::now();
  work();
  return Microseconds(Clock::now() - start).count();
}

// The median time of as many calls as start within 2 ms, in microseconds.
double take_turn(const Work& work) {
  std::vector<double> times;
  for (const auto end = Clock::now() + 2ms; times.empty() || Clock::now() < end;) times.push_back(time_once(work));
  return quantile(times, 0.5);
}

// The works take up to 60 short turns each, until `seconds` have passed. So all of them meet the same spells in which
// other programs slow the machine down. Each gets the lower quartile of its turns, which depends neither on those
// spells nor on one lucky turn. The first turn is a single call, and `check` follows it.
std::vector<double> time(
    const std::vector<Work>& works, double seconds, const Work& check = [] {}) {
  std::vector<std::vector<double>> turns(works.size());
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  for (std::size_t w = 0; w < works.size(); ++w) turns[w].push_back(time_once(works[w]));
  check();
  for (int turn = 0; turn < 60 && Clock::now() < end; ++turn) {
    for (std::size_t w = 0; w < works.size(); ++w) turns[w].push_back(take_turn(works[w]));
  }
  std::vector<double> times(works.size());
  std::ranges::transform(turns, times.begin(), [](const auto& each) { return quantile(each, 0.25); });
  return times;
}

}  // namespace

void in_parts(std::int64_t n, const std::function<void(std::int64_t, std::int64_t)>& body) {
  tbb::parallel_for(
      tbb::blocked_range<std::int64_t>(0, n), [&](const auto& part) { body(part.begin(), part.end()); },
      tbb::static_partitioner());
}

void Trial::compare(kiln::ArgList args, const Work& standard, double bytes, const std::function<bool()>& agree) {
  const Work ours = [&] { on.run(algorithm.c_str(), args); };
  if (!method.peers) {
    kiln_us = time({ours}, method.seconds)[0];
    return;
  }

  const auto half = static_cast<std::int64_t>(bytes / 2);
  const char* const from = zeros<char>(half);
  char* const to = zeros<char>(half);
  const Work copy = [&] {
    in_parts(half, [&](std::int64_t first, std::int64_t end) { std::memcpy(to + first, from + first, end - first); });
  };
  const std::vector<double> times = time({ours, standard, copy}, method.seconds, [&] {
    if (!agree()) throw std::runtime_error("the result is wrong");
  });
  kiln_us = times[0];
  standard_us = times[1];
  copy_us = times[2];
}

void Trial::add_unstable(const Work& sort) {
  if (method.unstable) unstable_us = time({sort}, method.seconds)[0];
}

}  // namespace bench
