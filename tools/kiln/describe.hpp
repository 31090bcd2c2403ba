// How entries and quantities are printed.
#pragma once

#include <span>

#include "cache/store.hpp"
#include "output.hpp"

namespace kiln::cli {

std::string size_text(std::uint64_t bytes);
std::string duration_text(std::int64_t microseconds);
// ISO 8601, in UTC.
std::string time_text(std::int64_t microseconds);
// "1 entry", "2 entries".
std::string entries_text(std::size_t count);

Json summary_json(const core::Summary& entry);
Json summaries_json(std::span<const core::Summary> entries);
void print_summaries(std::span<const core::Summary> entries);

}  // namespace kiln::cli
