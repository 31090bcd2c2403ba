#include "binding/memory_order.hpp"

#include <algorithm>
#include <boost/container/static_vector.hpp>

#include "descriptors/algebra.hpp"

namespace kiln::core {
namespace {

using Numbers = boost::container::static_vector<std::int64_t, KILN_MAX_RANK>;

// The state of one view in a frame.
struct ViewState {
  ViewState(Frame& frame, const View& view)
      : head(*reinterpret_cast<jit::StridedHead*>(&frame.storage[view.offset])),
        axes(reinterpret_cast<jit::Axis*>(&head + 1), head.axes) {}

  // The bytes from item 0 to the item `index`, where one of the common axes starts.
  std::int64_t stride_at(std::int64_t index) const {
    const jit::Axis* axis = axes.data();
    for (; index >= axis->extent; ++axis) index /= axis->extent;
    return index * axis->stride;
  }

  jit::StridedHead& head;
  std::span<jit::Axis> axes;
};

// An axis that all the views have. Each has merged those of its neighbouring axes that line up.
struct CommonAxis {
  std::int64_t step;  // in indices, from one of its items to the next
  std::int64_t extent;
  std::int64_t stride;  // in the leading view
};
using CommonAxes = boost::container::static_vector<CommonAxis, KILN_MAX_RANK>;

// There are none unless each view has exactly `count` items, and all can be cut into the same axes.
CommonAxes common_axes(Frame& frame, std::span<const View> views, std::int64_t count) {
  Numbers ends;  // the items in each axis, together with those in the faster ones
  for (const View& view : views) {
    const ViewState state(frame, view);
    std::int64_t items = 1;
    for (const jit::Axis& axis : state.axes) {
      items *= axis.extent;
      if (std::ranges::count(ends, items) > 0) continue;
      if (ends.size() == ends.capacity()) return {};
      ends.push_back(items);
    }
    if (state.head.index != 0 || items != count) return {};
  }
  std::sort(ends.begin(), ends.end());
  CommonAxes axes;
  std::int64_t step = 1;
  for (const std::int64_t end : ends) {
    if (end % step != 0) return {};
    axes.push_back({.step = step, .extent = end / step, .stride = ViewState(frame, views.front()).stride_at(step)});
    step = end;
  }
  return axes;
}

// One view's axes when it takes the common ones in their order, and backwards where their stride is negative.
struct Reordered {
  Reordered(const ViewState& state, const CommonAxes& order) : address(state.head.address) {
    for (const CommonAxis& axis : order) {
      std::int64_t stride = state.stride_at(axis.step);
      if (axis.stride < 0) {
        address += (axis.extent - 1) * stride;
        stride = -stride;
      }
      if (!extents.empty() && stride == __int128_t{strides.back()} * extents.back()) {
        extents.back() *= axis.extent;
      } else {
        extents.push_back(axis.extent);
        strides.push_back(stride);
      }
    }
  }

  void write_to(const ViewState& state) const {
    state.head = {.address = address, .index = 0, .axes = static_cast<int>(extents.size()), .outer_strides = 0};
    for (std::size_t a = 0; a < extents.size(); ++a) {
      state.axes.data()[a] = make_axis(extents[a], strides[a]);
      if (a > 0) state.head.outer_strides |= static_cast<unsigned>(strides[a]);
    }
  }

  const char* address;
  Numbers extents;
  Numbers strides;
};

}  // namespace

MemoryOrder::MemoryOrder(const Operands& operands, const Signature& signature, kiln_target_kind target) {
  const std::vector<Operand>& all = operands.all();
  const auto size = std::ranges::find_if(all, [](const Operand& each) { return each.has(KILN_PARAMETER_ANY_ORDER); });
  if (size == all.end() || size->is_device_count()) return;
  const auto size_index = static_cast<int>(size - all.begin());
  count_offset_ = signature.slots()[size_index].offset;

  std::vector<View> views;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::optional<Extent>& extent = operands.algorithm().extents[i];
    if (!all[i].iterator || !extent || extent->sole_size() != size_index) continue;
    const Views own = views_of(*all[i].iterator);
    if (!own.complete) return;
    for (View view : own.found) {
      view.offset += signature.slots()[i].offset;
      view.stored &= all[i].written;
      views.push_back(view);
    }
  }
  const auto keeps_order = [](const Operand& op) { return op.has(KILN_PARAMETER_FOLD) && !commutes_exactly(op.use); };
  if (views.empty() || std::ranges::any_of(all, keeps_order)) return;
  // The host promises code that is not thread-safe its items in order.
  if (target == KILN_TARGET_HOST && !operands.are_thread_safe()) return;
  // Scattered stores cost more than scattered loads.
  std::ranges::stable_partition(views, &View::stored);
  views_ = std::move(views);
}

void MemoryOrder::reorder(Frame& frame) const {
  std::int64_t count = 0;
  std::memcpy(&count, &frame.storage[count_offset_], sizeof count);
  if (count < 2) return;
  CommonAxes order = common_axes(frame, views_, count);
  // An axis of a broadcast goes last, so that the fastest one moves through memory.
  const auto place = [](const CommonAxis& axis) {
    return std::pair(axis.stride == 0 ? INT64_MAX : std::abs(axis.stride), axis.step);
  };
  const auto comes_first = [&](const CommonAxis& a, const CommonAxis& b) { return place(a) < place(b); };
  const auto runs_backwards = [](const CommonAxis& axis) { return axis.stride < 0; };
  if (std::ranges::is_sorted(order, comes_first) && std::ranges::none_of(order, runs_backwards)) return;
  std::sort(order.begin(), order.end(), comes_first);

  for (const View& view : views_) {
    if (std::ssize(Reordered(ViewState(frame, view), order).extents) > view.rank) return;
  }
  for (const View& view : views_) {
    const ViewState state(frame, view);
    Reordered(state, order).write_to(state);
  }
}

}  // namespace kiln::core
