// How generated code reports a fault, such as an index out of range or a failed check, so that it never becomes a
// value.
#pragma once

namespace kiln::jit {

// What the host target throws. The strings are literals of the generated code.
struct Fault {
  const char* what;
  const char* file;
  int line;
  const char* function;
};

// Ends the call. On the host, the call fails with KILN_ERROR_FAULT. On the GPU this is a device-side assertion: the
// driver prints it to standard error, and the next synchronisation fails.
[[noreturn]] inline __attribute__((always_inline)) void fault(const char* what, const char* file, int line,
                                                              const char* function) {
#ifdef __CUDACC_RTC__
  __assertfail(what, file, line, function, sizeof(char));
  __builtin_unreachable();
#else
  throw Fault{what, file, line, function};
#endif
}

}  // namespace kiln::jit

// Reports a fault at this line, unless `condition` holds.
#define KILN_CHECK(condition, what) \
  (__builtin_expect(!(condition), 0) ? ::kiln::jit::fault(what, __FILE__, __LINE__, __func__) : void())
