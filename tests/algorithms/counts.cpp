// Counts on the device and outputs that are shorter than the input, in the algorithms that work tile by tile.
#include "support/runs.hpp"

using namespace test;
using kiln::DeviceCount;

namespace {

// Calls `check(bound, count, on_device)`. The counts give no tile, one, a few, and more than the GPU holds at once.
void for_each_count(const Items& items,
                    const std::function<void(std::int64_t, std::int64_t, const DeviceCount&)>& check) {
  const std::int64_t most = sized(80 << 20, 1 << 15) / static_cast<std::int64_t>(std::max<std::size_t>(items.size, 2));
  for (const std::int64_t bound : {std::int64_t{0}, std::min<std::int64_t>(most, 700), most / 20, most}) {
    for (const std::int64_t n : {std::int64_t{0}, bound / 5000, bound / 100, bound - bound / 3, bound}) {
      CAPTURE(items.size, bound, n);
      const auto count = upload(std::vector{n});
      check(bound, n, {count.data(), bound});
    }
  }
}

// One size for each way that tiles are loaded.
std::vector<Items> some_shapes() {
  if (!on_gpu()) return {Items(4, 4)};
  return {Items(1, 1), Items(4, 4), Items(24, 8), Items(512, 8)};
}

const Operator& mix() {
  static const Operator op = Operator::expression("x.bytes[0] = 3 * x.bytes[0] + 1");
  return op;
}

}  // namespace

TEST_CASE("scan, transform and for_each take a count on the device, and leave the rest alone") {
  for (const Items& items : some_shapes()) {
    for_each_count(items, [&](std::int64_t bound, std::int64_t n, const DeviceCount& count) {
      const Bytes input = items.random(bound);
      const auto expect = [&](const Buffer<std::uint8_t>& data, const auto& step) {
        Bytes expected = input;
        for (std::int64_t i = 0; i < n; ++i) step(&expected[i * items.size], i);
        REQUIRE(first_difference(data.read(), expected) == -1);
        data.write(input);
      };
      const auto data = upload(input);
      launch("scan", items.at(data), items.at(data), count, Items::compose());
      Bytes total;
      expect(data, [&](std::uint8_t* item, std::int64_t i) {
        i == 0 ? total.assign(item, item + items.size) : items.compose_into(total.data(), item);
        std::ranges::copy(total, item);
      });
      launch("transform", items.at(data), items.at(data), count, Items::compose(), items.at(data));
      expect(data, [&](std::uint8_t* item, std::int64_t i) { items.compose_into(item, &input[i * items.size]); });
      launch("for_each", items.at(data), count, mix());
      expect(data, [&](std::uint8_t* item, std::int64_t) { *item = 3 * *item + 1; });
    });
  }
}

TEST_CASE("select, unique and reduce_by_key take a count on the device, and outputs that hold only what is kept") {
  for (const Items& items : some_shapes()) {
    for_each_count(items, [&](std::int64_t bound, std::int64_t n, const DeviceCount& count) {
      const Runs runs(items, bound, 3);
      const auto keys = upload(runs.keys);
      const auto kept = filled<std::int64_t>(1, -1);
      const Bytes untouched(bound * items.size, kUntouched);
      const auto out = upload(untouched);
      const auto expect = [&](const Bytes& expected, std::int64_t size) {
        REQUIRE(kept.read()[0] == size);
        REQUIRE(first_difference(out.read(), expected) == -1);
        out.write(untouched);
        kept.write(std::vector<std::int64_t>{-1});
      };
      const auto room_for = [&](std::int64_t size) { return Iterator(items.at(out)).bounded(size); };

      Bytes odd = untouched;
      std::int64_t size = 0;
      for (std::int64_t i = 0; i < n; ++i) {
        if (runs.keys[i * items.size] % 2 == 1)
          std::copy_n(&runs.keys[i * items.size], items.size, &odd[size++ * items.size]);
      }
      launch("select", items.at(keys), room_for(size), kept.data(), count, Operator::expression("x.bytes[0] % 2 == 1"));
      expect(odd, size);

      size = runs.heads_before(n);
      const Bytes heads = runs.at_heads(runs.keys, items.size, n, untouched.size(), kUntouched);
      const Buffer<int> numbers(on(), size);
      const Iterator values_out = Iterator(numbers.data()).bounded(size);
      launch("unique", items.at(keys), room_for(size), kept.data(), count, same_first_byte(), Iterator::counting(0),
             values_out);
      expect(heads, size);
      const std::vector<int> starts(runs.heads.begin(), runs.heads.begin() + size);
      REQUIRE(first_difference(numbers.read(), starts) == -1);

      launch("reduce_by_key", items.at(keys), Iterator::counting(0), room_for(size), values_out, kept.data(), count,
             KILN_MAXIMUM, same_first_byte());
      expect(heads, size);
      std::vector<int> lasts(size);
      for (std::int64_t i = 0; i < size; ++i) lasts[i] = (i + 1 < size ? starts[i + 1] : static_cast<int>(n)) - 1;
      REQUIRE(first_difference(numbers.read(), lasts) == -1);
    });
  }
}

