#include "graph.hpp"

#include <cuda.h>

#include <string>  // Boost 1.74 needs it first.

#include <boost/dll/shared_library.hpp>
#include <boost/preprocessor/stringize.hpp>

#include "kiln/kiln.hpp"

// The name is expanded first, so that it follows the versioning macros in cuda.h.
#define DRIVER(name) driver.get<decltype(name)>(BOOST_PP_STRINGIZE(name))
#define CALL(name, ...) expect_success(DRIVER(name)(__VA_ARGS__), #name)

namespace kiln::conformance {
namespace {

void expect_success(CUresult result, const std::string& function) {
  if (result != CUDA_SUCCESS) throw std::runtime_error(function + " failed with CUDA error " + std::to_string(result));
}

template <class T>
using Owner = std::unique_ptr<T, std::function<void(T*)>>;

}  // namespace

void with_graph(const std::function<void(kiln_stream)>& enqueue,
                const std::function<void(const std::function<void()>& replay)>& use) {
  const boost::dll::shared_library driver("libcuda.so.1", boost::dll::load_mode::search_system_folders);

  // The caller's context if there is one, since that is where Kiln allocates.
  CUcontext context = nullptr;
  CALL(cuCtxGetCurrent, &context);
  if (context == nullptr) CALL(cuDevicePrimaryCtxRetain, &context, device().ordinal);
  CALL(cuCtxPushCurrent, context);
  const Owner<CUctx_st> current(context, [&](CUcontext popped) { DRIVER(cuCtxPopCurrent)(&popped); });

  CUstream stream = nullptr;
  CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  const Owner<CUstream_st> own_stream(stream, DRIVER(cuStreamDestroy));

  CUgraph graph = nullptr;
  CALL(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  std::exception_ptr failure;
  try {
    enqueue(stream);
  } catch (...) {
    failure = std::current_exception();
  }
  const CUresult captured = DRIVER(cuStreamEndCapture)(stream, &graph);
  const Owner<CUgraph_st> own_graph(graph, DRIVER(cuGraphDestroy));
  if (failure) std::rethrow_exception(failure);
  expect_success(captured, "the capture");

  CUgraphExec executable = nullptr;
  CALL(cuGraphInstantiateWithFlags, &executable, graph, 0);
  const Owner<CUgraphExec_st> own_executable(executable, DRIVER(cuGraphExecDestroy));
  use([&] {
    CALL(cuGraphLaunch, executable, stream);
    CALL(cuStreamSynchronize, stream);
  });
}

}  // namespace kiln::conformance
