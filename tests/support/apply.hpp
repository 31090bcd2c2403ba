// Runs an operator or an iterator over a few items, through the transform algorithm.
#pragma once

#include "kiln/transform.hpp"
#include "support/test.hpp"

namespace test {

template <class Out, class In>
std::vector<Out> mapped(const Operator& op, const std::vector<In>& items) {
  const auto in = upload(items);
  const auto out = upload(std::vector<Out>(items.size()));  // since padding may be left unwritten
  kiln::transform(on(), in.data(), out.data(), in.size(), op);
  return out.read();
}

template <class Out>
std::vector<Out> items_of(const Iterator& iterator, std::int64_t count) {
  const Buffer<Out> out(on(), count);
  kiln::transform(on(), iterator, out.data(), count, KILN_IDENTITY);
  return out.read();
}

}  // namespace test
