// Stream-ordered scratch for GPUs that have no memory pools.
#pragma once

#include <list>
#include <optional>

#include "cuda/device.hpp"

namespace kiln::core::cuda {

// Blocks of plain device memory that one context's calls reuse. Freeing plain memory waits for the GPU, so a block is
// kept after its call. The same stream may have it again at once, and any other once its work is done.
//
// A block that is taken during a graph capture belongs to the graph, and comes back when the graph and all its
// executable copies are destroyed. Any number of threads may use a cache, each with its context current.
class BlockCache {
  struct Block {
    Block(CUdeviceptr start, std::size_t size, CUevent event) : address(start), bytes(size), done(event) {}

    const CUdeviceptr address;
    const std::size_t bytes;
    CUevent done;                              // It is recorded after the latest work that uses the block.
    std::optional<unsigned long long> stream;  // This is the ID of that work's stream, unless a graph had the block.
    std::atomic<bool> taken = true;
  };

 public:
  struct Loan {
    CUdeviceptr address = 0;
    Block* block = nullptr;  // It is null if a graph has the block.
  };

  // Plain memory ends with its context, so each context has a cache. It lives as long as the process.
  static BlockCache& of_current_context(const Device& device);

  explicit BlockCache(const Device& device) : driver_(device.driver), most_kept_(device.kept_scratch_bytes()) {}

  // Memory of at least `bytes`, for work on `stream`. It throws KILN_ERROR_MEMORY if there is no room.
  Loan take(std::size_t bytes, CUstream stream);

  // Call it once the work is enqueued. If the cache then holds too much, it waits for the oldest blocks and frees them.
  void give_back(const Loan& loan, CUstream stream) noexcept;

 private:
  Block* reuse(std::size_t bytes, std::optional<unsigned long long> stream);
  Block* allocate(std::size_t bytes);
  void hand_to_graph(Block& block, CUgraph graph) const;
  void trim(std::size_t most_kept) noexcept;

  const Driver& driver_;
  const std::size_t most_kept_;
  std::mutex mutex_;
  std::list<Block> blocks_;  // The one that was taken longest ago comes first.
};

}  // namespace kiln::core::cuda
