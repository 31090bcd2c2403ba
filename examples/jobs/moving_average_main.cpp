// Averages a constant signal, chunk by chunk. It runs on the GPU, or on the CPU if given any argument.
#include <iostream>

#include "moving_average.hpp"

int main(int argc, char** /*argv*/) try {
  const kiln::Runtime runtime;
  const kiln::Executor on = argc > 1 ? runtime.host() : runtime.cuda();
  constexpr std::uint16_t kOne = 0x3F80;  // in bfloat16
  const kiln::Buffer samples(on, std::vector<std::uint16_t>(100, kOne));
  const kiln::Buffer<float> averages(on, samples.size());

  const jobs::MovingAverage average(on, 0.01F);
  for (int chunk = 1; chunk <= 3; ++chunk) {
    average(samples.data(), averages.data(), samples.size());
    std::cout << "after " << chunk * samples.size() << " samples: " << averages.read().back() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
