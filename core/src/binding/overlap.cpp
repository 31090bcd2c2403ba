#include "binding/overlap.hpp"

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <numeric>

#include "kiln/c/iterator.h"

namespace kiln::core {
namespace {

// The search for a shared byte gives up after this many steps. Slices of one array take a few.
constexpr int kMostSteps = 20000;

// One axis of a grid of addresses. Its stride is never negative.
struct Term {
  std::int64_t stride;
  std::int64_t extent;

  std::int64_t reach() const { return stride * (extent - 1); }
};
using Terms = boost::container::static_vector<Term, 2 * KILN_MAX_RANK>;

// The addresses of the items that are touched: `lowest`, plus a multiple of each stride.
struct Grid {
  explicit Grid(Access access) {
    const Region& region = access.region;
    const std::int64_t count = access.count == 0 ? 0 : region.scattered.value_or(access.count);
    empty = count == 0;
    std::int64_t first = region.direction > 0 ? region.origin : region.origin - (count - 1);
    std::int64_t last = first + (count - 1);
    lowest = region.address;
    // A range that starts or ends within a row counts as whole rows.
    for (std::size_t a = 0; a + 1 < region.axes.size(); ++a) {
      const jit::Axis& axis = region.axes[a];
      const bool one_row = first / axis.extent == last / axis.extent;
      add(axis.stride, one_row ? first % axis.extent : 0, one_row ? last % axis.extent : axis.extent - 1);
      first /= axis.extent;
      last /= axis.extent;
    }
    add(region.axes.empty() ? static_cast<std::int64_t>(region.type->size) : region.axes.back().stride, first, last);
  }

  void add(std::int64_t stride, std::int64_t first, std::int64_t last) {
    lowest += static_cast<std::uintptr_t>(stride) * (stride < 0 ? last : first);
    if (last > first) terms.push_back({std::abs(stride), last - first + 1});
  }

  std::uintptr_t highest() const {
    return std::accumulate(terms.begin(), terms.end(), lowest, [](auto sum, const Term& t) { return sum + t.reach(); });
  }

  // Whether objects of `size` bytes at these addresses lie apart: each stride steps over all that the smaller ones
  // span.
  bool lie_apart(std::int64_t size) {
    std::ranges::sort(terms, {}, &Term::stride);
    for (const Term& term : terms) {
      if (term.stride < size) return false;
      size += term.reach();
    }
    return true;
  }

  bool empty;
  std::uintptr_t lowest;
  Terms terms;
};

// Whether some sum of a multiple of each term's stride lies in [low, high]. The terms come largest stride first.
bool reaches(std::span<const Term> terms, std::int64_t low, std::int64_t high, int& steps) {
  if (high < 0) return false;
  if (low <= 0) return true;
  std::int64_t divisor = 0;
  std::int64_t most = 0;
  for (const Term& term : terms) divisor = std::gcd(divisor, term.stride), most += term.reach();
  if (most < low || high / divisor * divisor < low) return false;

  const Term& term = terms.front();
  const std::int64_t least = std::max<std::int64_t>(low - (most - term.reach()), 0);
  const std::int64_t last = std::min(high / term.stride, term.extent - 1);
  for (std::int64_t k = (least + term.stride - 1) / term.stride; k <= last; ++k) {
    if (++steps > kMostSteps) return true;
    if (reaches(terms.subspan(1), low - k * term.stride, high - k * term.stride, steps)) return true;
  }
  return false;
}

// The terms of both, largest stride first. Those of equal stride become one.
Terms merged(const Grid& a, const Grid& b) {
  Terms terms;
  for (const Grid* grid : {&a, &b}) {
    for (const Term& term : grid->terms) {
      const auto equal = std::ranges::find(terms, term.stride, &Term::stride);
      if (equal != terms.end()) {
        equal->extent += term.extent - 1;
      } else if (term.stride > 0) {
        terms.push_back(term);
      }
    }
  }
  std::ranges::sort(terms, std::greater(), &Term::stride);
  return terms;
}

}  // namespace

Range range_of(Access access) {
  const Grid grid(access);
  return grid.empty ? Range() : Range{grid.lowest, grid.highest() + access.region.type->size};
}

// Counting up from the lowest item of `a` and down from the highest of `b`, two items meet where the steps of both add
// up to about the distance between those.
bool overlap(Access a, Access b) {
  if (!range_of(a).meets(range_of(b))) return false;
  const Grid of_a(a);
  const Grid of_b(b);
  const Terms terms = merged(of_a, of_b);
  const auto distance = static_cast<std::int64_t>(of_b.highest() - of_a.lowest);
  int steps = 0;
  for (const ByteSpan& x : a.region.type->used) {
    for (const ByteSpan& y : b.region.type->used) {
      const std::int64_t low = distance + y.begin - x.end + 1;
      const std::int64_t high = distance + y.end - x.begin - 1;
      if (reaches({terms.data(), terms.size()}, low, high, steps)) return true;
    }
  }
  return false;
}

bool overlaps_itself(Access access) {
  Grid grid(access);
  return !grid.empty && !grid.lie_apart(static_cast<std::int64_t>(access.region.type->size));
}

bool in_step(Access a, Access b) {
  const Region& x = a.region;
  const Region& y = b.region;
  if (x.scattered || y.scattered) return false;
  const auto step = [](const Region& region) {
    return region.direction * (region.axes.empty() ? static_cast<long long>(region.type->size) : region.axes[0].stride);
  };
  const auto same_axis = [](const jit::Axis& p, const jit::Axis& q) {
    return p.extent == q.extent && p.stride == q.stride;
  };
  const bool same_walk =
      x.axes.size() <= 1 && y.axes.size() <= 1
          ? step(x) == step(y) || std::max(a.count, b.count) == 1
          : x.origin == y.origin && x.direction == y.direction && std::ranges::equal(x.axes, y.axes, same_axis);
  if (!same_walk) return false;

  // The two items of each index, taken as one object, must lie apart from those of the others.
  const Range first_a = range_of({x, 1});
  const Range first_b = range_of({y, 1});
  const std::uintptr_t size = std::max(first_a.end, first_b.end) - std::min(first_a.begin, first_b.begin);
  return Grid(Access{x, std::max(a.count, b.count)}).lie_apart(static_cast<std::int64_t>(size));
}

}  // namespace kiln::core
