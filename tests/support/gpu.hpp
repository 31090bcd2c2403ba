// The CUDA driver, for tests of streams, graphs and contexts. It is loaded at run time, so that the suite starts
// anywhere.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include "support/test.hpp"

namespace test {

template <class Function>
Function* driver_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace test

#define TEST_QUOTE(text) #text
#define CU(name, ...) REQUIRE(test::driver_function<decltype(name)>(TEST_QUOTE(name))(__VA_ARGS__) == CUDA_SUCCESS)

namespace test {

// A non-blocking stream in the primary context, which is current while this lives.
class Stream {
 public:
  Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  kiln::Executor executor() const { return {on().runtime, on().target, handle}; }

  CUstream handle = nullptr;
};

// Calls `prepare(round)`, the work, and `verify(round)`, three times. On the GPU the work is captured once, from a cold
// one-shot call, and replayed as a graph.
void replay(const std::function<void(const kiln::Executor&)>& work, const std::function<void(int)>& prepare,
            const std::function<void(int)>& verify);

}  // namespace test
