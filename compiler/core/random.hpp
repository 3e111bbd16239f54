// Seeded choices, for random programs and their inputs.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace rise {

/// The same seed gives the same choices with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  std::size_t below(std::size_t count) { return engine_() % count; }
  std::uint64_t seed() { return engine_(); }
  bool oneIn(std::int64_t times) { return between(1, times) == 1; }

  template <class Items>
  auto pick(const Items& items) {
    return *std::next(std::begin(items), between(0, std::ssize(items) - 1));
  }
  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return pick<std::initializer_list<Item>>(items);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace rise
