// Counts the lines, words and bytes of files.
#include <chrono>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iterator>
#include <kiln/reduce.hpp>

namespace {

struct Counts {
  std::int64_t lines, words, bytes;
};
KILN_STRUCT(Counts, lines, words, bytes)

constexpr const char* kCountByte = R"(
  bool space(unsigned char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
  Counts count(const unsigned char* text, long long i) {
    return {text[i] == '\n', !space(text[i]) && (i == 0 || space(text[i - 1])), 1};
  })";

std::vector<unsigned char> read_files(std::span<char*> paths) {
  std::vector<unsigned char> text;
  for (const char* path : paths) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error(std::string("cannot read ") + path + ": " + std::strerror(errno));
    text.insert(text.end(), std::istreambuf_iterator<char>(file), {});
    text.push_back(' ');
  }
  return text;
}

}  // namespace

int main(int argc, char** argv) try {
  const kiln::Runtime runtime;
  kiln::Executor on = runtime.host();
  try {
    std::fprintf(stderr, "target: cuda (%s)\n", kiln::device().name);
    on = runtime.cuda();
  } catch (const kiln::Error& error) {
    std::fprintf(stderr, "target: host (%s)\n", error.what());
  }
  const kiln::Buffer text(on, read_files({argv + 1, argv + argc}));
  const kiln::Buffer<Counts> total(on, 1);
  const auto count = kiln::Operator::source(kCountByte, "count", {.state = text.data()});
  const auto add = kiln::Operator::expression("{a.lines + b.lines, a.words + b.words, a.bytes + b.bytes}");
  kiln::reduce(on, kiln::Iterator::custom(kiln::type_of<Counts>(), count), total.data(), text.size(), add,
               Counts{0, 0, 1 - argc});
  const Counts counts = total.read()[0];
  std::printf("lines %ld\nwords %ld\nbytes %ld\n", counts.lines, counts.words, counts.bytes);
} catch (const std::exception& error) {
  std::fprintf(stderr, "wordcount: %s\n", error.what());
  return 1;
}
