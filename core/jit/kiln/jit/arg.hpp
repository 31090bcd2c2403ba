// The types that kernels receive as kiln::arg::NAME. They depend on an operand's shape alone. What is marked "known at
// link time" costs nothing at run time, and yet does not make a new shape.
#pragma once

#include "kiln/jit/base.hpp"
#include "kiln/jit/fault.hpp"

namespace kiln {

// An array that a kernel reads or writes: any pointer or iterator. `P` is the parameter's number, `T` its item, and `K`
// the number of items in a pack, which is what one vectorised access moves.
//
// `in[i]` and `out.store(i, item)` always work. A kernel that wants a faster way can ask six questions about how the
// items lie in memory:
//
//   Question                Is known       If the answer is yes, a kernel may             Yes for
//   addressable()           at link time   use address(i), for that one item              pointers, views, gathers
//   contiguous()            at link time   treat address(0) as an array of all items      pointers
//   flat()                  in each call   do the same                                    pointers, views with no gaps
//   row(i) > 0              in each call   treat address(i) as an array of row(i) items   those, views with long rows
//   wide(i)                 in each call   use load_pack and store_pack at i              most iterators, if aligned
//   wide<Reach::around>(i)  in each call   use load_pack<Reach::around> at i              most inputs, even misaligned
//
// The first four are about addresses, and hold only if the items need no conversion. Contiguous items are flat, flat
// ones have a row, and those with a row are addressable. Prefer flat() to contiguous(): for a pointer it is known at
// link time too, and it also serves views. The last two need no address, so they work through a conversion, a transform
// or a zip. kiln/device/tile.cuh asks these questions on behalf of most kernels.
//
// `Limited` marks an output that may be shorter than its extent. If its length is known, its stores check that they
// stay inside it.
template <int P, class State, class T, int K, bool Present, bool Limited = false>
struct IteratorArg {
  using Item = T;
  using Pack = kiln::Pack<T, K>;
  static constexpr int pack = K;
  static constexpr bool present = Present;

  KILN_INLINE Item operator[](Count i) const {
    Item item;
    if (kLarge<Item> && addressable()) {
      item = *address(i);
    } else {
      link::get<P>(&state, i, &item);
    }
    return item;
  }
  KILN_INLINE void store(Count i, const Item& item) const {
    check_room(i + 1);
    if (kLarge<Item> && whole_items()) {
      *address(i) = item;
    } else {
      link::set<P>(&state, i, &item);
    }
  }

  // Whether vectorised access is allowed: load_pack and store_pack at i, and at any multiple of `pack` from there.
  template <Reach R = Reach::exact>
  KILN_INLINE bool wide(Count i) const {
    return link::wide<P, R>(&state, i);
  }
  template <Reach R = Reach::exact>
  KILN_INLINE Pack load_pack(Count i) const {
    Pack items;
    link::get_pack<P, R>(&state, i, &items);
    return items;
  }
  KILN_INLINE void store_pack(Count i, const Pack& items) const {
    check_room(i + K);
    link::set_pack<P>(&state, i, &items);
  }

  // Whether an output has room for `end` items. Only one that may be short, and whose length is known, can lack it.
  KILN_INLINE bool has_room([[maybe_unused]] Count end) const {
    if constexpr (Limited && Present) return !bounded() || end <= size();
    return true;
  }
  // Reports a fault unless it has. Code that writes through `address` calls this first.
  KILN_INLINE void check_room([[maybe_unused]] Count end) const {
    if constexpr (Limited) KILN_CHECK(has_room(end), "an output is too short for the items that are kept");
  }

  // Starts bringing the memory behind items [first, end) into L2, where it lies side by side. One thread calls it.
  KILN_INLINE void prefetch(Count first, Count end) const { link::prefetch<P>(&state, first, end); }

  // Whether `store` has any effect, for an UPDATE parameter. Known at link time.
  KILN_INLINE bool writable() const { return (link::constant<P>() & link::writable) != 0; }
  // Whether each item lies in memory, unconverted, at `address`. Known at link time.
  KILN_INLINE bool addressable() const { return (link::constant<P>() & link::addressable) != 0; }
  // Whether they also all lie side by side. Known at link time.
  KILN_INLINE bool contiguous() const { return (link::constant<P>() & link::contiguous) != 0; }

