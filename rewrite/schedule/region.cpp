// A level covers the region widened by its `halos_`: on each axis, from `low` to the region's extent plus `high`.
//
// In a stream all levels advance together and reach their last row at the same step, so a level is ahead of the result
// by its `high`, and all readers of a ring see the same window.
//
// Where work-items share the rows, the last axis is that of one work-item. It computes `lanes` points of each level,
// in the middle of what the result needs of that level, and its halo there holds what it took from its neighbours.
#include "rewrite/schedule/region.hpp"

#include <algorithm>
#include <limits>

#include "core/support.hpp"
#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/shared_rows.hpp"
#include "rewrite/stages/assemble.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

constexpr std::int64_t widestNarrowRow = 16;
/// The scalars in a ring beyond which it goes to global memory.
constexpr std::int64_t largestPrivateGpuRing = 256;
constexpr std::int64_t largestPrivateCpuRing = 65536;

/// One vector, or one tuple of vectors, as an array of its points.
Term scalarsOfVectors(const Term& vectors) {
  const Type& element = vectors.type().element();
  if (!element.is(TypeKind::Tuple)) return build::call(AsScalar, {vectors});
  return build::let("fields", build::call(Unzip, {vectors}), [&](const Term& fields) {
    return build::generate(element.children()[0].length(), [&](const Term& lane) {
      int field = 0;
      return Term::tuple(mapped(element.children(), [&](const Type& /*type*/) {
        return build::index(build::call(AsScalar, {Term::project(field++, fields)}), lane);
      }));
    });
  });
}

enum class Loops { HighLevel, Unrolled, Sequential };

class RegionWriter {
 public:
  /// The last `rowRank` axes are those that a level's row spans.
  RegionWriter(Rebuilder& rebuilder, const Stencil& stencil, const Region& region, std::size_t rowRank, Loops loops,
               const Streaming& streaming)
      : rebuilder_(rebuilder),
        graph_(rebuilder.graph()),
        stencil_(stencil),
        region_(region),
        rank_(stencil.axes.size()),
        firstRowAxis_(rank_ - rowRank),
        loops_(loops),
        streaming_(streaming),
        lanes_(rowRank == 0 ? 1 : streaming.lanes),
        extents_(rank_ - region.extents.size(), 1),
        halos_(stencil.levels.size()),
        buffers_(stencil.levels.size()) {
    extents_.insert(extents_.end(), region.extents.begin(), region.extents.end());
    if (rowRank > 0) extents_.back() = roundUp(extents_.back(), lanes_);
    if (streaming.items > 1) {
      sharing_.emplace(stencil, streaming.items, lanes_);
      extents_.back() = lanes_;
    }
    findHalos();
  }

  Term stored() {
    for (std::size_t level = halos_.size() - 1; level > 0; --level) {
      const Term rows = row(level, {});
      const Term value = loops_ == Loops::HighLevel ? rows : build::call(ToPrivate, {rows});
      buffers_[level] = {bufferOf(level, value)};
    }
    return row(0, {});
  }

  Term streamed() {
    const std::size_t axis = firstRowAxis_ - 1;
    // A ring needs a whole window, also where the result has no rows.
    extents_[axis] = rebuilder_.facts().simplify(max(extents_[axis], 1));
    findRings(axis);
    for (std::size_t level = halos_.size() - 1; level > 0; --level) {
      const bool isEarly = stencil_.levels[level].isInput && loops_ == Loops::Unrolled && streaming_.prefetch > 0;
      const auto [load, stream] = isEarly ? prefetchedStep(level, axis) : step(level, axis, Rows::Whole);
      const Size size = halos_[level][axis].high - rings_[level].oldest + 1;
      const Term ring = loops_ == Loops::Unrolled
                            ? build::call(RotateValues, {size}, {load, stream})
                            : build::call(CircularBuffer, {size}, {load, stream}, {}, spaceFor(size, load));
      rings_[level].windows = rebuilder_.bind(nameOf(level), ring);
    }
    const auto [compute, stream] = step(0, axis, Rows::Whole);
    return cut(build::call(IterateStream, {compute, stream}), region_.extents[0]);
  }

 private:
  /// Of a shared row: with the neighbours' points, or only those that each work-item computes.
  enum class Rows { Whole, Own };

  struct Ring {
    /// The window's first row, relative to the row of the result that is computed at the same step.
    std::int64_t oldest = std::numeric_limits<std::int64_t>::max();
    /// The step of the first window, where that of the result's first row is zero.
    std::int64_t start = 0;
    Term windows;
  };

