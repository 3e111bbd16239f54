// Reorders a nest of maps and folds. The folds first sink below all maps, the maps are permuted, and then each fold
// rises to its place, with an array as its accumulator. A fold whose start is another fold is that one's remainder,
// as `splitReduceSeq` leaves it: the nest goes on in the start, and the remainder moves along with it.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "rewrite/loop_rules.hpp"
#include "rewrite/nest.hpp"
#include "rewrite/normal_form.hpp"
#include "rewrite/properties.hpp"
#include "types/builder.hpp"

namespace rise {
namespace {

using Change = std::function<Term(const Term&)>;

bool isFold(const Term& term) {
  const auto primitive = calledPrimitive(term);
  return primitive == Primitive::Reduce || primitive == Primitive::ReduceSeq;
}

/// `reduceSeq(fun accumulator element => body, start, array)`
struct Fold {
  Symbol accumulator;
  NestedLoop loop;
  Term body;
  Term start;

  static Fold of(const Term& call) {
    const std::vector<Term> parts = partsOf(call);
    return {parts[0].symbol(), {parts[0].body().symbol(), parts[2]}, parts[0].body().body(), parts[1]};
  }

  Term build(const Span& span) const {
    const Term step = Term::lambda(loop.element, loop.array.type().element(), body, span);
    return build::call(Primitive::ReduceSeq, {Term::lambda(accumulator, start.type(), step, span), start, loop.array},
                       span);
  }
};

/// The first `depth` loops of the nest, or as many as it has.
std::vector<Term> loopsOf(Term term, std::size_t depth) {
  std::vector<Term> loops;
  while (loops.size() < depth) {
    term = resultOf(term);
    if (isRemainder(term)) {
      term = Fold::of(term).start;
    } else if (isFold(term) || calledPrimitive(term) == Primitive::Map) {
      loops.push_back(term);
      term = isFold(term) ? Fold::of(term).body : Term(partsOf(term)[0].body());
    } else {
      break;
    }
  }
  return loops;
}

/// The nest with the loop at this depth changed; no term where `change` gives none.
Term atDepth(const Term& term, std::size_t depth, const Change& change) {
  const bool isLoop = term.is(TermKind::Apply);
  if (isLoop && depth == 0) return change(term);
  std::vector<Term> parts = partsOf(term);
  const bool goesInside = isLoop && !isRemainder(term);
  Term& part = goesInside ? parts.front() : parts[isLoop ? 1 : parts.size() - 1];
  part = atDepth(part, goesInside ? depth - 1 : depth, change);
  return part ? withParts(term, parts) : Term();
}

/// Several loops of one length as one over their zip. Adds what each one's element becomes to `elements`.
NestedLoop together(std::span<const NestedLoop> loops, std::map<Symbol, Term>& elements, const Span& span) {
  if (loops.size() == 1) return loops.front();
  Term array = loops.back().array;
  for (const NestedLoop& loop : std::views::reverse(loops.first(loops.size() - 1))) {
    array = build::call(Primitive::Zip, {loop.array, array}, span);
  }
  NestedLoop zipped{Symbol::fresh("elements"), array};
  Term rest = zipped.variable();
  for (const NestedLoop& loop : loops.first(loops.size() - 1)) {
    elements[loop.element] = build::fst(rest);
    rest = build::snd(rest);
  }
  elements[loops.back().element] = rest;
  return zipped;
}

/// The array that the loop's zips hold, where `value` is a component of its element; else no term.
Term zippedArray(const NestedLoop& loop, const Term& value) {
  if (!value.is(TermKind::Project)) return value == loop.variable() ? loop.array : Term();
  const Term pairs = zippedArray(loop, value.children()[0]);
  return pairs && calledPrimitive(pairs) == Primitive::Zip ? partsOf(pairs)[value.component()] : Term();
}

Term valuesOver(const NestedLoop& loop, const Term& value, const Span& span) {
  const Term array = zippedArray(loop, value);
  return array ? array : mapOver(loop, value, span);
}

/// The arrays that `row` gives for each element of the loop, by columns.
Term columnsOf(const NestedLoop& loop, const Term& row, const Span& span) {
  return build::call(Primitive::Transpose, {valuesOver(loop, row, span)}, span);
}

/// Repeats the array where that is free.
Term withShared(const NestedLoop& loop, const std::function<Term(const NestedLoop&)>& use, const Span& span) {
  if (isLayout(loop.array)) return use(loop);
  return build::let("shared", loop.array, [&](const Term& array) { return use({loop.element, array}); }, span);
}

/// A `let` of a layout between two loops would stand in the way, and costs nothing to repeat.
Term withoutLayoutLets(const Term& term) {
  if (!term.is(TermKind::Let) || !isLayout(term.bound())) return term;
  return withoutLayoutLets(substitute(term.body(), {{term.symbol(), term.bound()}}));
}

Term raised(const Term& map);

Term raisedPast(const NestedLoop& outer, const Fold& fold, const Span& span) {
  Term starts = valuesOver(outer, fold.start, span);
  if (isFold(resultOf(fold.start))) {
    starts = raised(starts);
  } else if (!fold.start.uses(outer.element)) {
    starts = build::generate(outer.array.type().length(), [&](const Term& /*index*/) { return fold.start; }, span);
  }
  const Term accumulators = Term::variable(Symbol::fresh("accs"), starts.type(), span);
  std::vector<NestedLoop> inner = {{fold.accumulator, accumulators}};
  NestedLoop steps = fold.loop;
  if (steps.array.uses(outer.element) || !cannotFail(steps.array)) {
    steps = {Symbol::fresh("column"), columnsOf(outer, steps.array, span)};
    inner.push_back({fold.loop.element, steps.variable()});
  }
  if (fold.body.uses(outer.element)) inner.push_back(outer);
  std::map<Symbol, Term> elements;
  const NestedLoop all = together(inner, elements, span);
  return Fold{accumulators.symbol(), steps, mapOver(all, substitute(fold.body, elements), span), starts}.build(span);
}

/// A map of folds as a fold of maps.
Term raised(const Term& map) {
  const Term function = partsOf(map)[0];
  Nest nest(withParts(map, {function.withChildren({withoutLayoutLets(function.body())}), map.argument()}), 1);
  nest.absorbLets();
  const auto raise = [&](const NestedLoop& outer) { return raisedPast(outer, Fold::of(nest.body()), map.span()); };
  return nest.build([&](const Term& /*maps*/) { return withShared(nest.loops().front(), raise, map.span()); });
}

/// One loop for each array of a tree of zips, and the tree's element in terms of theirs.
Term unzipped(const Term& array, std::vector<NestedLoop>& loops) {
  if (calledPrimitive(array) != Primitive::Zip) {
    loops.push_back({Symbol::fresh("x"), array});
    return loops.back().variable();
  }
  const Term first = unzipped(unlabelled(array.function().argument()), loops);
  return Term::tuple({first, unzipped(unlabelled(array.argument()), loops)}, array.span());
}

/// A fold of maps as a map of folds, or no term where an element of the accumulator depends on another.
Term sunk(const Term& call) {
  const Span& span = call.span();
  const Fold fold = Fold::of(call);
  const Term map = unlabelled(withoutLayoutLets(fold.body));
  if (calledPrimitive(map) != Primitive::Map || partsOf(map)[0].uses(fold.accumulator)) return {};
  const Term function = partsOf(map)[0];
  std::vector<NestedLoop> leaves;
  const Term element = unzipped(unlabelled(map.argument()), leaves);
  const auto usesAccumulator = [&](const NestedLoop& leaf) { return leaf.array.uses(fold.accumulator); };
  const auto own = std::ranges::find_if(leaves, usesAccumulator);
  if (std::ranges::count_if(leaves, usesAccumulator) != 1 || !own->array.is(TermKind::Variable)) return {};

  Term starts = unlabelled(withoutLayoutLets(fold.start));
  if (const Term maps = isFold(starts) ? sunk(starts) : Term()) starts = maps;
  std::vector<NestedLoop> outer = {{Symbol::fresh("start"), starts}};
  Term start = outer.front().variable();
  if (calledPrimitive(starts) == Primitive::Map) {
    outer.front() = {partsOf(starts)[0].symbol(), starts.argument()};
    start = partsOf(starts)[0].body();
  }
  std::vector<NestedLoop> steps;
  for (const NestedLoop& leaf : leaves) {
    if (&leaf == &*own) continue;
    if (leaf.array.uses(fold.loop.element) || !cannotFail(leaf.array)) {
      outer.push_back({Symbol::fresh("row"), columnsOf(fold.loop, leaf.array, span)});
      steps.push_back({leaf.element, outer.back().variable()});
    } else {
      outer.push_back(leaf);
    }
  }
  if (steps.empty() || function.uses(fold.loop.element)) steps.push_back(fold.loop);
  std::map<Symbol, Term> ofSteps;
  std::map<Symbol, Term> ofOuter;
  const NestedLoop allSteps = together(steps, ofSteps, span);
  const NestedLoop allOuter = together(outer, ofOuter, span);
  const Term body = substitute(substitute(function.body(), {{function.symbol(), element}}), ofSteps);
  // The next step must see the arrays of a zip, not components of the tuple that was put in their place.
  return normalise(mapOver(allOuter, substitute(Fold{own->element, allSteps, body, start}.build(span), ofOuter), span));
}

/// The loops of `order` that are wanted.
std::vector<std::int64_t> among(std::span<const std::int64_t> order, const std::function<bool(std::int64_t)>& wanted) {
  std::vector<std::int64_t> chosen;
  std::ranges::copy_if(order, std::back_inserter(chosen), wanted);
  return chosen;
}

/// `order` counts from 0 here, and `loops` are those of the term.
Term reordered(Term term, std::span<const Term> loops, std::span<const std::int64_t> order) {
  const auto namesFold = [&](std::int64_t loop) { return isFold(loops[loop]); };
  std::vector<std::int64_t> maps;
  for (std::size_t position = 0; position < loops.size(); ++position) {
    if (isFold(loops[position])) continue;
    for (std::size_t depth = position; term && depth > maps.size(); --depth) term = atDepth(term, depth - 1, sunk);
    maps.push_back(static_cast<std::int64_t>(position));
  }
  if (!term) return {};

  Nest nest(term, maps.size());
  auto target = maps.begin();
  for (const std::int64_t loop : among(order, std::not_fn(namesFold))) {
    const auto source = std::ranges::find(maps, loop);
    nest.moveOut(source - maps.begin(), target - maps.begin());
    std::rotate(target++, source, source + 1);
  }
  return nest.build([&](Term result) {
    std::size_t next = maps.size();
    for (std::size_t position = 0; position < order.size(); ++position) {
      if (!namesFold(order[position])) continue;
      for (std::size_t depth = next++; depth > position; --depth) result = atDepth(result, depth - 1, raised);
    }
    return result;
  });
}

}  // namespace

bool isRemainder(const Term& term) { return isFold(term) && isFold(resultOf(partsOf(term)[1])); }

bool isLoopNest(const Term& term, std::size_t depth) { return loopsOf(term, depth).size() == depth; }

Outcome reorder(const Term& term, std::span<const std::int64_t> order) {
  using enum Failure::Closeness;
  std::vector<std::int64_t> current(order.size());
  std::iota(current.begin(), current.end(), 1);
  if (!std::ranges::is_permutation(order, current)) {
    return refusal(Blocked, term, fmt::format("it needs each number from 1 to {} once", order.size()));
  }
  const std::vector<Term> loops = loopsOf(term, order.size());
  if (loops.size() < order.size()) {
    return refusal(Mismatch, term, fmt::format("it needs a nest of {} maps or reductions", order.size()));
  }
  if (!std::ranges::is_sorted(among(order, [&](std::int64_t loop) { return isFold(loops[loop - 1]); }))) {
    return refusal(Blocked, term, "it would swap two reductions, which changes the order of their elements");
  }
  const std::int64_t unmoved = std::ranges::mismatch(order, current).in1 - order.begin();
  if (std::cmp_equal(unmoved, order.size())) return {term};
  std::vector<std::int64_t> rest;
  for (const std::int64_t loop : order.subspan(unmoved)) rest.push_back(loop - unmoved - 1);
  const auto change = [&](const Term& inner) { return reordered(inner, std::span(loops).subspan(unmoved), rest); };
  if (const Term result = atDepth(term, unmoved, change)) return {result};
  return refusal(Blocked, term,
                 "a map can leave a reduction only where it ranges over the accumulator, or a zip with it, and uses it "
                 "in no other way");
}

}  // namespace rise
