// Groups sales by year and shop. It runs on the GPU, or on the CPU if given any argument.
#include <iostream>

#include "group_by.hpp"

int main(int argc, char** /*argv*/) try {
  const kiln::Runtime runtime;
  const kiln::Executor on = argc > 1 ? runtime.host() : runtime.cuda();
  constexpr std::int64_t kRows = 5;
  const kiln::Buffer years(on, std::vector<std::int16_t>{2025, 2024, 2025, 2025, 2024});
  const kiln::Buffer shops(on, std::vector<std::int32_t>{7, 7, 3, 7, 7});
  const kiln::Buffer prices(on, std::vector<float>{4.5, 2, 8, 1.5, 3});

  const kiln::Buffer<std::int16_t> year(on, kRows);
  const kiln::Buffer<std::int32_t> shop(on, kRows);
  const kiln::Buffer<double> sum(on, kRows);
  const kiln::Buffer<std::int64_t> count(on, kRows), groups(on, 1);
  const kiln::Buffer<float> minimum(on, kRows);
  const jobs::GroupBy group_by(on, jobs::Schema("int16 int32 float32"), kRows);
  group_by({{years.data(), shops.data()}, prices.data(), kRows},
           {{year.data(), shop.data()}, sum.data(), count.data(), minimum.data(), groups.data()});

  for (std::int64_t i = 0; i < groups.read()[0]; ++i) {
    std::cout << year.read()[i] << ", shop " << shop.read()[i] << ": sum " << sum.read()[i] << ", count "
              << count.read()[i] << ", minimum " << minimum.read()[i] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
