// All-pairs: every point reduces over the same array. A work-item takes several points as the lanes of a vector and
// keeps what they read of their own in private memory, so it loads each element of the shared array once for all of
// them. On a GPU the work-group first brings that array to local memory, a chunk at a time.
#include <algorithm>
#include <numeric>

#include "core/support.hpp"
#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/pairing.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/operators.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

/// With fewer points there is too little to share.
constexpr double fewestPoints = 16;
constexpr double longReduction = 4096;
constexpr std::int64_t shortestPart = 128;

/// The registers that a work-item should spend on its points, and the most that one point may need.
constexpr std::int64_t gpuRegisters = 144;
constexpr std::int64_t mostGpuRegisters = 160;
/// A longer inner reduction leaves room for one point only, and is quicker as a contraction.
constexpr std::int64_t longestUnrolled = 68;
constexpr std::int64_t mostGpuLanes = 4;
/// Of points that take no more registers than this, a work-item takes twice as many.
constexpr std::int64_t lightPoint = 5;
constexpr std::int64_t gpuGroupSize = 128;
constexpr std::int64_t gpuGroupsPerUnit = 16;
/// The scalars that one access moves.
constexpr std::int64_t longestRun = 4;
constexpr std::int64_t gpuChunk = 256;
constexpr std::int64_t gpuChunkWords = 4096;

/// So many vectors keep a CPU's arithmetic units busy.
constexpr std::int64_t mostCpuVectors = 4;
constexpr std::int64_t cpuRegisters = 24;
constexpr std::int64_t cpuTasksPerUnit = 4;
constexpr std::int64_t cpuChunk = 2048;
constexpr std::int64_t longestOnStack = 1024;
constexpr std::int64_t halfChunk = 32;

Exprs rootsOf(const Reduction& reduction) {
  Exprs roots = reduction.initial;
  for (const Exprs* part : {&reduction.elements, &reduction.op.results})
    roots.insert(roots.end(), part->begin(), part->end());
  return roots;
}

Reduction replaced(Graph& graph, const Reduction& reduction, const std::map<Expr, Expr>& replacements) {
  return *replaceNodes(graph, Exprs{graph.reduce(reduction)}, replacements)[0]->reduction;
}

std::vector<Axis> innerAxesOf(const Reduction& reduction) {
  return mapped(nodesOf(rootsOf(reduction), NodeKind::Reduce), [](Expr inner) { return inner->reduction->axis; });
}

/// The reduction with its short inner ones laid out as expressions, so that their operands can stay in registers.
Reduction withInnerUnrolled(Graph& graph, const Reduction& reduction) {
  const auto hook = [&](Expr node, Substitution& self) -> Expr {
    if (!node->is(NodeKind::Result)) return nullptr;
    const Reduction& inner = *self(node->operands[0])->reduction;
    const auto length = inner.axis.extent.constant();
    if (!length || *length > longestUnrolled || !innerAxesOf(inner).empty()) return nullptr;
    const Exprs step = stepOf(graph, inner);
    Exprs totals = inner.initial;
    for (std::int64_t index = 0; index < *length; ++index) {
      const Operator next{inner.op.left, {}, Substitution(graph, {{inner.axis.symbol, index}})(step)};
      totals = applyOperator(graph, next, totals, {});
    }
    return totals[node->component];
  };
  return *Substitution(graph, hook)(graph.reduce(reduction))->reduction;
}

/// What a point reads of its own, also inside inner reductions.
Exprs ownOperands(const Pairing& pairing) {
  std::vector<Axis> allowed = innerAxesOf(pairing.reduction);
  std::ranges::copy(pairing.axes(), std::back_inserter(allowed));
  return operandsOf(rootsOf(pairing.reduction), pairing.sides[0].symbol, allowed);
}

Exprs sharedOperands(const Pairing& pairing) {
  std::vector<Axis> allowed = pairing.batch;
  allowed.push_back(pairing.reduction.axis);
  return operandsOf(rootsOf(pairing.reduction), pairing.reduction.axis.symbol, allowed);
}

/// Whether these read consecutive elements along the last dimension of one array.
bool isRow(const Exprs& operands) {
  Expr first = operands[0];
  if (!first->is(NodeKind::Read) || first->sizes.empty()) return false;
  std::vector<Size> indices = first->sizes;
  return std::ranges::all_of(operands, [&](Expr read) {
    const bool isNext = read->stage == first->stage && read->component == first->component && read->sizes == indices;
    indices.back() = indices.back() + 1;
    return isNext;
  });
}

