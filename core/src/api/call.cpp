#include "api/handles.hpp"
#include "base/sized.hpp"
#include "base/trace.hpp"
#include "binding/sizes.hpp"
#include "runtime/runtime.hpp"

using namespace kiln::core;

namespace {

// Runs `body` on the arguments, and names the algorithm to a profiler and in any error.
template <class Body>
auto call(const char* algorithm, const kiln_arg* args, size_t count, Body&& body) {
  const TraceRange range(&required(algorithm, "algorithm"));
  return within(algorithm, [&] { return body(Arguments{required(args, count, "args")}); });
}

const char* name_of(const kiln_plan* plan) { return required(plan, "plan").algorithm->name.c_str(); }

}  // namespace

kiln_status kiln_args_overlap(kiln_arg output, kiln_arg other, int* overlap) {
  return guarded([&] { required(overlap, "overlap") = writes_into(output, other) ? 1 : 0; });
}

kiln_status kiln_run(kiln_runtime* runtime, kiln_target target, const char* algorithm, const kiln_arg* args,
                     size_t arg_count, kiln_stream stream) {
  return guarded([&] {
    call(algorithm, args, arg_count, [&](Arguments arguments) {
      required(runtime, "runtime").plan(target, algorithm, arguments)->run(arguments, stream);
    });
  });
}

kiln_status kiln_build(kiln_runtime* runtime, kiln_target target, const char* algorithm, const kiln_arg* args,
                       size_t arg_count, const kiln_plan** out) {
  return hand_over(out, [&] {
    return call(algorithm, args, arg_count,
                [&](Arguments arguments) { return required(runtime, "runtime").plan(target, algorithm, arguments); });
  });
}

kiln_status kiln_precompile(kiln_runtime* runtime, kiln_target target, const char* algorithm, const kiln_arg* args,
                            size_t arg_count) {
  return guarded([&] {
    call(algorithm, args, arg_count,
         [&](Arguments arguments) { required(runtime, "runtime").precompile(target, algorithm, arguments); });
  });
}

kiln_status kiln_infer_types(kiln_runtime* runtime, const char* algorithm, const kiln_arg* args, size_t arg_count,
                             size_t parameter, kiln_parameter_types* types) {
  return guarded([&] {
    call(algorithm, args, arg_count, [&](Arguments arguments) {
      const Operands operands(*required(runtime, "runtime").loader.find(algorithm), arguments);
      if (parameter >= operands.all().size()) fail(KILN_ERROR_ARGUMENT, "it has no parameter number {}", parameter);
      const Operand& operand = operands.all()[parameter];
      const auto shown = [](const TypeRef& type) { return (type && type->is_int128() ? type->element : type).get(); };
      kiln_parameter_types found{0, shown(operand.item), {}, operand.use.updates ? 1 : 0};
      std::ranges::transform(operand.use.arguments, found.arguments, shown);
      write_sized(types, found, "types");
      retain(found.type);
      std::ranges::for_each(found.arguments, retain);
    });
  });
}

kiln_status kiln_parameter_extent(kiln_runtime* runtime, const char* algorithm, const kiln_arg* args, size_t arg_count,
                                  size_t parameter, int64_t* items) {
  return guarded([&] {
    call(algorithm, args, arg_count, [&](Arguments arguments) {
      const Algorithm& found = *required(runtime, "runtime").loader.find(algorithm);
      if (parameter >= found.parameters.size()) fail(KILN_ERROR_ARGUMENT, "it has no parameter number {}", parameter);
      const auto size_of = [&](int size) {
        return for_parameter(found.parameters[size], [&] { return size_in_call(found, size, arguments); });
      };
      const std::optional<Extent>& extent = found.extents[parameter];
      required(items, "items") = (extent ? extent->items(size_of) : std::nullopt).value_or(KILN_UNKNOWN_LENGTH);
    });
  });
}

kiln_status kiln_plan_scratch_size(const kiln_plan* plan, const kiln_arg* args, size_t arg_count, size_t* bytes) {
  return guarded([&] {
    call(name_of(plan), args, arg_count,
         [&](Arguments arguments) { required(bytes, "bytes") = plan->scratch_size(arguments); });
  });
}

kiln_status kiln_plan_launch(const kiln_plan* plan, const kiln_arg* args, size_t arg_count, void* scratch,
                             size_t scratch_bytes, kiln_stream stream) {
  return guarded([&] {
    call(name_of(plan), args, arg_count, [&](Arguments arguments) {
      plan->launch(arguments, {static_cast<std::byte*>(scratch), scratch_bytes}, stream);
    });
  });
}

void kiln_plan_retain(const kiln_plan* plan) { retain(plan); }
void kiln_plan_release(const kiln_plan* plan) { release(plan); }
