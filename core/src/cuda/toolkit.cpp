#include "cuda/toolkit.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/build_id.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"

namespace kiln::core::cuda {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> roots(const Settings& settings) {
  if (!settings.cuda_root.empty()) return {settings.cuda_root};
  std::vector<fs::path> all{KILN_BUILT_WITH_CUDA_ROOT};
  const char* home = secure_getenv("CUDA_HOME");
  if (home != nullptr && (*home == '/' || std::string_view(home).starts_with("~/"))) all.push_back(user_path(home));
  all.emplace_back("/usr/local/cuda");
  return all;
}

bool present(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

}  // namespace

Toolkit::Toolkit(const Settings& settings) {
  for (const fs::path& candidate : roots(settings)) {
    root = candidate;
    const fs::path libraries = root / (present(root / "lib64") ? "lib64" : "lib");
    nvrtc = libraries / "libnvrtc.so.13";
    nvjitlink = libraries / "libnvJitLink.so.13";
    const fs::path cccl_version = root / "include/cccl/cuda/std/__cccl/version.h";
    const std::array parts{nvrtc, nvjitlink, cccl_version, root / "include/cuda_fp16.h"};
    if (const auto* missing = std::ranges::find_if_not(parts, present); missing != parts.end()) {
      problem += fmt::format("\n  there is no {}", missing->string());
      continue;
    }
    include_flags = {"-I" + (root / "include").string(), "-I" + (root / "include/cccl").string()};
    id = fmt::format("nvrtc {}, nvJitLink {}, cccl {}", build_id(nvrtc), build_id(nvjitlink),
                     hash_bytes(read_file(cccl_version)).tag());
    return;
  }
}

void Toolkit::require() const {
  if (!id.empty()) return;
  fail(KILN_ERROR_TOOLCHAIN,
       "this build is not in the cache, and compiling it needs NVRTC, nvJitLink and the headers of CUDA 13. Set "
       "KILN_CUDA_ROOT to a toolkit, or to the folder nvidia/cu13 of NVIDIA's wheels.{}",
       problem);
}

}  // namespace kiln::core::cuda
