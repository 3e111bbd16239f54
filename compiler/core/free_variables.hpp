// The set of a term's free variables, for term.cpp alone. A list at each node would take memory quadratic in the number
// of variables that are live at once, so a large set only records how it was made, until someone asks for it.
#pragma once

#include <vector>

#include "core/symbol.hpp"

namespace rise {

/// Immutable and cheap to copy. Any thread may ask.
class FreeVariables {
 public:
  FreeVariables() = default;
  explicit FreeVariables(const Symbol& only);

  FreeVariables with(const FreeVariables& others) const;
  FreeVariables without(const Symbol& hidden) const;
  const std::vector<Symbol>& sorted() const;

 private:
  struct Contents;
  explicit FreeVariables(std::shared_ptr<Contents> contents) : contents_(std::move(contents)) {}

  /// Null for none.
  std::shared_ptr<Contents> contents_;
};

}  // namespace rise
