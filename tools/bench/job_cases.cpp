// The jobs of examples/jobs that are in C and C++. They make one-shot calls, which a rehearsal cannot compile.
#include "../../examples/jobs/deduplicate.h"
#include "../../examples/jobs/group_by.hpp"
#include "../../examples/jobs/moving_average.hpp"
#include "cases.hpp"
#include "peers/jobs.hpp"

namespace bench {
namespace {

template <class T>
T* random(Trial& trial, std::int64_t count) {
  return static_cast<T*>(trial.random(count * sizeof(T)));
}

// Runs the job and its peer once, calls `verify`, and times them.
void race(const Trial& trial, const std::function<void()>& job, const Peer& rival,
          const std::function<bool()>& verify) {
  peer::Temporary temporary{nullptr, 0, trial.gpu->stream};
  rival(temporary);
  temporary.memory = trial.allocate(temporary.bytes);
  job();
  rival(temporary);
  check(cudaStreamSynchronize(trial.gpu->stream));
  if (!verify()) throw std::runtime_error("the result is wrong");

  const std::vector<double> times = trial.gpu->time({job, [&] { rival(temporary); }});
  trial.row.kiln_us = times[0];
  trial.row.peer_us = times[1];
}

void group_by(Trial& trial, std::uint32_t groups) {
  const std::int64_t n = trial.row.n;
  const auto narrow = [&] { return random<std::int32_t>(trial, n); };
  const auto wide = [&] { return random<std::int64_t>(trial, n); };
  const auto outputs = [&] {
    return peer::Groups{narrow(), narrow(), wide(), wide(), narrow(), random<std::int64_t>(trial, 1)};
  };
  const peer::Table table{narrow(), narrow(), narrow(), static_cast<std::uint32_t>(n)};
  peer::shape_table(table, groups, trial.gpu->stream);
  const peer::Groups ours = outputs();
  const peer::Groups theirs = outputs();

  const jobs::GroupBy job(trial.on, jobs::Schema("int32 int32 int32"), n);
  const jobs::Table in{{table.first, table.second}, table.values, n};
  const jobs::Groups out{{ours.first, ours.second}, ours.sums, ours.counts, ours.minima, ours.size};
  race(
      trial, [&] { job(in, out); }, [&](peer::Temporary& t) { peer::group_by(t, table, theirs); },
      [&] {
        const std::int64_t size = trial.fetch(theirs.size);
        const auto same = [&](auto* a, auto* b) { return trial.same(a, b, size * sizeof *a); };
        return trial.fetch(ours.size) == size && same(ours.first, theirs.first) && same(ours.second, theirs.second) &&
               same(ours.sums, theirs.sums) && same(ours.counts, theirs.counts) && same(ours.minima, theirs.minima);
      });
  trial.row.floor_us = trial.gpu->floor_us(12.0 * n + 28.0 * trial.fetch(ours.size));
}

void moving_average(Trial& trial) {
  constexpr std::int64_t kChunk = 1 << 24;
  constexpr float kWeight = 1.0F / 64;
  const std::int64_t n = trial.row.n;
  auto* const samples = random<std::uint16_t>(trial, n);
  peer::shape_samples(samples, n, trial.gpu->stream);
  auto* const ours = random<float>(trial, n);
  auto* const theirs = random<float>(trial, n);

  const jobs::MovingAverage job(trial.on, kWeight);
  race(
      trial,
      [&] {
        for (std::int64_t i = 0; i < n; i += kChunk) job(samples + i, ours + i, std::min(kChunk, n - i));
      },
      [&](peer::Temporary& t) { peer::moving_average(t, samples, theirs, n, kChunk, kWeight); },
      [&] { return peer::all_close(ours, theirs, n, 1e-4F, trial.gpu->stream); });
  trial.row.floor_us = trial.gpu->floor_us(6.0 * n);
}

void deduplicate_records(Trial& trial) {
  const auto n = static_cast<std::uint32_t>(trial.row.n);
  const auto words = [](record* records) { return reinterpret_cast<std::uint32_t*>(records); };
  auto* const records = random<record>(trial, n);
  peer::shape_records(words(records), n, n / 2, trial.gpu->stream);
  auto* const ours = random<record>(trial, n);
  auto* const theirs = random<record>(trial, n);
  auto* const their_count = random<std::int64_t>(trial, 1);
  void* const workspace = trial.allocate(deduplicate_workspace_bytes(n));

  const kiln::Executor& on = trial.on;
  std::int64_t kept = 0;
  race(
      trial, [&] { kiln::check(deduplicate(on.runtime, on.target, on.stream, records, n, workspace, ours, &kept)); },
      [&](peer::Temporary& t) { peer::deduplicate(t, words(records), n, words(theirs), their_count); },
      [&] { return kept == trial.fetch(their_count) && trial.same(ours, theirs, kept * sizeof(record)); });
  // A sector of each record for its id and time, and a read and a write of those that are kept.
  trial.row.floor_us = trial.gpu->floor_us(32.0 * n + 2.0 * sizeof(record) * kept);
}

void add_cases(Cases& cases) {
  const auto add = [&](const char* name, std::int64_t n, const std::function<void(Trial&)>& body) {
    cases.add("jobs", name, cases.draw(n), [body](Trial& trial) {
      if (trial.gpu != nullptr) body(trial);
    });
  };
  add("group-by, 10 groups", 1 << 26, [](Trial& trial) { group_by(trial, 10); });
  add("group-by, 10 million groups", 1 << 26, [](Trial& trial) { group_by(trial, 10'000'000); });
  add("moving average, in chunks", 1 << 28, moving_average);
  add("deduplicate", 1 << 24, deduplicate_records);
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
