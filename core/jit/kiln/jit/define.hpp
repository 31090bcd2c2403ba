// Defines the link functions of parameter number P from the code of its operand.
#pragma once

#include "kiln/jit/iterators.hpp"

namespace kiln::jit {

// Calls Op with the items that `arguments` points to. A kernel may have copied those straight from the user's memory,
// so an item that holds bools is passed as a valid copy. One of type InPlace<T> is passed at its own address in any
// case.
template <class T>
struct InPlace;

template <class Op, class R, class... A>
struct Applied {
  template <class T>
  static KILN_INLINE decltype(auto) argument(T* item) {
    if constexpr (HoldsBool<T>) {
      return load_value(item);
    } else {
      return *item;
    }
  }
  template <class T>
  static KILN_INLINE T& argument(InPlace<T>* item) {
    normalize_bools(*reinterpret_cast<T*>(item));
    return *reinterpret_cast<T*>(item);
  }

  template <class Next = void, class... Rest, class... Done>
  static KILN_INLINE R unpack(State state, void* const* arguments, Done&... done) {
    if constexpr (same<Next, void>) {
      return Op::call(state, done...);
    } else {
      auto&& next = argument(static_cast<Next*>(*arguments));
      return unpack<Rest...>(state, arguments + 1, done..., next);
    }
  }
  static KILN_INLINE void call(State state, void* result, void* const* arguments) {
    if constexpr (same<R, void>) {
      unpack<A...>(state, arguments);
    } else {
      *static_cast<R*>(result) = unpack<A...>(state, arguments);
    }
  }
};

}  // namespace kiln::jit

#define KILN_DEFINE_GET(P, It)                                      \
  template <>                                                       \
  void kiln::link::get<P>(const void* state, Count i, void* item) { \
    *static_cast<It::Item*>(item) = It::get(jit::State(state), i);  \
  }

#define KILN_DEFINE_WIDE(P, It, K, R)                                    \
  template <>                                                            \
  bool kiln::link::wide<P, kiln::Reach::R>(const void* state, Count i) { \
    return It::wide<Reach::R, K>(jit::State(state), i);                  \
  }

#define KILN_DEFINE_MEMORY(P, It, K)                           \
  KILN_DEFINE_WIDE(P, It, K, exact)                            \
  template <>                                                  \
  kiln::Count kiln::link::row<P>(const void* state, Count i) { \
    return jit::row_at<It>(jit::State(state), i);              \
  }                                                            \
  template <>                                                  \
  void* kiln::link::address<P>(const void* state, Count i) {   \
    return It::address(jit::State(state), i);                  \
  }

#define KILN_DEFINE_GET_PACK(P, It, K, R)                                                 \
  template <>                                                                             \
  void kiln::link::get_pack<P, kiln::Reach::R>(const void* state, Count i, void* pack) {  \
    It::get_pack<Reach::R>(jit::State(state), i, *static_cast<Pack<It::Item, K>*>(pack)); \
  }

#define KILN_DEFINE_READS(P, It, K)                                         \
  KILN_DEFINE_GET(P, It)                                                    \
  KILN_DEFINE_GET_PACK(P, It, K, exact)                                     \
  KILN_DEFINE_GET_PACK(P, It, K, around)                                    \
  KILN_DEFINE_WIDE(P, It, K, around)                                        \
  template <>                                                               \
  void kiln::link::prefetch<P>(const void* state, Count first, Count end) { \
    It::prefetch(jit::State(state), first, end);                            \
  }

#define KILN_DEFINE_WRITES(P, It, K)                                                  \
  template <>                                                                         \
  void kiln::link::set<P>(const void* state, Count i, const void* item) {             \
    It::set(jit::State(state), i, *static_cast<const It::Item*>(item));               \
  }                                                                                   \
  template <>                                                                         \
  void kiln::link::set_pack<P>(const void* state, Count i, const void* pack) {        \
    It::set_pack(jit::State(state), i, *static_cast<const Pack<It::Item, K>*>(pack)); \
  }

#define KILN_DEFINE_CALL(P, Op)                                                       \
  template <>                                                                         \
  void kiln::link::call<P>(const void* state, void* result, void* const* arguments) { \
    Op::call(jit::State(state), result, arguments);                                   \
  }

#define KILN_DEFINE_CONSTANT(P, value)    \
  template <>                             \
  kiln::Count kiln::link::constant<P>() { \
    return value;                         \
  }
