#include "kiln/c/rehearsal.h"

#include "rehearsal/rehearsal.hpp"

using namespace kiln::core;

kiln_status kiln_rehearse(kiln_runtime* runtime, int arch, const char* algorithm, const kiln_arg* args,
                          size_t arg_count, size_t call_count) {
  return guarded([&] {
    within(&required(algorithm, "algorithm"), [&] {
      if (arch < cuda::kOldestArch) fail(KILN_ERROR_ARGUMENT, "arch must be at least {}", cuda::kOldestArch);
      if (call_count == 0) fail(KILN_ERROR_ARGUMENT, "there is no call to rehearse");
      std::vector<Arguments> calls(call_count);
      const std::span all = required(args, arg_count * call_count, "args");
      for (size_t i = 0; i < call_count; ++i) calls[i] = {all.subspan(i * arg_count, arg_count)};
      rehearse(required(runtime, "runtime"), arch, algorithm, calls);
    });
  });
}
