#include "rewrite/schedule/pairing.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include "core/support.hpp"
#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/pieces.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/operators.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

constexpr std::int64_t mostParts = 2048;
/// One work-item combines this many parts of a point.
constexpr std::int64_t fewParts = 16;
/// Generic code has one work-item do so for all.
constexpr std::int64_t mostGenericParts = 256;
/// In shortest parts, a reduction that is over before a second kernel would have paid for itself.
constexpr std::int64_t shortestSplit = 4;

bool anyUses(const Exprs& nodes, const Axis& axis) {
  return std::ranges::any_of(nodes, [&](Expr node) { return node->uses(axis.symbol); });
}

std::vector<Axis> axesWhere(const Stage& stage, const std::function<bool(const Axis&)>& wanted) {
  std::vector<Axis> axes;
  std::ranges::copy_if(stage.axes, std::back_inserter(axes), wanted);
  return axes;
}

/// Of the outermost reductions that no other uses, the one with the most steps in all, or null.
Expr costliestReduction(const Stage& stage) {
  if (stage.kind != StageKind::Map) return nullptr;
  Exprs reductions = outermostReductions(stage.body, stage.axes);
  Exprs inputs;
  for (Expr reduce : reductions) std::ranges::copy(reduce->operands, std::back_inserter(inputs));
  const Exprs used = nodesOf(inputs, NodeKind::Reduce);
  std::erase_if(reductions, [&](Expr reduce) { return std::ranges::binary_search(used, reduce->id, {}, &Node::id); });
  const auto found = std::ranges::max_element(reductions, {}, [&](Expr reduce) {
    return estimate(reduce->reduction->axis.extent) *
           volumeOf(axesWhere(stage, [&](const Axis& axis) { return reduce->uses(axis.symbol); }));
  });
  return found == reductions.end() ? nullptr : *found;
}

Exprs readsAlong(Expr reduce) {
  Exprs reads = nodesOf(reduce->operands, NodeKind::Read);
  std::erase_if(reads, [&](Expr read) { return !read->uses(reduce->reduction->axis.symbol); });
  return reads;
}

/// The body, in which every outermost reduction but `kept` is read from a stage of its own, and `kept` as it is there.
std::pair<Exprs, Expr> withOneReduction(Graph& graph, const Stage& stage, Expr kept) {
  std::map<Expr, Expr> replacements;
  for (Expr other : outermostReductions(stage.body, stage.axes)) {
    if (other == kept) continue;
    const auto axes = axesWhere(stage, [&](const Axis& axis) { return other->uses(axis.symbol); });
    const Exprs results = graph.results(other);
    const Exprs reads = graph.reads(graph.map("totals", axes, results), indicesOf(axes), results);
    for (Expr result : results) replacements[result] = reads[result->component];
  }
  for (Expr result : graph.results(kept)) replacements[result] = kept->reduction->op.left[result->component];
  return {replaceNodes(graph, stage.body, replacements), replaceNodes(graph, {&kept, 1}, replacements)[0]};
}

/// Carries in 32 bits each index that fits and that the operator only picks, as an arg-min does.
void narrowIndices(Graph& graph, Pairing& pairing) {
  const auto fits = [&](Expr index) {
    constexpr std::int64_t limit = std::numeric_limits<std::int32_t>::max();
    const Facts facts = graph.withRanges(graph.facts(), {index->free.begin(), index->free.end()});
    return index->is(NodeKind::Index) && facts.proves(within(index->sizes[0] + limit, 2 * limit));
  };
  const auto cast = [&](Expr value, ScalarType type) { return graph.primitive(Primitive::Cast, {value}, type); };
  Reduction& reduction = pairing.reduction;
  Operator& op = reduction.op;
  for (std::size_t component = 0; component < reduction.elements.size(); ++component) {
    if (!fits(reduction.elements[component]) || !fits(reduction.initial[component])) continue;
    std::map<Expr, Expr> sides;
    for (Expr wide : {op.left[component], op.right[component]}) {
      sides[wide] = graph.variable(Symbol::fresh("index"), ScalarType::I32);
    }
    Expr result = rechosen(graph, op.results[component], sides);
    if (result == nullptr) continue;
    op.results[component] = result;
    for (Exprs* side : {&op.left, &op.right}) (*side)[component] = sides.at((*side)[component]);
    for (auto& [wide, narrow] : sides) narrow = cast(narrow, ScalarType::I64);
    for (Exprs* users : {&op.results, &pairing.results}) *users = replaceNodes(graph, *users, sides);
    for (Exprs* values : {&reduction.initial, &reduction.elements}) {
      (*values)[component] = cast((*values)[component], ScalarType::I32);
    }
  }
}

