#include "rewrite/schedule/loops.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/stages/index_terms.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

constexpr std::size_t gridDimensions = 3;

/// `split` needs a length of at least one.
Size splitLength(const Graph& graph, const Axis& axis) { return graph.facts().simplify(max(axis.extent, 1)); }

/// One parallel loop over all points of `axes`, given the shape of an array over them.
Term flattened(Rebuilder& rebuilder, Primitive map, std::span<const Axis> axes, const Size& dimension,
               const Element& element) {
  Graph& graph = rebuilder.graph();
  const Axis flat = graph.axis("point", pointCount(axes));
  const auto body = [&] {
    const std::vector<Size> indices = indicesAt(graph, axes, flat.index());
    for (std::size_t position = 0; position < axes.size(); ++position) {
      rebuilder.bindIndex(axes[position], integerTerm(graph, indices[position], rebuilder.facts()));
    }
    return element();
  };
  return reshaped(graph, loop(rebuilder, map, flat, body, {dimension}), axes);
}

}  // namespace

Size pointCount(std::span<const Axis> axes) { return product(mapped(axes, std::mem_fn(&Axis::extent))); }

Size addressOf(std::span<const Size> indices, std::span<const Size> shape) {
  Size address;
  for (std::size_t dimension = 0; dimension < indices.size(); ++dimension)
    address = address * shape[dimension] + indices[dimension];
  return address;
}

std::vector<Size> indicesAt(const Graph& graph, std::span<const Axis> axes, Size point) {
  std::vector<Size> indices(axes.size());
  for (std::size_t position = axes.size() - 1; position > 0; --position) {
    indices[position] = point % splitLength(graph, axes[position]);
    point = point / splitLength(graph, axes[position]);
  }
  indices[0] = point;
  return indices;
}

Term reshaped(const Graph& graph, const Term& points, std::span<const Axis> axes) {
  Term result = cut(points, pointCount(axes));
  if (axes.size() == 1) return result;
  const auto lengths = mapped(axes, [&](const Axis& axis) { return splitLength(graph, axis); });
  if (const Size missing = product(lengths) - pointCount(axes); missing != Size(0)) {
    result = build::call(PadEmpty, {missing}, {result});
  }
  for (std::size_t position = axes.size() - 1; position > 0; --position) {
    result = build::call(Split, {lengths[position]}, {result});
    if (result.type().element().length() == axes[position].extent) continue;
    result = build::map(result, [&](const Term& row) { return cut(row, axes[position].extent); });
  }
  return cut(result, axes[0].extent);
}

namespace {

/// The array of `type` whose scalars, in order, are the lanes of the vectors that `next` gives.
Term lanesOutermost(const Type& type, const std::function<Term()>& next) {
  const auto listed = [](const std::vector<Term>& elements) { return Term::array(elements[0].type(), elements); };
  const auto copied = [](const Term& vector) {
    return build::call(MapLanes, {build::lambda("x", vector.type().element(), std::identity()), vector});
  };
  if (type.is(TypeKind::Scalar)) return build::call(AsScalar, {build::map(listed({next()}), copied, MapSeqUnroll)});
  const auto types = type.isSequence() ? std::vector(type.length().offset(), type.element()) : type.children();
  const auto parts = mapped(types, [&](const Type& part) { return lanesOutermost(part, next); });
  if (type.isSequence()) return build::call(Transpose, {listed(parts)});
  Term zipped = parts.back();
  for (std::size_t part = parts.size() - 1; part-- > 0;) zipped = build::call(Zip, {parts[part], zipped});
  if (parts.size() == 2) return zipped;
  return build::map(zipped, [&](Term nested) {
    std::vector<Term> components;
    for (; components.size() + 1 < parts.size(); nested = build::snd(nested)) components.push_back(build::fst(nested));
    components.push_back(nested);
    return Term::tuple(std::move(components));
  });
}

}  // namespace

Term loop(Rebuilder& rebuilder, Primitive map, const Axis& axis, const Element& element, std::vector<Size> sizes) {
  const bool isSequential = map == MapSeq || map == MapSeqUnroll;
  const Term function = rebuilder.indexFunction(axis, element, isSequential ? Hoisting::Allowed : Hoisting::Stops);
  return build::call(map, std::move(sizes), {function, iota(axis.extent)});
}

Term loopNest(Rebuilder& rebuilder, Primitive map, std::span<const Axis> axes, const Element& element) {
  if (axes.empty()) return element();
  return loop(rebuilder, map, axes[0], [&] { return loopNest(rebuilder, map, axes.subspan(1), element); });
}

