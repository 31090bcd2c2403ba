#include "visit.hpp"

void run(kiln::arg::items items, kiln::Count n, kiln::arg::op op) {
  for (kiln::Count i = 0; i < n; ++i) visit(items, i, op);
}
