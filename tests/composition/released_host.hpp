#include <algorithm>

#include "kiln/device/host.hpp"

void run(kiln::arg::in in, kiln::arg::out out, kiln::arg::count_out count_out, kiln::Count n, kiln::arg::op keep) {
  count_out.store(0, std::copy_if(kiln::read(in, 0), kiln::read(in, n), kiln::write(out, 0), keep).i);
}
