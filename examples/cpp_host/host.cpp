// Loads the plugin of examples/histogram, bins the numbers below a million by an expression, and has one of Kiln's own
// algorithms accumulate the counts:
//
//   cpp_host cuda|host acme.histogram.so 'x * x % 10'
#include <iostream>
#include <kiln/scan.hpp>

int main(int argc, char** argv) try {
  const std::string target = argc == 4 ? argv[1] : "";
  if (target != "cuda" && target != "host") {
    std::cerr << "usage: cpp_host cuda|host PLUGIN EXPRESSION\n";
    return 2;
  }
  const kiln::Runtime runtime;
  runtime.load_plugin(argv[2]);
  const kiln::Executor on = target == "cuda" ? runtime.cuda() : runtime.host();

  const kiln::Buffer<std::uint64_t> counts(on, 10);
  const auto print = [&](const char* label) {
    std::cout << label;
    for (const std::uint64_t count : counts.read()) std::cout << ' ' << count;
    std::cout << '\n';
  };
  const auto numbers = kiln::Iterator::counting(std::int64_t{0});
  on.run("acme.histogram", numbers, 1'000'000, kiln::Operator::expression(argv[3]), counts.data(), counts.size());
  print("counts");
  kiln::inclusive_scan(on, counts.data(), counts.data(), counts.size(), KILN_PLUS);
  print("cumulative");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
