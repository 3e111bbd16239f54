// Range analysis: what is known of size and index variables at one place, and what follows from it.
// A variable with no stated range is a natural number. Every answer is sound, and "not proved" is always allowed.
#pragma once

#include "core/condition.hpp"

namespace rise {

/// Immutable and cheap to copy: each extension shares what it extends.
class Facts {
 public:
  /// Adds a variable with `low <= variable <= high`. The bounds may mention variables added before it.
  Facts withRange(const Symbol& variable, const Size& low, const Size& high) const;
  /// Adds the index of a loop or of an array of this length.
  Facts withIndex(const Symbol& variable, const Size& length) const { return withRange(variable, 0, length - 1); }
  Facts assuming(const Condition& condition) const;

  bool proves(const Condition& condition) const;
  Size simplify(const Size& size) const;
  Condition simplify(const Condition& condition) const;

  /// A bound of `size` that mentions none of the `eliminated` variables.
  std::optional<Size> lowerBound(const Size& size, const std::set<Symbol>& eliminated) const;
  std::optional<Size> upperBound(const Size& size, const std::set<Symbol>& eliminated) const;
  /// A constant bound of `size`.
  std::optional<std::int64_t> lowest(const Size& size) const;
  std::optional<std::int64_t> highest(const Size& size) const;

  struct Entry;

 private:
  Facts with(Entry entry) const;

  std::shared_ptr<const Entry> newest_;
};

}  // namespace rise
