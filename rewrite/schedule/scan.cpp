// Scans in blocks: each is reduced first and then scanned from its carry. That is how a CPU scans rows, and how both
// kinds of device scan columns.
#include "rewrite/schedule/scan.hpp"

#include <algorithm>
#include <numeric>

#include "core/support.hpp"
#include "rewrite/schedule/passes.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

/// Fewer columns than this share their cache lines, and are scanned as rows.
constexpr double fewestColumns = 8;
constexpr std::int64_t columnBlock = 256;
constexpr std::int64_t cpuStrip = 1024;
constexpr std::int64_t cpuBlock = 16384;
constexpr std::int64_t enoughCpuRows = 64;
/// These are scanned apart from what precedes them, so that only one operation in so many waits for the last.
constexpr std::int64_t cpuChunk = 8;

/// `length` results from `first` on. The state is a chunk's results followed by the total so far, which leaves the
/// carry out so that small elements are not lost beside it.
Term scannedRun(const Rows& rows, const Size& first, const Size& length, const Exprs& carry, Rebuilder& rebuilder) {
  const Monoid& monoid = rows.monoid;
  const auto stateOf = [&](const std::vector<Exprs>& values) {
    Exprs scalars;
    for (const Exprs& value : values) scalars.insert(scalars.end(), value.begin(), value.end());
    return rebuilder.build(scalars, Type::array(cpuChunk + 1, typeOf(monoid.neutral())));
  };
  const auto step = [&](const Term& state, const Size& chunk) {
    const Exprs sofar = Held(rebuilder, "sofar", state, monoid.neutral()).at({cpuChunk});
    const Exprs before = monoid.combined(carry, sofar);
    std::vector<Exprs> values;
    Exprs total;
    for (std::int64_t k = 0; k < cpuChunk; ++k) {
      const Exprs element = rows.elementAt(rebuilder.graph(), indicesOf(rows.axes), first + chunk * cpuChunk + k);
      total = k == 0 ? element : monoid.combined(total, element);
      values.push_back(monoid.combined(before, total));
    }
    values.push_back(monoid.combined(sofar, total));
    return stateOf(values);
  };
  const Term states = foldOver(rebuilder, ScanSeq, stateOf(std::vector(cpuChunk + 1, monoid.neutral())),
                               divideUp(length, cpuChunk), step);
  return cut(build::call(Join, {build::map(states, [](const Term& state) { return cut(state, cpuChunk); })}), length);
}

/// The same for an operator with no known neutral element, whose carry can be the running total itself.
Term scannedPlainly(const Rows& rows, const Size& first, const Size& length, const Exprs& carry, Rebuilder& rebuilder) {
  const Monoid& monoid = rows.monoid;
  const Exprs start = monoid.unlifted(carry);
  return foldOver(rebuilder, ScanSeq, termOf(rebuilder, start), length, [&](const Term& state, const Size& k) {
    const Exprs element = rows.elementAt(rebuilder.graph(), indicesOf(rows.axes), first + k);
    return termOf(rebuilder, monoid.finished(Held(rebuilder, "sofar", state, start).at(), element));
  });
}

Term joinedRows(const Rows& rows, const Term& blocks) {
  return mapAtDepth(static_cast<int>(rows.axes.size()), blocks,
                    [&](const Term& row) { return cut(build::call(Join, {row}), rows.length()); });
}

