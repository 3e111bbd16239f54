#include "rewrite/schedule/passes.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/operators.hpp"

namespace rise::stages {
namespace {

/// A longer chain is cut, since each pass takes registers and local memory.
constexpr std::size_t longestChain = 12;

Exprs variablesLike(Graph& graph, const std::string& name, const Exprs& alike) {
  return mapped(alike, [&](Expr scalar) { return graph.variable(Symbol::fresh(name), scalar->type); });
}

void bindAll(std::map<Symbol, Expr>& bindings, const Exprs& variables, const Exprs& values) {
  for (std::size_t at = 0; at < variables.size(); ++at) bindings[variables[at]->symbol] = values[at];
}

const PassSchedule& deviceOf(const Scheduling& scheduling) { return scheduling.isGpu() ? passesOnGpu : passesOnCpu; }

Pass passOver(Graph& graph, const Monoid& monoid, const Axis& along, Exprs values) {
  return {monoid,
          along.symbol,
          {0, along.extent, along.extent},
          std::move(values),
          variablesLike(graph, "total", monoid.neutral())};
}

/// Fills in the passes of `whole`, whose results still hold their reductions. Reductions of one length get one axis.
std::optional<Passes> withPasses(Passes whole, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  const Exprs outermost = outermostReductions(whole.results, whole.axes);
  std::vector<Axis> positions;
  if (whole.row) positions.push_back(*whole.row);
  std::map<Expr, Exprs> totals;
  const auto addPass = [&](const Reduction& reduction, Substitution& earlier) {
    auto axis = std::ranges::find(positions, reduction.axis.extent, &Axis::extent);
    if (axis == positions.end()) axis = positions.insert(axis, graph.axis("k", reduction.axis.extent));
    const Axis position = *axis;
    const auto picking = asPicking(graph, reduction);
    const Monoid monoid =
        (picking ? picking->monoid : Monoid(graph, reduction.op, scheduling.target.floatMode)).substituted(earlier);
    const Exprs initial = earlier(reduction.initial);
    const Exprs elements = Substitution(
        graph, {{reduction.axis.symbol, position.index()}})(earlier(picking ? picking->elements : reduction.elements));
    const Exprs& own = whole.passes.emplace_back(passOver(graph, monoid, position, monoid.lifted(elements))).totals;
    return picking ? picking->restored(own) : monoid.finished(initial, own);
  };
  whole.results = Substitution(graph, [&](Expr node, Substitution& self) -> Expr {
    if (!node->is(NodeKind::Result)) return nullptr;
    Expr reduce = node->operands[0];
    if (reduce->reduction->grouping != Grouping::Free || std::ranges::count(outermost, reduce) == 0) return nullptr;
    if (!totals.contains(reduce)) totals.emplace(reduce, addPass(*reduce->reduction, self));
    return totals.at(reduce)[node->component];
  })(whole.results);
  return whole.passes.empty() ? std::nullopt : std::optional(std::move(whole));
}

/// The stages that only `stage` needs and that it needs row by row: those with one value for each row, and those with
/// one for each of its own points.
std::set<const Stage*> membersOfChain(const Stage& stage, const Scheduling& scheduling) {
  const std::size_t rank = stage.axes.size() - 1;
  std::set<const Stage*> members = {&stage};
  std::map<std::size_t, const Stage*, std::greater<>> candidates = {{stage.id, &stage}};
  std::set<const Stage*> refused;
  while (!candidates.empty() && members.size() < longestChain) {
    const Stage* candidate = candidates.extract(candidates.begin()).mapped();
    if (candidate != &stage) {
      const auto readers = scheduling.pipeline.readers.find(candidate);
      const bool isOwn = readers != scheduling.pipeline.readers.end() &&
                         std::ranges::all_of(readers->second, [&](const Stage* it) { return members.contains(it); });
      const bool isRow = candidate->axes.size() > rank;
      if (!isOwn || refused.contains(candidate) || (isRow && !nodesOf(candidate->body, NodeKind::Reduce).empty()))
        continue;
      members.insert(candidate);
    }
    const std::vector<Size> row = indicesOf(std::span(candidate->axes).first(rank));
    for (Expr read : nodesOf(candidate->body, NodeKind::Read)) {
      const Stage& source = *read->stage;
      const bool isAlong = read->sizes.size() == rank + 1 && read->sizes.back().variable() && read->checks.empty();
      const bool isRowWise = source.kind == StageKind::Map && (read->sizes.size() == rank || isAlong) &&
                             std::equal(row.begin(), row.end(), read->sizes.begin());
      if (!isRowWise) refused.insert(&source);
      candidates.emplace(source.id, &source);
    }
  }
  members.erase(&stage);
  return members;
}

/// The totals of a pass's blocks. `block` is among the axes.
Held partialTotals(Pass pass, std::vector<Axis> axes, const Axis& block, std::int64_t length, Direction direction,
                   const Scheduling& scheduling) {
  pass.range = {block.index() * length, length, pass.range.end};
  const Passes blocks{std::move(axes), {pass}, {}, pass.totals, typeOf(pass.totals)};
  const Term kernel = deviceOf(scheduling).kernel(blocks, direction, length, scheduling);
  return Held::inGlobalMemory(scheduling.rebuilder, "partial", kernel, pass.totals);
}

Term inBlocks(Passes whole, std::int64_t length, Direction direction, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  const auto finish = [&](const Pass& pass, const Exprs& results, const Type& element) {
    const Axis block = graph.axis("block", divideUp(pass.range.end, length));
    std::vector<Axis> axes = whole.axes;
    axes.insert(direction == Direction::Rows ? axes.end() : axes.begin(), block);
    Pass second = passOver(graph, pass.monoid, block,
                           partialTotals(pass, axes, block, length, direction, scheduling).at(indicesOf(axes)));
    second.totals = pass.totals;
    const auto most = scheduling.rebuilder.facts().highest(block.extent);
    return deviceOf(scheduling).kernel({whole.axes, {second}, {}, results, element}, direction, most, scheduling);
  };
  std::map<Symbol, Expr> totals;
  for (Pass& pass : whole.passes) {
    Substitution known(graph, {}, totals);
    pass.monoid = pass.monoid.substituted(known);
    pass.elements = known(pass.elements);
    if (&pass == &whole.passes.back() && !whole.row) return finish(pass, known(whole.results), whole.element);
    const Term kernel = finish(pass, pass.totals, typeOf(pass.totals));
    const Held held = Held::inGlobalMemory(scheduling.rebuilder, "totals", kernel, pass.totals);
    bindAll(totals, pass.totals, held.at(indicesOf(whole.axes)));
  }
  whole.axes.push_back(*whole.row);
  const Exprs body = Substitution(graph, {}, totals)(whole.results);
  const Stage& results = graph.add({.axes = whole.axes, .body = body, .element = whole.element});
  const Term points = schedulePointwise(results, scheduling);
  return points ? points : schedulePlainly(results, scheduling);
}

}  // namespace

const Pass& Passes::longest() const {
  return *std::ranges::max_element(passes, {}, [](const Pass& pass) {
    return std::pair(!pass.range.length.constant(), estimate(pass.range.length));
  });
}

Exprs Passes::roots() const {
  Exprs all = results;
  for (const Pass& pass : passes) {
    for (const Exprs* part : {&pass.elements, &pass.kept, &pass.monoid.definition()}) {
      all.insert(all.end(), part->begin(), part->end());
    }
  }
  return all;
}

std::optional<Passes> reductionsOf(const Stage& stage, const Scheduling& scheduling) {
  if (stage.kind != StageKind::Map) return std::nullopt;
  return withPasses({.axes = stage.axes, .results = stage.body, .element = stage.element}, scheduling);
}

std::optional<Passes> chainOf(const Stage& stage, const Scheduling& scheduling) {
  if (stage.kind != StageKind::Map || stage.axes.empty() || !nodesOf(stage.body, NodeKind::Reduce).empty()) return {};
  Graph& graph = scheduling.graph;
  const std::set<const Stage*> members = membersOfChain(stage, scheduling);
  if (members.empty()) return std::nullopt;
  // Two copies of a reduction would be two passes, so the components of a stage with one share their copy.
  std::map<const Stage*, Exprs> statistics;
  const Exprs body = Substitution(graph, [&](Expr node, Substitution& self) -> Expr {
    if (!node->is(NodeKind::Read) || !members.contains(node->stage)) return nullptr;
    const bool isRow = node->sizes.size() == stage.axes.size();
    if (isRow || !statistics.contains(node->stage)) statistics[node->stage] = bodyAt(graph, *node->stage, node->sizes);
    return self(statistics.at(node->stage)[node->component]);
  })(stage.body);

  const std::vector<Axis> rows(stage.axes.begin(), stage.axes.end() - 1);
  auto chain = withPasses({.axes = rows,
                           .row = stage.axes.back(),
                           .results = mergeSiblingReductions(graph, body, rows),
                           .element = stage.element},
                          scheduling);
  const auto isAlongRow = [&](const Pass& pass) { return pass.position == stage.axes.back().symbol; };
  const bool isChain =
      chain && std::ranges::all_of(chain->passes, isAlongRow) && nodesOf(chain->roots(), NodeKind::Reduce).empty();
  return isChain ? chain : std::nullopt;
}

void keepShared(Graph& graph, Passes& passes, const std::function<bool(Expr)>& worthKeeping) {
  for (auto pass = passes.passes.begin(); pass != passes.passes.end(); ++pass) {
    std::vector<Exprs*> later = {&passes.results};
    for (auto next = pass + 1; next != passes.passes.end(); ++next) later.push_back(&next->elements);
    const Exprs own = nodesOf(pass->elements);
    std::unordered_set<Expr> seen;
    const std::function<void(Expr)> visit = [&](Expr node) {
      if (!seen.insert(node).second || node->is(NodeKind::Reduce) || node->is(NodeKind::Check)) return;
      if (std::ranges::binary_search(own, node->id, {}, &Node::id) && worthKeeping(node))
        return pass->kept.push_back(node);
      std::ranges::for_each(node->operands, visit);
    };
    for (const Exprs* roots : later) std::ranges::for_each(*roots, visit);

    // The position is an index of the variables, so that what is computed from them is seen to vary along the row.
    std::map<Expr, Expr> replacements;
    for (Expr value : pass->kept) {
      pass->keptAs.push_back(replacements[value] =
                                 graph.variable(Symbol::fresh("kept"), value->type, {Size(pass->position)}));
    }
    later.push_back(&pass->elements);
    for (Exprs* roots : later) *roots = replaceNodes(graph, *roots, replacements);
  }
}

Term runPasses(Rebuilder& rebuilder, const Passes& passes, const std::vector<Size>& point, const Crew& crew) {
  Graph& graph = rebuilder.graph();
  const SizeSubstitution atPoint = bindAxes(passes.axes, point);
  std::map<Symbol, Expr> totals;
  std::vector<std::pair<Exprs, Held>> kept;
  const auto atSlot = [&](const Symbol& position, const Exprs& values) {
    return [&, position](const Slot& slot) {
      SizeSubstitution indices = atPoint;
      indices.insert_or_assign(position, slot.position);
      std::map<Symbol, Expr> variables = totals;
      for (const auto& [names, held] : kept) bindAll(variables, names, held.at(slot.place));
      return Substitution(graph, std::move(indices), std::move(variables))(values);
    };
  };
  for (const Pass& pass : passes.passes) {
    Range range = pass.range;
    range.first = substitute(range.first, atPoint);
    if (!pass.kept.empty()) {
      kept.emplace_back(pass.keptAs,
                        Held(rebuilder, "kept", crew.kept(range, atSlot(pass.position, pass.kept)), pass.kept));
    }
    Substitution here(graph, atPoint, totals);
    bindAll(totals, pass.totals,
            crew.total(pass.monoid.substituted(here), range, atSlot(pass.position, pass.elements)));
  }
  if (passes.row) return crew.each(passes.row->extent, atSlot(passes.row->symbol, passes.results), passes.element);
  return rebuilder.build(Substitution(graph, atPoint, totals)(passes.results), passes.element);
}

Term schedulePasses(const Passes& passes, Direction direction, const Scheduling& scheduling) {
  const PassSchedule& device = deviceOf(scheduling);
  // A scalar is one point whatever the length, so it needs no choice.
  const auto limits =
      passes.axes.empty() && !passes.row ? std::vector<std::int64_t>() : device.limits(passes, direction);
  return bySize(scheduling.rebuilder, passes.longest().range.length, limits, [&](std::optional<std::int64_t> most) {
    const auto length = device.blockLength(passes, direction, most, scheduling.target);
    return length ? inBlocks(passes, *length, direction, scheduling)
                  : device.kernel(passes, direction, most, scheduling);
  });
}

Held blockTotals(const Monoid& monoid, std::vector<Axis> axes, const Axis& along, Exprs values, const Axis& block,
                 std::int64_t length, Direction direction, const Scheduling& scheduling) {
  const Pass pass = passOver(scheduling.graph, monoid, along, std::move(values));
  return partialTotals(pass, std::move(axes), block, length, direction, scheduling);
}

Term scheduleColumnTotals(const Monoid& monoid, const Exprs& initial, std::vector<Axis> axes, const Axis& along,
                          Exprs values, const Scheduling& scheduling) {
  const Pass pass = passOver(scheduling.graph, monoid, along, std::move(values));
  const Passes passes{std::move(axes), {pass}, {}, monoid.finished(initial, pass.totals), typeOf(initial)};
  const auto most = scheduling.rebuilder.facts().highest(along.extent);
  return deviceOf(scheduling).kernel(passes, Direction::Columns, most, scheduling);
}

}  // namespace rise::stages
