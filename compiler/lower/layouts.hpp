// Primitives that move no data: they change the index of a read, or the place of a write.
#pragma once

#include "lower/code.hpp"

namespace rise::lowering {

/// `source` under a layout primitive whose every element lies in the source.
Value rearranged(Code& code, Primitive primitive, const std::vector<Size>& sizes, const Value& source,
                 const Type& type);
/// Where a layout's source is to be written so that its result ends up in `place`.
Place placeBefore(Code& code, Primitive primitive, const std::vector<Size>& sizes, const Type& source,
                  const Type& result, const Place& place);

Value zipped(Code& code, const Value& first, const Value& second, const Type& type);
/// A sequence of tuples as a tuple of sequences.
Value unzipped(const Value& source, const Type& type);
Value concatenated(Code& code, const Value& first, const Value& second, const Type& type);

/// Whether the function is a chain of layouts that writes can pass through.
bool passesWrites(const Term& function);
/// Where the elements of `source` are to be written so that `map(function, source)` ends up in `place`.
Place placeBeforeMap(const Value& function, const Type& source, const Place& place);

}  // namespace rise::lowering
