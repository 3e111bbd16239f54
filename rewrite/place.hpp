// Places in a term in normal form: what is known there, and how to step from a term to its parts.
#pragma once

#include <functional>

#include "core/facts.hpp"
#include "core/term.hpp"

namespace rise {

/// A call's arguments, a label's value, or any other node's children.
std::vector<Term> partsOf(const Term& term);
/// The term over other parts; the very same node where they are the very same.
Term withParts(const Term& term, const std::vector<Term>& parts);

/// Refers to the places, terms and parts round it, so it lives on the stack of the traversal that made it.
class Place {
 public:
  /// The place of a whole body.
  explicit Place(Facts facts) : facts_(std::move(facts)) {}
  /// The place of `parts[position]` in `parent`, which stands at `outer`. The other parts may have been rewritten.
  Place(const Place& outer, const Term& parent, const std::vector<Term>& parts, std::size_t position);

  /// The program's requirements, the tests of `if`s on sizes, and the range of each index variable under its own
  /// symbol: the parameter of a `generate`, or of a map over `iota`.
  const Facts& facts() const { return facts_; }
  bool isRoot() const { return outer_ == nullptr; }
  /// What an enclosing `let` binds the variable to, or no term.
  Term definitionOf(const Symbol& variable) const;
  /// The whole body, with this term here.
  Term bodyWith(const Term& term) const;

 private:
  Facts facts_;
  const Place* outer_ = nullptr;
  const Term* parent_ = nullptr;
  const std::vector<Term>* parts_ = nullptr;
  std::size_t position_ = 0;
};

/// The term without labels; for a variable that a `let` binds to a layout or a constant, that value.
Term seenThrough(const Term& term, const Place& place);

/// Whether it holds a low-level primitive other than a layout, and so must stay where it is.
bool saysHow(const Term& term);
/// Whether it may be computed once in front of a loop or a branch, even one that would not have computed it.
bool mayMoveOut(const Term& term);

}  // namespace rise
