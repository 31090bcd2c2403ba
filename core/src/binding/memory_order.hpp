// Lets a call walk its views in the order of their memory, where it cannot show in which order the items come. A sum of
// a transposed matrix then reads one flat array. It only permutes the axes in the views' state, so kernels see nothing
// but other views.
#pragma once

#include "binding/signature.hpp"
#include "descriptors/views.hpp"

namespace kiln::core {

class MemoryOrder {
 public:
  MemoryOrder(const Operands& operands, const Signature& signature, kiln_target_kind target);

  // Rewrites the views in a filled frame, all in the same way, or else leaves them all alone. It does not allocate.
  void apply(Frame& frame) const {
    if (!views_.empty()) reorder(frame);
  }

 private:
  void reorder(Frame& frame) const;

  std::size_t count_offset_ = 0;  // in a frame, of the size that has KILN_PARAMETER_ANY_ORDER
  // Their offsets are in a frame too, and the one whose order counts comes first. There are none if no launch of the
  // plan may be reordered.
  std::vector<View> views_;
};

}  // namespace kiln::core