Term gridNest(Rebuilder& rebuilder, Primitive map, std::span<const Axis> axes, const Element& element) {
  if (axes.empty()) return element();
  const auto inner = axes.last(std::min(axes.size(), gridDimensions) - 1);
  const auto body = [&] { return gridNest(rebuilder, map, inner, element); };
  if (axes.size() <= gridDimensions) return loop(rebuilder, map, axes[0], body, {std::ssize(inner)});
  return flattened(rebuilder, map, axes.first(axes.size() - inner.size()), std::ssize(inner), body);
}

Term globalNest(Rebuilder& rebuilder, std::span<const Axis> axes, const Element& element) {
  return gridNest(rebuilder, MapGlobal, axes, element);
}

Term groupNest(Rebuilder& rebuilder, std::int64_t items, std::span<const Axis> axes, const Element& element) {
  return build::call(WithLocalSize, {items, 1, 1}, {gridNest(rebuilder, MapWorkGroup, axes, element)});
}

Term vectorLoop(Rebuilder& rebuilder, Primitive map, const Axis& axis, std::int64_t lanes, const Exprs& scalars,
                const Type& type, std::vector<Size> sizes) {
  const Term point =
      rebuilder.indexFunction(axis, [&] { return tupleOrSingle(rebuilder.build(scalars)); }, Hoisting::Allowed);
  const auto vector = [&](const Term& indices) {
    Term computed = build::call(MapLanes, {point, indices});
    if (type == typeOf(scalars)) return computed;
    return build::let("vectors", computed, [&](const Term& vectors) {
      int component = 0;
      return pack(type,
                  mapped(scalars, [&](Expr /*scalar*/) { return componentOf(vectors, component++, scalars.size()); }));
    });
  };
  return build::map(build::call(AsVector, {lanes}, {iota(axis.extent)}), vector, map, std::move(sizes));
}

bool canJoinLanes(const Type& type) {
  return type.is(TypeKind::Scalar) || (type.is(TypeKind::Array) && canJoinLanes(type.element()));
}

Term joinLanes(const Term& vectors) {
  if (vectors.type().element().is(TypeKind::Vector)) return build::call(AsScalar, {vectors});
  return build::call(Transpose, {build::map(build::call(Transpose, {vectors}), joinLanes)});
}

Term pointsInVectors(Rebuilder& rebuilder, const Axis& axis, std::int64_t lanes, const Exprs& scalars,
                     const Type& type) {
  if (lanes == 1) return loop(rebuilder, MapSeq, axis, [&] { return rebuilder.build(scalars, type); });
  if (canJoinLanes(type)) return joinLanes(vectorLoop(rebuilder, MapSeq, axis, lanes, scalars, type));
  const Term point =
      rebuilder.indexFunction(axis, [&] { return tupleOrSingle(rebuilder.build(scalars)); }, Hoisting::Allowed);
  const auto points = [&](const Term& indices) {
    return build::let("vectors", build::call(MapLanes, {point, indices}), [&](const Term& vectors) {
      int component = 0;
      return lanesOutermost(type, [&] { return componentOf(vectors, component++, scalars.size()); });
    });
  };
  return build::call(Join, {build::map(build::call(AsVector, {lanes}, {iota(axis.extent)}), points, MapSeq)});
}

Term tiled(Rebuilder& rebuilder, std::span<const Axis> axes, std::span<const Size> sizes,
           const std::function<Term(std::span<const Axis>, const Element&)>& nest,
           const std::function<Term(const std::vector<Size>& origin)>& tile) {
  const std::size_t untiled = axes.size() - sizes.size();
  std::vector<Axis> loops(axes.begin(), axes.end());
  std::vector<Size> origin = indicesOf(axes);
  for (std::size_t position = untiled; position < axes.size(); ++position) {
    const Size& size = sizes[position - untiled];
    const Size count = size.constant() ? divideUp(axes[position].extent, size) : 1;
    loops[position] = rebuilder.graph().axis("tile", count);
    origin[position] = count == Size(1) ? 0 : loops[position].index() * size;
  }
  const auto extents = mapped(axes.subspan(untiled), std::mem_fn(&Axis::extent));
  return mapAtDepth(static_cast<int>(untiled), nest(loops, [&] { return tile(origin); }),
                    [&](const Term& tiles) { return joinTiles(tiles, extents); });
}

}  // namespace rise::stages
