// Iterators whose packs are not aligned. Only the GPU loads packs.
#include "kiln/reduce.hpp"
#include "kiln/scan.hpp"
#include "kiln/segmented_reduce.hpp"
#include "kiln/transform.hpp"
#include "support/test.hpp"

using namespace test;

namespace {

// Checks each algorithm that loads packs, on an iterator whose item i is `item(i)`.
template <class T>
void check_reads(const Iterator& in, std::int64_t n, const std::function<T(std::int64_t)>& item) {
  std::vector<T> items(n), prefixes(n);
  for (std::int64_t i = 0; i < n; ++i) items[i] = item(i), prefixes[i] = items[i] + (i > 0 ? prefixes[i - 1] : 0);
  const Buffer<T> out(on(), n + 1);

  kiln::transform(on(), in, out.data() + 1, n, KILN_IDENTITY);
  CHECK(first_difference(out.read(1, n), items) == -1);
  kiln::inclusive_scan(on(), in, out.data(), n, KILN_PLUS);
  CHECK(first_difference(out.read(0, n), prefixes) == -1);
  kiln::reduce(on(), in, out.data(), n, KILN_PLUS);
  CHECK(out.read(0, 1)[0] == prefixes.back());

  for (const std::int64_t width : {7, 35, 1001, 70001}) {
    const std::int64_t height = n / width;
    std::vector<T> rows(height), columns(width);
    for (std::int64_t i = 0; i < height * width; ++i) rows[i / width] += items[i], columns[i % width] += items[i];
    CAPTURE(width);
    kiln::reduce_axis(on(), in, out.data(), {height, width}, KILN_PLUS);
    CHECK(first_difference(out.read(0, height), rows) == -1);
    kiln::reduce_axis(on(), in, out.data(), {1, height, width}, KILN_PLUS);
    CHECK(first_difference(out.read(0, width), columns) == -1);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("items that are not aligned are read right through any iterator", "", std::uint8_t, std::uint32_t) {
  using T = TestType;
  constexpr std::int64_t kSize = sizeof(T);
  for (const std::int64_t n : {1001 * 1001, 35 * 40001}) {
    // The iterators reach both ends of the allocation, where a checker of memory sees any overreach.
    const auto numbers = random_numbers<T>(n + 3, 0, 255);
    const auto memory = upload(numbers);
    T* const data = memory.data();
    CAPTURE(n);
    check_reads<T>(data + 3, n, [&](std::int64_t i) { return numbers[i + 3]; });
    check_reads<T>(Iterator::reverse(data, n + 3) + 3, n, [&](std::int64_t i) { return numbers[n - 1 - i]; });
    check_reads<T>(Iterator::transform(Iterator::zip({data, data + 3}), Operator::expression("x._0 + 2 * x._1"),
                                       kiln::type_of<T>()),
                   n, [&](std::int64_t i) { return numbers[i] + 2 * numbers[i + 3]; });
    for (const auto& [width, step] : {std::pair(3, 1), {37, 1}, {2501, 1}, {37, 2}}) {
      const std::int64_t pitch = width * step + 2;
      const std::int64_t height = n / pitch;
      CAPTURE(width, step);
      check_reads<T>(
          Iterator::strided(data + 1, {height, width}, {pitch * kSize, step * kSize}) + 2, height * width - 2,
          [&, w = width, s = step](std::int64_t i) { return numbers[1 + (i + 2) / w * pitch + (i + 2) % w * s]; });
    }
  }
}
