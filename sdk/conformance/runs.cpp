// The checks that run an algorithm.
#include <array>

#include "checks.hpp"
#include "graph.hpp"
#include "sample.hpp"

namespace kiln::conformance {
namespace {

constexpr double kFloatTolerance = 1e-4;
constexpr unsigned char kDirt = 0xA6;

// A sample, with its plan and with scratch that is misaligned and has margins.
class Call : public Sample {
 public:
  Call(const Executor& on, const Form& form, std::int64_t n, const Variation& variation = {})
      : Sample(on, form, n, variation),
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

// The length that each output marked AT_MOST needs in a call of this size.
std::map<std::size_t, std::int64_t> kept_lengths(const Executor& on, const Form& form, std::int64_t n) {
  Call call(on, form, n);
  const Contents first = call.run(0, 0);
  const Contents second = Call(on, form, n, {.unwritten = Variation().unwritten + 1}).run(0, 0);
  std::map<std::size_t, std::int64_t> lengths;
  for (const std::size_t output : form.given(KILN_PARAMETER_AT_MOST)) {
    lengths[output] = call.written_length(output, first, second);
  }
  return lengths;
}

// Whether the call ends in a fault.
bool faults(Call& call) {
  try {
    call.run(0, 0);
  } catch (const Error& error) {
    if (error.status() != KILN_ERROR_FAULT) throw;
    call.read();
    return true;
  }
  return false;
}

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
    for (const unsigned char dirt : std::array<unsigned char, 3>{0xFF, kDirt, 0x01}) {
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
  for (const std::int64_t n : kSizes) {
    Call call(gpu, form, n);
    call.expect_same(Call(host, form, n).run(0, 0), call.run(0, 0), "the host and the GPU", kFloatTolerance);
  }
}

// The order in which floats are added may depend on the bound.
void check_device_counts(const Executor& on, const Form& form) {
  const auto compare = [&](std::int64_t count, std::int64_t bound) {
    Call call(on, form, bound, {.count = count, .on_device = true});
    call.expect_same(Call(on, form, bound, {.count = count}).run(0, 0), call.run(0, kDirt),
                     "a count on the host and one on the device", kFloatTolerance);
  };
  compare(0, 0);
  const std::int64_t bound = Sizes(form).limit(kSizes.back());
  for (const std::int64_t count : {std::int64_t{0}, bound / 100, bound / 2, bound}) compare(count, bound);
}

void check_short_outputs(const Executor& on, const Form& form) {
  for (const std::int64_t n : std::span(kSizes).subspan(1)) {
    const std::map<std::size_t, std::int64_t> lengths = kept_lengths(on, form, n);
    Call call(on, form, n, {.lengths = lengths});
    call.expect_same(Call(on, form, n).run(0, 0), call.run(0, 0), "outputs of the full and of the kept length");

    // On a GPU, a fault would end the context, and every later check with it.
    if (on.target.kind != KILN_TARGET_HOST) continue;
    for (const auto& [output, length] : lengths) {
      if (length == 0) continue;
      Variation one_less{.lengths = lengths};
      --one_less.lengths[output];
      if (Call cramped(on, form, n, one_less); !faults(cramped)) {
        throw std::runtime_error(call.text() + ": " + form.table[output].name +
                                 " is one item too short, and no fault was reported");
      }
    }
  }
}

}  // namespace kiln::conformance
