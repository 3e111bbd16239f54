#include "rewrite/stages/shapes.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/support.hpp"
#include "rewrite/properties.hpp"

namespace rise::stages {
namespace {

Term packNext(const Type& type, std::span<const Term>& scalars) {
  if (type.is(TypeKind::Scalar)) return std::exchange(scalars, scalars.subspan(1)).front();
  const auto types = type.isSequence() ? std::vector(type.length().offset(), type.element()) : type.children();
  auto parts = mapped(types, [&](const Type& part) { return packNext(part, scalars); });
  return type.isSequence() ? Term::array(parts[0].type(), parts) : Term::tuple(std::move(parts));
}

}  // namespace

bool arrangesLastArgument(const Term& term) {
  const auto primitive = calledPrimitive(term);
  if (primitive == Primitive::Map) return isLayout(term.function().argument());
  return primitive && (infoOf(*primitive).layout || primitive == Primitive::Unzip);
}

Term iota(const Size& length) {
  return build::generate(length, [](const Term& index) { return index; });
}

Term mapAtDepth(int depth, const Term& array, const build::Body& function) {
  if (depth == 0) return function(array);
  return build::map(array, [&](const Term& element) { return mapAtDepth(depth - 1, element, function); });
}

Term permute(const Term& array, std::vector<int> order) {
  if (std::ranges::is_sorted(order)) return array;
  Term result = array;
  const int first = order[0];
  for (int depth = first - 1; depth >= 0; --depth) {
    result = mapAtDepth(depth, result, [](const Term& matrix) { return build::call(Primitive::Transpose, {matrix}); });
  }
  order.erase(order.begin());
  for (int& dimension : order) dimension -= dimension > first ? 1 : 0;
  if (std::ranges::is_sorted(order)) return result;
  return build::map(result, [&](const Term& element) { return permute(element, order); });
}

Term cut(const Term& array, const Size& length) {
  return array.type().length() == length ? array : build::call(Primitive::Take, {length}, {array});
}

Term splitDimension(const Term& array, int dimension, std::span<const Size> lengths) {
  if (lengths.empty()) return array;
  return mapAtDepth(dimension, array, [&](Term part) {
    for (const Size& length : lengths | std::views::reverse) part = build::call(Primitive::Split, {length}, {part});
    return part;
  });
}

Term joinDimensions(const Term& array, int first, int count) {
  return mapAtDepth(first, array, [&](Term part) {
    for (int joined = 1; joined < count; ++joined) part = build::call(Primitive::Join, {part});
    return part;
  });
}

Term joinTiles(const Term& tiles, std::span<const Size> extents) {
  const auto rank = static_cast<int>(extents.size());
  std::vector<int> order;
  for (int dimension = 0; dimension < rank; ++dimension) order.insert(order.end(), {dimension, rank + dimension});
  Term result = permute(tiles, order);
  for (int dimension = 0; dimension < rank; ++dimension) {
    result = mapAtDepth(dimension, result, [&](const Term& pieces) {
      return cut(build::call(Primitive::Join, {pieces}), extents[dimension]);
    });
  }
  return result;
}

Term pack(const Type& type, std::span<const Term> scalars) { return packNext(type, scalars); }

Term tupleOrSingle(std::vector<Term> components) {
  return components.size() == 1 ? components[0] : Term::tuple(std::move(components));
}

Term componentOf(const Term& value, int component, std::size_t count) {
  return count == 1 ? value : Term::project(component, value);
}

}  // namespace rise::stages
