#include "rewrite/nest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "rewrite/loop_rules.hpp"
#include "rewrite/normal_form.hpp"
#include "rewrite/properties.hpp"
#include "types/builder.hpp"

namespace rise {

Term mapOver(const NestedLoop& loop, const Term& body, const Span& span) {
  const Term function = Term::lambda(loop.element, loop.array.type().element(), body, span);
  return build::call(Primitive::Map, {function, loop.array}, span);
}

Term resultOf(Term term) {
  while (term.is(TermKind::Let)) term = Term(partsOf(term).back());
  return term;
}

Nest::Nest(const Term& term, std::size_t depth) : body_(term), span_(term.span()) {
  while (loops_.size() < depth) {
    absorbLets();
    const Term function = body_.function().argument();
    loops_.push_back({function.symbol(), body_.argument()});
    body_ = function.body();
  }
}

void Nest::absorbLets() {
  for (body_ = Term(unlabelled(body_)); body_.is(TermKind::Let); body_ = Term(unlabelled(body_))) {
    const Term let = body_;
    body_ = let.body();
    absorb(let.symbol(), let.bound());
  }
}

void Nest::stripMine(std::size_t position, const Size& chunk) {
  const NestedLoop whole = loops_[position];
  const Term padded = paddedToMultiple(whole.array, chunk, span_);
  loops_[position] = {Symbol::fresh("tile"), build::call(Primitive::Split, {chunk}, {padded}, span_)};
  loops_.insert(loops_.begin() + static_cast<std::ptrdiff_t>(position) + 1,
                {whole.element, loops_[position].variable()});
  undo_.push_back({position, whole.array.type().length()});
}

void Nest::moveOut(std::size_t from, std::size_t to) {
  for (; from > to; --from) swap(from - 1);
}

Term Nest::build(const std::function<Term(const Term&)>& finish) const {
  Term result = body_;
  for (const NestedLoop& loop : std::views::reverse(loops_)) result = mapOver(loop, result, span_);
  result = finish(result);
  for (const Undo& step : std::views::reverse(undo_)) result = undone(step, step.depth, result);
  for (const auto& let : std::views::reverse(outside_)) result = Term::let(let.first, let.second, result, span_);
  return result;
}

Term Nest::undone(const Undo& step, std::size_t depth, const Term& array) const {
  if (depth > 0) {
    const NestedLoop rows{Symbol::fresh("rows"), array};
    return mapOver(rows, undone(step, depth - 1, rows.variable()), span_);
  }
  if (!step.length) return build::call(Primitive::Transpose, {array}, span_);
  return build::call(Primitive::Take, {*step.length}, {build::call(Primitive::Join, {array}, span_)}, span_);
}

/// Makes a loop range over pairs, so that `second` goes along with its element.
void Nest::pairUp(std::size_t position, const Symbol& first, const Symbol& second, const Term& pairs) {
  loops_[position] = {Symbol::fresh("pair"), pairs};
  const Term pair = loops_[position].variable();
  const std::map<Symbol, Term> components = {{first, build::fst(pair)}, {second, build::snd(pair)}};
  for (NestedLoop& loop : std::span(loops_).subspan(position + 1)) loop.array = substitute(loop.array, components);
  body_ = substitute(body_, components);
}

/// A `let` between two maps moves out of the nest, or becomes part of the elements of the map round it.
void Nest::absorb(const Symbol& symbol, const Term& bound) {
  const bool isInvariant =
      std::ranges::none_of(loops_, [&](const NestedLoop& loop) { return bound.uses(loop.element); });
  if (loops_.empty() || (isInvariant && mayMoveOut(bound))) {
    outside_.emplace_back(symbol, bound);
    return;
  }
  const NestedLoop loop = loops_.back();
  const Term pairs = mapOver(loop, Term::tuple({loop.variable(), bound}, span_), span_);
  pairUp(loops_.size() - 1, loop.element, symbol, pairs);
}

void Nest::swap(std::size_t position) {
  undo_.push_back({position, std::nullopt});
  const NestedLoop outer = loops_[position];
  const NestedLoop inner = loops_[position + 1];
  if (!inner.array.uses(outer.element) && cannotFail(inner.array)) {
    std::swap(loops_[position], loops_[position + 1]);
    return;
  }
  const Term rows = inner.array == outer.variable() ? outer.array : mapOver(outer, inner.array, span_);
  loops_[position] = {Symbol::fresh("column"), build::call(Primitive::Transpose, {rows}, span_)};
  const Term column = loops_[position].variable();
  const auto usesOuter = [&](const NestedLoop& loop) { return loop.array.uses(outer.element); };
  if (body_.uses(outer.element) || std::ranges::any_of(std::span(loops_).subspan(position + 2), usesOuter)) {
    pairUp(position + 1, outer.element, inner.element, build::call(Primitive::Zip, {outer.array, column}, span_));
  } else {
    loops_[position + 1].array = column;
  }
}

Term paddedToMultiple(const Term& array, const Size& k, const Span& span) {
  const Size& length = array.type().length();
  return build::call(Primitive::PadEmpty, {roundUp(length, k) - length}, {array}, span);
}

bool isMapNest(const Term& term, std::size_t depth) {
  if (depth == 0) return true;
  const Term map = resultOf(term);
  return calledPrimitive(map) == Primitive::Map && isMapNest(map.function().argument().body(), depth - 1);
}

Outcome tile(const Term& term, std::span<const Size> sizes, const Facts& facts) {
  using enum Failure::Closeness;
  if (!isMapNest(term, sizes.size())) {
    return refusal(Mismatch, term, fmt::format("it needs a nest of {} map(s)", sizes.size()));
  }
  if (!std::ranges::all_of(sizes, [&](const Size& size) { return facts.proves(atLeast(size, 1)); })) {
    return refusal(Blocked, term, "a tile needs sizes of 1 or more");
  }
  Nest nest(term, sizes.size());
  for (std::size_t level = 0; level < sizes.size(); ++level) {
    nest.stripMine(2 * level, sizes[level]);
    nest.moveOut(2 * level, level);
  }
  return {nest.build()};
}

}  // namespace rise
