#include "cuda/architecture.hpp"

#include <algorithm>
#include <array>

#include "cuda/compilers.hpp"

namespace kiln::core::cuda {
namespace {

// Every release of CUDA 13 builds these. Asking NVRTC means loading it, which a call that is cached should not pay for.
constexpr std::array kAlwaysBuildable{75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};

}  // namespace

int shared_limit(int arch) {
  if (arch < 80) return 64 << 10;
  if (arch == 80 || arch == 87) return 163 << 10;
  return (arch >= 90 && arch < 120 ? 227 : 99) << 10;
}

std::vector<int> compatible_architectures(int arch) {
  std::vector<int> all;
  for (int each = arch; each >= std::max(arch / 10 * 10, kOldestArch); --each) all.push_back(each);
  return all;
}

int nearest_buildable(const Toolkit& toolkit, int arch) {
  if (toolkit.id.empty() || std::ranges::binary_search(kAlwaysBuildable, arch)) return arch;
  const std::vector<int> compatible = compatible_architectures(arch);
  const auto found = std::ranges::find_first_of(compatible, supported_architectures(toolkit));
  return found != compatible.end() ? *found : arch;
}

}  // namespace kiln::core::cuda
