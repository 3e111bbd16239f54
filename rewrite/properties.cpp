#include "rewrite/properties.hpp"

#include <algorithm>
#include <limits>

#include "core/support.hpp"
#include "rewrite/normal_form.hpp"

namespace rise {
namespace {

bool arranges(Primitive primitive) {
  using enum Primitive;
  return infoOf(primitive).layout || primitive == Zip || primitive == Unzip || primitive == Concat ||
         primitive == Map || primitive == Generate;
}

/// The neutral element, where `result` combines `left` and `right` by such operators alone.
Term neutralOf(const Term& result, const Term& left, const Term& right) {
  if (result.is(TermKind::Tuple)) {
    std::vector<Term> components;
    for (const Term& component : result.children()) {
      const int index = static_cast<int>(components.size());
      components.push_back(neutralOf(unlabelled(component), Term::project(index, left), Term::project(index, right)));
      if (!components.back()) return {};
    }
    return Term::tuple(std::move(components), result.span());
  }
  const auto areOperands = [&](const Term& first, const Term& second) {
    return (first == left && second == right) || (first == right && second == left);
  };
  if (result.is(TermKind::If)) {
    // `a && b` is `if a then b else false`, and `a || b` is `if a then true else b`.
    const auto& parts = result.children();
    Term yes = Term::literal(Scalar::ofBool(true), result.span());
    const Term no = Term::literal(Scalar::ofBool(false), result.span());
    if (areOperands(parts[0], parts[1]) && parts[2] == no) return yes;
    return areOperands(parts[0], parts[2]) && parts[1] == yes ? no : Term();
  }
  const Call call = callOf(result);
  const auto primitive = call.saturated();
  if (!primitive || !result.type().is(TypeKind::Scalar) || call.arguments.size() != 2) return {};
  const auto neutral = neutralElement(*primitive, result.type().scalar());
  return neutral && areOperands(call.arguments[0], call.arguments[1]) ? Term::literal(*neutral, result.span()) : Term();
}

}  // namespace

std::optional<Scalar> neutralElement(Primitive primitive, ScalarType type) {
  // `min` and `max` ignore one NaN, so an infinity would not leave a NaN as it is.
  const Scalar ignored = Scalar::ofFloat(type, std::numeric_limits<double>::quiet_NaN());
  switch (primitive) {
    case Primitive::Add:
    case Primitive::BitOr:
    case Primitive::BitXor: return Scalar::ofInteger(type, 0);
    case Primitive::Mul: return Scalar::ofInteger(type, 1);
    case Primitive::BitAnd: return Scalar::ofInteger(type, -1);
    case Primitive::Min: return isFloat(type) ? ignored : Scalar::highest(type);
    case Primitive::Max: return isFloat(type) ? ignored : Scalar::lowest(type);
    default: return std::nullopt;
  }
}

std::optional<Primitive> calledPrimitive(const Term& term) {
  const Term* head = &term;
  int arguments = 0;
  for (; head->is(TermKind::Apply); head = &head->function()) ++arguments;
  if (!head->is(TermKind::Primitive) || head->arity() != arguments) return std::nullopt;
  return head->primitive();
}

bool isLayout(const Term& term) {
  if (term.contains(Level::Scalar) || term.is(TermKind::If)) return false;
  if (!term.is(TermKind::Apply)) return std::ranges::all_of(term.children(), isLayout);
  const Call call = callOf(term);
  const auto primitive = call.saturated();
  if (primitive == Primitive::Index) {
    return isInside(call.arguments[1], call.arguments[0]) && isLayout(call.arguments[0]);
  }
  return primitive && arranges(*primitive) && std::ranges::all_of(call.arguments, isLayout);
}

bool isInside(const Term& position, const Term& array) {
  const auto length = array.type().length().constant();
  return length && position.is(TermKind::Literal) && position.value().integer() >= 0 &&
         position.value().integer() < *length;
}

bool cannotFail(const Term& term) {
  if (term.contains(Primitive::Gather) || term.contains(Primitive::Scatter)) return false;
  if (!term.contains(Primitive::Index)) return true;
  if (calledPrimitive(term) == Primitive::Index) {
    const Term& array = term.function().argument();
    return isInside(term.argument(), array) && cannotFail(array);
  }
  return !term.is(TermKind::Primitive) && std::ranges::all_of(term.children(), cannotFail);
}

bool isIota(const Term& term) {
  if (calledPrimitive(term) != Primitive::Generate) return false;
  const Term& function = term.argument();
  return function.is(TermKind::Lambda) && function.body().is(TermKind::Variable) &&
         function.body().symbol() == function.symbol();
}

Term neutralElement(const Term& op) {
  if (!op.is(TermKind::Lambda) || !op.body().is(TermKind::Lambda)) return {};
  const Term& inner = op.body();
  const Type& type = op.type().parameter();
  if (!sameStructure(type, inner.type().parameter())) return {};
  return neutralOf(unlabelled(inner.body()), Term::variable(op.symbol(), type), Term::variable(inner.symbol(), type));
}

bool isAssociative(const Term& op) { return static_cast<bool>(neutralElement(op)); }

bool isCommutative(const Term& op) { return isAssociative(op); }

}  // namespace rise
