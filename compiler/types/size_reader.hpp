// Reads the `i64` terms that stand where a size is wanted. Unlike `sizeOf`, it sees through `let`s, and its division
// always rounds down.
#pragma once

#include "core/condition.hpp"
#include "core/term.hpp"

namespace rise {

class SizeReader {
 public:
  void define(const Symbol& variable, const Term& value);
  bool hasRead(const Symbol& variable) const { return sizes_.contains(variable); }

  /// Adds each divisor to `divisors`, since the size's canonical form may no longer show it.
  std::optional<Size> size(const Term& term, std::vector<Size>& divisors);
  std::optional<Condition> condition(const Term& term);

 private:
  std::map<Symbol, Term> values_;
  struct Reading {
    std::optional<Size> size;
    std::vector<Size> divisors;
  };
  std::map<Symbol, Reading> sizes_;
};

}  // namespace rise