std::optional<PairedStage> paired(Graph& graph, const Stage& stage, Expr reduce,
                                  std::vector<std::vector<Axis>> groups) {
  if (std::ranges::any_of(groups, &std::vector<Axis>::empty)) return std::nullopt;
  Pairing pairing{.batch = stage.axes, .element = stage.element};
  SizeSubstitution digits;
  for (const auto& group : groups) {
    pairing.sides.push_back(graph.axis("point", pointCount(group)));
    digits.merge(bindAxes(group, indicesAt(graph, group, pairing.sides.back().index())));
  }
  std::erase_if(pairing.batch, [&](const Axis& axis) { return digits.contains(axis.symbol); });
  const auto [results, kept] = withOneReduction(graph, stage, reduce);
  Substitution flat(graph, digits);
  pairing.results = flat(results);
  pairing.reduction = *flat(kept)->reduction;
  narrowIndices(graph, pairing);
  return PairedStage{&stage, std::move(pairing), std::move(groups)};
}

std::map<Symbol, Expr> bindTotals(const Reduction& reduction, std::span<const Expr> totals) {
  std::map<Symbol, Expr> variables;
  for (std::size_t component = 0; component < totals.size(); ++component) {
    variables[reduction.op.left[component]->symbol] = totals[component];
  }
  return variables;
}

/// Runs `kernel` on equal parts of the reduction, none of them empty. A second kernel combines them and the remainder.
Term inParts(const Pairing& pairing, const Size& parts, const Scheduling& scheduling, const PairingKernel& kernel) {
  const Reduction& whole = pairing.reduction;
  Graph& graph = scheduling.graph;
  const Size length = whole.axis.extent / parts;
  const Axis part = graph.axis("part", parts);
  const auto elementsAt = [&](const Size& index) {
    return Substitution(graph, {{whole.axis.symbol, part.index() * length + index}})(whole.elements);
  };
  // Without a neutral element a part starts from its first one.
  const auto neutral = neutralOf(graph, whole.op, scheduling.target.floatMode);
  Pairing partial = pairing;
  partial.batch.insert(partial.batch.begin(), part);
  partial.reduction.axis = graph.axis("k", neutral ? length : max(length - 1, 0));
  partial.reduction.initial = neutral ? *neutral : elementsAt(0);
  partial.reduction.elements = elementsAt(partial.reduction.axis.index() + (neutral ? 0 : 1));
  partial.results = whole.op.left;
  partial.element = typeOf(whole.op.left);
  const Held stored = Held::inGlobalMemory(scheduling.rebuilder, "parts", kernel(partial), whole.op.left);

  Reduction ofParts = whole;
  ofParts.axis = part;
  ofParts.elements = stored.at(indicesOf(partial.axes()));
  Reduction ofRest = whole;
  ofRest.axis = graph.axis("k", whole.axis.extent % parts);
  ofRest.elements = Substitution(graph, {{whole.axis.symbol, parts * length + ofRest.axis.index()}})(whole.elements);
  // A few points cannot keep the device busy with a work-item each.
  const bool isShared = parts.constant() > fewParts;
  Exprs totals = whole.initial;
  for (Reduction* step : {&ofParts, &ofRest}) {
    if (step->axis.extent == 0) continue;
    step->initial = totals;
    totals = isShared ? graph.results(graph.reduce(*step)) : foldOver(graph, *step, 0, step->axis.extent, totals);
  }
  const Stage& combined =
      graph.add({.axes = pairing.axes(), .body = resultsAt(graph, pairing, {}, totals), .element = pairing.element});
  const Term shared = isShared ? scheduleReduction(combined, scheduling) : Term();
  return shared ? shared : schedulePlainly(combined, scheduling);
}

}  // namespace

