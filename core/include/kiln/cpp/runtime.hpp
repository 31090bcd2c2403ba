#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "kiln/cpp/call.hpp"

namespace kiln {

// Pairs such as {"KILN_CACHE_DIR", "/scratch/kiln"}. They override the environment.
using Settings = std::vector<std::pair<std::string, std::string>>;

// Finds plugins and keeps built plans. One serves a whole program, from any number of threads.
class Runtime {
 public:
  Runtime() : Runtime(Settings()) {}
  explicit Runtime(std::initializer_list<Settings::value_type> settings) : Runtime(Settings(settings)) {}
  explicit Runtime(const Settings& settings) {
    std::vector<kiln_setting> plain;
    plain.reserve(settings.size());
    for (const auto& [name, value] : settings) plain.push_back({name.c_str(), value.c_str()});
    kiln_runtime* opened = nullptr;
    check(kiln_runtime_open(plain.data(), plain.size(), &opened));
    runtime_.reset(opened);
  }

  Executor on(kiln_target target, kiln_stream stream = nullptr) const { return {get(), target, stream}; }
  Executor cuda(kiln_stream stream = nullptr) const { return on(kiln_target_cuda(), stream); }
  Executor host() const { return on(kiln_target_host()); }

  void load_plugin(const std::string& file) const { check(kiln_runtime_load_plugin(get(), file.c_str())); }

  kiln_algorithm_info algorithm(const std::string& name) const {
    kiln_algorithm_info info{};
    info.size = sizeof info;
    check(kiln_runtime_algorithm(get(), name.c_str(), &info));
    return info;
  }

  kiln_counters counters() const {
    kiln_counters counters{};
    counters.size = sizeof counters;
    check(kiln_runtime_counters(get(), &counters));
    return counters;
  }

  kiln_runtime* get() const noexcept { return runtime_.get(); }

 private:
  std::unique_ptr<kiln_runtime, void (*)(kiln_runtime*)> runtime_{nullptr, kiln_runtime_close};
};

// Describes a GPU. Throws KILN_ERROR_NO_DEVICE, with the reason, if there is none.
inline kiln_device_info device(int ordinal = KILN_CURRENT_DEVICE) {
  kiln_device_info info{};
  info.size = sizeof info;
  check(kiln_device(ordinal, &info));
  return info;
}

}  // namespace kiln
