#include "bench.hpp"

#include <array>
#include <deque>

#include "isolation.hpp"
#include "kiln/c/rehearsal.h"
#include "sample.hpp"

namespace kiln::conformance {
namespace {

// Turns one status into a Skip.
template <class Body>
void skip_on(kiln_status status, Body&& body) {
  try {
    body();
  } catch (const Error& error) {
    if (error.status() != status) throw;
    throw Skip(error.what());
  }
}

}  // namespace

Bench::Bench(const std::string& file, std::chrono::seconds limit) : limit_(limit) { runtime.load_plugin(file); }

// Only a missing driver or GPU is a reason to skip. A driver that is there and fails is a failure.
Executor Bench::gpu() const {
  try {
    device();
  } catch (const Error& error) {
    if (error.status() != KILN_ERROR_NO_DEVICE) throw;
    throw NoGpu(std::string("it needs a GPU: ") + error.what());
  }
  return runtime.cuda();
}

Executor Bench::host(const Form& form) const {
  const Executor on = runtime.host();
  skip_on(KILN_ERROR_UNSUPPORTED, [&] { on.precompile(form.algorithm, Sample(on, form, 0).args()); });
  return on;
}

void Bench::compile(const Form& form, int arch) const {
  const Executor on = runtime.on({KILN_TARGET_CUDA, KILN_CURRENT_DEVICE, arch});
  skip_on(KILN_ERROR_UNSUPPORTED, [&] { on.precompile(form.algorithm, Sample(runtime.host(), form, 0).args()); });
}

void Bench::attempt(const Form& form, int arch) const {
  const auto measure = [&](const Executor& on) {
    const Sample sample(on, form, 1000);
    on.build(form.algorithm, sample.args()).scratch_size(sample.args());
  };
  const auto on_host = [&] {
    const Executor on = host(form);
    isolated(limit_, [&] { measure(on); });
  };
  const std::array<std::function<void()>, 3> ways{on_host, [&] { measure(gpu()); },
                                                  [&] { skip_on(KILN_ERROR_COMPILE, [&] { compile(form, arch); }); }};
  for (const auto& way : ways) {
    try {
      return way();
    } catch (const Skip&) {  // A later check reports it.
    }
  }
}

void Bench::rehearse(const Form& form, int arch, bool counts_on_device) const {
  isolated(limit_, [&] {
    std::deque<Sample> samples;
    std::vector<kiln_arg> calls;
    // An empty input has a check of its own.
    for (const std::int64_t n : std::span(kSizes).subspan(1)) {
      const ArgList args =
          samples.emplace_back(runtime.host(), form, n, Variation{.on_device = counts_on_device}).args();
      calls.insert(calls.end(), args.begin(), args.end());
    }
    skip_on(KILN_ERROR_UNSUPPORTED, [&] {
      check(kiln_rehearse(runtime.get(), arch, form.algorithm, calls.data(), form.table.size(), samples.size()));
    });
  });
}

}  // namespace kiln::conformance