class PairsKernel {
 public:
  PairsKernel(const Pairing& pairing, std::int64_t lanes, const Scheduling& scheduling)
      : pairing_(pairing),
        scheduling_(scheduling),
        graph_(scheduling.graph),
        rebuilder_(scheduling.rebuilder),
        point_(pairing.sides[0]),
        lane_(graph_.axis("lane", lanes)),
        item_(graph_.axis("item", itemsFor(pairing, lanes, scheduling))) {}

  static std::int64_t itemsFor(const Pairing& pairing, std::int64_t lanes, const Scheduling& scheduling) {
    if (!scheduling.isGpu()) return 1;
    const std::int64_t needed = divideUp(pairing.sides[0].extent, lanes).constant().value_or(gpuGroupSize);
    return powerOfTwoUpTo(
        std::min({2 * needed - 1, tunable(scheduling.target, "allPairs.items", gpuGroupSize, {32, 64, 128, 256, 512}),
                  scheduling.target.workGroupSize}));
  }

  Term build() {
    const auto nest = [&](std::span<const Axis> axes, const Element& element) {
      return scheduling_.isGpu() ? groupNest(rebuilder_, item_.extent.offset(), axes, element)
                                 : globalNest(rebuilder_, axes, element);
    };
    return tiled(rebuilder_, pairing_.axes(), {{item_.extent * lane_.extent}}, nest,
                 [&](const std::vector<Size>& origin) {
                   index_ = origin.back() + lane_.index() + (scheduling_.isGpu() ? item_.index() * lane_.extent : 0);
                   const Exprs totals = reduced(withOwnHeld());
                   const Term results =
                       eachPoint(resultsAt(graph_, pairing_, {{point_.symbol, index_}}, totals), pairing_.element);
                   return scheduling_.isGpu() ? build::call(Join, {results}) : results;
                 });
  }

 private:
  Term eachItem(const Element& element) {
    return scheduling_.isGpu() ? loop(rebuilder_, MapLocal, item_, element, {0}) : element();
  }

  Term eachPoint(const Exprs& scalars, const Type& type, std::span<const Axis> outer = {}) {
    return eachItem([&] {
      return loopNest(rebuilder_, MapSeq, outer, [&] { return overLanes(lane_, scalars, type, scheduling_); });
    });
  }

  /// Reads of an array that `eachPoint` made.
  Exprs atPoint(const Term& array, const Exprs& alike, std::vector<Axis> outer = {}) const {
    if (scheduling_.isGpu()) outer.insert(outer.begin(), item_);
    outer.push_back(lane_);
    return graph_.reads(graph_.wrap(StageKind::Buffer, array), indicesOf(outer), alike);
  }

  Exprs inLane(const Exprs& scalars) const {
    return Substitution(graph_, {{point_.symbol, min(index_, point_.extent - 1)}})(scalars);
  }

  Exprs held(const Exprs& scalars, const std::vector<Axis>& inner = {}) {
    return atPoint(storeIn(ToPrivate, "own", eachPoint(inLane(scalars), typeOf(scalars), inner), rebuilder_).term,
                   scalars, inner);
  }

  /// A test of the point against the element, such as `i != j`, as one of data. Lanes may then differ in it freely.
  Expr testOfData(const Condition& condition) {
    using Kind = Condition::Kind;
    if (!condition.isComparison()) {
      Expr result = graph_.test(Condition::join(condition.kind(), {}));
      for (const Condition& part : condition.parts()) {
        Expr decided = graph_.test(Condition::constant(condition.kind() == Kind::Any));
        result = condition.kind() == Kind::All ? graph_.ifThenElse(testOfData(part), result, decided)
                                               : graph_.ifThenElse(testOfData(part), decided, result);
      }
      return result;
    }
    Size own = 0;
    for (const Monomial& monomial : condition.size().monomials()) {
      if (variablesOf(graph_, Size(monomial)) == std::vector{point_.symbol}) own = own + Size(monomial);
    }
    if (own == 0) return graph_.test(condition);
    const Primitive comparison = condition.kind() == Kind::Zero      ? Equal
                                 : condition.kind() == Kind::NonZero ? NotEqual
                                                                     : GreaterEqual;
    return graph_.primitive(comparison, {held({graph_.index(own)})[0], graph_.index(own - condition.size())},
                            ScalarType::Bool);
  }

