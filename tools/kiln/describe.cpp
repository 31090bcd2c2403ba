#include "describe.hpp"

#include <fmt/format.h>

#include <array>
#include <ctime>

#include "stores.hpp"

namespace kiln::cli {

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  double number = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; number >= 1024 && unit + 1 < kUnits.size(); ++unit) number /= 1024;
  return fmt::format("{:.1f} {}", number, kUnits.at(unit));
}

std::string duration_text(std::int64_t microseconds) {
  const double seconds = static_cast<double>(microseconds) / 1e6;
  if (seconds < 1) return fmt::format("{:.0f} ms", seconds * 1e3);
  if (seconds < 120) return fmt::format("{:.1f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.1f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string time_text(std::int64_t microseconds) {
  const std::time_t seconds = microseconds / 1'000'000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

std::string entries_text(std::size_t count) { return fmt::format("{} {}", count, count == 1 ? "entry" : "entries"); }

Json summary_json(const core::Summary& entry) {
  Json json;
  json["key"] = entry.key;
  json["kind"] = entry.kind;
  json["algorithm"] = entry.algorithm;
  json["target"] = entry.target;
  json["toolchain"] = entry.toolchain;
  json["bytes"] = entry.bytes;
  json["build_seconds"] = static_cast<double>(entry.build_us) / 1e6;
  json["hits"] = entry.hits;
  json["created"] = time_text(entry.created_us);
  json["used"] = time_text(entry.used_us);
  return json;
}

Json summaries_json(std::span<const core::Summary> entries) {
  Json all = Json::array();
  for (const core::Summary& entry : entries) all.push_back(summary_json(entry));
  return all;
}

void print_summaries(std::span<const core::Summary> entries) {
  Table rows{{"KEY", "KIND", "ALGORITHM", "TARGET", "SIZE", "BUILT IN", "HITS", "LAST USED"}};
  for (const core::Summary& entry : entries) {
    rows.push_back({short_key(entry.key), entry.kind, entry.algorithm, entry.target, size_text(entry.bytes),
                    duration_text(entry.build_us), std::to_string(entry.hits), time_text(entry.used_us)});
  }
  print_table(rows);
}

}  // namespace kiln::cli