  std::string nameOf(std::size_t level) const {
    const Level& own = stencil_.levels[level];
    return own.isInput ? "loaded" : own.name.empty() ? "stage" : own.name;
  }

  /// Names the rows of a level, field by field where they have one dimension.
  const Stage* bufferOf(std::size_t level, Term rows) {
    if (sharing_) return &graph_.wrap(StageKind::Buffer, rebuilder_.bind(nameOf(level), rows));
    const auto isSplit = [&] { return rows.type().is(TypeKind::Tuple); };
    if (rank_ - firstRowAxis_ == 1 && !isSplit() && rows.type().element().is(TypeKind::Tuple))
      rows = build::call(Unzip, {rebuilder_.bind(nameOf(level), rows)});
    rows = rebuilder_.bind(nameOf(level), rows);
    const auto named = [&](const Term& field) {
      const bool isInLanes = field.type().is(TypeKind::Array) && field.type().element().is(TypeKind::Vector);
      return isInLanes ? rebuilder_.bind(nameOf(level), build::call(AsScalar, {field})) : field;
    };
    if (!isSplit()) return &graph_.wrap(StageKind::Buffer, named(rows));
    int component = 0;
    const auto next = [&](const Type& /*type*/) { return named(Term::project(component++, rows)); };
    return &graph_.wrap(StageKind::Buffer, Term::tuple(mapped(rows.type().children(), next)));
  }

  /// Whether a level's rows are computed as vectors. Narrow ones are only loaded and stored as vectors.
  bool isInVectors(std::size_t level) const {
    return lanes_ > 1 && (loops_ == Loops::Sequential || stencil_.levels[level].isInput);
  }

  /// The part of its halo that a level computes itself.
  Interval computed(std::size_t level, std::size_t axis) const {
    if (!sharing_ || axis + 1 < rank_) return halos_[level][axis];
    return {sharing_->shift(level), sharing_->shift(level)};
  }

  void findHalos() {
    halos_[0].resize(rank_);
    for (std::size_t level = 0; level < halos_.size(); ++level) {
      auto& halo = halos_[level];
      if (isInVectors(level) && !sharing_) {
        Interval& last = halo.back();
        if (stencil_.levels[level].isInput) last.low = roundDown(last.low, lanes_);
        last.high = last.low + roundUp(last.high - last.low, lanes_).offset();
      }
      for (const FieldUse& use : stencil_.usesIn(level)) {
        auto& needed = halos_[use.level];
        for (std::size_t axis = 0; axis < rank_; ++axis) {
          const Interval own = computed(level, axis);
          const Interval range{own.low + use.offsets[axis], own.high + use.offsets[axis]};
          if (needed.size() == axis) needed.push_back(range);
          needed[axis] = hull(needed[axis], range);
        }
      }
    }
  }

  void findRings(std::size_t axis) {
    rings_.resize(halos_.size());
    for (std::size_t level = 0; level < halos_.size(); ++level) {
      Interval& rows = halos_[level][axis];
      if (level > 0) rows.low = rings_[level].start + rings_[level].oldest;
      for (const FieldUse& use : stencil_.usesIn(level)) {
        Ring& ring = rings_[use.level];
        ring.oldest = std::min(ring.oldest, rows.high + use.offsets[axis]);
        ring.start = std::min(ring.start, rows.low - rows.high);
      }
    }
  }

  AddressSpace spaceFor(const Size& size, const Term& load) const {
    Size scalars;
    for (const Leaf& leaf : leavesOf(load.type().result())) scalars = scalars + size * product(leaf.shape);
    const auto limit = streaming_.device == DeviceKind::Gpu ? largestPrivateGpuRing : largestPrivateCpuRing;
    const auto most = rebuilder_.facts().highest(scalars);
    return most && *most <= limit ? AddressSpace::Private : AddressSpace::Global;
  }

  Axis axisOf(std::size_t level, std::size_t axis) {
    const Interval halo = computed(level, axis);
    return graph_.axis(axis + 1 == rank_ ? "x" : axis + 2 == rank_ ? "y" : "z", extents_[axis] + halo.high - halo.low);
  }

