#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// How each run is scanned. The fields mean what those of SegmentedScanOptions do.
struct ScanByKeyOptions {
  InitialArg init = {};
  bool exclusive = false;
  bool reverse = false;
};

// Scans the values of each run of neighbouring keys for which `equal(key, next_key)` holds. `values_out` may be
// `values_in`.
inline void scan_by_key(const Executor& on, InputArg keys_in, InputArg values_in, OutputArg values_out, SizeArg n,
                        OperatorArg op, const ScanByKeyOptions& options = {}, OperatorArg equal = KILN_EQUAL_TO) {
  on.run("scan_by_key", keys_in, values_in, values_out, n, op, equal, options.init, options.exclusive, options.reverse);
}

}  // namespace kiln
