#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "kiln/plugin.h"

namespace kiln::core {

// A plugin's algorithm, with its table checked. It keeps the plugin loaded.
class Algorithm {
 public:
  static constexpr int kNone = -1;

  Algorithm(const kiln_algorithm& declared, std::string plugin_version, std::filesystem::path plugin_file,
            std::shared_ptr<const void> library);

  // The index of a parameter, or kNone. `parameter` may be null.
  int find(const char* parameter) const;

  // Throws the error that one of the plugin's functions recorded.
  void check(kiln_status status) const {
    if (status != KILN_OK) throw_recorded(status);
  }

  kiln_algorithm entry;
  std::string name;
  std::string version;
  std::filesystem::path file;
  std::vector<kiln_parameter> parameters;

 private:
  void check_parameter(const kiln_parameter& parameter) const;
  void check_type_name(const char* type) const;
  [[noreturn]] void throw_recorded(kiln_status status) const;

  std::shared_ptr<const void> library_;
};

}  // namespace kiln::core
