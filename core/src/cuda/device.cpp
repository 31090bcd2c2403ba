#include "cuda/device.hpp"

#include <deque>
#include <optional>

namespace kiln::core::cuda {
namespace {

// The pool keeps this share of the device's memory between calls, and gives the rest back.
constexpr std::size_t kPoolShare = 32;

int attribute(const Driver& driver, int ordinal, CUdevice_attribute which) {
  int value = 0;
  driver.check(driver.cuDeviceGetAttribute(&value, which, ordinal), "query the GPU");
  return value;
}

std::deque<Device>* all_devices(const Driver& driver) {
  int count = 0;
  driver.check(driver.cuDeviceGetCount(&count), "count the GPUs");
  auto devices = std::make_unique<std::deque<Device>>();
  for (int ordinal = 0; ordinal < count; ++ordinal) devices->emplace_back(driver, ordinal);
  return devices.release();
}

// That of the thread's context. Asking for it where there is none would show in compute-sanitizer as an error.
std::optional<int> current_device(const Driver& driver) {
  CUcontext context = nullptr;
  CUdevice device = 0;
  driver.cuCtxGetCurrent(&context);
  if (context == nullptr || driver.cuCtxGetDevice(&device) != CUDA_SUCCESS) return std::nullopt;
  return device;
}

}  // namespace

Device& Device::get(int ordinal) {
  const Driver& driver = Driver::get();
  static std::deque<Device>& devices = *all_devices(driver);
  if (ordinal == KILN_CURRENT_DEVICE) ordinal = current_device(driver).value_or(0);
  if (ordinal < 0 || ordinal >= std::ssize(devices)) {
    fail(KILN_ERROR_NO_DEVICE, "there is no GPU number {}: the driver has {}", ordinal, devices.size());
  }
  return devices[ordinal];
}

Device::Device(const Driver& api, int number)
    : driver(api),
      ordinal(number),
      arch(10 * attribute(api, number, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           attribute(api, number, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
      multiprocessors(attribute(api, number, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) {}

CUcontext Device::primary_context() {
  CUcontext context = primary_;
  unsigned flags = 0;
  int active = 0;
  // A device reset ends the context until it is retained again.
  if (context == nullptr || driver.cuDevicePrimaryCtxGetState(ordinal, &flags, &active) != CUDA_SUCCESS ||
      active == 0) {
    driver.check(driver.cuDevicePrimaryCtxRetain(&context, ordinal), "create the GPU's context");
    primary_ = context;
  }
  return context;
}

CUmemoryPool Device::pool() {
  std::call_once(pool_made_, [&] {
    const RelaxedCapture relaxed(driver);
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, ordinal};
    driver.check(driver.cuMemPoolCreate(&pool_, &properties), "create a memory pool");
    std::size_t total = 0;
    driver.check(driver.cuDeviceTotalMem(&total, ordinal), "query the GPU");
    cuuint64_t kept = total / kPoolShare;
    driver.check(driver.cuMemPoolSetAttribute(pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept), "set up a memory pool");
  });
  return pool_;
}

ContextScope::ContextScope(Device& device, CUstream stream) {
  const Driver& driver = device.driver;
  if (current_device(driver) == device.ordinal) return;
  CUcontext context = nullptr;
  if (stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) {
    context = device.primary_context();
  } else {
    driver.check(driver.cuStreamGetCtx(stream, &context), "use the stream");
  }
  driver.check(driver.cuCtxPushCurrent(context), "enter the GPU's context");
  pushed_ = &driver;
}

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  if (pushed_ != nullptr) pushed_->cuCtxPopCurrent(&popped);
}

std::uint32_t shared_limit(int arch) {
  if (arch < 80) return 64 << 10;
  if (arch == 80 || arch == 87) return 163 << 10;
  return (arch >= 90 && arch < 120 ? 227 : 99) << 10;
}

}  // namespace kiln::core::cuda
