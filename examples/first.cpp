// The README's first example. It runs on the GPU, or on the CPU if given any argument.
#include <cstdio>
#include <kiln/reduce.hpp>
#include <kiln/scan.hpp>

int main(int argc, char** /*argv*/) try {
  const kiln::Runtime runtime;
  const kiln::Executor on = argc > 1 ? runtime.host() : runtime.cuda();
  const kiln::Buffer items(on, std::vector<float>{3, -7, 2, 5});
  const kiln::Buffer<float> result(on, 1);

  const auto farthest = kiln::Operator::expression("fabsf(b) > fabsf(a) ? b : a");
  kiln::reduce(on, items.data(), result.data(), items.size(), farthest);
  kiln::inclusive_scan(on, items.data(), items.data(), items.size(), KILN_PLUS);

  std::printf("farthest %g, sum %g\n", result.read()[0], items.read()[3]);
} catch (const kiln::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
