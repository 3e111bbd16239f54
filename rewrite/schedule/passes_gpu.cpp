// Passes on a GPU. A team of work-items shares each point. In one step each member loads several vectors before it uses
// any, and at the end the members' totals meet in a tree in local memory. A row that takes a single step stays in
// registers from pass to pass.
#include <algorithm>
#include <cmath>

#include "rewrite/schedule/passes.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

constexpr std::int64_t usualGroup = 256;
constexpr std::int64_t largeTeam = 512;
/// Neighbours that read together fill whole memory transactions from this many.
constexpr std::int64_t fewestAlongRow = 8;
/// What a member takes in one step. It may take twice as much to finish in a single step.
constexpr std::int64_t valuesPerStep = 16;
/// Where the length is not known each value has a guard of its own. The driver lays several steps in a row.
constexpr std::int64_t valuesPerGuardedStep = 4;
constexpr std::int64_t mostBytesOfStep = 256;
/// The longest row of unknown length that one work-group takes.
constexpr std::int64_t rowOfGroup = 32768;
constexpr std::int64_t treeRadix = 16;
constexpr std::int64_t enoughGroups = 4096;
/// The steps of a block. A pass that takes no more than the usual number is not worth a second kernel.
constexpr std::int64_t fewestSteps = 2;
constexpr std::int64_t usualSteps = 8;
/// For the accuracy of float sums.
constexpr std::int64_t mostSteps = 256;
/// Where each member takes a run of its own, the runs stay short so that a warp reads from few pages.
constexpr std::int64_t mostStepsOfRun = 4;

struct Shape {
  std::int64_t members = 1;
  /// The teams of a work-group.
  std::int64_t teams = 1;
  int dimension = 0;
  std::int64_t lanes = 1;
  /// What a member takes in one step.
  std::int64_t vectors = 1;
  /// Whether the members take turns, which reorders, or each takes one run.
  bool interleaves = false;

  std::int64_t stepLength() const { return members * vectors * lanes; }
};

std::int64_t groupOf(const Target& target) {
  return groupSizeFor(target, tunable(target, "reduction.items", usualGroup, {64, 128, 256, 512}));
}

std::int64_t valuesOfStep(const Passes& passes, const Target& target) {
  const Pass& longest = passes.longest();
  if (!nodesOf(longest.elements, NodeKind::Reduce).empty()) return 1;
  const std::int64_t guarded = passes.row ? 2 * valuesPerGuardedStep : valuesPerGuardedStep;
  std::int64_t values = longest.range.end.constant() ? valuesPerStep : guarded;
  values = tunable(target, "reduction.values", values, {4, 8, 16, 32});
  for (const Pass& pass : passes.passes) {
    values = std::min({values, mostBytesOfStep / pass.monoid.bytes(), pass.monoid.mostInARow()});
  }
  return powerOfTwoUpTo(values);
}

/// How many members share a row of `count` vectors, or of at most so many.
std::int64_t membersAlongRow(const Passes& passes, const Shape& shape, std::int64_t count, const Target& target) {
  const std::int64_t group = groupOf(target);
  const std::int64_t filled = count / shape.vectors;
  const bool isExact = passes.longest().range.length.constant().has_value();
  // A larger team holds a longer row in its registers, and leaves fewer rows that are read again in the cache.
  if ((passes.row || passes.passes.size() > 1) && filled > 2 * group) {
    return groupSizeFor(target, isExact && filled > 2 * largeTeam ? 2 * largeTeam : largeTeam);
  }
  // A bound says little of the real length, which may be far less.
  const std::int64_t wanted = isExact ? filled : passes.row ? 2 * filled / 3 : filled / usualSteps;
  return std::min(powerOfTwoUpTo(std::max(wanted, std::min(fewestAlongRow, count / 2))), group);
}