  /// The function that gives a level's next row, and the stream that it takes: the row's number and a window of each
  /// ring that the level reads.
  std::pair<Term, Term> step(std::size_t level, std::size_t axis, Rows part) {
    const Interval& rows = halos_[level][axis];
    std::set<std::size_t> sources;
    for (const FieldUse& use : stencil_.usesIn(level)) sources.insert(use.level);
    const Axis number = axisOf(level, axis);
    Term stream = iota(number.extent);
    for (const std::size_t source : sources) {
      const Ring& ring = rings_[source];
      const std::int64_t skipped = rows.low - rows.high - ring.start;
      stream = build::call(Zip, {skipped == 0 ? ring.windows : build::call(Drop, {skipped}, {ring.windows}), stream});
    }
    const auto body = [&](Term rest) {
      for (auto source = sources.rbegin(); source != sources.rend(); ++source, rest = build::snd(rest)) {
        const Term window = build::fst(rest);
        auto& rows = buffers_[*source];
        rows.clear();
        while (std::ssize(rows) < window.type().length().offset())
          rows.push_back(bufferOf(*source, build::index(window, build::integer(std::ssize(rows)))));
      }
      rebuilder_.bindIndex(number, rest);
      if (!sharing_) return row(level, number);
      const Term own = sharedRow(level, number);
      return level == 0 ? sharing_->joined(own) : part == Rows::Own ? own : withEdges(level, own);
    };
    return {rebuilder_.function("step", stream.type().element(), body, Hoisting::Stops), stream};
  }

  /// A step that takes the oldest row of a ring of its own, in which the loads are still under way.
  std::pair<Term, Term> prefetchedStep(std::size_t level, std::size_t axis) {
    halos_[level][axis].high += streaming_.prefetch;
    const auto [load, numbers] = step(level, axis, Rows::Own);
    halos_[level][axis].high -= streaming_.prefetch;
    const Term ahead = build::call(RotateValues, {streaming_.prefetch + 1}, {load, numbers});
    const auto oldest = [&](const Term& window) {
      const Term own = build::index(window, build::integer(0));
      return sharing_ ? withEdges(level, own) : own;
    };
    return {rebuilder_.function("ahead", ahead.type().element(), oldest, Hoisting::Stops), ahead};
  }

  Term sharedRow(std::size_t level, const Axis& number) {
    const Axis item = graph_.axis("item", streaming_.items);
    item_ = item.index();
    return loop(rebuilder_, MapLocal, item, [&] { return row(level, number); }, {0});
  }

  Term withEdges(std::size_t level, const Term& own) {
    return sharing_->withEdges(rebuilder_, level, halos_[level].back(), own);
  }