Term onCpu(const Rows& rows, std::optional<std::int64_t> most, const Scheduling& scheduling) {
  Rebuilder& rebuilder = scheduling.rebuilder;
  Graph& graph = scheduling.graph;
  const Monoid& monoid = rows.monoid;
  const bool hasNeutral = monoid.neutral().size() == rows.source.initial.size();
  const auto scanned = hasNeutral ? scannedRun : scannedPlainly;
  const std::int64_t length = hasNeutral ? cpuBlock : cpuBlock / cpuLanes;
  const Exprs initial = monoid.lifted(rows.source.initial);
  const bool hasManyRows = pointCount(rows.axes).constant() >= enoughCpuRows;
  if (most && *most <= (hasManyRows ? cpuBlock : length))
    return globalNest(rebuilder, rows.axes, [&] { return scanned(rows, 0, rows.length(), initial, rebuilder); });

  const Axis block = graph.axis("block", divideUp(rows.length(), length));
  const auto ofBlock = [&](const Held& held, const Size& number) {
    std::vector<Size> indices = indicesOf(rows.axes);
    indices.push_back(number);
    return held.at(indices);
  };
  std::vector<Axis> blocks = rows.axes;
  blocks.push_back(block);
  const Held totals = blockTotals(monoid, blocks, rows.source.axis, monoid.lifted(rows.source.elements), block, length,
                                  Direction::Rows, scheduling);
  const Term running = globalNest(rebuilder, rows.axes, [&] {
    return foldOver(rebuilder, ScanSeq, monoid, block.extent,
                    [&](const Size& number) { return ofBlock(totals, number); });
  });
  const Held carries = Held::inGlobalMemory(rebuilder, "carries", running, initial);
  const Term pieces = globalNest(rebuilder, blocks, [&] {
    const Exprs carry =
        monoid.combined(initial, monoid.masked(atLeast(block.index(), 1), ofBlock(carries, block.index() - 1)));
    return scanned(rows, block.index() * length, length, Held(rebuilder, "carry", termOf(rebuilder, carry), carry).at(),
                   rebuilder);
  });
  return joinedRows(rows, pieces);
}

/// The scan of `length` values from `start` at each point of `axes`. Neighbouring work-items or lanes take neighbouring
/// points.
Term scannedColumns(const Monoid& monoid, std::span<const Axis> axes, const Exprs& start, const Axis& along,
                    const Exprs& values, const Scheduling& scheduling) {
  Rebuilder& rebuilder = scheduling.rebuilder;
  Graph& graph = scheduling.graph;
  const auto next = [&](const Exprs& sofar, const std::vector<Size>& point, const Size& position) {
    SizeSubstitution indices = bindAxes(axes, point);
    indices.emplace(along.symbol, position);
    const Exprs value = Substitution(graph, std::move(indices))(values);
    return sofar.size() < value.size() ? monoid.finished(sofar, value) : monoid.combined(sofar, value);
  };
  if (scheduling.isGpu()) {
    return globalNest(rebuilder, axes, [&] {
      return foldOver(
          rebuilder, ScanSeq, termOf(rebuilder, start), along.extent, [&](const Term& state, const Size& position) {
            return termOf(rebuilder, next(Held(rebuilder, "sofar", state, start).at(), indicesOf(axes), position));
          });
    });
  }
  const std::int64_t lanes = start.size() == 1 ? cpuLanes : 1;
  const Size width = std::clamp(roundUp(axes.back().extent, lanes).constant().value_or(cpuStrip / 4), lanes, cpuStrip);
  const auto strip = [&](const std::vector<Size>& origin) {
    const auto across = [&](const std::function<Exprs(const std::vector<Size>& point, const Size& slot)>& value) {
      return valuesIn(vectorsOf(rebuilder, MapSeq, width / lanes, lanes,
                                [&](const Size& vector, const Size& lane) {
                                  std::vector<Size> point = origin;
                                  point.back() = point.back() + vector * lanes + lane;
                                  return value(point, vector * lanes + lane);
                                }),
                      lanes, width);
    };
    const Term first = across([&](const std::vector<Size>& point, const Size& /*slot*/) {
      return Substitution(graph, bindAxes(axes, point))(start);
    });
    const auto step = [&](const Term& state, const Size& position) {
      const Held sofar(rebuilder, "sofar", state, start);
      return across(
          [&](const std::vector<Size>& point, const Size& slot) { return next(sofar.at({slot}), point, position); });
    };
    return build::call(Transpose, {foldOver(rebuilder, ScanSeq, build::call(ToPrivate, {first}), along.extent, step)});
  };
  return tiled(rebuilder, axes, {&width, 1}, std::bind_front(globalNest, std::ref(rebuilder)), strip);
}

