#include "descriptors/iterators.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/error.hpp"
#include "descriptors/views.hpp"

namespace kiln::core {
namespace {

IteratorBuilder in_memory(const char* kind, const char* header, const Type& type, const void* address) {
  check_aligned(type, address);
  IteratorBuilder builder(kind, &type, header);
  builder.code().readable = builder.code().writable = builder.code().addressable = true;
  builder.code().stored_size = builder.code().narrowest = type.size;
  builder.footprint().regions.push_back({&type, reinterpret_cast<std::uintptr_t>(address), {}});
  return builder;
}

const TypeRef& type_of_part(const kiln_iterator& part) {
  if (!part.code->type) {
    fail(KILN_ERROR_TYPE, "a discard or an output transform needs a type to be inside a zip or an output transform");
  }
  return part.code->type;
}

void check_access(bool has, const kiln_iterator& part, const char* role, const char* access) {
  if (!has) fail(KILN_ERROR_TYPE, "{} must be {}, and {} is not", role, access, part.code->description());
}

void inherit_access(IteratorCode& code, const IteratorCode& base) {
  code.readable = base.readable;
  code.writable = base.writable;
  code.addressable = base.addressable;
}

// The bytes of the number 1.
std::uint64_t one(const Type& type) {
  if (type.is(KILN_FLOAT64)) return std::bit_cast<std::uint64_t>(1.0);
  if (type.is(KILN_FLOAT32)) return std::bit_cast<std::uint32_t>(1.0F);
  if (type.is_half()) return type.is(KILN_FLOAT16) ? 0x3c00 : 0x3f80;
  return 1;
}

// The fewest axes that visit the same items, fastest first.
std::vector<jit::Axis> simplify(const Type& type, std::span<const std::int64_t> shape,
                                std::span<const std::int64_t> strides) {
  std::vector<jit::Axis> axes;
  const bool empty = std::ranges::count(shape, 0) > 0;
  std::int64_t items = 1;
  for (std::size_t a = shape.size(); a-- > 0;) {
    if (shape[a] < 0) fail(KILN_ERROR_ARGUMENT, "shape[{}] is negative: {}", a, shape[a]);
    if (empty || shape[a] == 1) continue;
    if (strides[a] % static_cast<std::int64_t>(type.alignment) != 0) {
      fail(KILN_ERROR_ARGUMENT, "strides[{}] is {} bytes, and {} needs a multiple of {}", a, strides[a], type.name,
           type.alignment);
    }
    if (__builtin_mul_overflow(items, shape[a], &items)) fail(KILN_ERROR_LIMIT, "the shape has over 2^63 items");
    if (!axes.empty() && strides[a] == __int128_t{axes.back().stride} * axes.back().extent) {
      axes.back().extent *= shape[a];
    } else {
      axes.push_back({shape[a], strides[a], 0, 0});
    }
  }
  for (jit::Axis& axis : axes) axis = make_axis(axis.extent, axis.stride);
  if (axes.empty()) axes.push_back({1, static_cast<std::int64_t>(type.size), 0, 0});
  return axes;
}

}  // namespace

IteratorRef pointer_iterator(const Type& type, const void* address) {
  IteratorBuilder builder = in_memory("Pointer", "iterators.hpp", type, address);
  builder.append_position(reinterpret_cast<std::intptr_t>(address), static_cast<std::int64_t>(type.size));
  return builder.finish();
}

IteratorRef cache_modified_iterator(const Type& type, const void* address, kiln_load load) {
  if (static_cast<unsigned>(load) > KILN_LOAD_READ_ONLY) fail(KILN_ERROR_ARGUMENT, "load is not a kiln_load");
  IteratorBuilder builder = in_memory("CacheModified", "cache_modified.hpp", type, address);
  builder.code().variant = load;
  builder.code().writable = builder.code().addressable = false;
  builder.append_position(reinterpret_cast<std::intptr_t>(address), static_cast<std::int64_t>(type.size));
  return builder.finish();
}

IteratorRef strided_iterator(const Type& type, const void* address, std::span<const std::int64_t> shape,
                             std::span<const std::int64_t> strides) {
  if (shape.size() > KILN_MAX_RANK)
    fail(KILN_ERROR_LIMIT, "rank {} exceeds the limit of {}", shape.size(), KILN_MAX_RANK);
  std::vector<jit::Axis> axes = simplify(type, shape, strides);
  jit::StridedHead head{static_cast<const char*>(address), 0, static_cast<int>(axes.size()), 0};
  for (std::size_t a = 1; a < axes.size(); ++a) head.outer_strides |= static_cast<unsigned>(axes[a].stride);

  IteratorBuilder builder = in_memory("Strided", "strided.hpp", type, address);
  std::int64_t items = std::ranges::count(shape, 0) > 0 ? 0 : 1;
  for (const jit::Axis& axis : axes) items *= axis.extent;
  builder.footprint().bounds = {0, items};
  builder.footprint().regions.front().axes = axes;
  axes.resize(std::max<std::size_t>(shape.size(), 1));
  builder.code().variant = static_cast<int>(axes.size());
  builder.code().steps.push_back({offsetof(jit::StridedHead, index), 1});
  builder.append(&head, sizeof head);
  builder.append(axes.data(), axes.size() * sizeof(jit::Axis));
  return builder.finish();
}

IteratorRef counting_iterator(const Type& type, const void* start, const void* step) {
  if (!type.is_integer() && type.category != Category::real) {
    fail(KILN_ERROR_TYPE, "a counting iterator counts in integers or floats, not in {}", describe(type));
  }
  const std::array<std::uint64_t, 2> defaults{0, one(type)};
  IteratorBuilder builder("Counting", &type);
  builder.code().readable = true;
  builder.append_position(0, 1);
  builder.append(start != nullptr ? start : &defaults.front(), type.size);
  builder.append(step != nullptr ? step : &defaults.back(), type.size);
  return builder.finish();
}

IteratorRef constant_iterator(const Type& type, const void* value) {
  IteratorBuilder builder("Constant", &type);
  builder.code().readable = true;
  builder.append(&required(static_cast<const char*>(value), "value"), type.size, type.alignment);
  return builder.finish();
}

IteratorRef discard_iterator(const Type* type) {
  IteratorBuilder builder("Discard", type);
  builder.code().writable = true;
  builder.append_position(0, 0);  // Every leaf has some state, so the limit on state bounds the size of a tree.
  return builder.finish();
}

IteratorRef transform_iterator(const kiln_iterator& base, const kiln_operator& op, const Type* type) {
  check_access(base.code->readable, base, "the base of a transform", "readable");
  const TypeRef& taken = base.code->type;
  OperatorUse use = type != nullptr ? OperatorUse{op.code, type, {taken}} : yielding_use(op.code, {taken}, taken);
  IteratorBuilder builder("Transform", use.result);
  builder.code().readable = true;
  builder.add(base);
  builder.add(op, std::move(use));
  return builder.finish();
}

IteratorRef transform_output_iterator(const kiln_iterator& base, const kiln_operator& op, const Type* type) {
  check_access(base.code->writable, base, "the base of an output transform", "writable");
  OperatorUse use{op.code, type_of_part(base), {}};
  if (type != nullptr) {
    use.arguments = {type};
  } else if (op.code->takes_untyped_pointers()) {
    fail(KILN_ERROR_TYPE, "Kiln cannot tell which type {} takes: give the iterator its type", op.code->description());
  }
  IteratorBuilder builder("Transform", type);
  builder.code().writable = true;
  builder.add(base);
  builder.add(op, std::move(use));
  return builder.finish();
}

IteratorRef zip_iterator(std::span<const kiln_iterator* const> parts, const Type* type) {
  std::vector<TypeField> fields;
  for (const kiln_iterator* part : parts) {
    fields.push_back({fmt::format("_{}", fields.size()), type_of_part(required(part, "a part")), KILN_NEXT_OFFSET});
  }
  const TypeRef plain = struct_type("Zip", fields);
  const auto same_type = [](const TypeField& a, const TypeField& b) { return *a.type == *b.type; };
  if (type != nullptr && !std::ranges::equal(type->fields, fields, same_type)) {
    fail(KILN_ERROR_TYPE, "{} does not have the fields of {}", describe(*type), describe(*plain));
  }
  IteratorBuilder builder("Zip", type != nullptr ? type : plain, "zip.hpp");
  builder.code().readable = std::ranges::all_of(parts, [](const auto* part) { return part->code->readable; });
  builder.code().writable = std::ranges::all_of(parts, [](const auto* part) { return part->code->writable; });
  for (std::size_t i = 0; i < parts.size(); ++i) {
    builder.add(*parts[i]);
    const std::size_t added = parts[i]->footprint.regions.size();
    for (Region& region : std::span(builder.footprint().regions).last(added)) region.part = static_cast<int>(i);
  }
  return builder.finish();
}

IteratorRef permutation_iterator(const kiln_iterator& values, const kiln_iterator& indices) {
  check_access(indices.code->readable && indices.code->type->is_integer(), indices, "the indices of a permutation",
               "readable integers");
  IteratorBuilder builder("Permutation", values.code->type, "permutation.hpp");
  inherit_access(builder.code(), *values.code);
  const std::optional<std::int64_t> length = values.footprint.length();
  if (length) {
    builder.code().variant = 1;
    builder.append(&*length, sizeof *length);
  }
  builder.add(values, 0);
  builder.add(indices);
  std::vector<Region>& regions = builder.footprint().regions;
  for (Region& region : regions) region.stored = false;
  // With no length, there is no telling which of the values are reached.
  for (Region region : length ? values.footprint.regions : std::vector<Region>()) {
    if (!region.scattered) region.scattered = length;
    regions.push_back(std::move(region));
  }
  builder.code().stored_size = builder.code().narrowest = 0;  // Nothing is gained from wider packs.
  return builder.finish();
}

IteratorRef reverse_iterator(const kiln_iterator& base, std::int64_t count) {
  if (count < 0) fail(KILN_ERROR_ARGUMENT, "the count of a reverse is negative: {}", count);
  IteratorBuilder builder("Reverse", base.code->type);
  inherit_access(builder.code(), *base.code);
  builder.add(*offset_iterator(base, count - 1), -1);
  return builder.finish();
}

IteratorRef custom_iterator(const Type& type, const kiln_operator* read, const kiln_operator* write) {
  if (read == nullptr && write == nullptr) fail(KILN_ERROR_ARGUMENT, "a custom iterator needs `read` or `write`");
  const TypeRef& index = scalar_type(KILN_INT64);
  IteratorBuilder builder("Custom", &type);
  builder.code().readable = read != nullptr;
  builder.code().writable = write != nullptr;
  builder.append_position(0, 1);
  if (read != nullptr) builder.add(*read, {read->code, &type, {index}});
  if (write != nullptr) builder.add(*write, {write->code, nullptr, {index, &type}});
  return builder.finish();
}

}  // namespace kiln::core
