// Counts the lines, words and bytes of files, and lists their ten most frequent words.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <kiln/for_each.hpp>
#include <kiln/merge_sort.hpp>
#include <kiln/reduce.hpp>
#include <kiln/scan.hpp>
#include <kiln/segmented_reduce.hpp>
#include <kiln/unique.hpp>

namespace {

using kiln::Buffer;
using kiln::Iterator;
using kiln::Operator;

struct Counts {
  std::int64_t lines, words, bytes;
};
KILN_STRUCT(Counts, lines, words, bytes)

struct Word {
  std::uint64_t prefix;  // its first eight bytes, which settle most comparisons
  std::int64_t begin, length;
};
KILN_STRUCT(Word, prefix, begin, length)

// The operators' state. The text ends in a space.
struct Text {
  const unsigned char* bytes;
  Word* words;
};
KILN_STRUCT(Text, bytes, words)

constexpr const char* kOperators = R"(
  bool space(unsigned char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
  bool starts_word(Text text, int64 i) { return !space(text.bytes[i]) && (i == 0 || space(text.bytes[i - 1])); }
  auto count(Text text, int64 i) {
    struct { int64 lines, words, bytes; } counts{text.bytes[i] == '\n', starts_word(text, i), 1};
    return counts;
  }
  void note_word(Text text, int64 i, int64 words_before) {
    if (starts_word(text, i)) text.words[words_before].begin = i;
  }
  void measure(Text text, Word& word) {
    word.prefix = word.length = 0;
    while (!space(text.bytes[word.begin + word.length])) ++word.length;
    for (int i = 0; i < 8; ++i) word.prefix = word.prefix << 8 | (i < word.length ? text.bytes[word.begin + i] : 0);
  }
  int64 compare(Text text, Word a, Word b) {
    if (a.prefix != b.prefix) return a.prefix < b.prefix ? -1 : 1;
    for (int64 i = 8; i < a.length && i < b.length; ++i) {
      if (int difference = text.bytes[a.begin + i] - text.bytes[b.begin + i]) return difference;
    }
    return a.length - b.length;
  }
  bool before(Text text, Word a, Word b) { return compare(text, a, b) < 0; }
  bool same(Text text, Word a, Word b) { return compare(text, a, b) == 0; })";

struct Report {
  Counts counts;
  std::vector<Word> words;
  std::vector<std::int64_t> frequencies;
};

Report analyse(const kiln::Executor& on, const std::vector<unsigned char>& input) {
  const Buffer bytes(on, input);
  Text text{bytes.data(), nullptr};
  const auto op = [&](const char* name) { return Operator::source(kOperators, name, {.state = text}); };

  const Buffer<Counts> total(on, 1);
  kiln::reduce(on, Iterator::custom(kiln::type_of<Counts>(), op("count")), total.data(), bytes.size(),
               Operator::expression("{a.lines + b.lines, a.words + b.words, a.bytes + b.bytes}"));
  const Counts counts = total.read()[0];

  // A scan numbers the words, and its output iterator notes where each one starts.
  const Buffer<Word> words(on, counts.words);
  text.words = words.data();
  kiln::exclusive_scan(on, Iterator::custom(KILN_INT64, op("starts_word")),
                       Iterator::custom(KILN_INT64, {}, op("note_word")), bytes.size(), KILN_PLUS, 0);
  kiln::for_each(on, words.data(), words.size(), op("measure"));

  // Once the words are sorted, equal ones form runs. unique_by_key keeps the first word of each run, and its position.
  // With the total appended, those positions are the offsets of segments, whose lengths are the frequencies.
  const Buffer<std::int64_t> run_starts(on, counts.words + 1);
  const Buffer<std::int64_t> run_count(on, 1);
  kiln::merge_sort(on, words.data(), words.data(), words.size(), op("before"));
  kiln::unique_by_key(on, words.data(), Iterator::counting(std::int64_t{0}), words.data(), run_starts.data(),
                      run_count.data(), words.size(), op("same"));
  const std::int64_t distinct = run_count.read()[0];
  run_starts.write({&counts.words, 1}, distinct);
  const Buffer<std::int64_t> frequencies(on, distinct);
  kiln::segmented_reduce(on, Iterator::constant(1), frequencies.data(), distinct, run_starts.data(),
                         run_starts.data() + 1, KILN_PLUS);

  // The sort is stable, so ties stay in byte order.
  kiln::merge_sort_by_key(on, frequencies.data(), words.data(), frequencies.data(), words.data(), distinct,
                          KILN_GREATER);
  const std::size_t shown = std::min<std::int64_t>(distinct, 10);
  return {counts, words.read(0, shown), frequencies.read(0, shown)};
}

// A space follows each file, so that no word spans two.
std::vector<unsigned char> read_files(std::span<char*> paths) {
  std::vector<unsigned char> text;
  for (const char* path : paths) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path, "rb"), std::fclose);
    std::array<unsigned char, 1 << 16> block;
    while (const std::size_t got = file ? std::fread(block.data(), 1, block.size(), file.get()) : 0) {
      text.insert(text.end(), block.begin(), block.begin() + got);
    }
    if (!file || std::ferror(file.get()) != 0) {
      throw std::runtime_error(std::string("cannot read ") + path + ": " + std::strerror(errno));
    }
    text.push_back(' ');
  }
  return text;
}

kiln::Executor choose_target(const kiln::Runtime& runtime) {
  try {
    std::fprintf(stderr, "target: cuda (%s)\n", kiln::device().name);
    runtime.cuda().synchronize();  // This starts CUDA, which is no part of the build time.
    return runtime.cuda();
  } catch (const kiln::Error& error) {
    std::fprintf(stderr, "target: host (%s)\n", error.what());
    return runtime.host();
  }
}

template <class Work>
double milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: wordcount FILE...");
  const std::vector<unsigned char> text = read_files({argv + 1, argv + argc});
  const kiln::Runtime runtime;
  const kiln::Executor on = choose_target(runtime);

  // A first run on a single space builds every plan.
  const double building = milliseconds([&] { analyse(on, {' '}); });
  const kiln_counters plans = runtime.counters();
  std::fprintf(stderr, "build: %.1f ms, %lu of %lu plans from the cache\n", building, plans.cache_hits,
               plans.cache_hits + plans.links);
  Report report;
  std::fprintf(stderr, "run: %.1f ms\n", milliseconds([&] { report = analyse(on, text); }));

  // The space that read_files() put after each file does not count as one of its bytes.
  const auto [lines, words, bytes] = report.counts;
  std::printf("lines %ld\nwords %ld\nbytes %ld\n", lines, words, bytes - (argc - 1));
  for (std::size_t i = 0; i < report.words.size(); ++i) {
    std::printf("%ld ", report.frequencies[i]);
    std::fwrite(&text[report.words[i].begin], 1, report.words[i].length, stdout);
    std::putchar('\n');
  }
  return std::fflush(stdout) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "wordcount: %s\n", error.what());
  return 1;
}
