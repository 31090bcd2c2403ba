// The stand-in driver's memory, events and graph capture.
#include <cstdint>
#include <utility>

#include "stand_in.hpp"

using namespace stand_in;

// These are the structs that cuda.h leaves opaque.
struct CUevent_st {};
struct CUgraph_st {
  std::vector<CUuserObject> objects;
};
struct CUuserObject_st {
  void* pointer;
  CUhostFn destroy;
  unsigned references;
};

namespace {

CUdeviceptr next_address = CUdeviceptr{1} << 32;
std::set<CUevent> pending_events;
CUgraph_st graph;
CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

bool is_captured(CUstream stream) { return stream != nullptr && stream == state().capturing; }

// During a capture, calls that are not ordered on a stream are allowed only in the relaxed mode.
bool is_forbidden() { return state().capturing != nullptr && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED; }

CUresult allocate(CUdeviceptr* address, std::size_t bytes) {
  if (bytes > state().free_memory) return CUDA_ERROR_OUT_OF_MEMORY;
  state().free_memory -= bytes;
  *address = std::exchange(next_address, next_address + (bytes + 255) / 256 * 256);
  state().allocations[*address] = bytes;
  return CUDA_SUCCESS;
}

CUresult release(CUdeviceptr address) {
  const auto allocation = state().allocations.extract(address);
  if (allocation.empty()) return CUDA_ERROR_INVALID_VALUE;
  state().free_memory += allocation.mapped();
  return CUDA_SUCCESS;
}

}  // namespace

void stand_in::finish_work() { pending_events.clear(); }

void stand_in::destroy_graph() {
  for (CUuserObject object : std::exchange(graph.objects, {})) cuUserObjectRelease(object, 1);
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return is_forbidden() ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : allocate(address, bytes);
}

CUresult cuMemFree(CUdeviceptr address) { return ++state().waits, release(address); }

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  if (!kCards.at(properties->location.id).pools) return CUDA_ERROR_NOT_SUPPORTED;
  if (is_forbidden()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  return *pool = reinterpret_cast<CUmemoryPool>(&state()), CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, void*) { return CUDA_SUCCESS; }

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t bytes, CUmemoryPool, CUstream) {
  return current_card().pools ? allocate(address, bytes) : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream) {
  return current_card().pools ? release(address) : CUDA_ERROR_NOT_SUPPORTED;
}

// Tests clear nothing but scratch, so the bytes must lie within an allocation.
CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char, std::size_t bytes, CUstream) {
  for (const auto& [start, size] : state().allocations) {
    if (address >= start && address + bytes <= start + size) return ++state().memsets, CUDA_SUCCESS;
  }
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuEventCreate(CUevent* event, unsigned) { return *event = new CUevent_st, CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent event, CUstream) { return pending_events.insert(event), CUDA_SUCCESS; }
CUresult cuEventSynchronize(CUevent event) { return ++state().waits, pending_events.erase(event), CUDA_SUCCESS; }

CUresult cuEventQuery(CUevent event) {
  if (is_forbidden()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  return pending_events.contains(event) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  pending_events.erase(event);
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return *id = reinterpret_cast<std::uintptr_t>(stream), CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return std::swap(*mode, capture_mode), CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return *status = is_captured(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE, CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t*, CUgraph* captured,
                                const CUgraphNode**, const CUgraphEdgeData**, std::size_t*) {
  if (captured != nullptr && is_captured(stream)) *captured = &graph;
  return cuStreamIsCapturing(stream, status);
}

CUresult cuUserObjectCreate(CUuserObject* object, void* pointer, CUhostFn destroy, unsigned references, unsigned) {
  return *object = new CUuserObject_st{pointer, destroy, references}, CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned count) {
  object->references -= count;
  if (object->references > 0) return CUDA_SUCCESS;
  object->destroy(object->pointer);
  delete object;
  return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph holder, CUuserObject object, unsigned count, unsigned flags) {
  if ((flags & CU_GRAPH_USER_OBJECT_MOVE) == 0) object->references += count;
  holder->objects.insert(holder->objects.end(), count, object);
  return CUDA_SUCCESS;
}
