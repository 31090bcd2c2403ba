#include "support/gpu.hpp"

namespace test {

Stream::Stream() {
  CUcontext context = nullptr;
  CU(cuDevicePrimaryCtxRetain, &context, 0);
  CU(cuCtxPushCurrent, context);
  CU(cuStreamCreate, &handle, CU_STREAM_NON_BLOCKING);
}

Stream::~Stream() {
  CUcontext context = nullptr;
  driver_function<decltype(cuStreamDestroy)>("cuStreamDestroy_v2")(handle);
  driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2")(&context);
}

void replay(const std::function<void(const kiln::Executor&)>& work, const std::function<void(int)>& prepare,
            const std::function<void(int)>& verify) {
  const auto rounds = [&](const std::function<void()>& run) {
    for (int round = 0; round < 3; ++round) {
      prepare(round);
      run();
      verify(round);
    }
  };
  if (!on_gpu()) return rounds([&] { work(on()); });

  const Stream stream;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  {
    const kiln::Runtime short_lived;
    CU(cuStreamBeginCapture, stream.handle, CU_STREAM_CAPTURE_MODE_GLOBAL);
    work(short_lived.on(target(), stream.handle));
    CU(cuStreamEndCapture, stream.handle, &graph);
  }
  CU(cuGraphInstantiateWithFlags, &executable, graph, 0);
  rounds([&] {
    CU(cuGraphLaunch, executable, stream.handle);
    CU(cuStreamSynchronize, stream.handle);
  });
  CU(cuGraphExecDestroy, executable);
  CU(cuGraphDestroy, graph);
}

}  // namespace test
