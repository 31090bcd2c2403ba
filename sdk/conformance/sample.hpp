#pragma once

#include "form.hpp"

namespace kiln::conformance {

using Bytes = std::vector<unsigned char>;

// The contents of a call's arrays, by parameter.
using Contents = std::vector<Bytes>;

// The arguments of one call, made up from the table. The leading size is `n`, and the others are small. Items are
// integers below every size, so that they also serve as indices, and an array of unknown extent has room for the
// product of the sizes.
class Sample {
 public:
  Sample(const Executor& on, Form form, std::int64_t n);

  ArgList args() const { return args_; }

  // Gives every array other contents, which depend on the seed alone.
  void refill(unsigned seed);

  // Throws if an input has changed, or the margin around any array.
  Contents read() const;

  // Throws, naming the first item that differs, and `how` the two came about. Floats may differ by `tolerance`.
  void expect_same(const Contents& a, const Contents& b, const std::string& how, double tolerance = 0) const;

 private:
  struct Array {
    std::size_t parameter;
    Type type;
    Buffer<unsigned char> memory;
    Bytes written;
  };

  kiln_arg add_array(const Executor& on, std::size_t parameter, std::size_t items);
  [[noreturn]] void fail(const Array& array, std::size_t item, const std::string& what) const;

  Form form_;
  std::int64_t n_;
  std::vector<Array> arrays_;
  std::vector<Operator> operators_;
  std::vector<kiln_arg> args_;
};

}  // namespace kiln::conformance
