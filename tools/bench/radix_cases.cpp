// radix_sort, against cub::DeviceRadixSort. Its floor is one read and one write of the data.
#include "cases.hpp"
#include "peers/radix.hpp"

namespace bench {
namespace {

using enum peer::Number;

struct Key {
  Key(peer::Number which)
      : kind(which),
        name(std::array{"u8", "u16", "u32", "u64", "f32", "f64"}.at(static_cast<int>(which))),
        type(kiln::Type::named((name[0] == 'u' ? "uint" : "float") + name.substr(1))) {}

  peer::Number kind;
  std::string name;
  kiln::Type type;
};

// Each pattern is an expression of i, hash(i), and unit(i), which lies in (0, 1]. One operator holds them all, so that
// they share a build.
constexpr std::array<std::pair<const char*, const char*>, 13> kPatterns{{
    {"", "hash(i)"},
    {" normal", "sqrt(-2 * log(unit(i))) * cospi(2 * unit(~i))"},
    {" Zipf", "exp2(30 * unit(i))"},
    {" sorted", "i"},
    {" all equal", "7"},
    {" nearly equal", "hash(i) % 100 == 0 ? hash(~i) : 1 << 30"},
    {" 16 distinct", "hash(hash(i) % 16)"},
    {" 10^3 distinct", "hash(hash(i) % 1000)"},
    {" 10^5 distinct", "hash(hash(i) % 100000)"},
    {" 10^7 distinct", "hash(hash(i) % 10000000)"},
    {" below 10^6", "hash(i) % 1000000"},
    {" one full bucket", "i % 2 == 0 ? hash(i) : 0x5555555555555555 ^ hash(i) % 4096"},
    {" nested clusters", "hash(i) & hash(~i) & hash(3 * i) & hash(5 * i + 1)"},
}};

kiln::Iterator keys_of(const Key& key, int pattern, std::uint64_t seed) {
  std::string code = R"(
    Result make(const State& state, int64 i) {
      const auto hash = [&](uint64 z) { z = (z + (uint64(state.y) << 40)) * 0x9e3779b97f4a7c15; z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9; return z ^ z >> 31; };
      const auto unit = [&](uint64 z) { return ((hash(z) >> 11) + 1) * 0x1p-53; };
  )";
  for (std::size_t p = 0; p < kPatterns.size(); ++p)
    code += fmt::format("if (state.x == {}) return {};\n", p, kPatterns.at(p).second);
  const std::array<std::int32_t, 2> state{pattern, static_cast<std::int32_t>(seed)};
  return kiln::Iterator::custom(key.type,
                                kiln::Operator::source(code + "return 0; }", "make",
                                                       {.state = {kiln::Type::vector(KILN_INT32, 2), state.data()}}));
}

void sort(Trial& trial, const Key& key, std::size_t value_size, int pattern, int bits) {
  const std::int64_t n = trial.row.n;
  const std::size_t key_bytes = n * key.type.size();
  const kiln::Type value =
      kiln::Type::opaque(std::max<std::size_t>(value_size, 1), std::gcd(std::max<std::size_t>(value_size, 1), 8));
  const kiln::TypedPointer keys(key.type, trial.allocate(key_bytes));
  trial.prepare("transform", kiln::arg_list(keys_of(key, pattern, trial.seed), keys, n, KILN_IDENTITY));
  const void* const values = trial.random(n * value_size);
  const auto outputs = [&] {
    return peer::RadixSort{key.kind,
                           value_size,
                           keys.address,
                           values,
                           trial.random(key_bytes),
                           trial.random(n * value_size),
                           static_cast<std::uint32_t>(n),
                           bits != 0 ? bits : static_cast<int>(8 * key.type.size())};
  };
  const peer::RadixSort ours = outputs();
  const peer::RadixSort theirs = outputs();

  const kiln::TypedPointer values_in(value, values);
  const kiln::TypedPointer values_out(value, ours.values_out);
  const auto optional = [](bool given, const auto& argument) { return given ? kiln::Arg(argument) : kiln::Arg(); };
  trial.compare(kiln::arg_list(keys, kiln::TypedPointer(key.type, ours.keys_out), n, KILN_LESS,
                               optional(value_size > 0, values_in), optional(value_size > 0, values_out), kiln::Arg(),
                               optional(bits != 0, bits)),
                {[&](peer::Temporary& t) { peer::sort_by_digits(t, theirs); }},
                2.0 * static_cast<double>(key_bytes + n * value_size), [&] {
                  return trial.same(ours.keys_out, theirs.keys_out, key_bytes) &&
                         trial.same(ours.values_out, theirs.values_out, n * value_size);
                });
}

void add_cases(Cases& cases) {
  constexpr int kUniform = 0;
  constexpr int kNormal = 1;
  const auto add = [&](const Key& key, std::size_t value_size, std::int64_t n, int pattern, int bits = 0) {
    const std::string name = key.name + (value_size > 0 ? fmt::format("+{}", value_size) : "") +
                             kPatterns.at(pattern).first + (bits != 0 ? fmt::format(" {} bits", bits) : "");
    cases.add("radix_sort", name, cases.draw(n), [=](Trial& trial) { sort(trial, key, value_size, pattern, bits); });
  };

  struct Record {
    peer::Number key;
    std::size_t value_size;
    int large;  // The logarithm of its count, for about 1 GiB.
  };
  for (const Record record : {Record{u32, 0, 28},
                              {u64, 0, 27},
                              {f32, 0, 28},
                              {f64, 0, 27},
                              {u32, 4, 27},
                              {u64, 4, 27},
                              {u64, 8, 26},
                              {u8, 0, 30},
                              {u16, 0, 29},
                              {u8, 4, 27},
                              {u16, 4, 27},
                              {u32, 24, 25},
                              {u32, 64, 24}}) {
    const int pattern = record.key == f32 || record.key == f64 ? kNormal : kUniform;
    for (const std::int64_t n : {1000, 1 << 12, 10'007, 1 << 16, 1 << 20, 5'000'011, 1 << 24}) {
      if (n < 1 << record.large) add(record.key, record.value_size, n, pattern);
    }
    add(record.key, record.value_size, 1 << record.large, pattern);
  }
  add(u32, 0, (1 << 30) - 1, kUniform);
  add(u64, 0, (1 << 29) - 1, kUniform);

  for (int pattern = kNormal + 1; pattern < std::ssize(kPatterns); ++pattern) {
    for (const std::int64_t n : {1 << 12, 1 << 16, 1 << 20, 1 << 28}) add(u32, 0, n, pattern);
    add(u64, 0, 1 << 27, pattern);
    add(u32, 4, 1 << 27, pattern);
  }
  for (const int bits : {8, 12, 16, 24}) {
    for (const std::int64_t n : {1 << 20, 1 << 27}) add(u32, 4, n, kUniform, bits);
  }
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
