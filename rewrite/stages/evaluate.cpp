#include "rewrite/stages/evaluate.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/place.hpp"
#include "rewrite/properties.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/evaluator.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

/// Inside an operator nothing is staged, so expressions can grow fast. Past this many nodes it counts as opaque.
constexpr std::size_t mostNodesInOperator = 50000;

bool hasVector(const Type& type) {
  return type.is(TypeKind::Vector) || std::ranges::any_of(type.children(), hasVector);
}

bool isConstantData(const Term& term) {
  const bool isAggregate = term.is(TermKind::Array) || term.is(TermKind::Tuple);
  return term.is(TermKind::Literal) || (isAggregate && std::ranges::all_of(term.children(), isConstantData));
}

/// The low-level primitives that say nothing of where or in what order to compute.
bool isTransparent(Primitive primitive) {
  return infoOf(primitive).level != Level::Low || primitive == PadEmpty || primitive == Peek;
}

/// A low-level call, under any layouts that its result is written through.
bool isLowLevel(const Term& term) {
  const auto primitive = calledPrimitive(term);
  if (!primitive || !term.contains(Level::Low)) return false;
  return !isTransparent(*primitive) || (arrangesLastArgument(term) && isLowLevel(term.argument()));
}

/// It costs nothing to repeat, and its indices may be composed with more.
bool isTrivial(Expr node) {
  if (node->is(NodeKind::Choose) && !std::ranges::all_of(node->operands, isTrivial)) return false;
  if (!node->is(NodeKind::Choose) && !node->operands.empty()) return false;
  const auto isSimple = [](const Size& size) { return complexityOf(size) <= mostIndexComplexity / 2; };
  return node->checks.empty() && std::ranges::all_of(node->sizes, isSimple);
}

void collectAxes(const Value& value, std::vector<Axis>& axes) {
  if (value.axis && std::ranges::count(axes, value.axis->symbol, &Axis::symbol) == 0) axes.push_back(*value.axis);
  for (const Value& part : value.parts) collectAxes(part, axes);
}

}  // namespace

Value Evaluator::evaluate(const Term& term) {
  if (!folds_.empty() && graph_.nodeCount() > folds_.front() + mostNodesInOperator) throw NoNormalForm();
  switch (term.kind()) {
    case TermKind::Variable: return variable(term);
    case TermKind::Literal: return scalarValue(graph_.literal(term.value()));
    case TermKind::SizeValue: return scalarValue(graph_.index(term.size()));
    case TermKind::Apply: return call(term);
    case TermKind::Let: return let(term);
    case TermKind::If: return branch(term);
    case TermKind::Tuple: return tupleValue(mapped(term.children(), [&](const Term& part) { return evaluate(part); }));
    case TermKind::Project: return evaluate(term.children()[0]).parts[term.component()];
    case TermKind::Array: return array(term);
    default: throw NoNormalForm();
  }
}

// Under an `if` on sizes, an extent is natural only on the chosen side, and a stage is computed on both.
Axis Evaluator::newAxis(const Size& extent) {
  const bool isNatural = guards_.empty() || graph_.facts().proves(atLeast(extent, 0));
  return graph_.axis(std::string(1, static_cast<char>('i' + axes_.size() % 6)), isNatural ? extent : max(extent, 0));
}

Value Evaluator::variable(const Term& term) {
  const Symbol& symbol = term.symbol();
  if (const auto found = bindings_.find(symbol); found != bindings_.end()) return found->second;
  if (hasVector(term.type()) || !isData(term.type())) throw NoNormalForm();
  if (term.type() == Type(ScalarType::I64) && graph_.facts().upperBound(Size(symbol), {symbol})) {
    graph_.addOuterIndex(symbol);
    return bindings_[symbol] = scalarValue(graph_.index(Size(symbol)));
  }
  return bindings_[symbol] = valueOf(graph_, graph_.wrap(StageKind::Source, term));
}

Value Evaluator::let(const Term& term) {
  const Value bound = evaluate(term.bound());
  for (Expr scalar : scalarsOf(bound)) {
    if (scalar->is(NodeKind::Read) && scalar->stage->name.empty()) graph_.rename(*scalar->stage, term.symbol().name());
  }
  bindings_[term.symbol()] = bound;
  return evaluate(term.body());
}

Value Evaluator::branch(const Term& term) {
  const auto& parts = term.children();
  Expr condition = evaluate(parts[0]).scalar;
  if (condition->value) return evaluate(parts[condition->value->integer() != 0 ? 1 : 2]);
  const bool hasLoops = parts[1].contains(Map) || parts[2].contains(Map) || !isScalarTuple(term.type());
  // The host takes one side of this, and need not compute the other's stages.
  if (isOutermost() && condition->is(NodeKind::Test) && hasLoops) return opaque(term);
  const auto side = [&](Expr guard, const Term& body) {
    const Pushed<Expr> pushed(guards_, guard);
    return evaluate(body);
  };
  try {
    const Value whenTrue = side(condition, parts[1]);
    return select(condition, whenTrue, side(graph_.negation(condition), parts[2]));
  } catch (const NoNormalForm&) {
    return opaque(term);
  }
}

