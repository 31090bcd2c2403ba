// The checks that run an algorithm.
#include <array>

#include "checks.hpp"
#include "graph.hpp"
#include "sample.hpp"

namespace kiln::conformance {
namespace {

// A sample, with its plan and with scratch that is misaligned and has margins.
class Call : public Sample {
 public:
  Call(const Executor& on, const Form& form, std::int64_t n)
      : Sample(on, form, n),
        plan_(on.build(form.algorithm, args())),
        bytes_(plan_.scratch_size(args())),
        scratch_(on, kMargin + bytes_ + kMargin) {}

  void launch(kiln_stream stream) const { plan_.launch({scratch_.data() + kMargin, bytes_}, stream, args()); }

  Contents run(unsigned seed, unsigned char dirt) {
    refill(seed);
    scratch_.write(Bytes(scratch_.size(), dirt));
    launch(nullptr);
    const Bytes intact(kMargin, dirt);
    if (scratch_.read(0, kMargin) != intact || scratch_.read(kMargin + bytes_, kMargin) != intact) {
      throw std::runtime_error("it wrote outside the " + std::to_string(bytes_) +
                               " bytes of scratch that it asked for");
    }
    return read();
  }

 private:
  static constexpr std::size_t kMargin = 1027;

  Plan plan_;
  std::size_t bytes_;
  Buffer<unsigned char> scratch_;
};

}  // namespace

void check_host_variant(const Executor& host, const Form& form) {
  for (const std::int64_t n : kSizes) {
    Call call(host, form, n);
    const Contents first = call.run(0, 0);
    call.expect_same(first, call.run(0, 0), "two runs");
  }
}

void check_empty_input(const Executor& gpu, const Form& form) { Call(gpu, form, 0).run(0, 0); }

void check_dirty_scratch(const Executor& gpu, const Form& form) {
  for (const std::int64_t n : kSizes) {
    Call call(gpu, form, n);
    const Contents clean = call.run(0, 0);
    for (const unsigned char dirt : {0xFF, 0xA6, 0x01}) {
      call.expect_same(clean, call.run(0, dirt), "runs with clean and with dirty scratch");
    }
  }
}

// Each replay meets other items, and the scratch that the run before it left.
void check_graph_replay(const Executor& gpu, const Form& form) {
  Call call(gpu, form, kSizes.back());
  const std::array expected{call.run(0, 0), call.run(1, 0), call.run(2, 0)};
  with_graph([&](kiln_stream stream) { call.launch(stream); },
             [&](const std::function<void()>& replay) {
               for (unsigned seed = 0; seed < expected.size(); ++seed) {
                 call.refill(seed);
                 replay();
                 call.expect_same(expected[seed], call.read(), "a launch and a graph's replay");
               }
             });
}

void check_agreement(const Executor& gpu, const Executor& host, const Form& form) {
  constexpr double kFloatTolerance = 1e-4;
  for (const std::int64_t n : kSizes) {
    Call call(gpu, form, n);
    call.expect_same(Call(host, form, n).run(0, 0), call.run(0, 0), "the host and the GPU", kFloatTolerance);
  }
}

}  // namespace kiln::conformance
