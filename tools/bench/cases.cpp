#include "cases.hpp"

#include <algorithm>

#include "peers/tools.hpp"

namespace bench {

void* Trial::random(std::size_t bytes, std::size_t skew) {
  if (gpu == nullptr) return nullptr;
  void* memory = allocate(skew + bytes);
  peer::fill_random(memory, skew + bytes, ++seed, gpu->stream);
  return static_cast<char*>(memory) + skew;
}

void* Trial::copy_of(const void* memory, std::size_t bytes, std::size_t skew) const {
  if (gpu == nullptr) return nullptr;
  void* copy = static_cast<char*>(allocate(skew + bytes)) + skew;
  kiln::check(kiln_copy(on.target, copy, memory, bytes, on.stream));
  return copy;
}

bool Trial::same(const void* a, const void* b, std::size_t bytes) const {
  return peer::same_bytes(a, b, bytes, gpu->stream);
}

void Trial::compare(kiln::ArgList args, const std::vector<Peer>& peers, double bytes,
                    const std::function<bool()>& verify) const {
  if (gpu == nullptr) return on.precompile(row.algorithm.c_str(), args);
  const kiln::Plan plan = on.build(row.algorithm.c_str(), args);
  const kiln::Scratch scratch{allocate(plan.scratch_size(args)), plan.scratch_size(args)};
  std::vector<std::function<void()>> works{[&] { plan.launch(scratch, on.stream, args); }};
  for (const Peer& call : peers) {
    peer::Temporary temporary{nullptr, 0, gpu->stream};
    call(temporary);
    temporary.memory = allocate(temporary.bytes);
    works.emplace_back([&call, temporary]() mutable { call(temporary); });
  }
  for (const auto& work : works) work();
  check(cudaStreamSynchronize(gpu->stream));
  if (!verify()) throw std::runtime_error("the result is wrong");

  const std::vector<double> times = gpu->time(works);
  row.kiln_us = times[0];
  if (!peers.empty()) row.peer_us = *std::min_element(times.begin() + 1, times.end());
  row.floor_us = gpu->floor_us(bytes);
  row.summarised = true;
}

Item::Item(peer::Item which)
    : kind(which),
      size(static_cast<std::size_t>(which)),
      name(size == peer::word_size(which) ? fmt::format("u{}", 8 * size) : fmt::format("s{}", size)),
      word(kiln::Type::named(fmt::format("uint{}", 8 * peer::word_size(which)))),
      type(size == word.size()
               ? word
               : kiln::Type::structure("Record", {{"w", kiln::Type::array(word, size / word.size())}})) {}

std::vector<Item> usual_items(std::initializer_list<peer::Item> more) {
  using enum peer::Item;
  std::vector<Item> items{u8, s3, u32, u64, s24, s64, s100, s256};
  items.insert(items.end(), more.begin(), more.end());
  std::ranges::sort(items, {}, &Item::size);
  return items;
}

std::vector<std::int64_t> Item::counts() const {
  std::vector<std::int64_t> all{1000, 1 << 16, 1 << 20, large()};
  if (common()) all.insert(all.end(), {10'007, 300'001, 5'000'011, 1 << 24});
  if (size == 4 || size == 8) all.push_back(4 * large() - 1);
  std::ranges::sort(all);
  return all;
}

kiln::Operator Item::source(const std::string& code, const std::string& function,
                            const kiln::OperatorOptions& options) const {
  return kiln::Operator::source(
      fmt::format("using Item = {};\nusing Word = {};\nconstexpr int words = sizeof(Item) / sizeof(Word);\n"
                  "auto& w(auto& x, int i) {{ return {}; }}\n{}",
                  type.name(), word.name(), type == word ? "x" : "x.w[i]", code),
      function, options);
}

kiln::Iterator Item::generate(const std::string& expression, std::int64_t n, std::uint64_t seed) const {
  const std::string code = R"(
    Item make(const State& state, int64 i) {
      const auto hash = [&](uint64 z) { z = (z + (state.seed << 40)) * 0x9e3779b97f4a7c15; z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9; return z ^ z >> 31; };
      const int64 n = state.n;
      Item item{};
      w(item, 0) = )" + expression +
                           R"(;
      return item;
    })";
  const std::array<std::uint64_t, 2> state{static_cast<std::uint64_t>(n), seed};
  const auto state_type = kiln::Type::structure("Input", {{"n", KILN_INT64}, {"seed", KILN_UINT64}});
  return kiln::Iterator::custom(type, source(code, "make", {.state = {state_type, state.data()}}));
}

kiln::Operator Item::add() const {
  return source("Item add(Item a, Item b) { for (int i = 0; i < words; ++i) w(a, i) += w(b, i); return a; }", "add");
}

}  // namespace bench
