// The callable objects: an algorithm, which runs in one shot, and a plan.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "call.hpp"

namespace kiln::python {
namespace {

Scratch read_scratch(nb::handle storage, Placement& placement) {
  Array array;
  try {
    if (!array.read(storage, placement, Array::kScratch))
      fail(KILN_ERROR_TYPE, "it needs an array, or None to ask for the size");
    if (array.readonly || !array.contiguous) fail(KILN_ERROR_ARGUMENT, "it must be writable and contiguous");
  } catch (const Error& error) {
    fail(error.status(), "temp_storage: {}", error.what());
  } catch (nb::python_error& error) {
    blame(error, "temp_storage");
  }
  return {const_cast<char*>(array.address), static_cast<std::size_t>(array.size * array.item_size)};
}

kiln_status launch_plan(const kiln_plan* plan, Call& call, Scratch scratch) {
  return call.placement.in_order([&] {
    return kiln_plan_launch(plan, call.args().data(), call.args().size(), scratch.memory, scratch.bytes,
                            call.placement.stream());
  });
}

// PyTorch and CuPy keep freed memory for themselves. If the GPU has none left, they are asked to give theirs back, and
// failing that, to lend the scratch out of blocks that are partly in use.
void run_in_one_shot(const Algorithm& algorithm, Call& call) {
  const kiln_target target = call.placement.target();
  const auto run = [&] {
    return call.placement.in_order([&] {
      return kiln_run(runtime().get(), target, algorithm.name.c_str(), call.args().data(), call.args().size(),
                      call.placement.stream());
    });
  };
  runtime();  // Opening it needs the GIL.
  kiln_status status = call.with_any_layout(run);
  if (status != KILN_ERROR_MEMORY || target.kind == KILN_TARGET_HOST) return check(status);
  package_function("kiln._memory", "release_cached")();
  if (status = run(); status != KILN_ERROR_MEMORY) return check(status);

  const Error exhausted(status, kiln_last_error());
  const Plan plan = runtime().on(target).build(algorithm.name.c_str(), call.args());
  const nb::object lent =
      package_function("kiln._memory", "borrow")(plan.scratch_size(call.args()), device(target.device).ordinal);
  if (lent.is_none()) throw Error(exhausted);
  check(launch_plan(plan.get(), call, read_scratch(lent, call.placement)));
}

nb::object call_algorithm(nb::handle self, Keywords keywords) {
  Algorithm& algorithm = Algorithm::of(self);
  algorithm.with_keywords([&] {
    const Given given = algorithm.sort(keywords);
    if (given[kScratch]) fail(KILN_ERROR_TYPE, "{}: only a plan takes temp_storage", algorithm.name);
    Call call(algorithm, given, true);
    call.check_arrays();
    call.note_writes();
    run_in_one_shot(algorithm, call);
  });
  return nb::none();
}

// A plan fixes the item types. Core's plans also depend on the GPU, on the operators' code, on whether arrays are
// contiguous and on which counts lie on the device, so a call that differs in those adds a variant.
class NativePlan {
 public:
  NativePlan(nb::handle_t<Algorithm> algorithm, const std::vector<std::optional<Type>>& types, bool host)
      : algorithm_(nb::borrow(algorithm)), host_(host) {
    for (std::size_t i = 0; i < types.size(); ++i) types_.at(i) = types[i] ? types[i]->get() : nullptr;
  }

  // Builds for the types of these arguments. With `arch`, it only fills the cache. Returns the address of core's plan.
  std::uintptr_t build(const nb::tuple& names, const nb::tuple& values, int arch) {
    Algorithm& algorithm = Algorithm::of(algorithm_);
    return algorithm.with_keywords([&] {
      const Given given = algorithm.sort({PySequence_Fast_ITEMS(values.ptr()), names});
      Call call(algorithm, given, false);
      types_ = call.types();
      unpickled_ = false;
      host_ = arch == 0 && call.placement.target().kind == KILN_TARGET_HOST;
      if (arch == 0) return reinterpret_cast<std::uintptr_t>(add_variant(call));
      const Executor on = runtime().on({KILN_TARGET_CUDA, KILN_CURRENT_DEVICE, arch});
      const nb::gil_scoped_release unlocked;
      on.precompile(algorithm.name.c_str(), call.args());
      return std::uintptr_t{0};
    });
  }

  static nb::object call(nb::handle self, Keywords keywords) {
    NativePlan& plan = *nb::inst_ptr<NativePlan>(self);
    Algorithm& algorithm = Algorithm::of(plan.algorithm_);
    return algorithm.with_keywords([&] {
      const Given given = algorithm.sort(keywords, self);
      Call call(algorithm, given, true, &plan.types_, plan.unpickled_);
      call.check_arrays();
      return plan.launch(algorithm, call, given[kScratch]);
    });
  }

  std::vector<std::optional<Type>> types() const {
    std::vector<std::optional<Type>> types;
    for (const kiln_type* type : types_) types.push_back(type != nullptr ? std::optional(Type(type)) : std::nullopt);
    return types;
  }
  bool host() const { return host_; }

  vectorcallfunc vectorcall = nullptr;

 private:
  struct Variant {
    int device;
    unsigned counts_on_device;
    Plan plan;
  };

