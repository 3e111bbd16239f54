// Typed construction of terms: a primitive's type follows from its signature and its arguments.
// Where types do not fit, these throw a `Fault::Compiler` diagnostic. Sizes need only be equal in value, which
// `requirementsOf` then asks for.
#pragma once

#include "core/term.hpp"

namespace rise::build {

/// The primitive applied to all its arguments: `call(Primitive::Slide, {3, 1}, {xs})`. Not for `Cast`.
Term call(Primitive primitive, std::vector<Size> sizes, const std::vector<Term>& arguments, const Span& span = {},
          AddressSpace space = AddressSpace::Global);
/// The same, for a primitive that takes no sizes.
Term call(Primitive primitive, const std::vector<Term>& arguments, const Span& span = {});
/// The saturated call `original` over other arguments, typed afresh.
Term recall(const Term& original, const std::vector<Term>& arguments);

using Body = std::function<Term(const Term&)>;
using BinaryBody = std::function<Term(const Term&, const Term&)>;

Term lambda(const std::string& name, const Type& parameter, const Body& body, const Span& span = {});
/// `fun a b => body(a, b)`
Term lambda(const Type& first, const Type& second, const BinaryBody& body, const Span& span = {});
/// `let name = bound in body(name)`, or `body(bound)` where `bound` is trivial.
Term let(const std::string& name, const Term& bound, const Body& body, const Span& span = {});
/// `function(argument)`, as a `let` or by substitution where the function is a lambda.
Term apply(const Term& function, const Term& argument, const Span& span = {});

/// `map(body, xs)` or another map; `sizes` holds the dimension of one that has it.
Term map(const Term& xs, const Body& body, Primitive primitive = Primitive::Map, std::vector<Size> sizes = {});
Term generate(const Size& length, const Body& body, const Span& span = {});
Term cast(ScalarType type, const Term& value, const Span& span = {});
Term index(const Term& xs, const Term& position, const Span& span = {});
/// An `i64`: a literal where the size is a constant.
Term integer(const Size& size, const Span& span = {});
inline Term fst(const Term& pair) { return Term::project(0, pair, pair.span()); }
inline Term snd(const Term& pair) { return Term::project(1, pair, pair.span()); }

/// What `mapLanes` passes to its function for a vector, or a tuple of vectors, of this type.
Type laneType(const Type& vectors);

/// A variable, a literal, a size, or a component of one of those: it costs nothing to repeat.
bool isTrivial(const Term& term);

}  // namespace rise::build