  Reduction withOwnHeld() {
    // Operands that follow the same inner axes share a loop.
    const std::vector<Axis> inner = innerAxesOf(pairing_.reduction);
    std::map<std::set<Symbol>, Exprs> families;
    for (Expr operand : ownOperands(pairing_)) {
      std::set<Symbol> followed;
      for (const Axis& axis : inner) {
        if (operand->uses(axis.symbol)) followed.insert(axis.symbol);
      }
      families[followed].push_back(operand);
    }
    std::map<Expr, Expr> replacements;
    for (const auto& [followed, operands] : families) {
      const Exprs reads =
          held(operands, mapped(followed, [&](const Symbol& axis) { return Axis{axis, *graph_.extentOf(axis)}; }));
      for (std::size_t position = 0; position < reads.size(); ++position)
        replacements[operands[position]] = reads[position];
    }
    for (Expr test : nodesOf(rootsOf(pairing_.reduction), NodeKind::Test)) {
      if (test->uses(point_.symbol) && test->checks.empty()) replacements[test] = testOfData(test->condition);
    }
    return replaced(graph_, pairing_.reduction, replacements);
  }

  /// The work-group's loop over `length` elements from `first`, each a row of `operands`. Where those are a row of an
  /// array already, neighbouring work-items take neighbouring runs of it.
  Term loaded(const Exprs& operands, const Size& first, const Size& length) {
    const std::int64_t width = std::ssize(operands);
    const std::int64_t run = isRow(operands) ? std::gcd(width, longestRun) : width;
    const std::int64_t runs = width / run;
    const Axis piece = graph_.axis("piece", length * runs);
    Substitution at(graph_, {{pairing_.reduction.axis.symbol, first + piece.index() / runs}});
    Exprs values = at(std::span(operands).first(run));
    for (Expr& value : std::span(values).first(runs > 1 ? run : 0)) {
      std::vector<Size> indices = value->sizes;
      indices.back() = indices.back() + piece.index() % runs * run;
      value = graph_.read(*value->stage, value->component, indices, value->type);
    }
    const Type type = Type::array(run, operands[0]->type);
    const Term pieces = loop(rebuilder_, MapLocal, piece, [&] { return rebuilder_.build(values, type); }, {0});
    return runs == 1 ? pieces : build::call(Split, {width}, {build::call(Join, {pieces})});
  }

  /// The reduction with its shared operands read from local memory, where `length` elements from `first` are put.
  Reduction withChunkStaged(const Reduction& reduction, const Size& first, const Size& length) {
    std::map<ScalarType, Exprs> families;
    for (Expr operand : sharedOperands(pairing_)) families[operand->type].push_back(operand);
    std::map<Expr, Expr> replacements;
    for (const auto& [type, operands] : families) {
      const Stage& chunk = storeIn(ToLocal, "chunk", loaded(operands, first, length), rebuilder_);
      for (std::int64_t position = 0; position < std::ssize(operands); ++position) {
        replacements[operands[position]] = graph_.read(chunk, 0, {reduction.axis.index() - first, position}, type);
      }
    }
    return replaced(graph_, reduction, replacements);
  }

  /// The points' totals after `length` more elements from `first`.
  Term advanced(const Reduction& whole, const Term& state, const Size& first, const Size& length) {
    const Reduction reduction = scheduling_.isGpu() ? withChunkStaged(whole, first, length) : whole;
    const Exprs before = atPoint(state, whole.initial);
    const Exprs totals = inLane(foldOver(graph_, reduction, first, length, chunkStart_.value_or(before)));
    return eachItem([&] {
      Exprs after = graph_.reads(storeLanes(rebuilder_, lane_, totals), {lane_.index()}, totals);
      if (chunkStart_) after = applyOperator(graph_, whole.op, before, after);
      return overLanes(lane_, after, typeOf(after), scheduling_);
    });
  }

  /// How many elements to take at a time. Zero stands for all.
  std::int64_t chooseChunk(const Reduction& reduction) {
    const auto rounds = [](Expr total) {
      return isFloat(total->type) && (total->primitive == Add || total->primitive == Mul);
    };
    const bool hasHalves = std::ranges::count(reduction.initial, ScalarType::F16, &Node::type) > 0;
    const std::int64_t longest = hasHalves ? halfChunk : cpuChunk;
    // Each chunk of a long float sum is added up apart, which keeps the rounding error small.
    if (reduction.grouping == Grouping::Free && std::ranges::any_of(reduction.op.results, rounds) &&
        !rebuilder_.facts().proves(atMost(reduction.axis.extent, longest))) {
      chunkStart_ = neutralOf(graph_, reduction.op, scheduling_.target.floatMode);
    }
    if (!scheduling_.isGpu()) return chunkStart_ ? longest : 0;
    // The last, short chunk has local memory of its own.
    const std::int64_t words = std::min(gpuChunkWords, scheduling_.target.localMemoryBytes / 8);
    return powerOfTwoUpTo(
        std::min({gpuChunk, longest, words / std::max<std::int64_t>(wordsOf(sharedOperands(pairing_)), 1)}));
  }

