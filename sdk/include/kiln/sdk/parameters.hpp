// The types of `run`'s parameters. Each declares one row of the table, and carries that argument to the kernels, where
// its type is kiln::arg::NAME. kiln/c/parameter.h explains the rows.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "kiln/plugin.h"

namespace kiln {

using Count = long long;

// A string literal as a template argument.
template <std::size_t N>
struct Name {
  constexpr Name(const char (&literal)[N]) { std::copy_n(literal, N, text); }
  char text[N]{};
};

// Options, which follow a parameter's name in any order.

// Convert items to and from this type: a scalar's name, or a parameter's. A fold stands for its accumulator.
template <Name Type>
struct As {
  static constexpr void apply(kiln_parameter& row) { row.type = Type.text; }
};
// The parameter has this many items: a sum of products of Sizes and numbers, such as "n", "1", "rows*columns" or
// "segments+1". Core then checks it for null, for its length and for overlap.
template <Name Size>
struct Extent {
  static constexpr void apply(kiln_parameter& row) { row.extent = Size.text; }
};
// The algorithm writes at most this many items, from the first on, so the caller's output may be shorter. Running out
// of it is a fault.
template <Name Size>
struct AtMost {
  static constexpr void apply(kiln_parameter& row) {
    row.extent = Size.text;
    row.traits |= KILN_PARAMETER_AT_MOST;
  }
};
// The output may be the same memory as this parameter.
template <Name Input>
struct InPlace {
  static constexpr void apply(kiln_parameter& row) { row.in_place = Input.text; }
};
template <std::uint32_t Bit>
struct Trait {
  static constexpr void apply(kiln_parameter& row) { row.traits |= Bit; }
};
using Optional = Trait<KILN_PARAMETER_OPTIONAL>;
using Typed = Trait<KILN_PARAMETER_TYPED>;
using Integers = Trait<KILN_PARAMETER_INTEGERS>;
// Kernels reach the items by indices that come from data, and check those if the argument is `bounded()`.
using Indexed = Trait<KILN_PARAMETER_INDEXED>;
// With InPlace: the output must then be the very items of that input, with no conversion or operator in between.
using UnchangedInPlace = Trait<KILN_PARAMETER_UNCHANGED_IN_PLACE>;
// What the algorithm requires of an input. Nothing checks these. People read them, and the conformance kit obeys them.
using Sorted = Trait<KILN_PARAMETER_SORTED>;
using Distinct = Trait<KILN_PARAMETER_DISTINCT>;
// An Ordering must be KILN_LESS or KILN_GREATER, on numbers or structs of them. Its shape then has `rank_bits`.
using Numeric = Trait<KILN_PARAMETER_NUMERIC>;
// The caller may give a Size as a count in the target's memory. Kernels then take it as kiln::arg::NAME.
using OnDevice = Trait<KILN_PARAMETER_ON_DEVICE>;
// The items of a Size may come in any order, if any Fold commutes. Kiln then walks views in the order of their memory.
using AnyOrder = Trait<KILN_PARAMETER_ANY_ORDER>;

template <Name... Types>
struct Takes {
  static constexpr void apply(kiln_parameter& row) { std::ranges::copy(std::array{+Types.text...}, row.arguments); }
};

template <Name N, kiln_role Role, class... Options>
struct Parameter {
  static constexpr kiln_parameter row() {
    kiln_parameter row{sizeof row, N.text, Role, 0, nullptr, {}, nullptr, nullptr};
    (Options::apply(row), ...);
    return row;
  }

  // The address of the items, if the parameter's shape is contiguous.
  void* address() const { return *static_cast<void* const*>(argument.data); }

  kiln_argument argument;
};

template <Name N, class... Options>
using Input = Parameter<N, KILN_ROLE_INPUT, Options...>;
template <Name N, class... Options>
using Output = Parameter<N, KILN_ROLE_OUTPUT, Options...>;
template <Name N, class... Options>
using Update = Parameter<N, KILN_ROLE_UPDATE, Options...>;

// Counts, as integers of any type that the call's sizes fit in.
template <Name N, class... Options>
using CountsOutput = Output<N, As<"int64">, Integers, Trait<KILN_PARAMETER_COUNT>, Options...>;
// The number of items that the algorithm kept.
template <Name N>
using CountOutput = CountsOutput<N, Extent<"1">>;

// One value, from the host or from the target's memory. Kernels read it as `*name`.
template <Name N, class... Options>
using Scalar = Parameter<N, KILN_ROLE_VALUE, Options...>;
// The optional initial value of a fold.
template <Name N, Name FoldName>
using Initial = Scalar<N, As<FoldName>, Optional>;

// An associative operator on an accumulator, whose type follows from all the parameters that are As<N>.
template <Name N>
using Fold = Parameter<N, KILN_ROLE_OPERATOR, Trait<KILN_PARAMETER_FOLD>>;
template <Name N, Name Result, Name... Arguments>
using Function = Parameter<N, KILN_ROLE_OPERATOR, As<Result>, Takes<Arguments...>>;
template <Name N, Name... Arguments>
using Predicate = Function<N, "bool", Arguments...>;
template <Name N, Name... Arguments>
using OptionalPredicate = Parameter<N, KILN_ROLE_OPERATOR, As<"bool">, Takes<Arguments...>, Optional>;
template <Name N, Name Keys, class... Options>
using Ordering =
    Parameter<N, KILN_ROLE_OPERATOR, As<"bool">, Takes<Keys, Keys>, Trait<KILN_PARAMETER_ORDERING>, Options...>;
// An operator that is called for its effect.
template <Name N, Name... Arguments>
using Action = Parameter<N, KILN_ROLE_OPERATOR, Takes<Arguments...>>;

template <Name N, kiln_role Role, class... Options>
struct IntegerParameter : Parameter<N, Role, Options...> {
  static constexpr bool kMayBeOnDevice = (std::is_same_v<Options, OnDevice> || ...);

  // The value, or its bound if it lies on the device. On the host target, core reads such a count before `run`, which
  // therefore gets the count itself.
  operator Count() const { return *static_cast<const Count*>(this->argument.data); }

  bool on_device() const {
    if constexpr (kMayBeOnDevice) {
      return static_cast<const kiln_size*>(this->argument.data)->address != nullptr;
    }
    return false;
  }
};
template <Name N, class... Options>
using Size = IntegerParameter<N, KILN_ROLE_SIZE, Options...>;
template <Name N>
using Flag = IntegerParameter<N, KILN_ROLE_FLAG>;

template <class T>
  requires std::is_arithmetic_v<T>
struct AsNumber {
  static constexpr void apply(kiln_parameter& row) {
    constexpr std::array<std::array<const char*, 4>, 3> kNames{{{"uint8", "uint16", "uint32", "uint64"},
                                                                {"int8", "int16", "int32", "int64"},
                                                                {nullptr, nullptr, "float32", "float64"}}};
    row.type = std::is_same_v<T, bool>
                   ? "bool"
                   : kNames[std::is_signed_v<T> + std::is_floating_point_v<T>][std::countr_zero(sizeof(T))];
  }
};

// Plain memory of numbers of exactly the type T, which kernels take as a pointer: for atomics, say.
template <Name N, class T, class... Options>
struct Pointer : Parameter<N, KILN_ROLE_POINTER, AsNumber<T>, Options...> {
  T* get() const { return static_cast<T*>(this->address()); }
};

// What a parameter is for, in a sentence. An algorithm lists these in its member `help`.
struct Help {
  const char* parameter;
  const char* description;
};

}  // namespace kiln
