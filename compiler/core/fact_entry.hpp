// The list that `Facts` is made of, for facts.cpp, intervals.cpp and samples.cpp alone.
#pragma once

#include <unordered_map>

#include "core/facts.hpp"

namespace rise {

/// The range of `variable` or, where there is none, a condition that holds.
struct Facts::Entry {
  Symbol variable;
  Size low;
  Size high;
  Condition condition;
  std::shared_ptr<const Entry> older;
  int depth = 0;
  /// Whether it is a condition on variables that all have a range.
  bool narrowsRanges = false;

  /// Each seed stands for values of all variables that meet this entry and the older ones.
  struct Samples {
    std::vector<std::uint64_t> seeds;
    std::uint64_t tried = 0;
    /// The last made of the variables that the entries mention.
    Symbol latest;
  };
  struct SizeHash {
    std::size_t operator()(const Size& size) const { return size.hash(); }
  };
  /// Found when first needed, and the same whenever that is.
  mutable std::optional<Samples> samples;
  mutable std::unordered_map<Size, Size, SizeHash> simplified;
  mutable std::unordered_map<Size, bool, SizeHash> nonNegative;
};

inline const Facts::Entry* rangeOf(const Facts::Entry* entry, const Symbol& variable) {
  while (entry != nullptr && entry->variable != variable) entry = entry->older.get();
  return entry;
}

/// Bounds from the ranges of the variables alone, by interval arithmetic, which allocates nothing. They are infinite
/// where there is none.
struct Bounds {
  double low;
  double high;
};
Bounds roughBounds(const Facts::Entry* newest, const Size& size);

/// Whether the size is negative at one of a few points that meet all the facts, so that no search for a proof that it
/// is not can succeed. Most questions are of that kind, and such a search is slow to give up.
bool isNegativeSomewhere(const Facts::Entry* newest, const Size& size);

}  // namespace rise
