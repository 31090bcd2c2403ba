// segmented_scan and scan_by_key, mostly over 256 MiB. Each peer gets what Kiln gets: 64-bit offsets, one length, or
// 4-byte keys. The floor is one read and one write of the items, and one read of the offsets or keys.
#include "lengths.hpp"
#include "peers/segmented_scan.hpp"

namespace bench {
namespace {

using std::int64_t;

// The items of a case, and room for both sides' results.
struct Arrays {
  Arrays(Trial& trial, const Item& item)
      : bytes(trial.row.n * item.size),
        in(trial.random(bytes)),
        ours(trial.random(bytes)),
        theirs(trial.random(bytes)) {}

  void compare(const Trial& trial, kiln::ArgList args, const std::vector<Peer>& peers, int64_t more_bytes) const {
    trial.compare(args, peers, static_cast<double>(2 * bytes + more_bytes),
                  [&] { return trial.same(ours, theirs, bytes); });
  }

  std::size_t bytes;
  const void* in;
  void* ours;
  void* theirs;
};

struct Offsets {
  Offsets(const Trial& trial, const std::vector<int64_t>& offsets)
      : segments(std::ssize(offsets) - 1),
        begin(static_cast<int64_t*>(trial.copy_of(offsets.data(), offsets.size() * 8))) {}

