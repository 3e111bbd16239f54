// Tiling and reordering of a nest of maps, as a series of two steps: strip-mine a loop, and swap two neighbours.
// The layouts that put the result back in order follow the nest.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "rewrite/loop_rules.hpp"
#include "rewrite/normal_form.hpp"
#include "rewrite/properties.hpp"
#include "types/builder.hpp"

namespace rise {
namespace {

using enum Failure::Closeness;

/// The `map` that the term gives as its result, or no term.
Term resultMap(Term term) {
  while (term.is(TermKind::Let)) term = Term(partsOf(term).back());
  return calledPrimitive(term) == Primitive::Map ? term : Term();
}

/// `map(fun element => ..., array)`. The array may use the elements of the loops outside it.
struct Loop {
  Symbol element;
  Term array;

  Term variable() const { return Term::variable(element, array.type().element(), array.span()); }
};

class Nest {
 public:
  Nest(const Term& term, std::size_t depth) : body_(term), span_(term.span()) {
    while (loops_.size() < depth) {
      if (const Term value = unlabelled(body_); value.is(TermKind::Let)) {
        body_ = value.body();
        absorb(value.symbol(), value.bound());
      } else {
        const Term& function = value.function().argument();
        loops_.push_back({function.symbol(), value.argument()});
        body_ = function.body();
      }
    }
  }

  /// Makes loop `position` two: one over chunks, and one inside a chunk.
  void stripMine(std::size_t position, const Size& chunk) {
    const Loop whole = loops_[position];
    const Term padded = paddedToMultiple(whole.array, chunk, span_);
    loops_[position] = {Symbol::fresh("tile"), build::call(Primitive::Split, {chunk}, {padded}, span_)};
    loops_.insert(loops_.begin() + static_cast<std::ptrdiff_t>(position) + 1,
                  {whole.element, loops_[position].variable()});
    undo_.push_back({position, whole.array.type().length()});
  }

  /// Moves a loop outward, past every loop from `to` on.
  void moveOut(std::size_t from, std::size_t to) {
    for (; from > to; --from) swap(from - 1);
  }

  Term build() const {
    Term result = body_;
    for (const Loop& loop : std::views::reverse(loops_)) result = mapOver(loop, result);
    for (const Undo& step : std::views::reverse(undo_)) result = undone(step, step.depth, result);
    for (const auto& let : std::views::reverse(outside_)) {
      result = Term::let(let.first, let.second, result, span_);
    }
    return result;
  }

 private:
  /// What restores the result at this depth: joining and cutting to a length, or else a transposition.
  struct Undo {
    std::size_t depth;
    std::optional<Size> length;
  };

  Term mapOver(const Loop& loop, const Term& body) const {
    const Term function = Term::lambda(loop.element, loop.array.type().element(), body, span_);
    return build::call(Primitive::Map, {function, loop.array}, span_);
  }

  Term undone(const Undo& step, std::size_t depth, const Term& array) const {
    if (depth > 0) {
      const Loop rows{Symbol::fresh("rows"), array};
      return mapOver(rows, undone(step, depth - 1, rows.variable()));
    }
    if (!step.length) return build::call(Primitive::Transpose, {array}, span_);
    return build::call(Primitive::Take, {*step.length}, {build::call(Primitive::Join, {array}, span_)}, span_);
  }

  /// Replaces variables in the loops from `position` on, and in the body.
  void substituteFrom(std::size_t position, const std::map<Symbol, Term>& replacements) {
    for (; position < loops_.size(); ++position)
      loops_[position].array = substitute(loops_[position].array, replacements);
    body_ = substitute(body_, replacements);
  }

  /// Makes a loop range over pairs, so that `second` goes along with its element.
  void pairUp(std::size_t position, const Symbol& first, const Symbol& second, const Term& pairs) {
    loops_[position] = {Symbol::fresh("pair"), pairs};
    const Term pair = loops_[position].variable();
    substituteFrom(position + 1, {{first, build::fst(pair)}, {second, build::snd(pair)}});
  }

  /// A `let` between two maps moves out of the nest, or becomes part of the elements of the map round it.
  void absorb(const Symbol& symbol, const Term& bound) {
    const bool isInvariant = std::ranges::none_of(loops_, [&](const Loop& loop) { return bound.uses(loop.element); });
    if (isInvariant && cannotFail(bound) && (isLayout(bound) || !bound.contains(Level::Low))) {
      outside_.emplace_back(symbol, bound);
      return;
    }
    const Loop loop = loops_.back();
    const Term pairs = mapOver(loop, Term::tuple({loop.variable(), bound}, span_));
    pairUp(loops_.size() - 1, loop.element, symbol, pairs);
  }

  void swap(std::size_t position) {
    undo_.push_back({position, std::nullopt});
    const Loop outer = loops_[position];
    const Loop inner = loops_[position + 1];
    if (!inner.array.uses(outer.element) && cannotFail(inner.array)) {
      std::swap(loops_[position], loops_[position + 1]);
      return;
    }
    const Term rows = inner.array == outer.variable() ? outer.array : mapOver(outer, inner.array);
    loops_[position] = {Symbol::fresh("column"), build::call(Primitive::Transpose, {rows}, span_)};
    const Term column = loops_[position].variable();
    const auto usesOuter = [&](const Loop& loop) { return loop.array.uses(outer.element); };
    if (body_.uses(outer.element) || std::ranges::any_of(std::span(loops_).subspan(position + 2), usesOuter)) {
      pairUp(position + 1, outer.element, inner.element, build::call(Primitive::Zip, {outer.array, column}, span_));
    } else {
      loops_[position + 1].array = column;
    }
  }

  std::vector<std::pair<Symbol, Term>> outside_;
  std::vector<Loop> loops_;
  Term body_;
  std::vector<Undo> undo_;
  Span span_;
};

Outcome notANest(const Term& term, std::size_t depth) {
  return refusal(Mismatch, term, fmt::format("it needs a nest of {} map(s)", depth));
}

}  // namespace

Term paddedToMultiple(const Term& array, const Size& k, const Span& span) {
  const Size& length = array.type().length();
  return build::call(Primitive::PadEmpty, {roundUp(length, k) - length}, {array}, span);
}

bool isMapNest(const Term& term, std::size_t depth) {
  if (depth == 0) return true;
  const Term map = resultMap(term);
  return map && isMapNest(map.function().argument().body(), depth - 1);
}

Outcome tile(const Term& term, std::span<const std::int64_t> sizes) {
  if (!isMapNest(term, sizes.size())) return notANest(term, sizes.size());
  if (std::ranges::min(sizes) < 1) return refusal(Blocked, term, "a tile needs sizes of 1 or more");
  Nest nest(term, sizes.size());
  for (std::size_t level = 0; level < sizes.size(); ++level) {
    nest.stripMine(2 * level, sizes[level]);
    nest.moveOut(2 * level, level);
  }
  return {nest.build()};
}

Outcome reorder(const Term& term, std::span<const std::int64_t> order) {
  std::vector<std::int64_t> current(order.size());
  std::iota(current.begin(), current.end(), 1);
  if (!std::ranges::is_permutation(order, current)) {
    return refusal(Blocked, term, fmt::format("it needs each number from 1 to {} once", order.size()));
  }
  if (!isMapNest(term, order.size())) return notANest(term, order.size());
  Nest nest(term, order.size());
  for (auto target = current.begin(); target != current.end(); ++target) {
    const auto source = std::ranges::find(current, order[target - current.begin()]);
    nest.moveOut(source - current.begin(), target - current.begin());
    std::rotate(target, source, source + 1);
  }
  return {nest.build()};
}

}  // namespace rise
