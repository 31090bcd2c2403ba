#include <algorithm>

#include "kiln/device/host.hpp"
#include "kiln/device/room.hpp"

void run(kiln::arg::in in, kiln::arg::out out, kiln::arg::count_out count_out, kiln::Count n, kiln::arg::op keep) {
  const auto copy_kept = [&](const auto& to) {
    return std::copy_if(kiln::read(in, 0), kiln::read(in, n), kiln::write(to, 0), keep).i;
  };
  count_out.store(0, kiln::writing_at_most(n, copy_kept, out));
}
