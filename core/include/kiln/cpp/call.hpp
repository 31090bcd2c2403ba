// Calling algorithms: an Executor runs them in one shot and builds plans, and a Plan launches with the caller's
// scratch. Arguments go in the order of the algorithm's parameter table.
#pragma once

#include <array>
#include <span>

#include "kiln/c/memory.h"
#include "kiln/cpp/arg.hpp"

namespace kiln {

using ArgList = std::span<const kiln_arg>;

template <class... Args>
concept Arguments = (std::convertible_to<const Args&, Arg> && ...);

template <class... Args>
std::array<kiln_arg, sizeof...(Args)> arg_list(const Args&... args) {
  return {Arg(args)...};
}

struct Scratch {
  void* memory = nullptr;
  std::size_t bytes = 0;
};

class Plan : public Handle<kiln_plan, kiln_plan_retain, kiln_plan_release> {
 public:
  using Handle::Handle;

  std::size_t scratch_size(ArgList args) const {
    std::size_t bytes = 0;
    check(kiln_plan_scratch_size(get(), args.data(), args.size(), &bytes));
    return bytes;
  }
  void launch(Scratch scratch, kiln_stream stream, ArgList args) const {
    check(kiln_plan_launch(get(), args.data(), args.size(), scratch.memory, scratch.bytes, stream));
  }

  template <Arguments... Args>
  std::size_t scratch_size(const Args&... args) const {
    return scratch_size(arg_list(args...));
  }
  template <Arguments... Args>
  void launch(Scratch scratch, kiln_stream stream, const Args&... args) const {
    launch(scratch, stream, arg_list(args...));
  }
};

// A target and a stream of a runtime, which it must not outlive.
struct Executor {
  kiln_runtime* runtime;
  kiln_target target;
  kiln_stream stream;

  // Waits for the work on the stream.
  void synchronize() const { check(kiln_synchronize(target, stream)); }

  void run(const char* algorithm, ArgList args) const {
    check(kiln_run(runtime, target, algorithm, args.data(), args.size(), stream));
  }
  Plan build(const char* algorithm, ArgList args) const {
    return Plan(kiln_build, runtime, target, algorithm, args.data(), args.size());
  }
  void precompile(const char* algorithm, ArgList args) const {
    check(kiln_precompile(runtime, target, algorithm, args.data(), args.size()));
  }

  template <Arguments... Args>
  void run(const char* algorithm, const Args&... args) const {
    run(algorithm, arg_list(args...));
  }
  template <Arguments... Args>
  Plan build(const char* algorithm, const Args&... args) const {
    return build(algorithm, arg_list(args...));
  }
  template <Arguments... Args>
  void precompile(const char* algorithm, const Args&... args) const {
    precompile(algorithm, arg_list(args...));
  }
};

}  // namespace kiln
