#include "cases.hpp"

#include <algorithm>

#include "peers/tools.hpp"

namespace bench {

void* Trial::random(std::size_t bytes) {
  void* memory = allocate(bytes);
  if (gpu != nullptr) peer::fill_random(memory, bytes, ++seed, gpu->stream);
  return memory;
}

void* Trial::copy_of(const void* memory, std::size_t bytes) const {
  void* copy = allocate(bytes);
  if (gpu != nullptr) kiln::check(kiln_copy(on.target, copy, memory, bytes, on.stream));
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
}

Item::Item(peer::Item which) : kind(which), size(static_cast<std::size_t>(which)) {
  if (size <= 8) {
    name = fmt::format("u{}", 8 * size);
    type = kiln::Type::named(fmt::format("uint{}", 8 * size));
  } else {
    const kiln::Type word = size % 8 == 0 ? KILN_UINT64 : KILN_UINT32;
    name = fmt::format("s{}", size);
    type = kiln::Type::structure("Record", {{"w", kiln::Type::array(word, size / word.size())}});
  }
}

kiln::Operator Item::source(const std::string& code, const std::string& function,
                            const kiln::OperatorOptions& options) const {
  const std::string word = size <= 8 ? type.name() : size % 8 == 0 ? "uint64" : "uint32";
  return kiln::Operator::source(
      fmt::format(
          "using Item = {};\nusing Word = {};\nconstexpr int words = sizeof(Item) / sizeof(Word);\n{}\n{}", type.name(),
          word, size <= 8 ? "auto& w(auto& x, int) { return x; }" : "auto& w(auto& x, int i) { return x.w[i]; }", code),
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
