#pragma once

#include <map>

#include "sizes.hpp"

namespace kiln::conformance {

using Bytes = std::vector<unsigned char>;

// The contents of a call's arrays, in the order of the table.
using Contents = std::vector<Bytes>;

// How a sample differs from a plain one. Samples of one form and one `n` have arrays of the same lengths, so their
// contents can be compared.
struct Variation {
  // The leading size of the call, if that is less than the `n` for which the arrays have room.
  std::optional<std::int64_t> count{};
  // Every size that may lie on the device does, and `n` gives its bound.
  bool on_device = false;
  // The outputs whose lengths the call is told, by parameter.
  std::map<std::size_t, std::int64_t> lengths{};
  // What outputs hold before the call.
  int unwritten = 99;
};

// The arguments of one call, made up from the table, with `n` as the leading size. Items are integers below every size,
// so that they also serve as indices. They are sorted or distinct where the table asks for that.
class Sample {
 public:
  Sample(const Executor& on, Form form, std::int64_t n, Variation variation = {});

  ArgList args() const { return args_; }

  // Gives every array other contents, which depend on the seed and the count alone.
  void refill(unsigned seed);

  // Throws if an input has changed, the margin around any array, or an output past the length that it was given.
  Contents read() const;

  // Throws, naming the first item that differs, and `how` the two came about. Floats may differ by `tolerance`.
  void expect_same(const Contents& a, const Contents& b, const std::string& how, double tolerance = 0) const;

  // How far a call wrote into an output. `a` and `b` are from two runs whose outputs held different items before.
  std::int64_t written_length(std::size_t parameter, const Contents& a, const Contents& b) const;

  // Such as "reduce(in, out, n, op) of size 1000".
  std::string text() const;

 private:
  struct Array {
    std::size_t parameter;
    Type type;
    std::size_t length;  // how many items the call may touch
    Buffer<unsigned char> memory;
    Bytes written;
  };

  kiln_arg add_size(const Executor& on, std::size_t parameter);
  kiln_arg add_array(const Executor& on, std::size_t parameter);
  std::vector<std::uint64_t> numbers_for(const Array& array, unsigned seed) const;
  [[noreturn]] void fail(const Array& array, std::size_t item, const std::string& what) const;

  Form form_;
  Variation variation_;
  Sizes sizes_;
  std::int64_t n_;
  std::int64_t count_;
  std::vector<Array> arrays_;
  std::vector<Buffer<std::int64_t>> device_counts_;
  std::vector<Iterator> iterators_;
  std::vector<Operator> operators_;
  std::vector<kiln_arg> args_;
};

}  // namespace kiln::conformance
