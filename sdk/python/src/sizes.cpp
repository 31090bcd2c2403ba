// A call's sizes: numbers, counts that lie in arrays, and those that core infers.
#include "call.hpp"

namespace kiln::python {
namespace {

std::int64_t integer_of(nb::handle object, const char* needed) {
  std::int64_t integer = 0;
  if (nb::try_cast(object, integer, false)) return integer;
  if (PyIndex_Check(object.ptr()) == 0) refuse(needed, object);
  if (!nb::try_cast(checked(PyNumber_Index(object.ptr())), integer)) fail(KILN_ERROR_LIMIT, "it exceeds 64 bits");
  return integer;
}

bool is_device_count(nb::handle object) {
  static const nb::handle device_count = package_function("kiln._arrays", "DeviceCount").release();
  return object.type().is(device_count);
}

// The one item of an array on the host.
std::int64_t item_of(const Array& array) {
  std::optional<std::int64_t> item;
  const auto read_as = [&]<class T>(T number) {
    if (array.type != kiln::type_of<T>().get()) return;
    std::memcpy(&number, array.address, sizeof number);
    if (!std::in_range<std::int64_t>(number)) fail(KILN_ERROR_LIMIT, "it exceeds 64 bits");
    item = number;
  };
  std::apply([&](auto... zeros) { (read_as(zeros), ...); },
             std::tuple<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                        std::uint32_t, std::uint64_t>());
  if (!item) fail(KILN_ERROR_TYPE, "it needs an integer, and was given an array of {}", kiln_type_name(array.type));
  return *item;
}

}  // namespace

bool Call::read_number(std::size_t index) {
  const Parameter& parameter = parameters_[index];
  const nb::handle object = given_[index];
  if (absent(object)) {
    if (parameter.required) args_[index] = placement.launches ? kiln_arg_inferred_size() : kiln_arg_integer(0);
    return true;
  }
  if (parameter.role == KILN_ROLE_SIZE && !PyLong_Check(object.ptr()) && !is_numpy_number(object)) return false;
  args_[index] = kiln_arg_integer(integer_of(object, "an integer"));
  return true;
}

void Call::read_count(std::size_t index) {
  const bool bounded = is_device_count(given_[index]);
  const nb::handle object = bounded ? PyTuple_GET_ITEM(given_[index].ptr(), 0) : given_[index];
  const std::int64_t bound =
      bounded ? integer_of(PyTuple_GET_ITEM(given_[index].ptr(), 1), "an integer for its bound") : KILN_UNKNOWN_LENGTH;
  if (bounded && bound < 0) fail(KILN_ERROR_ARGUMENT, "its bound is negative: {}", bound);

  Array& array = operands_[index].array;
  if (!array.read(object, placement, Array::kValue)) {
    args_[index] = kiln_arg_integer(integer_of(given_[index], "an integer, or an array of one integer"));
    return;
  }
  if (array.size != 1 && (placement.launches || array.size != 0))
    fail(KILN_ERROR_ARGUMENT, "it needs one item, and was given {}", array.size);

  // On the host, core reads the count itself, so that a program meets the same rules on both targets.
  const bool on_device = parameters_[index].on_device;
  if (array.device == kHost && !(on_device && placement.target().kind == KILN_TARGET_HOST)) {
    const std::int64_t count = array.size == 1 ? item_of(array) : 0;
    if (bounded && count > bound) fail(KILN_ERROR_ARGUMENT, "it is {}, and its bound is {}", count, bound);
    args_[index] = kiln_arg_integer(count);
  } else if (!on_device && PyIndex_Check(given_[index].ptr()) != 0) {
    // A tensor converts to an integer by waiting for the GPU, which is all that such a parameter allows.
    args_[index] = kiln_arg_integer(integer_of(object, "an integer"));
  } else {
    args_[index] = kiln_arg_device_count(array.type, array.address, placement.launches ? bound : 0);
    counts_on_device |= 1U << index;
  }
}

}  // namespace kiln::python
