// What verbs print on standard output: JSON for programs, and aligned text for people.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace kiln::cli {

using Json = nlohmann::ordered_json;
using Table = std::vector<std::vector<std::string>>;

// Bytes that are not UTF-8 become U+FFFD.
void print_json(const Json& value);

// Aligns the columns. A heading is a row like any other.
void print_table(const Table& rows);
// The lines that print_table() would print.
std::vector<std::string> aligned(const Table& rows);

// The lines of a text, without their ends.
std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace kiln::cli
