#include "cuda/block_cache.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace kiln::core::cuda {
namespace {

// Most calls need a few kilobytes. They all get blocks of this size, and so can share them.
constexpr std::size_t kSmallestBlock = 64 << 10;

}  // namespace

BlockCache& BlockCache::of_current_context(const Device& device) {
  // A new context may get the address of one that has ended, but never its ID.
  unsigned long long context = 0;
  device.driver.check(device.driver.cuCtxGetId(nullptr, &context), "identify the GPU's context");
  static std::mutex mutex;
  static auto& caches = *new std::map<unsigned long long, BlockCache>;
  const std::scoped_lock lock(mutex);
  return caches.try_emplace(context, device).first->second;
}

BlockCache::Loan BlockCache::take(std::size_t bytes, CUstream stream) {
  const RelaxedCapture relaxed(driver_);
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = nullptr;
  driver_.check(driver_.cuStreamGetCaptureInfo(stream, &capture, nullptr, &graph, nullptr, nullptr, nullptr),
                "use the stream");
  const bool captured = capture != CU_STREAM_CAPTURE_STATUS_NONE;
  // A graph may be launched on any stream, so it does not follow the earlier work of the one that captures it.
  std::optional<unsigned long long> id;
  if (!captured) driver_.check(driver_.cuStreamGetId(stream, &id.emplace()), "use the stream");

  bytes = std::max(bytes, kSmallestBlock);
  Block* found = reuse(bytes, id);
  // Sizes that will be kept are powers of two, so that a growing input allocates seldom.
  if (found == nullptr) found = allocate(bytes <= most_kept_ / 2 ? std::bit_ceil(bytes) : bytes);
  // If memory is short, the last try asks for no more than is needed, with the idle blocks freed. Freeing them waits
  // for the GPU, which a capture does not allow.
  if (found == nullptr) {
    if (!captured) trim(0);
    found = allocate(bytes);
  }
  if (found == nullptr) driver_.throw_error(CUDA_ERROR_OUT_OF_MEMORY, "allocate scratch");

  Block& block = *found;
  block.stream = id;
  if (captured) hand_to_graph(block, graph);
  return {block.address, captured ? nullptr : &block};
}

void BlockCache::give_back(const Loan& loan, CUstream stream) noexcept {
  if (loan.block == nullptr) return;
  const RelaxedCapture relaxed(driver_);
  // Without the event, nobody could tell when the block is free, so it would stay taken.
  if (driver_.cuEventRecord(loan.block->done, stream) == CUDA_SUCCESS) loan.block->taken = false;
  trim(most_kept_);
}

// A much larger block is passed over, since a graph could hold it for ever.
BlockCache::Block* BlockCache::reuse(std::size_t bytes, std::optional<unsigned long long> stream) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(blocks_, [&](const Block& block) {
    if (block.taken || block.bytes < bytes || block.bytes / 2 >= bytes) return false;
    return (stream && block.stream == stream) || driver_.cuEventQuery(block.done) == CUDA_SUCCESS;
  });
  if (found == blocks_.end()) return nullptr;
  found->taken = true;
  blocks_.splice(blocks_.end(), blocks_, found);
  return &*found;
}

// It is null if the GPU is out of memory.
BlockCache::Block* BlockCache::allocate(std::size_t bytes) {
  CUevent done = nullptr;
  driver_.check(driver_.cuEventCreate(&done, CU_EVENT_DISABLE_TIMING), "create an event");
  CUdeviceptr address = 0;
  if (const CUresult result = driver_.cuMemAlloc(&address, bytes); result != CUDA_SUCCESS) {
    driver_.cuEventDestroy(done);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
    driver_.throw_error(result, "allocate scratch");
  }
  const std::scoped_lock lock(mutex_);
  return &blocks_.emplace_back(address, bytes, done);
}

// The driver calls `release` when the graph's last launch has ended. That function may not call the driver in turn, so
// it only marks the block.
void BlockCache::hand_to_graph(Block& block, CUgraph graph) const {
  const CUhostFn release = [](void* held) { static_cast<Block*>(held)->taken = false; };
  CUuserObject object = nullptr;
  CUresult result = driver_.cuUserObjectCreate(&object, &block, release, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  if (result == CUDA_SUCCESS) {
    result = driver_.cuGraphRetainUserObject(graph, object, 1, 0);
    driver_.cuUserObjectRelease(object, 1);
  } else {
    block.taken = false;
  }
  driver_.check(result, "give scratch to the graph");
}

// Keeps the most recently used idle blocks that fit in `most_kept` bytes, and frees the others. No lock is held while
// it waits for the GPU.
void BlockCache::trim(std::size_t most_kept) noexcept {
  std::list<Block> surplus;
  {
    const std::scoped_lock lock(mutex_);
    std::size_t kept = 0;
    for (auto after = blocks_.end(); after != blocks_.begin();) {
      const auto block = std::prev(after);
      const bool idle = !block->taken;
      if (idle && kept + block->bytes > most_kept) {
        surplus.splice(surplus.end(), blocks_, block);
        continue;
      }
      if (idle) kept += block->bytes;
      after = block;
    }
  }
  for (const Block& block : surplus) {
    driver_.cuEventSynchronize(block.done);
    driver_.cuEventDestroy(block.done);
    driver_.cuMemFree(block.address);
  }
}

}  // namespace kiln::core::cuda
