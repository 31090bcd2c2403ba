// NumPy's C API. Its table of functions is shared by all files, and defined in the one that sets KILN_IMPORTS_NUMPY.
#pragma once

#include "python.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL kiln_numpy_api
#ifndef KILN_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>
