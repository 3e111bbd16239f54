// A nest of maps, open for rearranging by two steps: strip-mine a loop, and swap two neighbours.
// The layouts that put the result back in order follow the nest.
#pragma once

#include <functional>

#include "core/term.hpp"

namespace rise {

/// `map(fun element => ..., array)`. The array may use the elements of the loops outside it.
struct NestedLoop {
  Symbol element;
  Term array;

  Term variable() const { return Term::variable(element, array.type().element(), array.span()); }
};

Term mapOver(const NestedLoop& loop, const Term& body, const Span& span);

/// What the term gives as its result, inside its `let`s and labels.
Term resultOf(Term term);

class Nest {
 public:
  /// The term is `isMapNest` of this depth.
  Nest(const Term& term, std::size_t depth);

  const std::vector<NestedLoop>& loops() const { return loops_; }
  const Term& body() const { return body_; }

  /// Moves the `let`s at the head of the body out of the nest, or into the elements of the innermost loop.
  void absorbLets();
  /// Makes loop `position` two: one over chunks, and one inside a chunk.
  void stripMine(std::size_t position, const Size& chunk);
  /// Moves a loop outward, past every loop from `to` on.
  void moveOut(std::size_t from, std::size_t to);

  /// `finish` may replace the maps, before the layouts and `let`s are put round them.
  Term build(const std::function<Term(const Term&)>& finish = std::identity()) const;

 private:
  /// What restores the result at this depth: joining and cutting to a length, or else a transposition.
  struct Undo {
    std::size_t depth;
    std::optional<Size> length;
  };

  Term undone(const Undo& step, std::size_t depth, const Term& array) const;
  void pairUp(std::size_t position, const Symbol& first, const Symbol& second, const Term& pairs);
  void absorb(const Symbol& symbol, const Term& bound);
  void swap(std::size_t position);

  std::vector<std::pair<Symbol, Term>> outside_;
  std::vector<NestedLoop> loops_;
  Term body_;
  std::vector<Undo> undo_;
  Span span_;
};

}  // namespace rise