Value Evaluator::select(Expr condition, const Value& whenTrue, const Value& whenFalse) {
  const Value result = merged(graph_, {whenTrue, whenFalse},
                              [&](const Exprs& sides) { return graph_.ifThenElse(condition, sides[0], sides[1]); });
  return isScalarTuple(typeOf(result)) ? result : staged(result);
}

Value Evaluator::array(const Term& term) {
  if (hasVector(term.type())) throw NoNormalForm();
  if (isConstantData(term)) return valueOf(graph_, graph_.wrap(StageKind::Source, term));
  return listValue(graph_, mapped(term.children(), [&](const Term& element) { return evaluate(element); }));
}

Value Evaluator::call(const Term& term) {
  Operation operation{term, callOf(term)};
  const auto primitive = operation.call.saturated();
  if (!primitive || isLowLevel(term)) return opaque(term);
  for (const Term& argument : operation.call.arguments) {
    operation.values.push_back(isData(argument.type()) ? evaluate(argument) : Value());
  }
  try {
    return operate(operation);
  } catch (const NoNormalForm&) {
    return opaqueCall(operation);
  }
}

Value Evaluator::operate(const Operation& operation) {
  const Term& head = operation.call.head;
  const auto& values = operation.values;
  const Type& type = operation.term.type();
  const auto at = [&](std::size_t argument, const Size& index) { return elementOf(graph_, values[argument], index); };
  if (infoOf(head.primitive()).level == Level::Scalar) {
    return scalarValue(
        graph_.primitive(head.primitive(), mapped(values, std::mem_fn(&Value::scalar)), type.scalar(), head.foreign()));
  }
  if (infoOf(head.primitive()).layout) return rearrange(operation);
  const Term& function = operation.call.arguments[0];
  switch (head.primitive()) {
    case Map: return tabulate(type.length(), [&](const Size& i) { return apply(function, {at(1, i)}); });
    case Generate:
      return tabulate(type.length(), [&](const Size& i) { return apply(function, {scalarValue(graph_.index(i))}); });
    case Zip: return tabulate(type.length(), [&](const Size& i) { return tupleValue({at(0, i), at(1, i)}); });
    case Unzip:
      return tupleValue(
          mapped(values[0].parts[0].parts, [&](const Value& column) { return arrayValue(*values[0].axis, column); }));
    case Concat:
      return tabulate(type.length(), [&, first = function.type().length()](const Size& i) {
        return select(graph_.test(less(i, first)), at(0, i), at(1, i - first));
      });
    case Index: return lookUp(values[0], values[1].scalar, head.span());
    case Gather:
      return tabulate(type.length(), [&](const Size& i) { return lookUp(values[1], at(0, i).scalar, head.span()); });
    case Peek:
      if (!values[1].scalar->is(NodeKind::Index)) throw NoNormalForm();
      return at(0, values[1].scalar->sizes[0]);
    case Reduce:
    case ReduceSeq:
    case Scan:
    case ScanSeq:
    case ReduceByIndex: return fold(operation);
    case Iterate: return iterate(operation);
    default: throw NoNormalForm();
  }
}

Value Evaluator::apply(const Term& function, const std::vector<Value>& arguments) {
  const Term* body = &function;
  for (const Value& argument : arguments) {
    if (!body->is(TermKind::Lambda)) throw NoNormalForm();
    bindings_[body->symbol()] = argument;
    body = &body->body();
  }
  return evaluate(*body);
}

Value Evaluator::tabulate(const Size& length, const std::function<Value(const Size&)>& element) {
  const Pushed<Axis> pushed(axes_, newAxis(length));
  const Value value = staged(element(axes_.back().index()));
  return arrayValue(axes_.back(), value);
}

Value Evaluator::rearrange(const Operation& operation) {
  const Term& head = operation.call.head;
  const Layout& layout = *infoOf(head.primitive()).layout;
  const auto outerLengths = [](Type type, int rank) {
    std::vector<Size> lengths;
    for (; std::ssize(lengths) < rank; type = Type(type.element())) lengths.push_back(type.length());
    return lengths;
  };
  const auto axes = mapped(outerLengths(operation.term.type(), layout.resultRank),
                           [&](const Size& length) { return newAxis(length); });
  const auto lengths = outerLengths(operation.call.arguments.back().type(), layout.sourceRank);
  const auto indices = layout.source(head.sizes(), lengths, indicesOf(axes));
  Value element = elementOf(graph_, operation.values.back(), indices);
  if (head.primitive() == PadCst) {
    const Pushed<Axis> pushed(axes_, axes[0]);
    element = select(graph_.test(within(indices[0], lengths[0])), element, operation.values[0]);
  }
  return staged(arrayValue(axes, std::move(element)));
}

