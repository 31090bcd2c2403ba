#include "kiln/group_by.hpp"

#include <cmath>
#include <map>

#include "support/items.hpp"

using namespace test;

TEST_CASE("group_by folds each group in input order, under any comparator, in place too") {
  const Items values(24, 8);
  // Keys are in one group if they agree but for their last digit, and the largest group comes first.
  const Operator less = Operator::expression("a / state > b / state", {.state = 10});
  for (const int distinct : {1, 10, 100000}) {
    for (const int n : {0, 1, 1000, sized(1000003, 20000)}) {
      const std::vector<int> keys = random_numbers(n, 0, 10 * distinct - 1);
      const Bytes input = values.random(n);
      std::map<int, std::pair<int, Bytes>, std::greater<>> groups;
      for (int i = 0; i < n; ++i) {
        const std::uint8_t* const value = &input[i * values.size];
        const auto [group, is_new] = groups.try_emplace(keys[i] / 10, keys[i], Bytes(value, value + values.size));
        if (!is_new) values.compose_into(group->second.second.data(), value);
      }
      std::vector<int> expected_keys = keys;
      Bytes expected_values = input;
      int size = 0;
      for (const auto& [tens, group] : groups) {
        expected_keys[size] = group.first;
        std::ranges::copy(group.second, &expected_values[size++ * values.size]);
      }

      const auto key_array = upload(keys);
      const auto value_array = upload(input);
      const Buffer<int> count(on(), 1);
      launch("group_by", key_array.data(), values.at(value_array), key_array.data(), values.at(value_array),
             count.data(), n, Items::compose(), less);
      CAPTURE(distinct, n);
      REQUIRE(count.read()[0] == size);
      REQUIRE(first_difference(key_array.read(), expected_keys) == -1);
      REQUIRE(first_difference(value_array.read(), expected_values) == -1);
    }
  }
}

TEST_CASE("group_by puts all NaN in a last group of their own, and does not narrow its totals") {
  const float nan = std::nanf("");
  const auto keys = upload<float>({nan, 2, -0.0F, nan, 0, 2, 9});
  const auto values = upload<std::uint8_t>({200, 250, 1, 100, 2, 250, 77});
  const auto n = upload<int>({6});
  const Buffer<float> keys_out(on(), 3);
  const Buffer<int> sums(on(), 3);
  const Buffer<int> count(on(), 1);
  kiln::group_by(on(), keys.data(), values.data(), Iterator(keys_out.data()).bounded(3),
                 Iterator(sums.data()).bounded(3), count.data(), kiln::DeviceCount{n.data(), 7}, KILN_PLUS);
  CHECK(count.read()[0] == 3);
  CHECK(sums.read() == std::vector{3, 500, 300});
  CHECK(std::signbit(keys_out.read()[0]));
  CHECK(std::isnan(keys_out.read()[2]));
}

TEST_CASE("group_by takes columns as keys, and writes through a transform") {
  const auto years = upload<std::int16_t>({25, 24, 25, 25, 24});
  const auto shops = upload<double>({7, 7, 3, 7, 7});
  const auto halves = filled(5, 0.0F);
  const Buffer<int> count(on(), 1);
  const Iterator keys = Iterator::zip({years.data(), shops.data()});
  kiln::group_by(on(), keys, Iterator::counting(0), keys,
                 Iterator::transform_output(halves.data(), Operator::expression("x * 0.5")), count.data(), 5,
                 KILN_PLUS);
  CHECK(years.read(0, count.read()[0]) == std::vector<std::int16_t>{24, 25, 25});
  CHECK(shops.read(0, 3) == std::vector<double>{7, 3, 7});
  CHECK(halves.read() == std::vector<float>{2.5, 1, 1.5, 0, 0});
}
