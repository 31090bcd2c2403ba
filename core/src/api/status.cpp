#include <array>

#include "base/error.hpp"

const char* kiln_last_error() { return kiln::core::recorded_error(); }

const char* kiln_status_name(kiln_status status) {
  static constexpr std::array<const char*, KILN_ERROR_FAULT + 1> kNames{"KILN_OK",
                                                                        "KILN_ERROR_ARGUMENT",
                                                                        "KILN_ERROR_TYPE",
                                                                        "KILN_ERROR_LIMIT",
                                                                        "KILN_ERROR_OVERLAP",
                                                                        "KILN_ERROR_SCRATCH",
                                                                        "KILN_ERROR_COMPILE",
                                                                        "KILN_ERROR_LINK",
                                                                        "KILN_ERROR_NOT_FOUND",
                                                                        "KILN_ERROR_PLUGIN",
                                                                        "KILN_ERROR_UNSUPPORTED",
                                                                        "KILN_ERROR_TOOLCHAIN",
                                                                        "KILN_ERROR_NO_DEVICE",
                                                                        "KILN_ERROR_DRIVER",
                                                                        "KILN_ERROR_MEMORY",
                                                                        "KILN_ERROR_SYSTEM",
                                                                        "KILN_ERROR_FAULT"};
  return static_cast<std::size_t>(status) < kNames.size() ? kNames[status] : "not a kiln_status";
}

const char* kiln_version() { return KILN_VERSION; }
