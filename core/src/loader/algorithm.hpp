#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kiln/plugin.h"
#include "loader/constants.hpp"
#include "loader/extent.hpp"

namespace kiln::core {

// A plugin's algorithm, with its table checked. It keeps the plugin loaded.
class Algorithm {
 public:
  static constexpr int kNone = -1;

  Algorithm(const kiln_algorithm& declared, std::string plugin_version, std::filesystem::path plugin_file,
            std::shared_ptr<const void> library);

  // The index of a parameter, or kNone. `parameter` may be null.
  int find(const char* parameter) const;

  // Calls one of the plugin's functions, and throws the error that it recorded or let escape.
  template <class Function, class... Args>
  void call(Function kiln_algorithm::*function, Args... args) const {
    kiln_status status = KILN_OK;
    try {
      status = (entry.*function)(args...);
    } catch (...) {
      throw_escaped();
    }
    if (status != KILN_OK) throw_recorded(status);
  }

  void destroy(void* instance) const noexcept;

  kiln_algorithm entry;
  std::string name;
  std::string version;
  std::filesystem::path file;
  std::vector<kiln_parameter> parameters;
  std::vector<std::optional<Extent>> extents;  // of each parameter, where the table gives one
  std::vector<const char*> descriptions;       // of each parameter; never null
  Constants constants{reinterpret_cast<const void*>(entry.describe)};

 private:
  void check_parameter(const kiln_parameter& parameter) const;
  void check_type_name(const char* type) const;
  [[noreturn]] void throw_escaped() const;
  [[noreturn]] void throw_recorded(kiln_status status) const;

  std::shared_ptr<const void> library_;
};

using AlgorithmRef = std::shared_ptr<const Algorithm>;

inline bool has_trait(const kiln_parameter& parameter, std::uint32_t trait) { return (parameter.traits & trait) != 0; }

}  // namespace kiln::core
