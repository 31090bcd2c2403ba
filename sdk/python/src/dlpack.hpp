// The parts of DLPack 1.3 that nanobind lacks. The DLPack packages of Debian 12 and Ubuntu 24.04 predate them.
#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

namespace kiln::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;

enum Device : std::int32_t { kCpu = 1, kCuda = 2, kCudaHost = 3, kCudaManaged = 13 };

constexpr std::uint32_t kMajorVersion = 1;
constexpr std::uint64_t kReadOnly = 1, kCopied = 2;

// In a capsule named "dltensor_versioned". One named "dltensor" starts with the tensor.
struct VersionedTensor {
  std::uint32_t major, minor;
  void* manager;
  void* deleter;
  std::uint64_t flags;
  Tensor tensor;
};

// In the capsule `__dlpack_c_exchange_api__` of an array's class. Functions return 0, or set a Python error.
struct Exchange {
  std::uint32_t major, minor;
  void* older;
  void* unused[3];
  int (*view)(void* object, Tensor* out);  // may be null
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void** out);
};

}  // namespace kiln::python::dlpack
