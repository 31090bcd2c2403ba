#pragma once

#include "cuda/block_cache.hpp"

namespace kiln::core::cuda {

// The scratch of a one-shot call: device memory for the work that is enqueued on `stream` while this object lives. It
// comes from the device's memory pool, or from a BlockCache if the device has no pools. A context must be current.
class Scratch {
 public:
  // Throws KILN_ERROR_MEMORY if there is too little, and has then changed nothing on the stream.
  Scratch(Device& device, std::size_t bytes, CUstream stream) : driver_(device.driver), stream_(stream) {
    if (bytes == 0) return;
    if (device.info.memory_pools != 0) {
      driver_.check(driver_.cuMemAllocFromPoolAsync(&address_, bytes, device.pool(), stream), "allocate scratch");
    } else {
      cache_ = &BlockCache::of_current_context(device);
      loan_ = cache_->take(bytes, stream);
      address_ = loan_.address;
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (cache_ != nullptr) {
      cache_->give_back(loan_, stream_);
    } else if (address_ != 0) {
      driver_.cuMemFreeAsync(address_, stream_);
    }
  }

  CUdeviceptr address() const { return address_; }

 private:
  const Driver& driver_;
  CUstream stream_;
  CUdeviceptr address_ = 0;
  BlockCache* cache_ = nullptr;
  BlockCache::Loan loan_;
};

}  // namespace kiln::core::cuda
