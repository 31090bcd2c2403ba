// segmented_sort of float32 keys, alone and with 4-byte values, between 64-bit offsets. The peer is the faster of CUB's
// two segmented sorts. The floor is one read and one write of the data, and one read of the offsets.
#include "lengths.hpp"
#include "peers/segmented_sort.hpp"

namespace bench {
namespace {

// Kiln does not see that this is the natural order.
kiln::Operator own_comparator() {
  return kiln::Operator::source("bool less(float a, float b) { return a < b; }", "less");
}

// The arrays of a case. Keys are uniform between -1 and 1.
struct Arrays {
  Arrays(Trial& trial, bool pairs) : key_bytes(4 * trial.row.n), value_bytes(pairs ? key_bytes : 0) {
    const std::int64_t n = trial.row.n;
    auto* const keys = static_cast<float*>(trial.allocate(key_bytes));
    trial.prepare("transform", kiln::arg_list(static_cast<const std::int32_t*>(trial.random(key_bytes)), keys, n,
                                              kiln::Operator::expression("x * 0x1p-31f")));
    const auto* const values = pairs ? static_cast<const std::uint32_t*>(trial.random(value_bytes)) : nullptr;
    for (peer::SegmentedSort* side : {&ours, &theirs}) {
      *side = {keys,
               values,
               static_cast<float*>(trial.random(key_bytes)),
               static_cast<std::uint32_t*>(trial.random(value_bytes)),
               n,
               0,
               nullptr};
    }
  }

  // `rest` are the arguments from `segments` on.
  void compare(const Trial& trial, const kiln::Operator& less, const std::vector<Peer>& peers,
               const auto&... rest) const {
    const bool pairs = value_bytes > 0;
    trial.compare(
        kiln::arg_list(ours.keys_in, ours.keys_out, ours.n, less, pairs ? kiln::Arg(ours.values_in) : kiln::Arg(),
                       pairs ? kiln::Arg(ours.values_out) : kiln::Arg(), rest...),
        peers, static_cast<double>(2 * (key_bytes + value_bytes) + 8 * theirs.segments), [&] {
          return trial.same(ours.keys_out, theirs.keys_out, key_bytes) &&
                 trial.same(ours.values_out, theirs.values_out, value_bytes);
        });
  }

