// Passes on a CPU. Along rows, each lane of a few vectors keeps a total of its own. Across them, a task streams down a
// strip of columns whose totals stay in the cache. A chain reads its row from the cache again, and keeps what is
// costly.
#include <algorithm>

#include "rewrite/schedule/passes.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

/// Together with the lanes' separate totals, these keep float sums as accurate as blocks of a few hundred.
constexpr std::int64_t rowBlock = 16384;
constexpr std::int64_t columnBlock = 256;
constexpr std::int64_t longestUnsplit = 4;
/// From this length on a second vector of totals, which hides the operator's latency, pays for its longer tail.
constexpr std::int64_t longRow = 512;
constexpr std::int64_t stripBytes = 8192;
/// Longer lines are read faster, where each core still has so many tasks without cutting them.
constexpr std::int64_t wideStripBytes = 32768;
constexpr std::int64_t tasksPerUnit = 4;
/// The rows of a strip that are combined before its totals are stored again.
constexpr std::int64_t rowsAtOnce = 4;
constexpr int costOfKeeping = 8;

/// Totals that lie side by side, in `count` vectors of `lanes`. Each step combines `values` into them.
Held totalsInLanes(Rebuilder& rebuilder, const Monoid& monoid, Primitive map, std::int64_t count, std::int64_t lanes,
                   const Size& steps, const std::function<Exprs(const Size& step, const Size& slot)>& values) {
  const auto all = [&](const Along& value) {
    return vectorsOf(rebuilder, map, count, lanes,
                     [&](const Size& vector, const Size& lane) { return value(vector * lanes + lane); });
  };
  const Term empty = build::call(ToPrivate, {all([&](const Size& /*slot*/) { return monoid.neutral(); })});
  const Term totals = foldOver(rebuilder, ReduceSeq, empty, steps, [&](const Term& state, const Size& step) {
    const Held sofar(rebuilder, "sofar", state, monoid.neutral());
    return all([&](const Size& slot) { return monoid.combined(sofar.at({slot}), values(step, slot)); });
  });
  return {rebuilder, "totals", totals, monoid.neutral()};
}

std::int64_t lanesFor(const Size& length) {
  return powerOfTwoUpTo(std::min(cpuLanes, length.constant().value_or(cpuLanes)));
}

class Lanes : public Crew {
 public:
  Lanes(Rebuilder& rebuilder, std::int64_t lanes, std::int64_t vectors)
      : rebuilder_(rebuilder), lanes_(lanes), vectors_(vectors) {}

  Exprs total(const Monoid& monoid, const Range& range, const AtSlot& values) const override {
    std::int64_t width = lanes_ * (monoid.commutes() ? vectors_ : 1);
    const Size steps = divideUp(range.length, width);
    Held totals = totalsInLanes(
        rebuilder_, monoid, MapSeqUnroll, width / lanes_, lanes_, steps, [&](const Size& step, const Size& slot) {
          const Size offset = monoid.commutes() ? step * width + slot : slot * steps + step;
          const Size position = range.first + offset;
          return monoid.masked(less(position, range.end) && less(offset, range.length), values({position, {offset}}));
        });
    constexpr std::int64_t narrowest = 4;
    for (; monoid.commutes() && width > narrowest; width /= 2) {
      const Term halved =
          vectorsOf(rebuilder_, MapSeqUnroll, 1, width / 2, [&](const Size& /*vector*/, const Size& lane) {
            return monoid.combined(totals.at({lane}), totals.at({lane + width / 2}));
          });
      totals = Held(rebuilder_, "halved", build::call(ToPrivate, {halved}), monoid.neutral());
    }
    return totalOf(rebuilder_, monoid, width, totals.along());
  }

  Term kept(const Range& range, const AtSlot& values) const override {
    return build::call(ToPrivate, {along(range.length, lanes_, values, {})});
  }

  Term each(const Size& length, const AtSlot& values, const Type& element) const override {
    const std::int64_t lanes = canJoinLanes(element) ? lanes_ : 1;
    return valuesIn(along(length, lanes, values, element), lanes, length);
  }

 private:
  Term along(const Size& length, std::int64_t lanes, const AtSlot& values, const Type& type) const {
    const auto value = [&](const Size& vector, const Size& lane) {
      return values({vector * lanes + lane, {vector * lanes + lane}});
    };
    return vectorsOf(rebuilder_, MapSeq, divideUp(length, lanes), lanes, value, type);
  }

  Rebuilder& rebuilder_;
  std::int64_t lanes_;
  std::int64_t vectors_;
};