  Exprs reduced(const Reduction& reduction) {
    const Size& length = reduction.axis.extent;
    const std::int64_t chunk = chooseChunk(reduction);
    Term state = build::call(ToPrivate, {eachPoint(inLane(reduction.initial), typeOf(reduction.initial))});
    const Axis chunks = graph_.axis("chunk", chunk == 0 ? 0 : length / chunk);
    if (chunks.extent != 0) {
      state = foldOf(rebuilder_, chunks, state,
                     [&](const Term& before) { return advanced(reduction, before, chunks.index() * chunk, chunk); });
    }
    state = rebuilder_.bind("state", state);
    if (const Size rest = chunk == 0 ? length : length % chunk; rest != 0) {
      state = storeIn(ToPrivate, "state", advanced(reduction, state, chunks.extent * chunk, rest), rebuilder_).term;
    }
    return atPoint(state, reduction.initial);
  }

  const Pairing& pairing_;
  const Scheduling& scheduling_;
  Graph& graph_;
  Rebuilder& rebuilder_;
  Axis point_;
  Axis lane_;
  Axis item_;
  /// The point of the current lane, which may lie beyond the last.
  Size index_;
  /// What each chunk's own fold starts from, where it does not just go on from the chunk before.
  std::optional<Exprs> chunkStart_;
};

/// How many points a work-item takes. None where one point's operands do not fit in a GPU's registers.
std::int64_t lanesFor(const Pairing& pairing, const Scheduling& scheduling) {
  const std::int64_t totals = wordsOf(pairing.reduction.initial);
  if (!scheduling.isGpu()) {
    const auto needed = static_cast<std::int64_t>(estimate(divideUp(pairing.sides[0].extent, cpuLanes)));
    return cpuLanes *
           powerOfTwoUpTo(std::min({cpuRegisters / totals, needed,
                                    tunable(scheduling.target, "allPairs.vectors", mostCpuVectors, {1, 2, 4, 8})}));
  }
  const Exprs own = ownOperands(pairing);
  for (const Axis& inner : innerAxesOf(pairing.reduction)) {
    if (std::ranges::any_of(own, [&](Expr operand) { return operand->uses(inner.symbol); })) return 0;
  }
  const std::int64_t words = wordsOf(own) + totals;
  return words > mostGpuRegisters
             ? 0
             : powerOfTwoUpTo(std::min(gpuRegisters / words,
                                       tunable(scheduling.target, "allPairs.points",
                                               words <= lightPoint ? 2 * mostGpuLanes : mostGpuLanes, {1, 2, 4, 8})));
}

}  // namespace

Term scheduleAllPairs(const Stage& stage, const Scheduling& scheduling) {
  auto paired = asAllPairs(scheduling.graph, stage);
  if (!paired || volumeOf(paired->pairing.sides) < fewestPoints) return {};
  Pairing& whole = paired->pairing;
  // The work-items of a group do better to share each of a few long reductions.
  if (scheduling.isGpu() && innerAxesOf(whole.reduction).empty() &&
      volumeOf(whole.sides) < gpuGroupSize * mostGpuLanes && estimate(whole.reduction.axis.extent) > longReduction)
    return {};
  if (scheduling.isGpu()) whole.reduction = withInnerUnrolled(scheduling.graph, whole.reduction);
  const std::int64_t lanes = lanesFor(whole, scheduling);
  if (lanes == 0) return scheduleReducedContraction(*paired, scheduling);
  // Twice the points for each work-item take twice the parts, which are then to be long.
  const std::int64_t scale = scheduling.isGpu() ? quotientUp(lanes, mostGpuLanes) : 1;
  const Parallelism wanted{
      .tasks = divideUp(whole.sides[0].extent, lanes * PairsKernel::itemsFor(whole, lanes, scheduling)),
      .perUnit = tunable(scheduling.target, "allPairs.tasksPerUnit",
                         scheduling.isGpu() ? gpuGroupsPerUnit * scale : cpuTasksPerUnit, {1, 2, 4, 8, 16, 32, 64}),
      .shortestPart = shortestPart * scale};
  // Operands of a bounded length lie on a CPU's stack, which stays in the cache from one task to the next.
  Condition isBounded;
  for (const Axis& inner : innerAxesOf(whole.reduction)) {
    if (!scheduling.isGpu() && !inner.extent.constant()) isBounded = isBounded && atMost(inner.extent, longestOnStack);
  }
  const auto kernel = [&](const Pairing& part) {
    const auto build = [&] { return PairsKernel(part, lanes, scheduling).build(); };
    return &part == &whole ? scheduling.rebuilder.branch(isBounded, build, build) : build();
  };
  return unlessEmpty(*paired, scheduling, [&] { return inEnoughParts(whole, wanted, scheduling, kernel); });
}

}  // namespace rise::stages
