// Decides whether a job is worth other threads. The results never depend on that decision.
//
// The size of a job is not enough to go by, because an operator may take a nanosecond or a millisecond. So a job is
// shared from its start if its memory traffic, or the time that it took before, says that it is long. Any other job
// starts on the calling thread, and is shared only if it turns out to be long after all.
#include "host/service.hpp"

#include <algorithm>
#include <atomic>

#include "host/shared_job.hpp"
#include "host/threads.hpp"

namespace kiln::core::host {
namespace {

using Nanoseconds = std::chrono::duration<float, std::nano>;

// Inviting helpers and waiting for the last of them takes a few microseconds. A job whose chunks wait for each other
// must be twice as long, since shared chunks then go through a buffer.
constexpr Nanoseconds kWorthSharing = std::chrono::microseconds(16);
// Taking a share, and starting to read at a new place, costs some tenths of a microsecond.
constexpr Nanoseconds kShortestShare = std::chrono::microseconds(4);
// No core moves memory much faster than this, even from its L2 cache.
constexpr Nanoseconds kLeastForByte(0.02F);
// A job that seemed short runs alone for this long. It is well above what cold caches and page faults add to one.
constexpr Nanoseconds kPatience = std::chrono::microseconds(300);

float load(float& shared) { return std::atomic_ref(shared).load(std::memory_order_relaxed); }
void store(float& shared, float value) { std::atomic_ref(shared).store(value, std::memory_order_relaxed); }

// One slow run may be an accident, so it takes two in a row to raise the estimate.
Nanoseconds expected_time(const jit::Job& job) {
  const Nanoseconds for_item(std::min(load(job.history->latest), load(job.history->previous)));
  return std::max<Nanoseconds>(for_item * job.items, kLeastForByte * job.bytes);
}

void remember(const jit::Job& job, Nanoseconds for_chunk) {
  store(job.history->previous, load(job.history->latest));
  store(job.history->latest, (for_chunk * job.chunks / job.items).count());
}

// Runs chunks until the job or the patience is at its end. Returns how many are done.
Count run_patiently(const jit::Job& job) {
  const auto start = Clock::now();
  for (Count done = 0, end = 1;;) {
    run_alone(job, done, end);
    done = end;
    const Nanoseconds spent = Clock::now() - start + Clock::duration(1);
    if (done == job.chunks) remember(job, spent / done);
    if (done == job.chunks || spent > kPatience) return done;
    end = std::min(static_cast<Count>(kPatience / spent * static_cast<float>(done)) + 1, job.chunks);
    end = std::max(end, done + 1);
  }
}

void run(const jit::HostService& self, const jit::Job& job) {
  if (job.serial || job.chunks == 1 || self.most_threads == 1) return run_alone(job, 0, job.chunks);
  const Nanoseconds expected = expected_time(job);
  const Count done = expected < (job.in_order ? 2 : 1) * kWorthSharing ? run_patiently(job) : 0;
  if (done == job.chunks) return;
  const int threads = available_threads(self.most_threads);
  if (threads == 1) return run_alone(job, done, job.chunks);
  const Count least_share =
      done > 0 ? 1 : static_cast<Count>(kShortestShare / expected * static_cast<float>(job.chunks)) + 1;
  remember(job, run_shared(job, done, threads, std::min(least_share, (job.chunks + threads - 1) / threads / 4 + 1)));
}

int threads_for(const jit::HostService& self, Count bytes) {
  return self.most_threads == 1 || kLeastForByte * bytes < kWorthSharing ? 1 : available_threads(self.most_threads);
}

}  // namespace

jit::HostService service_with(int most_threads) {
  return {.run = run, .threads_for = threads_for, .most_threads = most_threads};
}

}  // namespace kiln::core::host
