#include "rewrite/schedule/phases.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/support.hpp"
#include "rewrite/schedule/loops.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

/// The results of one point stay in registers.
constexpr std::int64_t mostScalars = 16;
constexpr std::int64_t mostSteps = 4;
/// Past this many operations at a point, no more stages are taken in.
constexpr double mostWork = 600;
constexpr int mostComposedComplexity = 4 * mostIndexComplexity;

/// `steps`, made a multiple of each small number by which the size divides the axis.
void includeDivisors(const Size& size, const Symbol& axis, std::int64_t& steps) {
  for (const Monomial& monomial : size.monomials()) {
    for (const AtomPointer& atom : monomial.factors) {
      includeDivisors(atom->left, axis, steps);
      const auto divisor = atom->right.constant();
      const bool divides = atom->kind == AtomKind::Divide || atom->kind == AtomKind::Modulo;
      if (!divides || divisor < 2 || divisor > mostSteps || coefficientOf(atom->left, axis) != Size(1)) continue;
      if (std::lcm(steps, *divisor) <= mostSteps) steps = std::lcm(steps, *divisor);
    }
  }
}

/// The fewest equal parts of the axis such that the comparison comes out the same within each, or one.
std::int64_t partsFor(const Condition& comparison, const Axis& axis, std::int64_t most) {
  const auto slope = coefficientOf(comparison.size(), axis.symbol).value_or(0).constant();
  if (comparison.kind() != Condition::Kind::NonNegative || (slope != 1 && slope != -1)) return 1;
  const Size threshold = slope == 1 ? axis.index() - comparison.size() : comparison.size() + axis.index() + 1;
  for (std::int64_t parts = 2; parts <= most; ++parts) {
    for (std::int64_t part = 1; part < parts && axis.extent % parts == 0; ++part) {
      if (threshold * parts == axis.extent * part) return parts;
    }
  }
  return 1;
}

Phases phasesAlong(const Exprs& nodes, const Axis& axis, std::int64_t most) {
  Phases phases{.length = axis.extent};
  for (Expr node : nodes) {
    if (!node->uses(axis.symbol)) continue;
    if (node->is(NodeKind::Read) || node->is(NodeKind::Choose)) {
      for (const Size& index : node->sizes) includeDivisors(index, axis.symbol, phases.steps);
    }
    if (!node->is(NodeKind::Test) || !node->condition.isComparison()) continue;
    const std::int64_t parts = std::lcm(phases.parts, partsFor(node->condition, axis, most));
    if (parts <= most) phases.parts = parts;
  }
  // The parts of a concatenation are worth more, and steps must not straddle them.
  if (phases.count() > most || (phases.parts > 1 && axis.extent % phases.count() != 0)) phases.steps = 1;
  phases.length = divideUp(axis.extent, phases.count());
  return phases;
}

/// `body`, which stands for the stage's own, in the phases that it shows.
Phased split(Graph& graph, const Stage& stage, const Exprs& body, std::size_t firstAxis) {
  const Exprs nodes = nodesOf(body);
  std::vector<Phases> phases(stage.axes.size());
  std::int64_t room = mostScalars / std::ssize(body);
  for (std::size_t axis = phases.size(); axis-- > 0;) {
    phases[axis] = phasesAlong(nodes, stage.axes[axis], axis < firstAxis ? 1 : std::max<std::int64_t>(room, 1));
    room /= phases[axis].count();
  }

  Phased result{{&stage}, phases, {.name = stage.name, .axes = stage.axes, .body = body, .element = stage.element}};
  for (std::size_t axis = phases.size(); axis-- > 0;) {
    const auto& [parts, length, steps] = phases[axis];
    if (phases[axis].count() == 1) continue;
    const Symbol whole = stage.axes[axis].symbol;
    const Axis& points = result.stage.axes[axis] = graph.axis(whole.name(), length);
    Exprs all;
    for (std::int64_t phase = 0; phase < parts * steps; ++phase) {
      const Size index = (length * (phase / steps) + points.index()) * steps + phase % steps;
      std::ranges::copy(Substitution(graph, {{whole, index}})(result.stage.body), std::back_inserter(all));
    }
    result.stage.body = std::move(all);
    for (const std::int64_t count : {steps, parts}) {
      if (count > 1) result.stage.element = Type::array(count, result.stage.element);
    }
  }
  return result;
}

double workAtPoint(const Stage& stage) {
  constexpr double costOfLoading = 2;
  double work = costOf(stage.body);
  for (Expr read : nodesOf(stage.body, NodeKind::Read)) work += read->checks.empty() ? costOfLoading : costOfGathering;
  return work;
}

double workOf(const Stage& stage) {
  return (workAtPoint(stage) + costOfStoring * static_cast<double>(stage.body.size())) * volumeOf(stage.axes);
}

/// Those that follow the indices.
std::ptrdiff_t choicesIn(const Stage& stage) {
  return std::ranges::count_if(nodesOf(stage.body),
                               [](Expr node) { return node->is(NodeKind::Test) || node->is(NodeKind::Choose); });
}

