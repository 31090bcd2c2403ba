// The one service that core gives to host code: it runs the chunks of a job, on several threads where that pays. Host
// variants reach it through kiln/device/host_chunks.hpp.
#pragma once

#include "kiln/jit/base.hpp"

namespace kiln::jit {

// The size of a Share's buffer. It fits in a core's L2 cache beside the input of a chunk.
constexpr Count kShareBufferBytes = 160 << 10;

// The chunks [first, end) of a job, which one thread is to run in order.
struct Share {
  Count first;
  Count end;
  // If it is true, all earlier chunks are done, and no later one has started. Otherwise, a share of a job that is
  // in_order is a single chunk.
  bool alone;
  int threads;  // that may be working on the job
  // Memory for this share alone, aligned for any item.
  void* buffer;
  // The first chunk of the lowest share that has thrown, or kEndless. Other threads change it, so read it atomically.
  const Count* first_failure;
};

// What a job took in its last two runs, in nanoseconds for each item. Only core reads and writes it.
struct JobHistory {
  float latest;
  float previous;
};

struct Job {
  void (*body)(const void* context, const Share& share);
  const void* context;
  Count chunks;
  bool serial;    // It must stay on the calling thread.
  bool in_order;  // A chunk may wait for an earlier one, so the chunks must start in their order.
  // These tell whether the job is worth other threads.
  Count items;
  Count bytes;  // of the memory that it reads and writes
  JobHistory* history;
};

struct HostService {
  // Returns when every chunk is done. If any throws, it passes on the exception of the lowest one that does.
  void (*run)(const HostService& self, const Job& job);
  // How many threads a job that moves `bytes` can count on. No result may depend on it.
  int (*threads_for)(const HostService& self, Count bytes);
  int most_threads;
};

// Each compiled host variant defines this, and core fills it in when it loads that code.
extern "C" __attribute__((visibility("default"))) HostService kiln_host_service;

}  // namespace kiln::jit
