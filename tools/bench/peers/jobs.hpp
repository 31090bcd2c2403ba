// The jobs of examples/jobs with CUB, for types known to nvcc, and the kernels that shape their inputs.
#pragma once

#include "common.hpp"

namespace peer {

// Two key columns, none of whose keys is negative, and a value column.
struct Table {
  std::int32_t* first;
  std::int32_t* second;
  std::int32_t* values;
  std::uint32_t rows;
};

struct Groups {
  std::int32_t* first;
  std::int32_t* second;
  std::int64_t* sums;
  std::int64_t* counts;
  std::int32_t* minima;
  std::int64_t* size;
};

// Packs the keys, radix-sorts them with the values, and reduces by key.
void group_by(Temporary& temporary, const Table& table, const Groups& out);

// Scans chunks of `chunk` samples in turn.
void moving_average(Temporary& temporary, const std::uint16_t* samples, float* averages, std::int64_t n,
                    std::int64_t chunk, float weight);

// A record is 25 words, of which the first two are its id and its time. It radix-sorts the ids with times and indices,
// reduces by key, and gathers.
void deduplicate(Temporary& temporary, const std::uint32_t* records, std::uint32_t n, std::uint32_t* out,
                 std::int64_t* kept);

// Each turns random bytes into a job's input.
void shape_table(const Table& table, std::uint32_t groups, cudaStream_t stream);
void shape_samples(std::uint16_t* samples, std::int64_t n, cudaStream_t stream);
void shape_records(std::uint32_t* records, std::uint32_t n, std::uint32_t ids, cudaStream_t stream);

// Waits for the stream.
bool all_close(const float* a, const float* b, std::int64_t n, float tolerance, cudaStream_t stream);

}  // namespace peer