std::vector<Axis> Pairing::axes() const {
  std::vector<Axis> all = batch;
  all.insert(all.end(), sides.begin(), sides.end());
  return all;
}

Term PairedStage::restore(const Term& array) const {
  Term result = array;
  std::vector<Axis> axes = pairing.batch;
  for (const auto& group : groups) {
    const auto extents = mapped(group, std::mem_fn(&Axis::extent));
    result = splitDimension(result, static_cast<int>(axes.size()), std::span(extents).subspan(1));
    axes.insert(axes.end(), group.begin(), group.end());
  }
  return permute(result, mapped(stage->axes, [&](const Axis& axis) {
                   return static_cast<int>(std::ranges::find(axes, axis.symbol, &Axis::symbol) - axes.begin());
                 }));
}

std::optional<PairedStage> asAllPairs(Graph& graph, const Stage& stage) {
  Expr reduce = costliestReduction(stage);
  const Exprs reads = reduce != nullptr ? readsAlong(reduce) : Exprs();
  if (reads.empty()) return std::nullopt;
  return paired(graph, stage, reduce, {axesWhere(stage, [&](const Axis& axis) { return !anyUses(reads, axis); })});
}

std::optional<PairedStage> asContraction(Graph& graph, const Stage& stage) {
  Expr reduce = costliestReduction(stage);
  if (reduce == nullptr) return std::nullopt;
  const Exprs reads = readsAlong(reduce);
  for (const Axis& last : stage.axes | std::views::reverse) {
    Exprs ofColumns;
    Exprs ofRows;
    for (Expr read : reads) (read->uses(last.symbol) ? ofColumns : ofRows).push_back(read);
    const auto only = [&](const Exprs& own, const Exprs& others) {
      return axesWhere(stage, [&](const Axis& axis) { return anyUses(own, axis) && !anyUses(others, axis); });
    };
    if (auto found = paired(graph, stage, reduce, {only(ofRows, ofColumns), only(ofColumns, ofRows)})) return found;
  }
  return std::nullopt;
}

Term unlessEmpty(const PairedStage& paired, const Scheduling& scheduling, const std::function<Term()>& compute,
                 const Condition& fits) {
  Condition hasWork = fits && atLeast(paired.pairing.reduction.axis.extent, 1);
  for (const Axis& axis : paired.stage->axes) hasWork = hasWork && atLeast(axis.extent, 1);
  return scheduling.rebuilder.branch(
      hasWork, [&] { return paired.restore(compute()); }, [&] { return schedulePlainly(*paired.stage, scheduling); });
}

Term inEnoughParts(const Pairing& pairing, const Parallelism& wanted, const Scheduling& scheduling,
                   const PairingKernel& kernel) {
  if (pairing.reduction.grouping != Grouping::Free) return kernel(pairing);
  const Size& length = pairing.reduction.axis.extent;
  const Size tasks = wanted.tasks * pointCount(pairing.batch);
  const std::int64_t enough = wanted.perUnit * scheduling.target.computeUnits;
  if (!tasks.constant() || !length.constant()) {
    if (enough == 0) return kernel(pairing);
    const auto split = [&] {
      const Size parts = max(min(min(enough / max(tasks, 1), length / wanted.shortestPart), mostGenericParts), 1);
      return inParts(pairing, scheduling.rebuilder.facts().simplify(parts), scheduling, kernel);
    };
    return scheduling.rebuilder.branch(
        atLeast(min(enough - 2 * tasks, length - shortestSplit * wanted.shortestPart), 0), split,
        [&] { return kernel(pairing); });
  }
  std::int64_t parts = std::min({enough / tasks.offset(), length.offset() / wanted.shortestPart, mostParts});
  if (length.offset() < shortestSplit * wanted.shortestPart) parts = 1;
  // A few elements over the limit are not worth another part.
  if (wanted.longestPart > 0)
    parts = std::max(parts, (length.offset() - wanted.longestPart / 8) / wanted.longestPart + 1);
  return parts > 1 ? inParts(pairing, parts, scheduling, kernel) : kernel(pairing);
}

