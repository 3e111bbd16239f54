// A stage as passes over memory: its outermost reductions one after another, and then its results. For a row-wise chain
// such as softmax, the stages that hold each row's statistics are taken in, and the results are one more pass.
#pragma once

#include "rewrite/schedule/pieces.hpp"

namespace rise::stages {

/// The positions `first .. first + length - 1` of an axis, as far as they lie before `end`.
struct Range {
  Size first;
  Size length;
  Size end;
};

/// One reduction, without its initial value.
struct Pass {
  Monoid monoid;
  Symbol position;
  Range range;
  Exprs elements;
  /// The variables by which what follows knows its result.
  Exprs totals;
  /// Values at each position that later passes need too, and the variables by which all passes know them.
  Exprs kept;
  Exprs keptAs;
};

struct Passes {
  /// At each of these points, every pass runs.
  std::vector<Axis> axes;
  std::vector<Pass> passes;
  /// For a chain, the axis along which there are results.
  std::optional<Axis> row;
  Exprs results;
  Type element;

  /// The one with the most positions.
  const Pass& longest() const;
  /// Everything that the passes and the results compute.
  Exprs roots() const;
};

/// Nothing where the stage has no reduction that may be regrouped.
std::optional<Passes> reductionsOf(const Stage& stage, const Scheduling& scheduling);
/// Nothing where the stage reads no reductions over its own rows that it alone needs.
std::optional<Passes> chainOf(const Stage& stage, const Scheduling& scheduling);
/// Has the passes keep those values for later ones that are `worthKeeping`.
void keepShared(Graph& graph, Passes& passes, const std::function<bool(Expr)>& worthKeeping);

/// Where a crew is at work: the position, and the indices of that position in what the crew keeps.
struct Slot {
  Size position;
  std::vector<Size> place;
};
using AtSlot = std::function<Exprs(const Slot&)>;

/// Those who share the passes at one point: the work-items of a team, or the lanes of vectors.
class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  virtual ~Crew() = default;

  virtual Exprs total(const Monoid& monoid, const Range& range, const AtSlot& values) const = 0;
  /// The values in private memory, to be read at a slot's `place`.
  virtual Term kept(const Range& range, const AtSlot& values) const = 0;
  /// The array of the values.
  virtual Term each(const Size& length, const AtSlot& values, const Type& element) const = 0;
};

/// The element, or the row, at one point.
Term runPasses(Rebuilder& rebuilder, const Passes& passes, const std::vector<Size>& point, const Crew& crew);

/// Whether memory runs along the reductions' axes or across them, from one point to the next.
enum class Direction { Rows, Columns };

/// How a device runs passes whose ranges have at most `most` positions, where that is known.
struct PassSchedule {
  /// Where a length is not known, the host tells these apart.
  std::vector<std::int64_t> (*limits)(const Passes&, Direction);
  /// Nothing where the passes are short enough, or the points many enough, for one kernel.
  std::optional<std::int64_t> (*blockLength)(const Passes&, Direction, std::optional<std::int64_t> most, const Target&);
  Term (*kernel)(Passes, Direction, std::optional<std::int64_t> most, const Scheduling&);
};
extern const PassSchedule passesOnGpu;
extern const PassSchedule passesOnCpu;

/// The array of the results, in one kernel or, for each long pass, two.
Term schedulePasses(const Passes& passes, Direction direction, const Scheduling& scheduling);
/// In global memory, the totals of runs of `length` positions at each point of `axes`, one of which is `block`.
Held blockTotals(const Monoid& monoid, std::vector<Axis> axes, const Axis& along, Exprs values, const Axis& block,
                 std::int64_t length, Direction direction, const Scheduling& scheduling);
/// One kernel for the array over `axes` of `initial` and the total along `along`, which memory runs across.
Term scheduleColumnTotals(const Monoid& monoid, const Exprs& initial, std::vector<Axis> axes, const Axis& along,
                          Exprs values, const Scheduling& scheduling);

}  // namespace rise::stages
