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

// Converts to a pointer to void or to T.
template <class T>
struct AsPointer {
  template <class U>
    requires same<Plain<U>, void> || StandsFor<Plain<U>, Plain<T>>
  KILN_INLINE operator U*() const {
    return (U*)item;
  }

  T* item;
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

template <class F, class... A>
concept NeedsPointers = !TakesValues<F, A...> && !TakesOwnTypes<F, A...>;

template <class R, class F, class... A>
KILN_INLINE R invoke_with_values(A&&... a) {
  if constexpr (same<R, void>) {
    F::insist(a...);
  } else {
    return convert<R>(F::insist(a...));
  }
}

// `a` starts with the state, if there is any.
template <class R, class F, class... A>
KILN_INLINE R invoke(A&... a) {
  if constexpr (TakesValues<F, A...>) {
    return invoke_with_values<R, F>(a...);
  } else if constexpr (TakesOwnTypes<F, A...>) {
    return invoke_with_values<R, F>(adapt(a)...);
  } else if constexpr (same<R, void> && TakesPointers<F, A...>) {
    F::call(AsPointer<A>{&a}...);
  } else if constexpr (!same<R, void> && TakesPointers<F, A..., If<same<R, void>, char, R>>) {
    R result;
    F::call(AsPointer<A>{&a}..., AsPointer<R>{&result});
    return result;
  } else {
    return invoke_with_values<R, F>(a...);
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
