#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

namespace bench {
namespace {

constexpr double kSlowest = 0.97;  // of the peer's speed

// Kiln's time over the goal's: twice the peer's speed or 85% of the floor's, whichever comes first, and never under
// kSlowest.
double gap(const Row& row) {
  const double by_floor = row.floor_us.value_or(0) / 0.85;
  return row.kiln_us /
         (row.peer_us ? std::min(std::max(*row.peer_us / 2, by_floor), *row.peer_us / kSlowest) : by_floor);
}

}  // namespace

void print_heading() {
  fmt::print("{:<17} {:<34} {:>10} {:>10} {:>10} {:>7} {:>9} {:>5}\n", "algorithm", "case", "n", "kiln us", "peer us",
             "speed", "floor us", "of it");
}

void print(const Row& row) {
  const auto cell = [&](std::optional<double> other, const char* format, double scale) {
    return other ? fmt::format(fmt::runtime(format), *other, scale * *other / row.kiln_us) : std::string(18, ' ');
  };
  fmt::print("{:<17} {:<34} {:>10} {:>10.2f} {} {}\n", row.algorithm, row.name, row.n, row.kiln_us,
             cell(row.peer_us, "{:>10.2f} {:>6.2f}x", 1), cell(row.floor_us, "{:>9.2f} {:>4.0f}%", 100));
  std::fflush(stdout);
}

void print_summary(const std::vector<Row>& rows) {
  struct Tally {
    int rows = 0, at_goal = 0, slower = 0;
    double log_speed = 0;
  };
  std::map<std::string, Tally> tallies;
  std::vector<Row> missed;
  for (const Row& row : rows) {
    if (row.summarised && gap(row) > 1) missed.push_back(row);
    if (!row.summarised || !row.peer_us) continue;
    Tally& tally = tallies[row.algorithm];
    const double speed = *row.peer_us / row.kiln_us;
    ++tally.rows;
    tally.at_goal += gap(row) <= 1 ? 1 : 0;
    tally.slower += speed < kSlowest ? 1 : 0;
    tally.log_speed += std::log(speed);
  }
  if (!tallies.empty())
    fmt::print("\n{:<17} {:>6} {:>15} {:>12} {:>12}\n", "algorithm", "rows", "geometric mean", "at the goal",
               "under 0.97x");
  for (const auto& [algorithm, tally] : tallies) {
    fmt::print("{:<17} {:>6} {:>14.2f}x {:>12} {:>12}\n", algorithm, tally.rows, std::exp(tally.log_speed / tally.rows),
               tally.at_goal, tally.slower);
  }
  constexpr std::size_t kShown = 15;
  std::ranges::sort(missed, std::greater(), gap);
  missed.resize(std::min(missed.size(), kShown));
  if (!missed.empty()) fmt::print("\nFurthest from the goal:\n");
  std::ranges::for_each(missed, print);
}

void write_json(const std::vector<Row>& rows, const std::string& file) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : nullptr; };
  auto all = Json::array();
  for (const Row& row : rows) {
    all.push_back({{"algorithm", row.algorithm},
                   {"case", row.name},
                   {"n", row.n},
                   {"kiln_us", row.kiln_us},
                   {"peer_us", or_null(row.peer_us)},
                   {"floor_us", or_null(row.floor_us)}});
  }
  if (!(std::ofstream(file) << all.dump(1) << '\n').flush()) throw std::runtime_error("cannot write " + file);
}

}  // namespace bench