  // How many items lie side by side from i on, in this call. It is 0 if a view's rows are too short to copy one by one.
  KILN_INLINE Count row(Count i) const { return whole_items() ? link::row<P>(&state, i) : 0; }
  // Whether all the items lie side by side, in this call.
  KILN_INLINE bool flat() const { return row(0) == kEndless; }
  KILN_INLINE Item* address(Count i) const { return static_cast<Item*>(link::address<P>(&state, i)); }

  // For an Indexed or AtMost parameter: whether Kiln knows the number of items, as it does for an array from Python,
  // and if so, that number. The first is known at link time. Core puts the second in the state's last word.
  KILN_INLINE bool bounded() const { return (link::constant<P>() & link::bounded) != 0; }
  KILN_INLINE Count size() const { return state.words[sizeof(State) / sizeof(Count) - 1]; }

  State state;

 private:
  // Whether an item may be copied as plain bytes. One whose gaps may hold other data is written field by field.
  KILN_INLINE bool whole_items() const { return addressable() && (link::constant<P>() & link::fieldwise) == 0; }
};

// One value, from the host or from the target's memory, such as the initial value of a fold.
template <int P, class State, class T>
struct ValueArg {
  using Item = T;

  // Whether the caller gave a value. Known at link time.
  KILN_INLINE explicit operator bool() const { return link::constant<P>() != 0; }
  KILN_INLINE Item operator*() const {
    Item item;
    link::get<P>(&state, 0, &item);
    return item;
  }

  State state;
};

// An operator, which a kernel calls like a function.
template <int P, class State, class R, class... Arguments>
struct OperatorArg {
  using Result = R;

  KILN_INLINE Result operator()(Arguments&... arguments) const {
    void* const addresses[] = {const_cast<void*>(static_cast<const void*>(&arguments))..., nullptr};
    if constexpr (same<Result, void>) {
      link::call<P>(&state, nullptr, addresses);
    } else {
      Result result;
      if constexpr (kLarge<Result>) {
        call_out_of_line(&result, addresses);
      } else {
        link::call<P>(&state, &result, addresses);
      }
      return result;
    }
  }
  __attribute__((noinline)) void call_out_of_line(void* result, void* const* addresses) const {
    link::call<P>(&state, result, addresses);
  }

  // For an Ordering whose shape has from 1 to 64 `rank_bits`: an integer of that many bits, which is lower for a key
  // that goes earlier, and the same for equivalent keys.
  template <class Key>
  KILN_INLINE unsigned long long rank(const Key& key) const {
    return link::rank<P>(&key);
  }

  // Whether the operator may be given a copy of the item that it updates. Known at link time.
  KILN_INLINE bool local() const { return (link::constant<P>() & link::takes_copies) != 0; }
  // For an Ordering: whether equivalent keys surely have the same bytes, so that no sort of keys alone can show whether
  // it is stable. Known at link time.
  KILN_INLINE bool tells_keys_apart() const { return (link::constant<P>() & link::tells_keys_apart) != 0; }

  State state;
};

// A size that may lie on the device. Each conversion to Count reads it, so a kernel converts it once.
template <int P, bool OnDevice>
struct CountArg {
  // It is part of the shape, so code for the other case slows neither the kernel nor its links.
  static constexpr bool on_device() { return OnDevice; }

  KILN_INLINE operator Count() const {
    if constexpr (!OnDevice) return bound;
    Count count;
    link::get<P>(&address, 0, &count);
    KILN_CHECK(static_cast<unsigned long long>(count) <= bound, "a count on the device is negative or over its bound");
    return count;
  }

  Count bound;
  const void* address;
};

// Converts to the flag's value, which is known at link time.
template <int P>
struct FlagArg {
  KILN_INLINE operator Count() const { return link::constant<P>(); }

  Count unused;
};

}  // namespace kiln
