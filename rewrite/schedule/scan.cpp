// Scans in tiles. On a GPU a team holds a tile in registers and scans its vectors' totals in local memory, and the
// tiles of a longer row are chained in the same kernel. On a CPU each block is reduced first and then scanned from its
// carry.
#include <algorithm>
#include <numeric>

#include "core/support.hpp"
#include "rewrite/schedule/passes.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

constexpr std::int64_t groupSize = 256;
/// Odd, so that members who each take this many adjacent totals use different banks.
constexpr std::int64_t mostVectors = 7;
/// What a member holds in registers.
constexpr std::int64_t mostHeldBytes = 128;
constexpr std::int64_t treeRadix = 16;
constexpr std::int64_t shortRow = 16;
/// Fewer columns than this share their cache lines, and are scanned as rows.
constexpr double fewestColumns = 8;
constexpr std::int64_t columnBlock = 256;
constexpr std::int64_t cpuStrip = 1024;
constexpr std::int64_t cpuBlock = 16384;
/// These are scanned apart from what precedes them, so that only one operation in so many waits for the last.
constexpr std::int64_t cpuChunk = 8;

struct Rows {
  std::vector<Axis> axes;
  const Reduction& source;
  Monoid monoid;

  const Size& length() const { return source.axis.extent; }
  Exprs initialAt(Graph& graph, const std::vector<Size>& row) const {
    return monoid.lifted(Substitution(graph, bindAxes(axes, row))(source.initial));
  }
  Exprs elementAt(Graph& graph, const std::vector<Size>& row, const Size& position) const {
    SizeSubstitution indices = bindAxes(axes, row);
    indices.emplace(source.axis.symbol, position);
    return monoid.lifted(Substitution(graph, std::move(indices))(source.elements));
  }
};

/// Member `t` of a team holds the vectors `t`, `t + members` and so on of a tile.
class TileScan {
 public:
  TileScan(const Rows& rows, std::optional<std::int64_t> most, const Scheduling& scheduling)
      : rows_(rows), monoid_(rows.monoid), rebuilder_(scheduling.rebuilder), graph_(scheduling.graph) {
    const bool canVectorise = rows.source.initial.size() == 1 && nodesOf(monoid_.definition(), NodeKind::Check).empty();
    lanes_ = canVectorise ? std::min(gpuLanesFor(rows.source.elements, rows.source.axis.symbol),
                                     16 / std::int64_t{bytesOf(rows.source.initial[0]->type)})
                          : 1;
    while (!rows.axes.empty() && rows.length() % lanes_ != 0) lanes_ /= 2;
    const std::int64_t group =
        groupSizeFor(scheduling.target, tunable(scheduling.target, "scan.items", groupSize, {64, 128, 256, 512}));
    const std::int64_t fitting =
        std::min(mostHeldBytes / lanes_, scheduling.target.localMemoryBytes / 3 / group) / monoid_.bytes();
    vectors_ = std::clamp<std::int64_t>(fitting - (1 - fitting % 2), 1,
                                        tunable(scheduling.target, "scan.vectors", mostVectors, {1, 3, 5, 7}));
    const std::int64_t needed = most ? std::max<std::int64_t>(quotientUp(*most, lanes_), 1) : INT32_MAX;
    members_ = std::min(group, std::max(powerOfTwoFrom(static_cast<double>(quotientUp(needed, vectors_))),
                                        std::min<std::int64_t>(needed, 8) / 8 * 8));
    vectors_ = std::min(vectors_, quotientUp(needed, members_));
    teams_ = rows.axes.empty() ? 1 : group / members_;
  }

  std::int64_t tileLength() const { return members_ * vectors_ * lanes_; }

  Term ofWholeRows() const {
    const auto ofRow = [&](const std::vector<Size>& row) {
      return valuesIn(scanned(loaded(row, 0), rows_.initialAt(graph_, row)), lanes_, rows_.length());
    };
    return overTeams(rebuilder_, rows_.axes, members_, 0, teams_, ofRow);
  }