/// The highest among the reads of this stage, or of any where it is null.
int indexComplexityOf(const Exprs& body, const Stage* stage) {
  int highest = 0;
  for (Expr read : nodesOf(body, NodeKind::Read)) {
    if (stage != nullptr && read->stage != stage) continue;
    for (const Size& index : read->sizes) highest = std::max(highest, complexityOf(index));
  }
  return highest;
}

/// The last stage that `body` reads, and nothing but the members, of those that have not been tried.
const Stage* nextProducer(const Exprs& body, const Pipeline& pipeline, const std::vector<const Stage*>& members,
                          std::size_t triedFrom) {
  const Stage* last = nullptr;
  for (Expr read : nodesOf(body, NodeKind::Read)) {
    const Stage* stage = read->stage;
    if (stage->id >= triedFrom || (last != nullptr && stage->id <= last->id)) continue;
    if (isPlainMap(*stage) && isReadOnlyBy(pipeline, *stage, members)) last = stage;
  }
  return last;
}

}  // namespace

Term Phased::restored(const Term& array, std::size_t skipped) const {
  if (!hasPhases()) return array;
  const auto own = std::span(phases).subspan(skipped);
  std::vector<int> order;
  auto inElement = static_cast<int>(own.size());
  for (int axis = 0; axis < std::ssize(own); ++axis) {
    if (own[axis].parts > 1) order.push_back(inElement++);
    order.push_back(axis);
    if (own[axis].steps > 1) order.push_back(inElement++);
  }
  Term result = permute(array, order);
  for (int axis = 0; axis < std::ssize(own); ++axis) {
    if (own[axis].count() == 1) continue;
    result = mapAtDepth(axis, result, [&](Term pieces) {
      for (const std::int64_t count : {own[axis].parts, own[axis].steps}) {
        if (count > 1) pieces = build::call(Primitive::Join, {pieces});
      }
      return cut(pieces, members[0]->axes[skipped + axis].extent);
    });
  }
  return result;
}

Phased inPhases(const Stage& stage, const Scheduling& scheduling, std::size_t firstAxis) {
  Graph& graph = scheduling.graph;
  Exprs body = stage.body;
  Phased best = split(graph, stage, body, firstAxis);
  std::size_t triedFrom = stage.id;
  while (best.hasPhases()) {
    const Stage* producer = nextProducer(body, scheduling.pipeline, best.members, triedFrom);
    if (producer == nullptr) break;
    triedFrom = producer->id;
    // Indices that are put into each other multiply in length.
    if (indexComplexityOf(body, producer) * indexComplexityOf(producer->body, nullptr) > mostComposedComplexity)
      continue;
    const Exprs merged = replaceReads(graph, body, [&](Expr read, const std::vector<Size>& indices) {
      return read->stage == producer
                 ? Substitution(graph, bindAxes(producer->axes, indices))(producer->body[read->component])
                 : nullptr;
    });
    Phased candidate = split(graph, stage, merged, firstAxis);
    const Phased alone = split(graph, *producer, producer->body, 0);
    if (alone.hasPhases() &&
        choicesIn(candidate.stage) > choicesIn(best.stage) + choicesIn(alone.stage) * std::ssize(candidate.stage.body))
      continue;
    const double apart = workOf(best.stage) + workOf(alone.stage);
    if (!candidate.hasPhases() || workAtPoint(candidate.stage) > mostWork || workOf(candidate.stage) > apart) continue;
    candidate.members = std::move(best.members);
    candidate.members.push_back(producer);
    best = std::move(candidate);
    body = merged;
  }
  return best;
}

Term schedulePhases(const Stage& stage, const Scheduling& scheduling) {
  if (!isPlainMap(stage)) return {};
  const Phased phased = inPhases(stage, scheduling);
  if (!phased.hasPhases()) return {};
  // A short last axis would leave most lanes idle, so it shares a loop with those before it.
  const std::vector<Axis>& axes = phased.stage.axes;
  constexpr double longEnough = 256;
  std::size_t outer = axes.size() - 1;
  while (outer > 0 && axes[outer].extent.constant() > 0 && volumeOf(std::span(axes).subspan(outer)) < longEnough)
    --outer;
  const Stage& flat = scheduling.graph.add(flattened(scheduling.graph, phased.stage, outer));
  const auto shaped = [&](const Term& points) {
    return reshaped(scheduling.graph, points, std::span(axes).subspan(outer));
  };
  const Term points = schedulePointwise(flat, scheduling);
  return phased.restored(
      mapAtDepth(static_cast<int>(outer), points ? points : schedulePlainly(flat, scheduling), shaped));
}

Stage flattened(Graph& graph, Stage stage, std::size_t firstAxis) {
  const auto inner = std::span(stage.axes).subspan(firstAxis);
  if (inner.size() == 1) return stage;
  const Axis points = graph.axis("point", pointCount(inner));
  stage.body = Substitution(graph, bindAxes(inner, indicesAt(graph, inner, points.index())))(stage.body);
  stage.axes.resize(firstAxis);
  stage.axes.push_back(points);
  return stage;
}

}  // namespace rise::stages
