#include "descriptors/footprint.hpp"

#include <algorithm>

namespace kiln::core {
namespace {

std::int64_t saturated(__int128_t number) { return std::clamp<__int128_t>(number, INT64_MIN, INT64_MAX); }

}  // namespace

std::optional<std::int64_t> Footprint::length() const {
  if (!bounds) return std::nullopt;
  return bounds->first > 0 ? 0 : std::max<std::int64_t>(bounds->end, 0);
}

void Footprint::move(std::int64_t offset, int direction) {
  const __int128_t shift = offset;
  if (bounds && direction > 0) bounds = {saturated(bounds->first - shift), saturated(bounds->end - shift)};
  if (bounds && direction < 0) bounds = {saturated(shift + 1 - bounds->end), saturated(shift + 1 - bounds->first)};
  for (Region& region : regions) {
    if (region.scattered) continue;
    region.origin = saturated(region.origin + region.direction * shift);
    region.direction *= direction;
  }
}

void Footprint::join(const Footprint& part) {
  uneven |= part.uneven || (bounds && part.bounds && length() != part.length());
  if (bounds && part.bounds)
    bounds = {std::max(bounds->first, part.bounds->first), std::min(bounds->end, part.bounds->end)};
  if (!bounds) bounds = part.bounds;
  regions.insert(regions.end(), part.regions.begin(), part.regions.end());
}

}  // namespace kiln::core
