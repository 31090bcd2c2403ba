// Reading other libraries' arrays and scalars.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <cstring>

#include "dlpack.hpp"
#include "placement.hpp"

namespace kiln::python {

// Values and state, which are usually too small to allocate for.
using Bytes = boost::container::small_vector<char, 128>;

inline void append(Bytes& bytes, const void* data, std::size_t size) {
  bytes.resize(bytes.size() + size, boost::container::default_init);
  std::memcpy(bytes.data() + bytes.size() - size, data, size);
}

// A view that owns nothing. Its items count in row-major order, whatever its shape.
struct Array {
  // Leaves the axes uninitialised, which a call would otherwise pay for in every parameter.
  Array() {}  // NOLINT(modernize-use-equals-default)

  // What the caller does with the array, which decides how much of it must be read.
  enum Use {
    kView,     // It needs the shape and strides as they are.
    kPointer,  // It takes a contiguous array as a pointer, so such an array may be described as having one axis.
    kScratch,  // The same, and the items' values do not matter.
    kValue     // Like kPointer, but it copies the item of a host array, which then has no say in the placement.
  };

  // False if `object` is no array. The array's device and stream are added to `placement`.
  bool read(nb::handle object, Placement& placement, Use use = kView);

  // The items of a contiguous array, and those of any.
  kiln_arg pointer() const { return kiln_arg_array(stored, address, size); }
  Iterator strided() const {
    return Iterator(kiln_iterator_strided, stored, address, static_cast<std::size_t>(rank), shape.data(),
                    strides.data());
  }

  // Appends the address, shape and strides, as a Python operator's state holds them.
  void append_to(Bytes& bytes) const {
    append(bytes, &address, sizeof address);
    for (const auto* axes : {&shape, &strides}) append(bytes, axes->data(), rank * 8);
  }

  const kiln_type* type = nullptr;
  const kiln_type* stored = nullptr;  // an equal type, which also knows whether a struct's gaps are padding
  const char* address = nullptr;
  std::int64_t size = 0;
  std::int64_t item_size = 0;
  int device = kHost;
  nb::dlpack::dtype_code tensor_code{};  // the kind of its type, if it came by DLPack as every tensor does
  bool readonly = false;
  bool contiguous = true;
  // Whether its strides would keep it contiguous at other sizes, unlike those of a column of one row. This chooses the
  // build, which then does not depend on the size.
  bool dense = true;
  int rank = 0;
  std::array<std::int64_t, KILN_MAX_RANK> shape;
  std::array<std::int64_t, KILN_MAX_RANK> strides;  // in bytes
};

// Whether `object` is a Python number or tuple, which has no dtype of its own.
bool is_plain(nb::handle object);

// Whether `object` is a NumPy scalar, or a NumPy array with no axes.
bool is_numpy_number(nb::handle object);

// Appends the bytes of a NumPy scalar, or of a Python number at its widest, and returns their type. Null for all else.
const kiln_type* read_scalar(nb::handle object, Bytes& bytes);

// Appends a plain value as `type`, or throws if it does not fit.
void convert_plain(nb::handle object, const kiln_type* type, Bytes& bytes);

}  // namespace kiln::python