Term alongRows(Passes passes, std::optional<std::int64_t> most, const Scheduling& scheduling) {
  Rebuilder& rebuilder = scheduling.rebuilder;
  const Pass& longest = passes.longest();
  if (passes.row) {
    keepShared(scheduling.graph, passes, [&](Expr node) {
      Exprs varying = nodesOf({&node, 1});
      std::erase_if(varying, [&](Expr part) { return part->uses(longest.position); });
      return node->uses(longest.position) && costOf({&node, 1}) - costOf(varying) >= costOfKeeping;
    });
  }
  const Lanes crew(rebuilder, lanesFor(longest.range.length), most.value_or(0) >= longRow ? 2 : 1);
  return globalNest(rebuilder, passes.axes, [&] { return runPasses(rebuilder, passes, indicesOf(passes.axes), crew); });
}

Term downColumns(const Passes& passes, const Scheduling& scheduling) {
  Rebuilder& rebuilder = scheduling.rebuilder;
  Graph& graph = scheduling.graph;
  const Size& columns = passes.axes.back().extent;
  const std::int64_t lanes = lanesFor(columns);
  const bool hasTasks = volumeOf(std::span(passes.axes).first(passes.axes.size() - 1)) >=
                        static_cast<double>(tasksPerUnit * scheduling.target.computeUnits);
  const std::int64_t widest = std::max<std::int64_t>(
      tunable(scheduling.target, "reduction.stripBytes", hasTasks && columns.constant() ? wideStripBytes : stripBytes,
              {1024, 2048, 4096, 8192, 16384, 32768}) /
          passes.longest().monoid.bytes() / lanes,
      1);
  const std::int64_t needed = std::max<std::int64_t>(divideUp(columns, lanes).constant().value_or(widest / 8), 1);
  const std::int64_t vectors = quotientUp(needed, quotientUp(needed, widest));
  const Size width = vectors * lanes;
  const auto strip = [&](const std::vector<Size>& origin) {
    std::vector<std::pair<Exprs, Held>> totals;
    const auto at = [&](const Size& slot, SizeSubstitution indices) {
      std::vector<Size> point = origin;
      point.back() = point.back() + slot;
      indices.merge(bindAxes(passes.axes, point));
      std::map<Symbol, Expr> variables;
      for (const auto& [names, held] : totals) {
        for (std::size_t part = 0; part < names.size(); ++part) variables[names[part]->symbol] = held.at({slot})[part];
      }
      return Substitution(graph, std::move(indices), std::move(variables));
    };
    for (const Pass& pass : passes.passes) {
      const Range& range = pass.range;
      const auto ofRows = [&](const Size& step, const Size& slot) {
        Exprs total;
        for (std::int64_t row = 0; row < rowsAtOnce; ++row) {
          const Size position = range.first + step * rowsAtOnce + row;
          const Exprs value =
              pass.monoid.masked(less(position, range.end), at(slot, {{pass.position, position}})(pass.elements));
          total = row == 0 ? value : pass.monoid.combined(total, value);
        }
        return total;
      };
      totals.emplace_back(pass.totals, totalsInLanes(rebuilder, pass.monoid, MapSeq, vectors, lanes,
                                                     divideUp(range.length, rowsAtOnce), ofRows));
    }
    const std::int64_t written = canJoinLanes(passes.element) ? lanes : 1;
    const auto result = [&](const Size& vector, const Size& lane) {
      return at(vector * written + lane, {})(passes.results);
    };
    return valuesIn(vectorsOf(rebuilder, MapSeq, width / written, written, result, passes.element), written, width);
  };
  return tiled(rebuilder, passes.axes, {&width, 1}, std::bind_front(globalNest, std::ref(rebuilder)), strip);
}

std::int64_t blockOf(Direction direction) { return direction == Direction::Rows ? rowBlock : columnBlock; }

std::vector<std::int64_t> limits(const Passes& /*passes*/, Direction direction) {
  return {longestUnsplit * blockOf(direction)};
}

std::optional<std::int64_t> blockLength(const Passes& passes, Direction direction, std::optional<std::int64_t> most,
                                        const Target& /*target*/) {
  if (most && *most <= longestUnsplit * blockOf(direction)) return std::nullopt;
  // Where each lane takes a run, one more cache line keeps the runs out of each other's cache sets.
  const bool takesRuns = direction == Direction::Rows && !passes.longest().monoid.commutes();
  return blockOf(direction) + (takesRuns ? cpuLanes * cpuLanes : 0);
}

Term kernel(Passes passes, Direction direction, std::optional<std::int64_t> most, const Scheduling& scheduling) {
  // The lanes of a strip share one operator.
  const auto variesByPoint = [&](const Pass& pass) {
    return std::ranges::any_of(nodesOf(pass.monoid.definition()), [&](Expr node) {
      const auto isTotal = [&](const Pass& other) { return std::ranges::count(other.totals, node) > 0; };
      return node->uses(passes.axes.back().symbol) || std::ranges::any_of(passes.passes, isTotal);
    });
  };
  if (direction == Direction::Columns && std::ranges::none_of(passes.passes, variesByPoint))
    return downColumns(passes, scheduling);
  return alongRows(std::move(passes), most, scheduling);
}

}  // namespace

const PassSchedule passesOnCpu = {limits, blockLength, kernel};

}  // namespace rise::stages
