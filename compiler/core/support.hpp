// Small pieces that the standard library lacks in C++20.
#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

namespace rise {

/// One visitor for `std::visit` out of several lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

/// The results of `function` on each item, in order.
template <class Range, class Function>
auto mapped(const Range& items, const Function& function) {
  std::vector<std::decay_t<decltype(function(*std::begin(items)))>> results;
  results.reserve(std::size(items));
  for (const auto& item : items) results.push_back(function(item));
  return results;
}

inline std::size_t combineHashes(std::size_t seed, std::size_t value) {
  return seed ^ (value + 0x9e3779b97f4a7c15U + (seed << 6U) + (seed >> 2U));
}

}  // namespace rise