Term downColumns(const Rows& rows, std::optional<std::int64_t> most, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  const Monoid& monoid = rows.monoid;
  const Reduction& source = rows.source;
  const Exprs elements = monoid.lifted(source.elements);
  if (most && *most <= 4 * columnBlock)
    return scannedColumns(monoid, rows.axes, source.initial, source.axis, elements, scheduling);

  const Axis block = graph.axis("block", divideUp(rows.length(), columnBlock));
  std::vector<Axis> blocks = rows.axes;
  blocks.insert(blocks.begin(), block);
  const Held totals =
      blockTotals(monoid, blocks, source.axis, elements, block, columnBlock, Direction::Columns, scheduling);
  // No block is empty, so its total is a value of the source's operator.
  Reduction ofBlocks = source;
  ofBlocks.axis = block;
  ofBlocks.elements = monoid.unlifted(totals.at(indicesOf(blocks)));
  // A work-item for each of a few columns would take longer over the blocks than all the rest.
  const bool isThin =
      scheduling.isGpu() && pointCount(rows.axes).constant() && volumeOf(rows.axes) < estimate(block.extent);
  const Term running =
      isThin ? scanRowsOnGpu({rows.axes, ofBlocks, monoid}, source.op.left, typeOf(source.initial), scheduling)
             : scannedColumns(monoid, rows.axes, source.initial, block, totals.at(indicesOf(blocks)), scheduling);
  // The blocks come first in memory, and last among a stage's axes.
  std::vector<int> order(blocks.size());
  std::iota(order.begin(), order.end(), -1);
  order[0] = static_cast<int>(rows.axes.size());
  const Held carries = Held::inGlobalMemory(scheduling.rebuilder, "carries", permute(running, order), source.initial);
  std::vector<Size> before = indicesOf(blocks);
  before[0] = before[0] - 1;
  const Exprs start = select(graph, graph.test(atLeast(block.index(), 1)), carries.at(before), source.initial);
  const Axis step = graph.axis("k", columnBlock);
  const Exprs values =
      Substitution(graph, {{source.axis.symbol, block.index() * columnBlock + step.index()}})(elements);
  std::iota(order.begin(), order.end(), 1);
  order.back() = 0;
  return joinedRows(rows, permute(scannedColumns(monoid, blocks, start, step, values, scheduling), order));
}

/// On a GPU, the scan that only this stage needs, where each of its points is a function of that scan's and no more.
const Stage* scanUnder(const Stage& stage, const Scheduling& scheduling) {
  const Exprs reads = nodesOf(stage.body, NodeKind::Read);
  if (!scheduling.isGpu() || !isPlainMap(stage) || reads.empty()) return nullptr;
  const Stage* scan = reads[0]->stage;
  const auto isOfScan = [&](Expr node) {
    if (node->is(NodeKind::Read)) return node->stage == scan && node->sizes == indicesOf(stage.axes);
    return !node->is(NodeKind::Check) && node->checks.empty() &&
           (node->free.empty() || node->is(NodeKind::Primitive) || node->is(NodeKind::If));
  };
  const bool fits = scan->kind == StageKind::Scan &&
                    std::ranges::equal(scan->axes, stage.axes, {}, &Axis::extent, &Axis::extent) &&
                    std::ranges::all_of(nodesOf(stage.body), isOfScan) &&
                    isReadOnlyBy(scheduling.pipeline, *scan, std::array{&stage});
  return fits ? scan : nullptr;
}

}  // namespace

Term scheduleScan(const Stage& stage, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  const Stage* scan = stage.kind == StageKind::Scan ? &stage : scanUnder(stage, scheduling);
  if (scan == nullptr || scan->reduction().grouping != Grouping::Free) return {};
  const Reduction& source = scan->reduction();
  const Rows rows{
      {scan->axes.begin(), scan->axes.end() - 1}, source, Monoid(graph, source.op, scheduling.target.floatMode)};
  if (rows.monoid.usesAny(rows.axes) || rows.length() == 0) return {};
  if (volumeOf(rows.axes) >= fewestColumns &&
      walksColumns(source.elements, source.axis.symbol, rows.axes.back().symbol)) {
    if (scan != &stage) return {};
    return bySize(scheduling.rebuilder, rows.length(), std::array{columnBlock},
                  [&](std::optional<std::int64_t> most) { return downColumns(rows, most, scheduling); });
  }
  if (!scheduling.isGpu()) {
    const std::vector<std::int64_t> limits(rows.axes.empty() ? 0 : 1, cpuBlock / cpuLanes);
    return bySize(scheduling.rebuilder, rows.length(), limits,
                  [&](std::optional<std::int64_t> most) { return onCpu(rows, most, scheduling); });
  }
  if (scan == &stage) return scanRowsOnGpu(rows, source.op.left, stage.element, scheduling);
  const Exprs results = replaceReads(graph, stage.body, [&](Expr read, const std::vector<Size>& /*indices*/) {
    return source.op.left[read->component];
  });
  return scanRowsOnGpu(rows, results, stage.element, scheduling);
}

}  // namespace rise::stages
