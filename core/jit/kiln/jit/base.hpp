// What the kernel unit and the operand unit share, on both targets. It includes nothing, so that it costs nothing.
#pragma once

#ifdef __CUDACC_RTC__
#define KILN_INLINE __forceinline__
#define KILN_UNROLL _Pragma("unroll")
#define KILN_LOOP _Pragma("unroll 2")
#else
#define KILN_INLINE inline __attribute__((always_inline))
#define KILN_UNROLL
#define KILN_LOOP
#endif

namespace kiln {

using Count = long long;

template <bool Condition, class Yes, class No>
struct Select {
  using type = Yes;
};
template <class Yes, class No>
struct Select<false, Yes, No> {
  using type = No;
};
template <bool Condition, class Yes, class No>
using If = typename Select<Condition, Yes, No>::type;

template <class A, class B>
constexpr bool same = false;
template <class A>
constexpr bool same<A, A> = true;

// The largest power of two, up to `limit`, that divides `bytes`.
constexpr int widest(unsigned long bytes, int limit = 16) {
  return bytes % limit == 0 ? limit : widest(bytes, limit / 2);
}

#ifdef __CUDACC_RTC__
using Word16 = ::uint4;
#else
struct alignas(16) Word16 {
  unsigned long long halves[2];
};
#endif

// An unsigned type of 1, 2, 4, 8 or 16 bytes, which moves in one access.
template <int Bytes>
using Word = If<Bytes == 1, unsigned char,
                If<Bytes == 2, unsigned short, If<Bytes == 4, unsigned, If<Bytes == 8, unsigned long long, Word16>>>>;

// K neighbouring items, aligned so that they move in the fewest accesses.
template <class T, int K>
struct alignas(widest(K * sizeof(T)) > alignof(T) ? widest(K * sizeof(T)) : alignof(T)) Pack {
  T items[K];
};

// The length of the one row of an iterator whose items all lie side by side.
constexpr Count kEndless = 1LL << 62;

// How far a pack's load may reach. An `exact` load reads just the pack, which must be aligned. A load from `around` it
// takes a misaligned pack: it reads the aligned words on either side, and shifts the bytes into place. So that this
// stays inside the array, a whole pack of items must exist before and after it.
enum class Reach { exact, around };

// Large items do not fit in registers. Their copies and calls are kept out of line, or links would take minutes.
template <class T>
constexpr bool kLarge = sizeof(T) > (alignof(T) >= 4 ? 256 : 128);

// Copies an object whose ends are both aligned for T, in the widest words that this allows. Large ones take a loop.
template <class T>
KILN_INLINE void copy_words(T* to, const T* from) {
  using W = Word<widest(alignof(T))>;
  constexpr int words = sizeof(T) / sizeof(W);
  if constexpr (!kLarge<T> || words <= 16) {
    KILN_UNROLL
    for (int w = 0; w < words; ++w) reinterpret_cast<W*>(to)[w] = reinterpret_cast<const W*>(from)[w];
  } else {
    KILN_LOOP
    for (int w = 0; w < words; ++w) reinterpret_cast<W*>(to)[w] = reinterpret_cast<const W*>(from)[w];
  }
}

// An operand's state, as the kernel unit sees it.
template <int Size, int Alignment>
struct alignas(Alignment) Bytes {
  Word<widest(Alignment, 8)> words[Size / widest(Alignment, 8)];
};

// A large item, whose copies are loops.
template <int Size, int Alignment>
struct Large : Bytes<Size, Alignment> {
  Large() = default;
  KILN_INLINE Large(const Large& other) { copy_words(this, &other); }
  KILN_INLINE Large& operator=(const Large& other) { return copy_words(this, &other), *this; }
};
// An item, as the kernel unit sees it.
template <int Size, int Alignment>
using Opaque = If<kLarge<Bytes<Size, Alignment>>, Large<Size, Alignment>, Bytes<Size, Alignment>>;

// The functions through which kernels reach parameter number P. The operand unit defines them, and the linker inlines
// them. Both targets compile without type-based alias analysis, so each unit may read an item as its own type.
namespace link {
// The bits of an iterator's constant(), which IteratorArg explains. An iterator that is `fieldwise` must not be written
// a whole item at a time.
enum Traits { writable = 1, addressable = 2, contiguous = 4, fieldwise = 8, bounded = 16 };
// Those of an operator's, which OperatorArg explains.
enum OperatorTraits { takes_copies = 1, tells_keys_apart = 2 };

template <int P>
void get(const void* state, Count i, void* item);
template <int P>
void set(const void* state, Count i, const void* item);
template <int P, Reach R>
void get_pack(const void* state, Count i, void* pack);
template <int P>
void set_pack(const void* state, Count i, const void* pack);
template <int P, Reach R>
bool wide(const void* state, Count i);
template <int P>
void prefetch(const void* state, Count first, Count end);
template <int P>
Count row(const void* state, Count i);
template <int P>
void* address(const void* state, Count i);
template <int P>
void call(const void* state, void* result, void* const* arguments);
template <int P>
unsigned long long rank(const void* key);
// What is known of the parameter at link time: the Traits of an iterator, the value of a flag, and so on.
template <int P>
Count constant();
}  // namespace link

}  // namespace kiln
