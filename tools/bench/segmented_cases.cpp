// segmented_reduce, mostly over 256 MiB, with 64-bit offsets. The peer is told the longest segment, if it can use that.
// Kiln is told only in the rows that say so.
#include "lengths.hpp"
#include "peers/segmented.hpp"

namespace bench {
namespace {

void ragged(Trial& trial, const Item& item, const Lengths& draw, bool hinted) {
  const std::int64_t n = trial.row.n;
  const std::vector<std::int64_t> offsets = draw_offsets(trial, draw);
  const std::int64_t segments = std::ssize(offsets) - 1;
  std::int64_t longest = 0;
  for (std::int64_t s = 0; s < segments; ++s) longest = std::max(longest, offsets[s + 1] - offsets[s]);
  auto* begin = static_cast<std::int64_t*>(trial.copy_of(offsets.data(), offsets.size() * 8));
  const void* in = trial.random(n * item.size);
  void* ours = trial.random(segments * item.size);
  void* theirs = trial.random(segments * item.size);
  const auto hint = static_cast<std::size_t>(longest);
  std::vector<Peer> peers{
      [&](peer::Temporary& t) { peer::segmented_reduce(t, item.kind, in, theirs, segments, begin, hint); }};
  // With long segments the hint can be the slower way.
  if (peer::segmented_reduce_takes_hints() && longest > 256 && segments > 256) {
    peers.emplace_back(
        [&](peer::Temporary& t) { peer::segmented_reduce(t, item.kind, in, theirs, segments, begin, 0); });
  }
  const kiln::Arg none;
  trial.compare(kiln::arg_list(item.at(in), item.at(ours), segments, begin, begin + 1, item.add(), item.zero(), none,
                               none, hinted ? kiln::Arg(longest) : none),
                peers, static_cast<double>((n + segments) * item.size + 8 * segments),
                [&] { return trial.same(ours, theirs, segments * item.size); });
}

// CUB has no such call. The result is checked against offsets into a transposed view.
void axis(Trial& trial, const Item& item, std::int64_t length, std::int64_t stride) {
  const std::int64_t n = trial.row.n;
  const std::int64_t segments = n / length;
  const auto size = static_cast<std::int64_t>(item.size);
  const void* in = trial.random(n * size);
  void* ours = trial.random(segments * size);
  void* reference = trial.random(segments * size);
  const auto view = kiln::Iterator::strided(item.at(in), {segments / stride, stride, length},
                                            {length * stride * size, size, stride * size});
  const auto begin = kiln::Iterator::counting(std::int64_t{0}, length);
  trial.prepare("segmented_reduce", kiln::arg_list(view, item.at(reference), segments, begin, begin + 1, item.add()));
  const kiln::Arg none;
  trial.compare(kiln::arg_list(item.at(in), item.at(ours), segments, none, none, item.add(), none, length, stride), {},
                static_cast<double>((n + segments) * size),
                [&] { return trial.same(ours, reference, segments * size); });
}

void add_cases(Cases& cases) {
  const std::vector<std::pair<std::string, Lengths>> distributions{
      {"0 to 8", up_to(8)},          {"0 to 20", up_to(20)},     {"0 to 64", up_to(64)},
      {"0 to 512", up_to(512)},      {"0 to 8192", up_to(8192)}, {"0 to 100000", up_to(100000)},
      {"16 equal", equal_parts(16)}, {"one", equal_parts(1)},    {"Pareto 1.1", pareto(1.1)}};
  for (const Item& item : usual_items()) {
    const auto items = static_cast<std::int64_t>((256 << 20) / item.size);
    for (const auto& [name, lengths] : distributions) {
      const bool every_size = name == "0 to 64" || name == "0 to 8192";
      if (!item.common() && !every_size && name != "one") continue;
      std::vector<std::int64_t> counts = every_size ? item.counts() : std::vector<std::int64_t>();
      if (std::ranges::count(counts, items) == 0) counts.push_back(items);
      for (const std::int64_t n : counts) {
        cases.add("segmented_reduce", item.name + " " + name, cases.draw(n),
                  [=, draw = lengths](Trial& trial) { ragged(trial, item, draw, false); });
        if (!every_size || !item.common()) continue;
        cases.add("segmented_reduce", item.name + " " + name + " hinted", cases.draw(n),
                  [=, draw = lengths](Trial& trial) { ragged(trial, item, draw, true); });
      }
    }
    if (!item.common()) continue;
    for (const auto& [length, stride] : {std::pair(1000, 1), {16, 1}, {64, 1}, {0, 3}, {0, 4096}, {10, 1000}}) {
      const std::int64_t rows = length != 0 ? length : cases.draw(items) / stride;
      cases.add("segmented_reduce",
                fmt::format("{} axis {} by {}", item.name, length != 0 ? std::to_string(length) : "all", stride),
                std::max<std::int64_t>(items / (rows * stride), 1) * rows * stride,
                [=, across = stride](Trial& trial) { axis(trial, item, rows, across); });
    }
  }
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
