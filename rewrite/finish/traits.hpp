// What the steps of the plain lowering need to know of a term: what it costs, whether it can fail, and who runs it.
#pragma once

#include <unordered_map>

#include "core/condition.hpp"
#include "core/term.hpp"

namespace rise::plain {

struct Traits {
  /// It follows from sizes and loop indices alone: index arithmetic, or a layout of `iota`.
  bool isPositional = false;
  bool isStream = false;
  /// It computes something, rather than only finding elements of other arrays. A variable does not.
  bool works = false;
  /// Some of that work is a loop that is not short.
  bool isLong = false;
  /// Such a loop runs as soon as the term is evaluated, before any of its elements is read.
  bool startsLong = false;
  bool mayFail = false;
};

/// The traits of the parts of one term, whose binders are all distinct, and of terms built from those parts.
class Survey {
 public:
  explicit Survey(const Term& root) { of(root); }

  Traits of(const Term& term);
  /// What a saturated call itself adds to its data arguments: its own loop and its functions.
  Traits ownOf(const Call& call);

 private:
  Traits ofNode(const Term& term);
  Traits ofCall(const Term& term);

  std::unordered_map<const void*, std::pair<Term, Traits>> known_;
  std::unordered_map<Symbol, Traits> variables_;
};

/// Vectors count as scalars do: they are computed once, where they are bound.
bool holdsArrays(const Type& type);
bool containsParallelMap(const Term& term);
/// A small constant.
bool isShort(const Size& length);
/// How many times a call runs its function or touches an element.
Size tripCount(const Call& call);
/// `map`, `mapStream`, `generate` or `gather`: an element is computed when it is read.
bool isLazyLoop(Primitive primitive);
/// Where the start value is among the arguments of a primitive with an accumulator.
std::optional<std::size_t> accumulatorOf(Primitive primitive);
/// The test of an `if`, where it depends on sizes alone.
std::optional<Condition> sizeTestOf(const Term& choice);
/// Whether any part of the test of an `if` compares sizes, so that its sides may have requirements of their own.
bool testsSizes(const Term& choice);

/// Who evaluates a term.
enum class Scope {
  Host,       ///< It stands outside every kernel
  WorkGroup,  ///< The work-items of a group together
  WorkItem,
};
/// The scope of the body of a call's function.
Scope scopeInside(const Call& call, Scope outside);
/// The scope of the sides of an `if`.
Scope scopeOfSides(const Term& choice, Scope outside);

/// The term with `change` applied to each child, or to each argument of a call, in that part's own scope.
Term mapParts(const Term& term, Scope scope, const std::function<Term(const Term&, Scope)>& change);

}  // namespace rise::plain
