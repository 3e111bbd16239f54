#include "rewrite/stages/value.hpp"

#include <algorithm>
#include <ranges>

#include "core/support.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

void collectScalars(const Value& value, Exprs& scalars) {
  if (value.scalar != nullptr) scalars.push_back(value.scalar);
  for (const Value& part : value.parts) collectScalars(part, scalars);
}

void replaceScalars(Value& value, std::span<const Expr>& scalars) {
  if (value.scalar != nullptr) {
    value.scalar = scalars.front();
    scalars = scalars.subspan(1);
  }
  for (Value& part : value.parts) replaceScalars(part, scalars);
}

Value leafReads(Graph& graph, const Stage& stage, const Type& type, std::vector<Size> indices, int& component) {
  if (type.is(TypeKind::Scalar)) return scalarValue(graph.read(stage, component++, std::move(indices), type.scalar()));
  if (type.is(TypeKind::Tuple)) {
    return tupleValue(
        mapped(type.children(), [&](const Type& part) { return leafReads(graph, stage, part, indices, component); }));
  }
  const Axis axis = graph.axis("i", type.length());
  indices.push_back(axis.index());
  return arrayValue(axis, leafReads(graph, stage, type.element(), std::move(indices), component));
}

bool areSame(Graph& graph, const Value& left, const Value& right) {
  if (left.axis.has_value() != right.axis.has_value() || left.parts.size() != right.parts.size()) return false;
  if (left.axis) {
    return graph.facts().proves(equal(left.axis->extent, right.axis->extent)) &&
           areSame(graph, left.parts[0], elementOf(graph, right, left.axis->index()));
  }
  return left.scalar == right.scalar &&
         std::ranges::equal(left.parts, right.parts,
                            [&](const Value& a, const Value& b) { return areSame(graph, a, b); });
}

}  // namespace

Value scalarValue(Expr scalar) { return {.scalar = scalar}; }

Value tupleValue(std::vector<Value> components) { return {.parts = std::move(components)}; }

Value arrayValue(const Axis& axis, Value element) {
  Value array{.axis = axis};
  array.parts.push_back(std::move(element));
  return array;
}

Value arrayValue(std::span<const Axis> axes, Value element) {
  for (const Axis& axis : axes | std::views::reverse) element = arrayValue(axis, std::move(element));
  return element;
}

Value elementOf(Graph& graph, const Value& array, std::span<const Size> indices) {
  const Value* element = &array;
  std::vector<Axis> axes;
  for (; axes.size() < indices.size(); element = element->parts.data()) axes.push_back(*element->axis);
  return withScalars(*element, Substitution(graph, bindAxes(axes, indices))(scalarsOf(*element)));
}

Value elementOf(Graph& graph, const Value& array, const Size& index) {
  return elementOf(graph, array, std::span(&index, 1));
}

Exprs scalarsOf(const Value& value) {
  Exprs scalars;
  collectScalars(value, scalars);
  return scalars;
}

Value withScalars(const Value& value, std::span<const Expr> scalars) {
  Value result = value;
  replaceScalars(result, scalars);
  return result;
}

Value merged(Graph& graph, const std::vector<Value>& values, const std::function<Expr(Exprs)>& merge) {
  const Value& first = values[0];
  if (first.scalar != nullptr) return scalarValue(merge(mapped(values, std::mem_fn(&Value::scalar))));
  if (first.axis) {
    const Axis axis = graph.axis("i", first.axis->extent);
    const auto elements = mapped(values, [&](const Value& array) { return elementOf(graph, array, axis.index()); });
    return arrayValue(axis, merged(graph, elements, merge));
  }
  std::vector<Value> components;
  components.reserve(first.parts.size());
  for (std::size_t position = 0; position < first.parts.size(); ++position) {
    components.push_back(
        merged(graph, mapped(values, [&](const Value& tuple) { return tuple.parts[position]; }), merge));
  }
  return tupleValue(std::move(components));
}

Value listValue(Graph& graph, const std::vector<Value>& elements) {
  const Axis axis = graph.axis("i", std::ssize(elements));
  return arrayValue(
      axis, merged(graph, elements, [&](Exprs options) { return graph.choose(axis.index(), std::move(options)); }));
}

std::optional<int> scalarCount(const Type& type, int limit) {
  if (type.is(TypeKind::Scalar)) return 1;
  std::int64_t count = 0;
  for (const Type& part : type.children()) {
    const auto inner = scalarCount(part, limit);
    if (!inner) return std::nullopt;
    count += *inner;
  }
  if (type.isSequence()) {
    const auto length = type.length().constant();
    if (!length || *length < 1 || *length > limit) return std::nullopt;
    count *= *length;
  }
  return count <= limit ? std::optional(static_cast<int>(count)) : std::nullopt;
}

Exprs flatten(Graph& graph, const Value& value) {
  if (value.scalar != nullptr) return {value.scalar};
  Exprs scalars;
  const auto count = value.axis ? *value.axis->extent.constant() : std::ssize(value.parts);
  for (std::int64_t position = 0; position < count; ++position) {
    std::ranges::copy(flatten(graph, value.axis ? elementOf(graph, value, position) : value.parts[position]),
                      std::back_inserter(scalars));
  }
  return scalars;
}

Value assemble(Graph& graph, const Type& type, const std::function<Expr(ScalarType)>& next) {
  if (type.is(TypeKind::Scalar)) return scalarValue(next(type.scalar()));
  const auto part = [&](const Type& partType) { return assemble(graph, partType, next); };
  if (type.is(TypeKind::Tuple)) return tupleValue(mapped(type.children(), part));
  return listValue(graph, mapped(std::vector(*type.length().constant(), type.element()), part));
}

Value assemble(Graph& graph, const Type& type, std::span<const Expr> scalars) {
  return assemble(graph, type, [next = scalars.begin()](ScalarType /*type*/) mutable { return *next++; });
}

Type typeOf(const Value& value) {
  if (value.scalar != nullptr) return value.scalar->type;
  auto parts = mapped(value.parts, [](const Value& part) { return typeOf(part); });
  return value.axis ? Type::array(value.axis->extent, parts[0]) : Type::tuple(std::move(parts));
}

Value valueOf(Graph& graph, const Stage& stage) {
  int component = 0;
  if (stage.term) return leafReads(graph, stage, stage.element, {}, component);
  const auto axes = mapped(stage.axes, [&](const Axis& axis) { return graph.axis("i", axis.extent); });
  const auto read = [&](ScalarType type) { return graph.read(stage, component++, indicesOf(axes), type); };
  return arrayValue(axes, assemble(graph, stage.element, read));
}

const Stage* wholeStage(Graph& graph, const Value& value) {
  const Exprs scalars = scalarsOf(value);
  if (scalars.empty() || !scalars[0]->is(NodeKind::Read)) return nullptr;
  const Stage* stage = scalars[0]->stage;
  return areSame(graph, value, valueOf(graph, *stage)) ? stage : nullptr;
}

}  // namespace rise::stages
