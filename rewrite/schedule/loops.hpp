// The loops that schedules are made of. Each gives an array over its axes, whose elements come from a callback that may
// use the axes' symbols.
#pragma once

#include "rewrite/stages/rebuilder.hpp"

namespace rise::stages {

using Element = std::function<Term()>;

/// The points of several axes as one row: their number, the place and the indices of one, and that row, which may have
/// grown a tail, as an array over the axes again.
Size pointCount(std::span<const Axis> axes);
Size addressOf(std::span<const Size> indices, std::span<const Size> shape);
std::vector<Size> indicesAt(const Graph& graph, std::span<const Axis> axes, Size point);
Term reshaped(const Graph& graph, const Term& points, std::span<const Axis> axes);

/// One of the maps over the axis's indices; `sizes` holds the dimension of a map that has one.
Term loop(Rebuilder& rebuilder, Primitive map, const Axis& axis, const Element& element, std::vector<Size> sizes = {});
/// The same map for each axis, the first outermost.
Term loopNest(Rebuilder& rebuilder, Primitive map, std::span<const Axis> axes, const Element& element);
/// Maps with the last axis on dimension 0. Where there are more than three, the first ones share a dimension.
Term gridNest(Rebuilder& rebuilder, Primitive map, std::span<const Axis> axes, const Element& element);
/// The same of `mapGlobal`s.
Term globalNest(Rebuilder& rebuilder, std::span<const Axis> axes, const Element& element);
/// The same with a work-group of `items` by one by one for each point.
Term groupNest(Rebuilder& rebuilder, std::int64_t items, std::span<const Axis> axes, const Element& element);

/// A `map` over vectors of `lanes` points, which divide the axis. Its element is `type` with a vector for each scalar.
Term vectorLoop(Rebuilder& rebuilder, Primitive map, const Axis& axis, std::int64_t lanes, const Exprs& scalars,
                const Type& type, std::vector<Size> sizes = {});
/// Whether `joinLanes` works on this element type: it holds no tuple.
bool canJoinLanes(const Type& type);
/// The result of `vectorLoop` as the array of its points.
Term joinLanes(const Term& vectors);
/// The array of `type` along the axis, from a sequential loop over vectors. The type may hold tuples.
Term pointsInVectors(Rebuilder& rebuilder, const Axis& axis, std::int64_t lanes, const Exprs& scalars,
                     const Type& type);

/// Covers `axes` with tiles: the last of them with tiles of `sizes`, the others one index at a time. `nest` makes the
/// loops over the tiles, and `tile` the array of one tile, over the tiled axes, from its first index on every axis. A
/// size that is not a constant must cover its whole axis.
Term tiled(Rebuilder& rebuilder, std::span<const Axis> axes, std::span<const Size> sizes,
           const std::function<Term(std::span<const Axis>, const Element&)>& nest,
           const std::function<Term(const std::vector<Size>& origin)>& tile);

}  // namespace rise::stages
