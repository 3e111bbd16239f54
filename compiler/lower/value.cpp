#include "lower/value.hpp"

#include "core/support.hpp"

namespace rise::lowering {
namespace {

Value takeScalars(const Type& type, std::span<const Value>& scalars) {
  if (type.is(TypeKind::Tuple)) {
    return listed(type, mapped(type.children(), [&](const Type& part) { return takeScalars(part, scalars); }));
  }
  Value first = scalars.front();
  scalars = scalars.subspan(1);
  return first;
}

}  // namespace

Value scalarValue(const Operand& operand, const Operand& defined) {
  return {.type = loops::typeOf(operand), .operand = operand, .defined = defined};
}

Value compound(const Type& type, std::function<Value(const Size&)> element) {
  return {.type = type, .element = shared<Value(const Size&)>(std::move(element))};
}

Value listed(const Type& type, std::vector<Value> parts) {
  return compound(type, [parts = std::move(parts)](const Size& index) { return parts.at(index.offset()); });
}

Value withPush(Value value, std::function<void(const Place&)> push) {
  value.push = shared<void(const Place&)>(std::move(push));
  return value;
}

const Type& partType(const Type& type, const Size& index) {
  return type.isSequence() ? type.element() : type.children()[index.offset()];
}

std::optional<Size> indexOf(const Value& value) { return loops::sizeOf(value.operand); }

std::vector<Value> scalarsOf(const Value& value) {
  if (value.type.is(TypeKind::Scalar)) return {value};
  std::vector<Value> scalars;
  for (std::int64_t component = 0; component < std::ssize(value.type.children()); ++component) {
    for (Value& scalar : scalarsOf(value.at(component))) scalars.push_back(std::move(scalar));
  }
  return scalars;
}

Value fromScalars(const Type& type, std::span<const Value> scalars) { return takeScalars(type, scalars); }

Place derivedPlace(const Place& base, std::function<Place(const Size&)> at) {
  return {.at = std::move(at), .space = base.space, .indivisible = base.indivisible};
}

Place descend(const Place& place, std::span<const Size> index) {
  if (index.empty()) return place;
  Place part = descend(place.at(index[0]), index.subspan(1));
  part.guard = place.guard && part.guard;
  return part;
}

}  // namespace rise::lowering