Shape shapeOf(const Passes& passes, Direction direction, std::optional<std::int64_t> most, const Target& target) {
  const Pass& longest = passes.longest();
  const std::int64_t values = valuesOfStep(passes, target);
  Shape shape;
  shape.interleaves = std::ranges::all_of(passes.passes, [](const Pass& pass) { return pass.monoid.commutes(); });
  const auto dividesAll = [&](std::int64_t lanes) {
    return std::ranges::all_of(passes.passes, [&](const Pass& pass) { return pass.range.end % lanes == 0; });
  };
  if (direction == Direction::Rows && (!passes.row || canJoinLanes(passes.element))) {
    shape.lanes = std::min(gpuLanesFor(longest.elements, longest.position), values);
    while (!dividesAll(shape.lanes)) shape.lanes /= 2;
  }
  shape.vectors = values / shape.lanes;

  const std::int64_t group = groupOf(target);
  const std::int64_t points = pointCount(passes.axes).constant() ? powerOfTwoFrom(volumeOf(passes.axes)) : usualGroup;
  const std::int64_t count = most ? std::max<std::int64_t>(quotientUp(*most, shape.lanes), 1) : INT32_MAX;
  if (direction == Direction::Rows) {
    shape.members = membersAlongRow(passes, shape, count, target);
  } else {
    shape.members = std::min(powerOfTwoUpTo(count / shape.vectors), group / std::min({warp, points, group}));
    shape.dimension = 1;
  }
  shape.teams = std::clamp<std::int64_t>(group / shape.members, 1, points);
  if (longest.range.length.constant()) {
    const std::int64_t share = quotientUp(count, shape.members);
    const std::int64_t steps = share <= 2 * shape.vectors && values > 1 ? 1 : quotientUp(share, shape.vectors);
    shape.vectors = quotientUp(share, steps);
  }
  return shape;
}

class Team : public Crew {
 public:
  Team(Rebuilder& rebuilder, const Shape& shape) : rebuilder_(rebuilder), shape_(shape) {}

  Exprs total(const Monoid& monoid, const Range& range, const AtSlot& values) const override {
    const auto own = [&](const Size& member) {
      const auto ofStep = [&](const Size& step) {
        const Term loaded = vectorsOf(
            rebuilder_, MapSeqUnroll, shape_.vectors, shape_.lanes, [&](const Size& vector, const Size& lane) {
              const Size number = numberOf(range, member, step, vector);
              const Size start = range.first + number * shape_.lanes;
              const Condition isReal = less(start, range.end) && less(number * shape_.lanes, range.length);
              // Where the load is not under the mask, the clamp keeps it a vector.
              const Size first = min(start / shape_.lanes, range.end / shape_.lanes - 1) * shape_.lanes;
              return monoid.masked(
                  isReal, values({shape_.lanes == 1 ? start : first + lane, {member, vector * shape_.lanes + lane}}));
            });
        const Held held(rebuilder_, "values", build::call(ToPrivate, {loaded}), monoid.neutral());
        return totalOf(rebuilder_, monoid, shape_.vectors * shape_.lanes, held.along());
      };
      if (stepsOf(range) == 1) return ofStep(0);
      return Held(rebuilder_, "own", foldOver(rebuilder_, ReduceSeq, monoid, stepsOf(range), ofStep), monoid.neutral())
          .at();
    };
    Along level = own;
    for (std::int64_t count = shape_.members; count > 1;) {
      const Term shared = overMembers(count, [&](const Size& member) { return termOf(rebuilder_, level(member)); });
      const Held held(rebuilder_, "shared", build::call(ToLocal, {shared}), monoid.neutral());
      // Every member works out the last level for itself, which saves a barrier.
      const std::int64_t radix = count <= treeRadix ? count : std::min(treeRadix, count / (treeRadix / 2));
      count /= radix;
      level = [this, &monoid, held, radix, count](const Size& member) {
        return totalOf(rebuilder_, monoid, radix, [&](const Size& part) {
          return held.at({monoid.commutes() ? part * count + member : member * radix + part});
        });
      };
    }
    return level(0);
  }

  Term kept(const Range& range, const AtSlot& values) const override {
    const auto own = [&](const Size& member) { return share(range, member, 0, values, {}); };
    return build::call(ToPrivate, {overMembers(shape_.members, own)});
  }

  Term each(const Size& length, const AtSlot& values, const Type& element) const override {
    const Range range{0, length, length};
    const Term shares = overMembers(shape_.members, [&](const Size& member) {
      const auto ofStep = [&](const Size& step) { return share(range, member, step, values, element); };
      return stepsOf(range) == 1 ? ofStep(0)
                                 : build::call(Join, {mapOver(rebuilder_, MapSeq, "step", stepsOf(range), ofStep)});
    });
    return valuesIn(build::call(Join, {shape_.interleaves ? build::call(Transpose, {shares}) : shares}), shape_.lanes,
                    length);
  }

