// Terms that only arrange: built from the layout primitives that a loop's result can be written through.
#pragma once

#include "types/builder.hpp"

namespace rise::stages {

/// A layout primitive, `unzip`, or a `map` of such, on an array.
bool arrangesLastArgument(const Term& term);

Term iota(const Size& length);
/// `function` on the elements of `array` that lie `depth` dimensions down.
Term mapAtDepth(int depth, const Term& array, const build::Body& function);
/// The array whose dimension `d` is dimension `order[d]` of this one.
Term permute(const Term& array, std::vector<int> order);
/// `take(length)`, unless the array has that length.
Term cut(const Term& array, const Size& length);
/// Makes one dimension into several: all but the first of those have these lengths.
Term splitDimension(const Term& array, int dimension, std::span<const Size> lengths);
/// Makes `count` dimensions into one.
Term joinDimensions(const Term& array, int first, int count);
/// Joins each of the outer dimensions, of tiles, to the dimension within a tile that lies as many further down, and
/// cuts it to its extent.
Term joinTiles(const Term& tiles, std::span<const Size> extents);

/// A value of `type`, which holds tuples and short arrays, from its scalars in order. They may all be vectors.
Term pack(const Type& type, std::span<const Term> scalars);
/// The tuple of these, or the only one.
Term tupleOrSingle(std::vector<Term> components);
/// Its reverse.
Term componentOf(const Term& value, int component, std::size_t count);

}  // namespace rise::stages