  /// Where there are several rows, a carry's last component says that it starts one.
  Term chained() const {
    const bool hasRows = !rows_.axes.empty();
    std::vector<Axis> tiles = rows_.axes;
    tiles.push_back(graph_.axis("tile", divideUp(rows_.length(), tileLength())));
    const Exprs initial = hasRows ? marked(monoid_.neutral(), graph_.test({})) : rows_.initialAt(graph_, {});
    const Axis number = graph_.axis("tile", pointCount(tiles));
    const auto load = [&] {
      std::vector<Size> row = indicesAt(graph_, tiles, number.index());
      const Size tile = row.back();
      row.pop_back();
      const std::vector<Held> parts = loaded(row, tile * tileLength());
      std::vector<Term> kept = mapped(parts, std::mem_fn(&Held::term));
      Exprs total = parts.back().at({lastLevel().count - 1});
      if (hasRows) {
        const Exprs start = marked(rows_.initialAt(graph_, row), graph_.test(equal(tile, 0)));
        kept.push_back(termOf(rebuilder_, start));
        total = marked(select(graph_, start.back(), monoid_.combined(unmarked(start), total), total), start.back());
      }
      return Term::tuple({termOf(rebuilder_, total), Term::tuple(std::move(kept))});
    };
    const Term loading = rebuilder_.indexFunction(number, load, Hoisting::Stops);
    const Term op = binaryFunction(rebuilder_, initial, [&](const Exprs& left, const Exprs& right) {
      if (!hasRows) return monoid_.combined(left, right);
      return select(graph_, right.back(), right,
                    marked(monoid_.combined(unmarked(left), unmarked(right)), left.back()));
    });
    const auto finish = [&](const Term& before, const Term& kept) {
      std::vector<Held> parts;
      const auto part = [&](const Exprs& alike) {
        return Held(rebuilder_, "part", Term::project(static_cast<int>(parts.size()), kept), alike);
      };
      while (parts.size() <= levels().size()) parts.push_back(part(monoid_.neutral()));
      const Exprs carry = Held(rebuilder_, "carry", before, initial).at();
      const Exprs start = hasRows ? part(initial).at() : Exprs();
      return scanned(parts, hasRows ? unmarked(select(graph_, start.back(), start, carry)) : carry);
    };
    const Term finishing = rebuilder_.function(
        "carry", typeOf(initial),
        [&](const Term& before) {
          return rebuilder_.function("kept", loading.type().result().children()[1], std::bind_front(finish, before),
                                     Hoisting::Stops);
        },
        Hoisting::Stops);
    const Term all = build::call(ScanTiles, {loading, op, termOf(rebuilder_, initial), finishing, iota(number.extent)});
    const Term kernel = reshaped(graph_, build::call(WithLocalSize, {members_, 1, 1}, {all}), tiles);
    return mapAtDepth(static_cast<int>(rows_.axes.size()), kernel,
                      [&](const Term& row) { return valuesIn(build::call(Join, {row}), lanes_, rows_.length()); });
  }

 private:
  /// `count` totals, scanned in runs of `radix`. The ends of the runs are the next level's totals.
  struct Level {
    std::int64_t count;
    std::int64_t radix;
  };

  std::vector<Level> levels() const {
    std::vector<Level> all = {{members_ * vectors_, vectors_}};
    for (std::int64_t count = members_; count > 1; count /= all.back().radix)
      all.push_back({count, std::min(count, treeRadix)});
    return all;
  }
  Level lastLevel() const { return levels().back(); }

  static Exprs marked(Exprs value, Expr mark) {
    value.push_back(mark);
    return value;
  }
  static Exprs unmarked(const Exprs& value) { return {value.begin(), value.end() - 1}; }

  static Term inTileOrder(const Term& shares) { return build::call(Join, {build::call(Transpose, {shares})}); }

  /// The tile's elements, and then the scanned levels. What lies beyond the row's end reaches no result.
  std::vector<Held> loaded(const std::vector<Size>& row, const Size& first) const {
    const Term elements = overMembers(rebuilder_, members_, [&](const Size& member) {
      return vectorsOf(rebuilder_, MapSeqUnroll, vectors_, lanes_, [&](const Size& vector, const Size& lane) {
        Size number = first / lanes_ + vector * members_ + member;
        if (lanes_ > 1 && rows_.length() % lanes_ == 0) number = min(number, rows_.length() / lanes_ - 1);
        return rows_.elementAt(graph_, row, number * lanes_ + lane);
      });
    });
    std::vector<Held> parts = {Held(rebuilder_, "elements", build::call(ToPrivate, {elements}), monoid_.neutral())};
    const Term totals = overMembers(rebuilder_, members_, [&](const Size& member) {
      return mapOver(rebuilder_, MapSeqUnroll, "vector", vectors_, [&](const Size& vector) {
        return termOf(rebuilder_, withinVector(parts[0], member, vector).back());
      });
    });
    Along level = Held(rebuilder_, "totals", build::call(ToLocal, {inTileOrder(totals)}), monoid_.neutral()).along();
    for (const Level& shape : levels()) {
      const Term runs = overMembers(rebuilder_, shape.count / shape.radix, [&](const Size& run) {
        return foldOver(rebuilder_, ScanSeq, monoid_, shape.radix,
                        [&](const Size& k) { return level(run * shape.radix + k); });
      });
      const Held& held =
          parts.emplace_back(rebuilder_, "runs", build::call(ToLocal, {build::call(Join, {runs})}), monoid_.neutral());
      level = [held, radix = shape.radix](const Size& run) { return held.at({run * radix + radix - 1}); };
    }
    return parts;
  }