  /// A level's fields at the point that `axes` name in its row, which is row `number` of a stream.
  Exprs fieldsAt(std::size_t level, const std::optional<Axis>& number, const std::vector<Axis>& axes) {
    const auto& halo = halos_[level];
    SizeSubstitution point;
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      Size index = region_.origin[axis] + computed(level, axis).low;
      if (sharing_ && axis + 1 == rank_) index = index + sharing_->firstPoint(item_);
      if (axis >= firstRowAxis_) index = index + axes[axis - firstRowAxis_].index();
      if (number && axis + 1 == firstRowAxis_) index = index + number->index();
      point.emplace(stencil_.axes[axis], index);
    }
    const auto fromBuffer = [&](Expr read, const std::vector<Size>& /*indices*/) -> Expr {
      const auto found = stencil_.uses.find(read);
      if (found == stencil_.uses.end() || stencil_.levels[level].isInput) return nullptr;
      const FieldUse& use = found->second;
      std::vector<Size> indices(sharing_ ? 1 : 0, item_);
      const std::int64_t slot =
          number ? halo[firstRowAxis_ - 1].high + use.offsets[firstRowAxis_ - 1] - rings_[use.level].oldest : 0;
      for (std::size_t axis = firstRowAxis_; axis < rank_; ++axis) {
        indices.push_back(axes[axis - firstRowAxis_].index() + computed(level, axis).low + use.offsets[axis] -
                          halos_[use.level][axis].low);
      }
      return graph_.read(*buffers_[use.level][slot], use.field, std::move(indices), read->type);
    };
    return Substitution(graph_, point)(replaceReads(graph_, stencil_.levels[level].fields, fromBuffer));
  }

  Term scalarRow(const std::vector<Axis>& axes, const Exprs& scalars, const Type& type) {
    const auto element = [&] { return rebuilder_.build(scalars, type); };
    if (loops_ == Loops::HighLevel) return generateNest(rebuilder_, axes, element);
    return loopNest(rebuilder_, map(), axes, element);
  }

  Term vectorRow(const std::vector<Axis>& axes, const Exprs& scalars, const Type& type, const build::Body& arrange) {
    return loopNest(rebuilder_, map(), std::span(axes).first(axes.size() - 1),
                    [&] { return arrange(vectorLoop(rebuilder_, map(), axes.back(), lanes_, scalars, type)); });
  }

  Primitive map() const { return loops_ == Loops::Unrolled ? MapSeqUnroll : MapSeq; }

  Term row(std::size_t level, const std::optional<Axis>& number) {
    std::vector<Axis> axes;
    for (std::size_t axis = firstRowAxis_; axis < rank_; ++axis) axes.push_back(axisOf(level, axis));
    const Exprs scalars = fieldsAt(level, number, axes);
    if (level == 0) return resultRow(axes, scalars);
    if (!isInVectors(level)) return scalarRow(axes, scalars, typeOf(scalars));
    return vectorRow(axes, scalars, typeOf(scalars), [&](const Term& vectors) {
      if (sharing_) return scalarsOfVectors(vectors);
      return scalars.size() == 1 ? vectors : build::call(Unzip, {vectors});
    });
  }

  Term resultRow(const std::vector<Axis>& axes, Exprs scalars) {
    const Type& type = stencil_.stage->element;
    const bool storesVectors = lanes_ > 1 && canJoinLanes(type);
    if (storesVectors && !isInVectors(0)) {
      const Term points = build::call(ToPrivate, {scalarRow(axes, scalars, typeOf(scalars))});
      const Stage& buffer = graph_.wrap(StageKind::Buffer, rebuilder_.bind("row", points));
      scalars = graph_.reads(buffer, indicesOf(axes), scalars);
    }
    Term whole = storesVectors ? vectorRow(axes, scalars, type, joinLanes) : scalarRow(axes, scalars, type);
    if (axes.empty() || sharing_ || extents_.back() == region_.extents.back()) return whole;
    return mapAtDepth(static_cast<int>(axes.size()) - 1, whole,
                      [&](const Term& line) { return cut(line, region_.extents.back()); });
  }

  Rebuilder& rebuilder_;
  Graph& graph_;
  const Stencil& stencil_;
  const Region& region_;
  std::size_t rank_;
  std::size_t firstRowAxis_;
  Loops loops_;
  Streaming streaming_;
  std::int64_t lanes_;
  /// Of the result on every axis, in whole vectors.
  std::vector<Size> extents_;
  /// The rest are by level.
  std::vector<std::vector<Interval>> halos_;
  /// One for each row of the window, or one for the whole region.
  std::vector<std::vector<const Stage*>> buffers_;
  std::vector<Ring> rings_;
  std::optional<SharedRows> sharing_;
  /// The work-item whose part of a shared row is being written.
  Size item_;
};

/// A vector as wide as the widest narrow row is computed as a vector.
Loops loopsFor(std::span<const Size> row, std::int64_t lanes) {
  return isNarrow(row) && lanes < widestNarrowRow ? Loops::Unrolled : Loops::Sequential;
}

}  // namespace

bool isNarrow(std::span<const Size> extents) {
  const auto isShort = [](const Size& extent) {
    return extent.constant() && extent.offset() >= 1 && extent.offset() <= widestNarrowRow;
  };
  return std::ranges::all_of(extents, isShort) && product(extents).offset() <= widestNarrowRow;
}

Term overlappedRegion(Rebuilder& rebuilder, const Stencil& stencil, const Region& region) {
  return RegionWriter(rebuilder, stencil, region, region.extents.size(), Loops::HighLevel, {}).stored();
}

Term storedRegion(Rebuilder& rebuilder, const Stencil& stencil, const Region& region, std::int64_t lanes) {
  return RegionWriter(rebuilder, stencil, region, region.extents.size(), loopsFor(region.extents, lanes),
                      {.lanes = lanes})
      .stored();
}

Term streamedRegion(Rebuilder& rebuilder, const Stencil& stencil, const Region& region, const Streaming& streaming) {
  const auto row = std::span(region.extents).subspan(1);
  const Loops loops = streaming.items > 1 ? Loops::Unrolled : loopsFor(row, streaming.lanes);
  return RegionWriter(rebuilder, stencil, region, row.size(), loops, streaming).streamed();
}

}  // namespace rise::stages