Value Evaluator::lookUp(const Value& array, Expr index, const Span& span) {
  const auto isUsed = [&](const Axis& axis) {
    const auto uses = [&](Expr node) { return node->uses(axis.symbol); };
    return uses(index) || std::ranges::any_of(guards_, uses);
  };
  Condition reached;
  for (const Axis& axis : axes_) {
    const Condition runs = graph_.facts().simplify(atLeast(axis.extent, 1));
    reached = reached && (isUsed(axis) ? within(axis.index(), axis.extent) : runs);
  }
  const Size& length = array.axis->extent;
  const Size position = graph_.check(index, length, reached, guards_, span);
  Value element = elementOf(graph_, array, position);
  const auto checked = position.variable();
  if (!checked || !graph_.isCheck(*checked) || (index->is(NodeKind::Index) && index->sizes[0] == position))
    return element;

  // An element that is the same at every position would lose the check.
  Expr check = graph_.index(position)->checks[0];
  const auto keepCheck = [&](Expr scalar) {
    if (scalar->id > check->id && std::ranges::count(nodesOf({&scalar, 1}), check) > 0) return scalar;
    return graph_.ifThenElse(graph_.test(less(position, length)), scalar, graph_.zero(scalar->type));
  };
  return withScalars(element, mapped(scalarsOf(element), keepCheck));
}

Value Evaluator::opaque(const Term& term, std::vector<std::pair<Symbol, Value>> captures) {
  if (!isOutermost() || hasVector(term.type())) throw NoNormalForm();
  for (const Symbol& symbol : term.freeVariables()) {
    if (const auto found = bindings_.find(symbol); found != bindings_.end()) captures.emplace_back(*found);
  }
  for (auto& [symbol, value] : captures) value = staged(value);
  return valueOf(
      graph_,
      graph_.add({.kind = StageKind::Opaque, .element = term.type(), .term = term, .captures = std::move(captures)}));
}

Value Evaluator::opaqueCall(const Operation& operation) {
  if (!isOutermost()) throw NoNormalForm();
  std::vector<std::pair<Symbol, Value>> captures;
  std::vector<Term> arguments = operation.call.arguments;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    Term& argument = arguments[position];
    if (!isData(argument.type())) continue;
    captures.emplace_back(Symbol::fresh("operand"), operation.values[position]);
    argument = Term::variable(captures.back().first, argument.type(), argument.span());
  }
  return opaque(withParts(operation.term, arguments), std::move(captures));
}

std::optional<std::vector<Axis>> Evaluator::axesUsedBy(std::span<const Expr> scalars) const {
  std::set<Symbol> free;
  for (Expr scalar : scalars) free.insert(scalar->free.begin(), scalar->free.end());
  std::vector<Axis> used;
  std::ranges::copy_if(axes_, std::back_inserter(used), [&](const Axis& axis) { return free.erase(axis.symbol) > 0; });
  return free.empty() ? std::optional(used) : std::nullopt;
}

Value Evaluator::staged(const Value& value) {
  Exprs scalars = scalarsOf(value);
  if (std::ranges::all_of(scalars, isTrivial)) return value;

  // The options of a short array are staged one by one, so that it ends up as a tuple does.
  std::map<std::vector<Symbol>, Exprs> work;
  const auto isList = [](Expr node) {
    return node->is(NodeKind::Choose) && node->checks.empty() && node->sizes[0].variable();
  };
  std::unordered_map<Expr, Expr> reads;
  const std::function<void(Expr)> collect = [&](Expr node) {
    if (isTrivial(node) || !reads.emplace(node, node).second) return;
    if (isList(node)) std::ranges::for_each(node->operands, collect);
    if (!isList(node)) work[node->free].push_back(node);
  };
  std::ranges::for_each(scalars, collect);

  const auto depth = static_cast<std::ptrdiff_t>(axes_.size());
  collectAxes(value, axes_);
  for (const auto& [free, results] : work) {
    const auto axes = axesUsedBy(results);
    if (!axes) continue;
    const Stage& stage = graph_.map("", *axes, results);
    int component = 0;
    for (Expr result : results) reads[result] = graph_.read(stage, component++, indicesOf(*axes), result->type);
  }
  axes_.erase(axes_.begin() + depth, axes_.end());

  const std::function<Expr(Expr)> replace = [&](Expr node) {
    if (!reads.contains(node)) return node;
    return isList(node) ? graph_.choose(node->sizes[0], mapped(node->operands, replace)) : reads.at(node);
  };
  return withScalars(value, mapped(scalars, replace));
}

std::optional<Value> evaluate(Graph& graph, const Term& term, FloatMode floatMode) {
  if (term.contains(CircularBuffer) || term.contains(RotateValues)) return std::nullopt;
  try {
    return Evaluator(graph, floatMode).evaluate(term);
  } catch (const NoNormalForm&) {
    return std::nullopt;
  }
}

}  // namespace rise::stages
