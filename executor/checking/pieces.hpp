// Random source text for a rule's pattern variables.
#pragma once

#include "executor/checking/generator.hpp"

namespace rise::checking {

/// What the primitives round a variable ask of it.
enum class Duty { None, Associative, Commutative };

/// Data or a function of this type, nested about `depth` deep. One in a few has an index check that may fail.
std::string pieceOf(Generator& make, const Type& type, Duty duty, int depth);

/// The same values without vectors and with pairs as the only tuples, as the generator and an entry need them.
Type plainType(const Type& type);
std::string asPlain(const Expression& value);

}  // namespace rise::checking
