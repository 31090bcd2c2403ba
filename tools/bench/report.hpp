// The benchmark's output.
#pragma once

#include "cases.hpp"

namespace bench {

void print_heading();
void print(const Row& row);

// Each algorithm's geometric mean against its peer, and the rows that are furthest from the goal.
void print_summary(const std::vector<Row>& rows);

void write_json(const std::vector<Row>& rows, const std::string& file);

}  // namespace bench