  std::size_t key_bytes;
  std::size_t value_bytes;
  peer::SegmentedSort ours{};
  peer::SegmentedSort theirs{};
};

void ragged(Trial& trial, const Lengths& draw, bool pairs, const kiln::Operator& less) {
  const std::vector<std::int64_t> offsets = draw_offsets(trial, draw);
  Arrays arrays(trial, pairs);
  peer::SegmentedSort& theirs = arrays.theirs;
  theirs.segments = std::ssize(offsets) - 1;
  theirs.offsets = static_cast<std::int64_t*>(trial.copy_of(offsets.data(), offsets.size() * 8));
  std::vector<Peer> peers{[&](peer::Temporary& t) { peer::segmented_sort(t, theirs); }};
  // The radix sort gives every segment a block, which takes far too long for many short ones.
  if (theirs.segments < 300000) peers.emplace_back([&](peer::Temporary& t) { peer::segmented_radix_sort(t, theirs); });
  arrays.compare(trial, less, peers, theirs.segments, theirs.offsets, theirs.offsets + 1);
}

// CUB has no such call. The result is checked against offsets into transposed views.
void axis(Trial& trial, std::int64_t length, std::int64_t stride) {
  const Arrays arrays(trial, /*pairs=*/false);
  const std::int64_t n = trial.row.n;
  const std::int64_t segments = n / length;
  const auto view = [&](const float* keys) {
    return kiln::Iterator::strided(kiln::TypedPointer(KILN_FLOAT32, keys), {segments / stride, stride, length},
                                   {4 * length * stride, 4, 4 * stride});
  };
  const auto begin = kiln::Iterator::counting(std::int64_t{0}, length);
  const kiln::Arg none;
  trial.prepare("segmented_sort", kiln::arg_list(view(arrays.theirs.keys_in), view(arrays.theirs.keys_out), n,
                                                 KILN_LESS, none, none, segments, begin, begin + 1));
  arrays.compare(trial, KILN_LESS, {}, segments, none, none, length, stride);
}

// One segment of all the items. The peer is Kiln's merge_sort.
void against_merge_sort(Trial& trial) {
  const Arrays arrays(trial, /*pairs=*/false);
  const kiln::Operator less = own_comparator();
  const std::int64_t n = trial.row.n;
  const auto with_arguments = [&](const auto& use) {
    use(kiln::arg_list(arrays.theirs.keys_in, arrays.theirs.keys_out, n, less));
  };
  std::optional<kiln::Plan> plan;
  with_arguments([&](kiln::ArgList args) {
    trial.gpu != nullptr ? void(plan = trial.on.build("merge_sort", args)) : trial.on.precompile("merge_sort", args);
  });
  const Peer merge_sort = [&](peer::Temporary& t) {
    with_arguments([&](kiln::ArgList args) {
      t.memory != nullptr ? plan->launch({t.memory, t.bytes}, t.stream, args)
                          : void(t.bytes = plan->scratch_size(args));
    });
  };
  arrays.compare(trial, less, {merge_sort}, 1, kiln::Arg(), kiln::Arg(), n);
}

void add_cases(Cases& cases) {
  constexpr std::int64_t kUsual = 1 << 26;
  const std::vector<std::int64_t> counts{1000, 10'007, 1 << 16, 300'001, 1 << 20, 5'000'011};
  const auto add = [&](const std::string& name, std::int64_t n, const Lengths& lengths, bool pairs, bool own = false) {
    cases.add("segmented_sort", fmt::format("f32{}{} {}", pairs ? "+u32" : "", own ? ",comparator" : "", name),
              cases.draw(n),
              [=](Trial& trial) { ragged(trial, lengths, pairs, own ? own_comparator() : kiln::Operator(KILN_LESS)); });
  };
  const std::vector<std::pair<std::string, Lengths>> distributions{
      {"0 to 8", up_to(8)},           {"0 to 20", up_to(20)},      {"0 to 64", up_to(64)},
      {"0 to 512", up_to(512)},       {"0 to 2048", up_to(2048)},  {"0 to 8192", up_to(8192)},
      {"0 to 100000", up_to(100000)}, {"Pareto 1.1", pareto(1.1)}, {"32 each", each(32)},
      {"128 each", each(128)},        {"1024 each", each(1024)},   {"131072 each", each(131072)},
      {"16 equal", equal_parts(16)}};
  for (const auto& [name, lengths] : distributions) {
    add(name, kUsual, lengths, /*pairs=*/false);
    add(name, kUsual, lengths, /*pairs=*/true);
    add(name, kUsual, lengths, /*pairs=*/false, /*own=*/true);
    if (name != "0 to 8" && name != "0 to 64" && name != "0 to 512" && name != "0 to 8192") continue;
    for (const std::int64_t n : counts) add(name, n, lengths, /*pairs=*/false);
    if (name == "0 to 64" || name == "0 to 8192") add(name, (1 << 30) - 1, lengths, /*pairs=*/false);
  }
  for (const auto& [length, stride] :
       {std::pair(16, 1), {1024, 1}, {8, 4096}, {64, 64}, {256, 256}, {1024, 1024}, {65536, 256}}) {
    cases.add("segmented_sort", fmt::format("axis {} by {}", length, stride), kUsual,
              [rows = length, across = stride](Trial& trial) { axis(trial, rows, across); });
  }
  for (const std::int64_t n : counts)
    cases.add("segmented_sort", "one against merge_sort", cases.draw(n), against_merge_sort);
  cases.add("segmented_sort", "one against merge_sort", cases.draw(kUsual), against_merge_sort);
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