TEST_CASE("a plan takes outputs of known and of unknown length, and short ones if it was built for a known length") {
  const auto out = filled(4, -1);
  const Buffer<int> kept(on(), 1);
  const Iterator in = Iterator::counting(1);
  const auto first = [&](int length) { return Iterator(out.data()).bounded(length); };
  const Operator odd = Operator::expression("x % 2 == 1");
  const auto with = [&](const std::string& algorithm, const kiln::Arg& output, const auto& use) {
    if (algorithm == "select") return use(in, output, kept.data(), 4, odd);
    const Operator same_pair = Operator::expression("(a + 1) / 2 == (b + 1) / 2");
    return use(in, output, Iterator::discard(Type::named("int32")), kept.data(), 4, same_pair);
  };
  for (const std::string algorithm : {"select", "run_length_encode"}) {
    CAPTURE(algorithm);
    const auto build = [&](const kiln::Arg& output) {
      return with(algorithm, output, [&](const auto&... args) { return on().build(algorithm.c_str(), args...); });
    };
    const auto run = [&](const kiln::Plan& plan, const kiln::Arg& output) {
      out.write(std::vector(4, -1));
      return with(algorithm, output, [&](const auto&... args) {
        const std::size_t bytes = plan.scratch_size(args...);
        const Buffer<std::byte> scratch(on(), static_cast<std::int64_t>(bytes));
        plan.launch({scratch.data(), bytes}, nullptr, args...);
        return out.read();
      });
    };
    const std::vector expected{1, 3, -1, -1};
    const kiln::Plan plain = build(out.data());
    CHECK(run(plain, first(4)) == expected);
    expect_error(KILN_ERROR_ARGUMENT, {"has 3 items", "build the plan with an output of known length"},
                 [&] { run(plain, first(3)); });
    const kiln::Plan checked = build(first(0));
    CHECK(run(checked, out.data()) == expected);
    CHECK(run(checked, first(2)) == expected);
    const Iterator floats = Iterator(reinterpret_cast<float*>(out.data())).bounded(4);
    expect_error(KILN_ERROR_TYPE, {"was built for"}, [&] { run(plain, floats); });
    expect_error(KILN_ERROR_TYPE, {"was built for"}, [&] { run(checked, floats); });
  }
}

TEST_CASE("running out of a short output is a fault, and writes nothing past it") {
  const auto out = filled(4, -1);
  const Buffer<int> kept(on(), 1);
  const Iterator three = Iterator(out.data()).bounded(3);
  const Iterator in = Iterator::counting(1);
  const auto calls = [&](int n) {
    return std::vector<std::function<void()>>{
        [&, n] { launch("select", in, three, kept.data(), n, KILN_IDENTITY); },
        [&, n] { launch("unique", in, Iterator::discard(), kept.data(), n, KILN_EQUAL_TO, in, three); },
        [&, n] {
          launch("run_length_encode", in, three, Iterator::discard(Type::named("int32")), kept.data(), n,
                 KILN_EQUAL_TO);
        },
        [&, n] { launch("group_by", in, in, Iterator::discard(), three, kept.data(), n, KILN_PLUS, KILN_LESS); }};
  };
  for (const auto& call : calls(3)) {
    out.write(std::vector(4, -1));
    call();
    CHECK(out.read() == std::vector{1, 2, 3, -1});
  }
  if (on_gpu()) return;  // A fault there ends the context, so the Python tests run each in a process of its own.
  for (const auto& call : calls(4)) expect_error(KILN_ERROR_FAULT, {"too short"}, call);
  CHECK(out.read()[3] == -1);
}
