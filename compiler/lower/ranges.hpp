// Bounds on the integers that a program computes, from their types and from the clamps, masks and remainders that
// made them. They hold for any contents of memory, undefined elements included.
#pragma once

#include <unordered_map>

#include "core/facts.hpp"
#include "loops/statement.hpp"

namespace rise::lowering {

class Ranges {
 public:
  void note(const loops::Compute& compute);
  void note(const loops::Merge& merge);

  /// Whether the integer is proved to lie in `0 .. length - 1`.
  bool provesWithin(const loops::Operand& integer, const Size& length, const Facts& facts) const;

 private:
  class Search;

  std::unordered_map<Symbol, std::variant<loops::Compute, loops::Merge>> definitions_;
};

}  // namespace rise::lowering
