// Working with `Value`s: arrays and tuples whose scalars are expressions.
#pragma once

#include "rewrite/stages/graph.hpp"

namespace rise::stages {

Value scalarValue(Expr scalar);
Value tupleValue(std::vector<Value> components);
/// Nested arrays, the first axis outermost.
Value arrayValue(std::span<const Axis> axes, Value element);
Value arrayValue(const Axis& axis, Value element);

/// One element of an array, or of nested arrays.
Value elementOf(Graph& graph, const Value& array, std::span<const Size> indices);
Value elementOf(Graph& graph, const Value& array, const Size& index);

/// The scalars at the leaves, in order. They may use the axes of the arrays above them.
Exprs scalarsOf(const Value& value);
/// The same tree over other leaves.
Value withScalars(const Value& value, std::span<const Expr> scalars);
/// A value of the same shape as all of `values`, each of whose scalars is made from theirs.
Value merged(Graph& graph, const std::vector<Value>& values, const std::function<Expr(Exprs)>& merge);
/// The array of these elements.
Value listValue(Graph& graph, const std::vector<Value>& elements);

/// How many scalars a type holds, where its arrays have constant lengths above zero and that is at most `limit`.
std::optional<int> scalarCount(const Type& type, int limit);
/// Every scalar of a value of such a type, with its arrays unrolled.
Exprs flatten(Graph& graph, const Value& value);
/// The reverse. `next` gives each scalar in turn.
Value assemble(Graph& graph, const Type& type, const std::function<Expr(ScalarType)>& next);
Value assemble(Graph& graph, const Type& type, std::span<const Expr> scalars);

Type typeOf(const Value& value);
/// The whole of a stage. Its type must hold no vector.
Value valueOf(Graph& graph, const Stage& stage);
/// The stage that a value is the whole of, if any.
const Stage* wholeStage(Graph& graph, const Value& value);

}  // namespace rise::stages