  nb::object launch(const Algorithm& algorithm, Call& call, nb::handle storage) {
    const Scratch scratch = storage && !storage.is_none() ? read_scratch(storage, call.placement) : Scratch();
    if ((call.placement.target().kind == KILN_TARGET_HOST) != host_) {
      fail(KILN_ERROR_ARGUMENT, "{}: the plan was made for {}, and was given arrays on {}", algorithm.name,
           host_ ? "the host" : "a GPU", host_ ? "a GPU" : "the host");
    }
    const ArgList args = call.args();
    if (storage && storage.is_none()) {
      std::size_t bytes = 0;
      with_variant(
          call, [&](const kiln_plan* plan) { return kiln_plan_scratch_size(plan, args.data(), args.size(), &bytes); });
      return nb::int_(bytes);
    }
    call.note_writes(storage);
    // Most plans need scratch at all sizes or at none. So a launch that is given none does not ask how much it needs:
    // it tries without, and after one refusal takes it from the pool every time.
    if (storage || !uses_pool_) {
      with_variant(call, [&](const kiln_plan* plan) {
        const kiln_status status = launch_plan(plan, call, scratch);
        if (storage || status != KILN_ERROR_SCRATCH) return status;
        uses_pool_ = true;
        return run_in_one_shot(algorithm, call), KILN_OK;
      });
    } else {
      run_in_one_shot(algorithm, call);
    }
    return nb::none();
  }

  // Core refuses the arguments of another variant before it does anything.
  template <class Attempt>
  void with_variant(Call& call, Attempt&& attempt) {
    const auto likely = std::ranges::find_if(variants_, [&](const Variant& variant) {
      return variant.device == call.placement.target().device && variant.counts_on_device == call.counts_on_device;
    });
    const kiln_status status = likely != variants_.end() ? attempt(likely->plan.get()) : KILN_ERROR_TYPE;
    check(status == KILN_ERROR_TYPE ? attempt(add_variant(call)) : status);
  }

  // Variants stay, because a captured graph or another thread may be using them.
  const kiln_plan* add_variant(Call& call) {
    const kiln_target target = call.placement.target();
    const char* name = Algorithm::of(algorithm_).name.c_str();
    kiln_runtime* const opened = runtime().get();
    const kiln_plan* built = nullptr;
    check(call.with_any_layout([&] {
      const nb::gil_scoped_release unlocked;
      return kiln_build(opened, target, name, call.args().data(), call.args().size(), &built);
    }));
    Plan plan(built);
    kiln_plan_release(built);
    std::erase_if(variants_, [&](const Variant& variant) { return variant.plan.get() == plan.get(); });
    return variants_.insert(variants_.begin(), {target.device, call.counts_on_device, std::move(plan)})->plan.get();
  }

  nb::object algorithm_;
  ItemTypes types_{};
  // The release that pickled a plan may have inferred other types for the same iterators, so it accepts any.
  bool unpickled_ = true;
  bool host_;
  bool uses_pool_ = false;
  std::vector<Variant> variants_;
};

template <nb::object (*Body)(nb::handle, Keywords)>
PyObject* vectorcall(PyObject* self, PyObject* const* values, std::size_t positional, PyObject* names) noexcept {
  try {
    if (PyVectorcall_NARGS(positional) != 0) fail(KILN_ERROR_TYPE, "algorithms and plans take keyword arguments only");
    return Body(self, {values, names}).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    raise_in_python(error);
  } catch (const std::exception& error) {
    raise_in_python(Error(KILN_ERROR_SYSTEM, error.what()));
  }
  return nullptr;
}

const PyType_Slot kCallable[] = {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)}, {}};

// Lets Python call a new object with no dictionary of keywords, which a bound `__call__` would cost. The offset is
// known only once nanobind has laid out an instance, and Python 3.11 does not hand the flag on to a subclass.
template <class T>
void set_vectorcall(T* object, vectorcallfunc function, nb::handle self) {
  object->vectorcall = function;
  PyTypeObject* const type = Py_TYPE(self.ptr());
  type->tp_vectorcall_offset = reinterpret_cast<char*>(&object->vectorcall) - reinterpret_cast<char*>(self.ptr());
  if (type->tp_call == PyVectorcall_Call) type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
}

// `rows` are those of kiln._calls.Row.
void define(Algorithm& algorithm, std::string function, const nb::list& rows, const nb::dict& slots) {
  if (algorithm.slots) return;  // Another thread came first.
  algorithm.function = std::move(function);
  for (const nb::handle row : rows) {
    algorithm.parameters.push_back({nb::cast<std::string>(row[0]), nb::cast<std::string>(row[1]),
                                    static_cast<kiln_role>(nb::cast<int>(row[2])), nb::cast<bool>(row[3]),
                                    nb::cast<bool>(row[4]), row[5].is_none() ? nb::object() : nb::object(row[5]),
                                    nb::cast<bool>(row[6]), nb::cast<bool>(row[7])});
  }
  algorithm.slots = slots;
}

}  // namespace

void bind_algorithms(nb::module_& module) {
  module.attr("STREAM") = static_cast<int>(kStream);
  module.attr("SCRATCH") = static_cast<int>(kScratch);
  module.attr("IGNORED") = static_cast<int>(kIgnored);
  nb::class_<Algorithm>(module, "Algorithm", nb::type_slots(kCallable))
      .def("__init__",
           [](nb::pointer_and_handle<Algorithm> self, const std::string& name) {
             (new (self.p) Algorithm)->name = name;
             set_vectorcall(self.p, vectorcall<call_algorithm>, self.h);
           })
      .def_ro("name", &Algorithm::name)
      .def("_reworded", &Algorithm::reworded)
      .def("_define", define);
  nb::class_<NativePlan>(module, "Plan", nb::type_slots(kCallable))
      .def("__init__",
           [](nb::pointer_and_handle<NativePlan> self, nb::handle_t<Algorithm> algorithm,
              const std::vector<std::optional<Type>>& types, bool host) {
             set_vectorcall(new (self.p) NativePlan(algorithm, types, host), vectorcall<NativePlan::call>, self.h);
           })
      .def("_build", &NativePlan::build)
      .def_prop_ro("_types", &NativePlan::types)
      .def_prop_ro("_host", &NativePlan::host);
}

}  // namespace kiln::python
