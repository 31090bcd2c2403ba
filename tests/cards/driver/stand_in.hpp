// The stand-in driver, as tests see it. It offers one GPU for each card below. It loads real cubins and checks each
// launch against the card's limits, but runs nothing, and its device addresses point nowhere. It is for one thread.
#pragma once

#include <cuda.h>

#include <array>
#include <climits>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace stand_in {

struct Card {
  const char* name;
  int arch;
  int multiprocessors;
  int threads;     // on a multiprocessor
  int shared_kib;  // on a multiprocessor
  int l2_mib;
  int memory_khz;
  int bus_bits;
  bool pools = true;

  // From sm_80, the system takes some shared memory for each block.
  int reserved_shared() const { return arch >= 80 ? 1024 : 0; }
  int shared_limit() const { return shared_kib * 1024 - reserved_shared(); }
};

// A card's index is its ordinal. The limits are those of the CUDA programming guide, and the rest is typical.
inline constexpr std::array kCards{Card{"sm_75", 75, 40, 1024, 64, 4, 5001000, 256},
                                   Card{"sm_80", 80, 108, 2048, 164, 40, 1215000, 5120},
                                   Card{"sm_86", 86, 82, 1536, 100, 6, 9751000, 384},
                                   Card{"sm_89", 89, 128, 1536, 100, 72, 10501000, 384},
                                   Card{"sm_90", 90, 132, 2048, 228, 50, 2619000, 5120},
                                   Card{"sm_100", 100, 148, 2048, 228, 126, 3996000, 7680},
                                   Card{"sm_120", 120, 170, 1536, 100, 96, 14001000, 512},
                                   Card{"faster sm_90", 90, 132, 2048, 228, 60, 3201000, 6016},
                                   Card{"slice of sm_90", 90, 16, 2048, 228, 2, 0, 0},
                                   Card{"no pools", 90, 132, 2048, 228, 50, 2619000, 5120, false},
                                   Card{"future minor", 109, 148, 2048, 228, 126, 3996000, 7680},
                                   Card{"future major", 990, 148, 2048, 228, 126, 3996000, 7680}};
constexpr int kClockKhz = 1980000;
constexpr std::size_t kMemoryBytes = std::size_t{16} << 30;

struct Launch {
  std::string kernel;
  int arch;  // of its cubin
  int blocks_on_multiprocessor;
  unsigned grid_blocks;
  int cluster_blocks;
  std::vector<std::string> arguments;  // the bytes of each
};

struct State {
  // A test sets these.
  CUresult init_result = CUDA_SUCCESS;
  int version = 13000;
  std::size_t free_memory = kMemoryBytes;
  std::size_t launches_before_failure = SIZE_MAX;  // Later launches find no memory for their threads' stacks.
  CUstream capturing = nullptr;                    // This stream is being captured, unless it is null.
  unsigned long long context_generation = 0;       // Raising it stands for a device reset.

  // The driver records these.
  std::vector<Launch> launches;
  int memsets = 0;
  int waits = 0;                                   // calls that would block the thread
  std::set<std::string> imports;                   // the functions that loaded cubins leave to the driver
  std::map<CUdeviceptr, std::size_t> allocations;  // the sizes of those that are live
};
State& state();

// Enqueued work never ends by itself. This ends all of it.
void finish_work();

// Destroys what has been captured.
void destroy_graph();

// The card of the current context.
const Card& current_card();

}  // namespace stand_in