 private:
  Size stepsOf(const Range& range) const { return divideUp(range.length, shape_.stepLength()); }

  Size numberOf(const Range& range, const Size& member, const Size& step, const Size& vector) const {
    if (shape_.interleaves) return (step * shape_.vectors + vector) * shape_.members + member;
    return (member * stepsOf(range) + step) * shape_.vectors + vector;
  }

  Term overMembers(std::int64_t count, const std::function<Term(const Size&)>& element) const {
    return stages::overMembers(rebuilder_, count, element, shape_.dimension);
  }

  /// A member's values of one step. Beyond the end it repeats the last vector, so that no load needs a guard.
  Term share(const Range& range, const Size& member, const Size& step, const AtSlot& values, const Type& type) const {
    const auto value = [&](const Size& vector, const Size& lane) {
      const Size number = min(numberOf(range, member, step, vector), range.length / shape_.lanes - 1);
      return values({number * shape_.lanes + lane, {member, vector * shape_.lanes + lane}});
    };
    return vectorsOf(rebuilder_, MapSeqUnroll, shape_.vectors, shape_.lanes, value, type);
  }

  Rebuilder& rebuilder_;
  Shape shape_;
};

std::vector<std::int64_t> limits(const Passes& passes, Direction direction) {
  constexpr std::int64_t shortColumn = 32;
  constexpr std::int64_t shortRow = 64;
  constexpr std::int64_t usualRow = 1024;
  if (direction == Direction::Columns) return {shortColumn};
  if (passes.axes.empty()) return {rowOfGroup};
  if (passes.row) return {2 * shortRow, usualRow, 3 * usualRow};
  return {fewestAlongRow / 2, shortRow, usualRow, rowOfGroup};
}

std::optional<std::int64_t> blockLength(const Passes& passes, Direction direction, std::optional<std::int64_t> most,
                                        const Target& target) {
  const Shape shape = shapeOf(passes, direction, most, target);
  const Range& longestPass = passes.longest().range;
  const std::int64_t longestBlock = shape.interleaves || direction == Direction::Columns ? mostSteps : mostStepsOfRun;
  if (!most || (!longestPass.end.constant() && *most <= rowOfGroup)) {
    // The rows of a chain are taken to be many.
    if (most || (passes.row && !passes.axes.empty())) return std::nullopt;
    return std::min(usualSteps * valuesPerStep / valuesPerGuardedStep, longestBlock) * shape.stepLength();
  }
  const std::int64_t steps = quotientUp(*most, shape.stepLength());
  const double groups = volumeOf(passes.axes) / static_cast<double>(shape.teams);
  const auto wanted =
      static_cast<double>(tunable(target, "reduction.groups", enoughGroups, {256, 512, 1024, 2048, 4096, 8192, 16384}));
  const std::int64_t share = powerOfTwoUpTo(std::llround(static_cast<double>(steps) * groups / wanted));
  const std::int64_t blockSteps = std::clamp(share, fewestSteps, longestBlock);
  const bool fillsDevice = 4 * groups >= wanted && steps <= 4 * longestBlock;
  if (fillsDevice || steps <= usualSteps) return std::nullopt;
  return blockSteps * shape.stepLength();
}

Term kernel(Passes passes, Direction direction, std::optional<std::int64_t> most, const Scheduling& scheduling) {
  const Shape shape = shapeOf(passes, direction, most, scheduling.target);
  const auto takesOneStep = [&](const Pass& pass) {
    return pass.range.first == 0 && pass.range.length == passes.longest().range.length &&
           divideUp(pass.range.length, shape.stepLength()) == 1;
  };
  if (std::ranges::all_of(passes.passes, takesOneStep)) {
    const Symbol position = passes.longest().position;
    keepShared(scheduling.graph, passes, [&](Expr node) {
      return node->uses(position) && !node->is(NodeKind::Variable) && !node->is(NodeKind::Index);
    });
  }
  const Team team(scheduling.rebuilder, shape);
  return overTeams(
      scheduling.rebuilder, passes.axes, shape.members, shape.dimension, shape.teams,
      [&](const std::vector<Size>& point) { return runPasses(scheduling.rebuilder, passes, point, team); });
}

}  // namespace

const PassSchedule passesOnGpu = {limits, blockLength, kernel};

}  // namespace rise::stages
