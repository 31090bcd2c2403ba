// The state of an N-dimensional view. The host writes it and the kernel reads it.
#pragma once

namespace kiln::jit {

// i / extent is the high half of i * magic, shifted right.
struct Axis {
  long long extent;
  long long stride;
  unsigned long long magic;
  long long shift;
};

// Its axes follow it, fastest first. Those of extent 1 are dropped and neighbours that line up are merged, so `axes`
// may be fewer than the rank that the code was built for. It is at least 1.
struct StridedHead {
  const char* address;
  long long index;
  int axes;
  unsigned outer_strides;  // the bitwise or of all strides but the first
};

}  // namespace kiln::jit
