// Calls a user's function in whichever form it was written. `F::call` forwards to it and drops out of overload
// resolution if that fails; `F::insist` does not, and so yields the compiler's own account of the mismatch.
#pragma once

#include "kiln/jit/convert.hpp"

namespace kiln::jit {

// Binds to a parameter whose type is the user's own spelling of T.
template <class T>
struct AsReference {
  template <class U>
    requires StandsFor<Plain<U>, Plain<T>> && (!same<T, const T>)
  KILN_INLINE operator U&() const {
    return *(U*)item;
  }
  template <class U>
    requires StandsFor<U, Plain<T>> && same<T, const T>
  KILN_INLINE operator const U&() const volatile {
    return *(const U*)item;
  }
  // GCC does not try that for a parameter that is a value. Other compilers prefer this, as it is not volatile.
  template <class U>
    requires StandsFor<U, Plain<T>> && same<T, const T>
  KILN_INLINE operator U() const {
    return *(const U*)item;
  }

  T* item;
};

template <class T>
concept Number = Integer<T> || Real<T> || same<T, bool>;

// Whether a pointer to U may point to a T.
template <class U, class T>
concept Binds = same<Plain<U>, void> || StandsFor<Plain<U>, Plain<T>>;

// Converts to a pointer to void or to T.
template <class T>
struct AsPointer {
  template <class U>
    requires Binds<U, T>
  KILN_INLINE operator U*() const {
    return (U*)item;
  }

  T* item;
};

// Converts to a pointer to any type of number, which points to a converted copy.
template <class T>
struct AsConvertedPointer {
  template <class U>
    requires Binds<U, T> || (Number<Plain<U>> && Number<Plain<T>>)
  KILN_INLINE operator U*() {
    if constexpr (Binds<U, T>) {
      return (U*)item;
    } else {
      return &(*(Plain<U>*)copy = convert<Plain<U>>(*item));
    }
  }

  T* item;
  alignas(8) char copy[8];
};

// Converts to a pointer to any type of number, and remembers how to convert what is stored there to R.
template <class R, bool Guessed>
struct ConvertedResult {
  template <class U>
    requires Number<U>
  KILN_INLINE operator U*() {
    read = [](const char* stored) { return convert_result<R, Guessed>(at<U>(stored)); };
    return (U*)bytes;
  }

  R (*read)(const char*);
  alignas(8) char bytes[8];
};

// A number is passed as it is, so that C++ may convert it, unless it is to be changed.
template <class T>
KILN_INLINE decltype(auto) adapt(T& item) {
  if constexpr (Generated<Plain<T>> || !same<T, const T>) {
    return AsReference<T>{&item};
  } else {
    return item;
  }
}

template <class F, class... A>
concept TakesValues = requires(A&... a) { F::call(a...); };
template <class F, class... A>
concept TakesOwnTypes = requires(A&... a) { F::call(adapt(a)...); };
template <class F, class... A>
concept TakesPointers = requires(A&... a) { F::call(AsPointer<A>{&a}...); };
template <class F, class Result, class... A>
concept TakesConvertedPointers = requires(Result result, A&... a) { F::call(AsConvertedPointer<A>{&a}..., result); };

template <class F, class... A>
concept NeedsPointers = !TakesValues<F, A...> && !TakesOwnTypes<F, A...>;

template <class R, bool Guessed, class F, class... A>
KILN_INLINE R invoke_with_values(A&&... a) {
  if constexpr (same<R, void>) {
    F::insist(a...);
  } else {
    return convert_result<R, Guessed>(F::insist(a...));
  }
}

// `a` starts with the state, if there is any. See convert_result for `Guessed`.
template <class R, bool Guessed, class F, class... A>
KILN_INLINE R invoke(A&... a) {
  using Stored = If<same<R, void>, char, R>;
  using Converted = ConvertedResult<Stored, Guessed>;
  if constexpr (TakesValues<F, A...>) {
    return invoke_with_values<R, Guessed, F>(a...);
  } else if constexpr (TakesOwnTypes<F, A...>) {
    return invoke_with_values<R, Guessed, F>(adapt(a)...);
  } else if constexpr (same<R, void> && TakesPointers<F, A...>) {
    F::call(AsPointer<A>{&a}...);
  } else if constexpr (!same<R, void> && TakesPointers<F, A..., Stored>) {
    R result;
    F::call(AsPointer<A>{&a}..., AsPointer<R>{&result});
    return result;
  } else if constexpr (!same<R, void> && TakesConvertedPointers<F, Converted, A...>) {
    Converted result;
    F::call(AsConvertedPointer<A>{&a}..., result);
    return result.read(result.bytes);
  } else {
    return invoke_with_values<R, Guessed, F>(a...);
  }
}

}  // namespace kiln::jit

#define KILN_FORWARD_TO(function)                                    \
  template <class... A>                                              \
  static KILN_INLINE auto call(A&&... a)->decltype(function(a...)) { \
    return function(a...);                                           \
  }                                                                  \
  template <class... A>                                              \
  static KILN_INLINE auto insist(A&&... a) {                         \
    return function(a...);                                           \
  }
