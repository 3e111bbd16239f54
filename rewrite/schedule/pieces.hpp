// What the schedules of reductions, scans, histograms and transposes are put together from.
#pragma once

#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/monoid.hpp"
#include "rewrite/schedule/schedules.hpp"

namespace rise::stages {

/// The work-items of a GPU that access memory together.
inline constexpr std::int64_t warp = 32;

/// Scalars that depend on one index.
using Along = std::function<Exprs(const Size& index)>;

/// A value that a schedule has bound, whose scalars have the types of `alike`.
class Held {
 public:
  /// Binds the term in the function that is being built.
  Held(Rebuilder& rebuilder, const std::string& name, const Term& term, Exprs alike,
       StageKind kind = StageKind::Buffer);
  /// The same for the result of a kernel, which later kernels read.
  static Held inGlobalMemory(Rebuilder& rebuilder, const std::string& name, const Term& term, Exprs alike);

  Exprs at(const std::vector<Size>& indices = {}) const { return graph_->reads(*stage_, indices, alike_); }
  Along along() const;
  const Term& term() const { return stage_->term; }

 private:
  Graph* graph_;
  const Stage* stage_;
  Exprs alike_;
};

/// The scalar or the tuple.
Term termOf(Rebuilder& rebuilder, const Exprs& scalars);
/// One of the maps over `count` indices; `sizes` holds the dimension of a map that has one.
Term mapOver(Rebuilder& rebuilder, Primitive map, const std::string& name, const Size& count,
             const std::function<Term(const Size& index)>& element, std::vector<Size> sizes = {});
/// A `mapLocal`.
Term overMembers(Rebuilder& rebuilder, const Size& count, const std::function<Term(const Size& member)>& element,
                 int dimension = 0);
/// `count` vectors of `lanes` values of `type`, or plain values where `lanes` is one. `values` gets a vector's number
/// and a lane.
Term vectorsOf(Rebuilder& rebuilder, Primitive map, const Size& count, std::int64_t lanes,
               const std::function<Exprs(const Size& vector, const Size& lane)>& values, const Type& type = {});
/// The first `length` values in the result of `vectorsOf`.
Term valuesIn(const Term& vectors, std::int64_t lanes, const Size& length);

/// An operator on values like `alike`.
Term binaryFunction(Rebuilder& rebuilder, const Exprs& alike,
                    const std::function<Exprs(const Exprs&, const Exprs&)>& op);
/// A fold along an axis, whose state lives where `initial` is stored.
Term foldOf(Rebuilder& rebuilder, const Axis& axis, const Term& initial, const build::Body& step,
            Primitive fold = Primitive::ReduceSeq);
/// `reduceSeq`, `reduceSeqUnroll` or `scanSeq` over `count` indices.
Term foldOver(Rebuilder& rebuilder, Primitive fold, const Term& initial, const Size& count,
              const std::function<Term(const Term& state, const Size& index)>& step);
/// The same with the monoid's operator, from its neutral element.
Term foldOver(Rebuilder& rebuilder, Primitive fold, const Monoid& monoid, const Size& count, const Along& values);
/// The total of a few values, unrolled unless the operator is costly.
Exprs totalOf(Rebuilder& rebuilder, const Monoid& monoid, std::int64_t count, const Along& values);

/// One kernel in which `members` work-items share each point. They lie along `dimension`, 0 or 1, and a work-group
/// takes `points` points along the other.
Term overTeams(Rebuilder& rebuilder, std::span<const Axis> axes, std::int64_t members, int dimension,
               std::int64_t points, const std::function<Term(const std::vector<Size>& point)>& element);

/// `build(most)` for a size that is at most `most`. Where it is not known, the host picks from a term for each of the
/// rising `limits` and one for no limit.
Term bySize(Rebuilder& rebuilder, const Size& size, std::span<const std::int64_t> limits,
            const std::function<Term(std::optional<std::int64_t> most)>& build);

/// The lengths of the array that is read.
std::vector<Size> shapeOf(Expr read);
/// Roughly how many elements of memory a read moves when the axis takes a step.
double strideOf(Expr read, const Symbol& axis);
/// Elements this far apart still share their cache lines and memory transactions.
inline constexpr double nearStride = 4;
/// Whether some array is read along `position` more closely than from one point to the next.
bool walksRows(const Exprs& elements, const Symbol& position, std::span<const Axis> axes);

/// Whether some array is read in order from one point to the next along `across`, and far apart along `position`.
bool walksColumns(const Exprs& elements, const Symbol& position, const Symbol& across);

/// How many elements of the widest array that is read along the axis make one access of a GPU.
std::int64_t gpuLanesFor(const Exprs& roots, const Symbol& axis);
/// The largest power of two up to `wanted` that the device takes as the size of a work-group.
std::int64_t groupSizeFor(const Target& target, std::int64_t wanted);
/// The nearest power of two on that side, and at least one.
std::int64_t powerOfTwoFrom(double least);
std::int64_t powerOfTwoUpTo(std::int64_t most);
inline std::int64_t quotientUp(std::int64_t count, std::int64_t divisor) { return (count + divisor - 1) / divisor; }

}  // namespace rise::stages