Exprs stepOf(Graph& graph, const Reduction& reduction) {
  return applyOperator(graph, reduction.op, reduction.op.left, reduction.elements);
}

Exprs foldOver(Graph& graph, const Reduction& reduction, const Size& first, const Size& length, Exprs initial) {
  if (length == 0) return initial;
  const Axis axis = graph.axis("k", length);
  const Exprs totals =
      mapped(reduction.op.left, [&](Expr old) { return graph.variable(Symbol::fresh("a"), old->type); });
  Substitution moved(graph, {{reduction.axis.symbol, first + axis.index()}}, bindTotals(reduction, totals));
  return graph.results(graph.reduce({.axis = axis,
                                     .grouping = Grouping::Sequential,
                                     .op = {totals, {}, moved(stepOf(graph, reduction))},
                                     .initial = std::move(initial)}));
}

Exprs resultsAt(Graph& graph, const Pairing& pairing, const SizeSubstitution& point, std::span<const Expr> totals) {
  return Substitution(graph, point, bindTotals(pairing.reduction, totals))(pairing.results);
}

Exprs operandsOf(const Exprs& roots, const Symbol& needed, std::span<const Axis> allowed) {
  const auto isAllowed = [&](const Symbol& symbol) { return std::ranges::count(allowed, symbol, &Axis::symbol) > 0; };
  Exprs operands;
  std::unordered_set<Expr> seen;
  for (Exprs pending(roots.rbegin(), roots.rend()); !pending.empty();) {
    Expr node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second || !node->uses(needed)) continue;
    const bool isValue = !node->is(NodeKind::Reduce) && !node->is(NodeKind::Check);
    if (isValue && std::ranges::all_of(node->free, isAllowed) && !nodesOf({&node, 1}, NodeKind::Read).empty()) {
      operands.push_back(node);
    } else {
      pending.insert(pending.end(), node->operands.rbegin(), node->operands.rend());
      pending.insert(pending.end(), node->checks.begin(), node->checks.end());
    }
  }
  return operands;
}

std::int64_t wordsOf(const Exprs& scalars) {
  return std::ssize(scalars) + std::ranges::count_if(scalars, [](Expr scalar) { return bytesOf(scalar->type) > 4; });
}

const Stage& storeIn(Primitive store, const std::string& name, const Term& array, Rebuilder& rebuilder) {
  return rebuilder.graph().wrap(StageKind::Buffer, rebuilder.bind(name, build::call(store, {array})));
}

const Stage& storeLanes(Rebuilder& rebuilder, const Axis& lane, const Exprs& scalars) {
  const Term vectors = vectorLoop(rebuilder, Primitive::MapSeq, lane, lane.extent.offset(), scalars, typeOf(scalars));
  return storeIn(Primitive::ToPrivate, "totals",
                 scalars.size() == 1 ? vectors : build::call(Primitive::Unzip, {vectors}), rebuilder);
}

Term overLanes(const Axis& lane, const Exprs& scalars, const Type& type, const Scheduling& scheduling) {
  Rebuilder& rebuilder = scheduling.rebuilder;
  return loop(rebuilder, scheduling.isGpu() ? Primitive::MapSeqUnroll : Primitive::MapSeq, lane,
              [&] { return rebuilder.build(scalars, type); });
}

}  // namespace rise::stages