  std::vector<Exprs> withinVector(const Held& elements, const Size& member, const Size& vector) const {
    std::vector<Exprs> totals = {elements.at({member, vector * lanes_})};
    for (std::int64_t lane = 1; lane < lanes_; ++lane)
      totals.push_back(monoid_.combined(totals.back(), elements.at({member, vector * lanes_ + lane})));
    return totals;
  }

  /// The tile's results, as vectors.
  Term scanned(const std::vector<Held>& parts, const Exprs& carry) const {
    const std::vector<Level> shapes = levels();
    return inTileOrder(overMembers(rebuilder_, members_, [&](const Size& member) {
      return mapOver(rebuilder_, MapSeqUnroll, "vector", vectors_, [&](const Size& vector) {
        Exprs before;
        Size position = vector * members_ + member;
        for (std::size_t level = 0; level < shapes.size(); position = position / shapes[level++].radix) {
          const Exprs inRun =
              monoid_.masked(atLeast(position % shapes[level].radix, 1), parts[level + 1].at({position - 1}));
          before = level == 0 ? inRun : monoid_.combined(inRun, before);
        }
        before = monoid_.combined(carry, before);
        const auto results = mapped(withinVector(parts[0], member, vector),
                                    [&](const Exprs& own) { return monoid_.unlifted(monoid_.combined(before, own)); });
        if (lanes_ == 1) return termOf(rebuilder_, results[0]);
        const Exprs lanes = mapped(results, [](const Exprs& result) { return result[0]; });
        const Term vectors =
            build::call(AsVector, {lanes_}, {rebuilder_.build(lanes, Type::array(lanes_, lanes[0]->type))});
        return build::index(vectors, build::integer(0));
      });
    }));
  }

  const Rows& rows_;
  const Monoid& monoid_;
  Rebuilder& rebuilder_;
  Graph& graph_;
  std::int64_t lanes_ = 1;
  std::int64_t vectors_ = 1;
  std::int64_t members_ = 1;
  std::int64_t teams_ = 1;
};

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
  if (most && *most <= length)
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
  const Term running =
      scannedColumns(monoid, rows.axes, monoid.neutral(), block, totals.at(indicesOf(blocks)), scheduling);
  // The blocks come first in memory, and last among a stage's axes.
  std::vector<int> order(blocks.size());
  std::iota(order.begin(), order.end(), -1);
  order[0] = static_cast<int>(rows.axes.size());
  const Held carries = Held::inGlobalMemory(scheduling.rebuilder, "carries", permute(running, order), monoid.neutral());
  std::vector<Size> before = indicesOf(blocks);
  before[0] = before[0] - 1;
  const Exprs start = monoid.finished(source.initial, monoid.masked(atLeast(block.index(), 1), carries.at(before)));
  const Axis step = graph.axis("k", columnBlock);
  const Exprs values =
      Substitution(graph, {{source.axis.symbol, block.index() * columnBlock + step.index()}})(elements);
  std::iota(order.begin(), order.end(), 1);
  order.back() = 0;
  return joinedRows(rows, permute(scannedColumns(monoid, blocks, start, step, values, scheduling), order));
}

}  // namespace

Term scheduleScan(const Stage& stage, const Scheduling& scheduling) {
  if (stage.kind != StageKind::Scan || stage.reduction().grouping != Grouping::Free) return {};
  const Reduction& source = stage.reduction();
  const Rows rows{{stage.axes.begin(), stage.axes.end() - 1},
                  source,
                  Monoid(scheduling.graph, source.op, scheduling.target.floatMode)};
  if (rows.monoid.usesAny(rows.axes) || rows.length().constant().value_or(shortRow + 1) <= shortRow) return {};
  if (volumeOf(rows.axes) >= fewestColumns &&
      walksColumns(source.elements, source.axis.symbol, rows.axes.back().symbol)) {
    return bySize(scheduling.rebuilder, rows.length(), std::array{columnBlock},
                  [&](std::optional<std::int64_t> most) { return downColumns(rows, most, scheduling); });
  }
  if (!scheduling.isGpu()) {
    const std::vector<std::int64_t> limits(rows.axes.empty() ? 0 : 1, cpuBlock / cpuLanes);
    return bySize(scheduling.rebuilder, rows.length(), limits,
                  [&](std::optional<std::int64_t> most) { return onCpu(rows, most, scheduling); });
  }
  const std::int64_t tile = TileScan(rows, std::nullopt, scheduling).tileLength();
  const auto limits = rows.axes.empty() ? std::vector<std::int64_t>() : std::vector{quotientUp(tile, treeRadix), tile};
  return bySize(scheduling.rebuilder, rows.length(), limits, [&](std::optional<std::int64_t> most) {
    const TileScan scan(rows, most, scheduling);
    return most && *most <= tile ? scan.ofWholeRows() : scan.chained();
  });
}

}  // namespace rise::stages
