// Kiln's C++ API: a thin layer over kiln/kiln.h that owns its handles and throws kiln::Error.
// Types, operators, iterators and plans are immutable, cheap to copy, and safe to share between threads.
#pragma once

#include "kiln/cpp/buffer.hpp"
#include "kiln/cpp/call.hpp"
#include "kiln/cpp/iterator.hpp"
#include "kiln/cpp/operator.hpp"
#include "kiln/cpp/plugins.hpp"
#include "kiln/cpp/runtime.hpp"
#include "kiln/cpp/type.hpp"