  int64_t segments;
  const int64_t* begin;
};

void ragged(Trial& trial, const Item& item, const Lengths& lengths) {
  const Offsets offsets(trial, draw_offsets(trial, lengths));
  const Arrays a(trial, item);
  const Peer cub = [&](peer::Temporary& t) {
    peer::segmented_scan(t, item.kind, a.in, a.theirs, offsets.segments, offsets.begin);
  };
  a.compare(trial,
            kiln::arg_list(item.at(a.in), item.at(a.ours), trial.row.n, item.add(), offsets.segments, offsets.begin,
                           offsets.begin + 1),
            {cub}, 8 * offsets.segments);
}

void count_on_device(Trial& trial, const Item& item) {
  const Offsets offsets(trial, draw_offsets(trial, up_to(64)));
  const Arrays a(trial, item);
  trial.compare_with_host_count(kiln::arg_list(item.at(a.in), item.at(a.ours), trial.row.n, item.add(),
                                               trial.device_count(offsets.segments), offsets.begin, offsets.begin + 1),
                                {{a.ours, a.bytes}});
}

// The peer is the faster of CUB's scan by computed keys and its segmented scan.
void rows(Trial& trial, const Item& item, int64_t length) {
  const int64_t n = trial.row.n;
  const Arrays a(trial, item);
  std::vector<Peer> peers{[&](peer::Temporary& t) { peer::scan_rows(t, item.kind, a.in, a.theirs, n, length); }};
  // The segmented scan gives every row a block, which takes far too long for many short ones.
  if (peer::has_segmented_scan() && n / length < 300000) {
    peers.emplace_back([&, offsets = Offsets(trial, draw_offsets(trial, each(length)))](peer::Temporary& t) {
      peer::segmented_scan(t, item.kind, a.in, a.theirs, offsets.segments, offsets.begin);
    });
  }
  const kiln::Arg none;
  a.compare(trial, kiln::arg_list(item.at(a.in), item.at(a.ours), n, item.add(), n / length, none, none, length, 1),
            peers, 0);
}

// CUB has no such call. The result is checked against a scan of the rows of transposed views.
void axis(Trial& trial, const Item& item, int64_t length, int64_t stride) {
  const int64_t n = trial.row.n;
  const int64_t segments = n / length;
  const Arrays a(trial, item);
  const auto view = [&, size = static_cast<int64_t>(item.size)](const void* items) {
    return kiln::Iterator::strided(item.at(items), {segments / stride, stride, length},
                                   {length * stride * size, size, stride * size});
  };
  const kiln::Arg none;
  trial.prepare("segmented_scan",
                kiln::arg_list(view(a.in), view(a.theirs), n, item.add(), segments, none, none, length));
  a.compare(trial, kiln::arg_list(item.at(a.in), item.at(a.ours), n, item.add(), segments, none, none, length, stride),
            {}, 0);
}

// A key differs from the one before it at one place in `run`, on average.
void by_key(Trial& trial, const Item& item, int run) {
  const int64_t n = trial.row.n;
  const Item key(peer::Item::u32);
  auto* const keys = static_cast<std::uint32_t*>(trial.allocate(4 * n));
  trial.prepare("scan",
                kiln::arg_list(key.generate(fmt::format("hash(i) % {} == 0", run), n, trial.seed), keys, n, KILN_PLUS));
  const Arrays a(trial, item);
  a.compare(trial, kiln::arg_list(keys, item.at(a.in), item.at(a.ours), n, item.add(), KILN_EQUAL_TO),
            {[&](peer::Temporary& t) { peer::scan_by_key(t, item.kind, keys, a.in, a.theirs, n); }}, 4 * n);
}

constexpr std::array<int64_t, 7> kSmallerCounts{1000, 10'007, 1 << 16, 300'001, 1 << 20, 5'000'011, 1 << 24};

void add_ragged(Cases& cases, const Item& item, int64_t usual) {
  const auto add = [&](const std::string& name, int64_t n, const Lengths& lengths) {
    cases.add("segmented_scan", item.name + " " + name, cases.draw(n), [=](Trial& t) { ragged(t, item, lengths); });
  };
  for (const int most : {8, 64, 512, 8192, 100000}) add(fmt::format("0 to {}", most), usual, up_to(most));
  add("Pareto 1.1", usual, pareto(1.1));
  add("131072 each", usual, each(131072));
  add("16 equal", usual, equal_parts(16));
  if (item.size == 1) return;
  for (const int64_t n : kSmallerCounts) {
    for (const int most : {64, 512, 8192}) add(fmt::format("0 to {}", most), n, up_to(most));
    if (item.size == 4) add("Pareto 1.1", n, pareto(1.1));
  }
}

void add_axes(Cases& cases, const Item& item, int64_t usual) {
  const auto add = [&](int64_t n, int64_t length, int64_t stride) {
    if (length * stride > n) length = n / stride;
    const std::string name =
        stride == 1 ? fmt::format("rows of {}", length) : fmt::format("axis {} by {}", length, stride);
    cases.add("segmented_scan", item.name + " " + name, n / (length * stride) * length * stride,
              [=](Trial& t) { stride == 1 ? rows(t, item, length) : axis(t, item, length, stride); });
  };
  for (const auto& [length, stride] : {std::pair(16, 1),
                                       {1024, 1},
                                       {131072, 1},
                                       {2048, 4096},
                                       {65536, 256},
                                       {1 << 22, 16},
                                       {4, 3},
                                       {16, 2},
                                       {1024, 2},
                                       {1 << 24, 3},
                                       {64, 64},
                                       {8, 65536},
                                       {300, 100},
                                       {10000, 1001}}) {
    add(usual, length, stride);
  }
  if (item.size != 4) return;
  for (const int64_t n : kSmallerCounts) {
    for (const int length : {16, 250, 4096, 131072}) {
      if (length <= n) add(n, length, 1);
    }
    add(n, n, 256);
  }
}

void add_cases(Cases& cases) {
  for (const Item& item : usual_items()) {
    if (!item.common()) continue;
    const auto usual = static_cast<int64_t>((256 << 20) / item.size);
    if (peer::has_segmented_scan()) add_ragged(cases, item, usual);
    add_axes(cases, item, usual);
    const auto add_by_key = [&](int run, int64_t n) {
      cases.add("scan_by_key", fmt::format("{} runs of {}", item.name, run), cases.draw(n),
                [=](Trial& t) { by_key(t, item, run); });
    };
    for (const int64_t n : kSmallerCounts) add_by_key(4, n);
    for (const int run : {4, 100000}) add_by_key(run, usual);
    if (item.size == 4) {
      cases.add_device_counts("segmented_scan", item.name, usual, [=](Trial& t) { count_on_device(t, item); });
    }
  }
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
