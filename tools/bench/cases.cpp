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

std::int64_t Trial::fetch(const std::int64_t* count) const {
  std::int64_t value = 0;
  kiln::check(kiln_copy(on.target, &value, count, sizeof value, on.stream));
  return value;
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

kiln::DeviceCount Trial::device_count(std::int64_t bound) const {
  const std::int64_t count = bound * count_percent / 100;
  return {{KILN_INT64, copy_of(&count, sizeof count)}, bound};
}

void Trial::compare_with_host_count(kiln::ArgList args, const std::vector<Memory>& outputs) const {
  const char* const algorithm = row.algorithm.c_str();
  std::vector<kiln_arg> host_args(args.begin(), args.end());
  for (kiln_arg& arg : host_args) {
    if (arg.kind == KILN_ARG_DEVICE_COUNT) arg = kiln_arg_integer(arg.integer * count_percent / 100);
  }
  if (gpu == nullptr) {
    on.precompile(algorithm, host_args);
    return on.precompile(algorithm, args);
  }
  const auto launcher = [&](kiln::ArgList given) -> std::function<void()> {
    const kiln::Plan plan = on.build(algorithm, given);
    const kiln::Scratch scratch{allocate(plan.scratch_size(given)), plan.scratch_size(given)};
    return [this, plan, scratch, given] { plan.launch(scratch, on.stream, given); };
  };
  const auto with_device_count = launcher(args);
  const auto with_host_count = launcher(host_args);

  // Both start from the same bytes in the outputs, so a write past the count shows too.
  const auto copy_outputs = [&] {
    std::vector<void*> copies(outputs.size());
    std::ranges::transform(outputs, copies.begin(),
                           [&](Memory output) { return copy_of(output.address, output.bytes); });
    return copies;
  };
  const std::vector<void*> before = copy_outputs();
  with_host_count();
  const std::vector<void*> expected = copy_outputs();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    kiln::check(kiln_copy(on.target, outputs[i].address, before[i], outputs[i].bytes, on.stream));
  }
  with_device_count();
  check(cudaStreamSynchronize(gpu->stream));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!same(outputs[i].address, expected[i], outputs[i].bytes)) throw std::runtime_error("the result is wrong");
  }

  const std::vector<double> times = gpu->time({with_device_count, with_host_count});
  row.kiln_us = times[0];
  row.peer_us = times[1];
}

void Cases::add_device_counts(const std::string& algorithm, const std::string& name, std::int64_t large,
                              const std::function<void(Trial&)>& body) {
  for (const std::int64_t bound : {draw(1 << 20), draw(large)}) {
    add(algorithm, name + " count on device", bound, body);
    add(algorithm, name + " count on device, 1%", bound, [body](Trial& trial) {
      trial.count_percent = 1;
      body(trial);
    });
  }
}

std::vector<Case> CaseFile::all_cases(std::uint64_t seed) {
  std::vector<Case> all;
  for (const CaseFile* file = first_; file != nullptr; file = file->next_) {
    Cases cases(seed);
    file->add_cases_(cases);
    all.insert(all.begin(), cases.all.begin(), cases.all.end());
  }
  return all;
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
