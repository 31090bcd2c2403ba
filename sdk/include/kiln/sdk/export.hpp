// Derives the plugin ABI's structs from an algorithm's class.
#pragma once

#include <new>
#include <utility>

#include "kiln/sdk/queue.hpp"

namespace kiln {

template <class Algorithm, class Run = decltype(&Algorithm::run)>
struct Exported;

template <class Algorithm, class... Parameters>
struct Exported<Algorithm, void (Algorithm::*)(Queue&, Parameters...) const> {
  static constexpr std::array<kiln_parameter, sizeof...(Parameters)> table{Parameters::row()...};
  static constexpr bool kChecksWithShapes =
      requires(const Shapes& shapes, Parameters... each) { Algorithm::check(shapes, each...); };
  static constexpr bool kChecks = requires { &Algorithm::check; } && !kChecksWithShapes;

  static constexpr const char* description() {
    if constexpr (requires { std::string_view(Algorithm::description); }) return Algorithm::description;
    return nullptr;
  }

  static constexpr auto parameter_descriptions = [] {
    std::array<const char*, table.size()> texts{};
    if constexpr (requires { Algorithm::help[0].parameter; }) {
      for (const Help& help : Algorithm::help) {
        // If this does not compile, `help` names a parameter that `run` does not have.
        const auto row = std::ranges::find(table, std::string_view(help.parameter), &kiln_parameter::name);
        texts.at(row - table.begin()) = help.description;
      }
    }
    return texts;
  }();

  template <class Body>
  static kiln_status guard(const kiln_services* services, Body&& body) noexcept {
    try {
      body();
      return KILN_OK;
    } catch (const ServiceFailure& failure) {
      return failure.status;
    } catch (const Error& error) {
      return services->fail(error.status(), error.what());
    } catch (const std::bad_alloc&) {
      return services->fail(KILN_ERROR_MEMORY, "out of memory");
    } catch (const std::exception& error) {
      return services->fail(KILN_ERROR_PLUGIN, error.what());
    } catch (...) {
      return services->fail(KILN_ERROR_PLUGIN, "it threw an exception of unknown type");
    }
  }

  template <class Call>
  static void with_parameters(const kiln_argument* arguments, Call&& call) {
    const auto decode = []<class P>(P parameter, const kiln_argument& argument) {
      parameter.argument = argument;
      return parameter;
    };
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      call(decode(Parameters{}, arguments[I])...);
    }(std::index_sequence_for<Parameters...>{});
  }

  static std::size_t run(const void* instance, Queue queue, const kiln_argument* arguments) {
    with_parameters(arguments,
                    [&](Parameters... each) { static_cast<const Algorithm*>(instance)->run(queue, each...); });
    return queue.scratch_used();
  }

  static kiln_status describe(const kiln_services* services, const kiln_request* request, kiln_recipe* handle) {
    return guard(services, [&] {
      if (services->size < sizeof(kiln_services)) {
        throw Error(KILN_ERROR_PLUGIN, "it was built against a newer Kiln; rebuild it against this one");
      }
      Recipe recipe({*services, *request, table}, handle);
      Algorithm::describe(recipe);
    });
  }

  static kiln_status create(const kiln_services* services, const kiln_request* request, kiln_module* handle,
                            void** instance) {
    return guard(services, [&] {
      Module module({*services, *request, table}, handle);
      *instance = new Algorithm(module);
    });
  }

  // Flattened, it sheds all that `run` does only for a launch.
  [[gnu::flatten]] static kiln_status scratch_size(const kiln_services* services, const void* instance,
                                                   const kiln_argument* arguments, std::size_t* bytes) {
    return guard(services, [&] { *bytes = run(instance, Queue(*services, arguments), arguments); });
  }

  static kiln_status launch(const kiln_services* services, const void* instance, const kiln_argument* arguments,
                            void* scratch, kiln_queue* queue) {
    return guard(services, [&] { run(instance, Queue(*services, arguments, queue, scratch), arguments); });
  }

  static void destroy(void* instance) { delete static_cast<Algorithm*>(instance); }

  static kiln_status check(const kiln_services* services, const kiln_argument* arguments) {
    return guard(services, [&] {
      if constexpr (kChecks) with_parameters(arguments, Algorithm::check);
    });
  }

  static kiln_status check_with_shapes(const kiln_services* services, const kiln_request* request,
                                       const kiln_argument* arguments) {
    return guard(services, [&] {
      if constexpr (kChecksWithShapes) {
        with_parameters(arguments, [&](Parameters... each) {
          Algorithm::check({*services, *request, table}, each...);
        });
      }
    });
  }

  static constexpr kiln_algorithm entry{sizeof(kiln_algorithm),
                                        Algorithm::name,
                                        table.data(),
                                        table.size(),
                                        describe,
                                        create,
                                        scratch_size,
                                        launch,
                                        destroy,
                                        kChecks ? check : nullptr,
                                        description(),
                                        parameter_descriptions.data(),
                                        kChecksWithShapes ? check_with_shapes : nullptr};
};

template <class... Algorithms>
struct ExportedPlugin {
  static constexpr std::array algorithms{&Exported<Algorithms>::entry...};
  static constexpr kiln_plugin entry(const char* version) {
    return {sizeof(kiln_plugin), KILN_ABI_MAJOR, version, algorithms.data(), algorithms.size(), KILN_JIT_VERSION};
  }
};

}  // namespace kiln

// Exports one or more algorithms. kiln_add_plugin() defines KILN_PLUGIN_VERSION.
#define KILN_PLUGIN(...) \
  constinit const kiln_plugin kiln_plugin_entry = ::kiln::ExportedPlugin<__VA_ARGS__>::entry(KILN_PLUGIN_VERSION);
