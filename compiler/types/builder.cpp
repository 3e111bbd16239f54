#include "types/builder.hpp"

#include <fmt/core.h>

#include "core/support.hpp"
#include "types/matching.hpp"
#include "types/signature.hpp"

namespace rise::build {
namespace {

[[noreturn]] void misfit(Primitive primitive, const std::vector<Term>& arguments) {
  std::string types;
  for (const Term& argument : arguments) types += (types.empty() ? "" : ", ") + toString(argument.type());
  compilerFault(fmt::format("{} cannot take ({})", infoOf(primitive).name, types));
}

/// A scalar for a scalar, and a vector of it for a vector.
Type withScalar(const Type& like, ScalarType scalar) {
  return like.is(TypeKind::Vector) ? Type::vector(like.length(), scalar) : Type(scalar);
}

Type vectorsOf(const Type& scalars, const Size& lanes) {
  if (!scalars.is(TypeKind::Tuple)) return Type::vector(lanes, scalars);
  return Type::tuple(mapped(scalars.children(), [&](const Type& part) { return vectorsOf(part, lanes); }));
}

Type typeOfMapLanes(const std::vector<Term>& arguments) {
  const Type& function = arguments[0].type();
  const Type* first = &arguments[1].type();
  while (first->is(TypeKind::Tuple)) first = first->children().data();
  if (!function.is(TypeKind::Function) || !first->is(TypeKind::Vector)) misfit(Primitive::MapLanes, arguments);
  return Type::function(function, Type::function(vectorsOf(function.parameter(), first->length()),
                                                 vectorsOf(function.result(), first->length())));
}

Type typeOfUnzip(const std::vector<Term>& arguments) {
  const Type& rows = arguments[0].type();
  if (!rows.is(TypeKind::Array) || !rows.element().is(TypeKind::Tuple)) misfit(Primitive::Unzip, arguments);
  const auto column = [&](const Type& part) { return Type::array(rows.length(), part); };
  return Type::function(rows, Type::tuple(mapped(rows.element().children(), column)));
}

Type typeOf(Primitive primitive, const std::vector<Size>& sizes, const std::vector<Term>& arguments) {
  const Signature& signature = signatureOf(primitive);
  if (primitive == Primitive::Cast || sizes.size() != signature.sizes.size() ||
      arguments.size() != signature.parameters.size()) {
    misfit(primitive, arguments);
  }
  if (primitive == Primitive::MapLanes) return typeOfMapLanes(arguments);
  if (primitive == Primitive::Unzip) return typeOfUnzip(arguments);
  if (infoOf(primitive).level == Level::Scalar) {
    Type type = arguments[0].type();
    if (signature.result.is(TypeKind::Scalar)) type = withScalar(type, signature.result.scalar());
    return curried(std::vector(arguments.size(), arguments[0].type()), type);
  }

  TypeMatcher matcher;
  for (std::size_t position = 0; position < sizes.size(); ++position) {
    matcher.substitution.sizes.emplace(signature.sizes[position], sizes[position]);
  }
  // The data decides the sizes; a function only adds its result.
  for (const bool functions : {false, true}) {
    for (std::size_t position = 0; position < arguments.size(); ++position) {
      const Type& parameter = signature.parameters[position];
      if (parameter.is(TypeKind::Function) != functions) continue;
      if (!matcher.match(parameter, arguments[position].type())) misfit(primitive, arguments);
    }
  }
  return substitute(signature.type, matcher.substitution);
}

std::string nameFor(const Type& type) { return type.is(TypeKind::Array) ? "row" : "x"; }

}  // namespace

Term call(Primitive primitive, std::vector<Size> sizes, const std::vector<Term>& arguments, const Span& span,
          AddressSpace space) {
  const Type type = typeOf(primitive, sizes, arguments);
  return applyAll(Term::primitive(primitive, std::move(sizes), type, span, space), arguments, span);
}

Term call(Primitive primitive, const std::vector<Term>& arguments, const Span& span) {
  return call(primitive, {}, arguments, span);
}

Term recall(const Term& original, const std::vector<Term>& arguments) {
  const Term head = callOf(original).head;
  if (head.foreign()) return applyAll(head, arguments, head.span());
  if (head.primitive() == Primitive::Cast) return cast(laneType(original.type()).scalar(), arguments[0], head.span());
  return call(head.primitive(), head.sizes(), arguments, head.span(), head.space());
}

Term lambda(const std::string& name, const Type& parameter, const Body& body, const Span& span) {
  const Symbol symbol = Symbol::fresh(name);
  return Term::lambda(symbol, parameter, body(Term::variable(symbol, parameter, span)), span);
}

Term lambda(const Type& first, const Type& second, const BinaryBody& body, const Span& span) {
  const auto rest = [&](const Term& a) { return lambda("b", second, [&](const Term& b) { return body(a, b); }, span); };
  return lambda("a", first, rest, span);
}

Term let(const std::string& name, const Term& bound, const Body& body, const Span& span) {
  if (isTrivial(bound)) return body(bound);
  const Symbol symbol = Symbol::fresh(name);
  return Term::let(symbol, bound, body(Term::variable(symbol, bound.type(), span)), span);
}

Term apply(const Term& function, const Term& argument, const Span& span) {
  if (function.is(TermKind::Let)) {
    // The binder is renamed, since the argument may use a variable of that symbol.
    const auto rest = [&](const Term& value) {
      return build::apply(substitute(function.body(), {{function.symbol(), value}}), argument, span);
    };
    return let(function.symbol().name(), function.bound(), rest, function.span());
  }
  if (!function.is(TermKind::Lambda)) return Term::apply(function, argument, span);
  const auto body = [&](const Term& value) { return substitute(function.body(), {{function.symbol(), value}}); };
  return argument.type().is(TypeKind::Function) ? body(argument) : let(function.symbol().name(), argument, body, span);
}

Term map(const Term& xs, const Body& body, Primitive primitive, std::vector<Size> sizes) {
  const Type& element = xs.type().element();
  return call(primitive, std::move(sizes), {lambda(nameFor(element), element, body, xs.span()), xs}, xs.span());
}

Term generate(const Size& length, const Body& body, const Span& span) {
  return call(Primitive::Generate, {length}, {lambda("i", ScalarType::I64, body, span)}, span);
}

Term cast(ScalarType type, const Term& value, const Span& span) {
  const Type function = Type::function(value.type(), withScalar(value.type(), type));
  return Term::apply(Term::primitive(Primitive::Cast, {}, function, span), value, span);
}

Term index(const Term& xs, const Term& position, const Span& span) {
  return call(Primitive::Index, {xs, position}, span);
}

Term integer(const Size& size, const Span& span) {
  const auto constant = size.constant();
  return constant ? Term::literal(Scalar::ofInteger(ScalarType::I64, *constant), span) : Term::sizeValue(size, span);
}

Type laneType(const Type& vectors) {
  if (vectors.is(TypeKind::Tuple)) return Type::tuple(mapped(vectors.children(), laneType));
  return vectors.is(TypeKind::Vector) ? vectors.element() : vectors;
}

bool isTrivial(const Term& term) {
  if (term.is(TermKind::Project)) return isTrivial(term.children()[0]);
  return term.is(TermKind::Variable) || term.is(TermKind::Literal) || term.is(TermKind::SizeValue);
}

}  // namespace rise::build
