// The evaluation of reductions, scans and `iterate`: unrolled where they are short, and `Reduction`s otherwise.
#include <algorithm>
#include <numeric>

#include "core/support.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/evaluator.hpp"
#include "rewrite/stages/operators.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

constexpr std::int64_t longestUnrolledLoop = 16;
constexpr std::int64_t longestUnrolledProduct = 8;
constexpr std::int64_t longestUnrolledWindow = 128;
/// How often nested unrolling may repeat a term that has loops of its own.
constexpr std::int64_t mostCopies = 64;
constexpr int mostAccumulatorScalars = 16;

bool hasFloats(const Type& type) {
  return std::ranges::any_of(leavesOf(type), [](const Leaf& leaf) { return isFloat(leaf.type); });
}

bool hasLoops(const Term& term) {
  constexpr std::array loops = {Map, Reduce, ReduceSeq, Scan, ScanSeq, Iterate};
  return std::ranges::any_of(loops, [&](Primitive loop) { return term.contains(loop); });
}

/// The elements of a window by column. Neighbouring windows then have whole partial results in common.
std::vector<std::vector<Value>> byColumn(const std::vector<Value>& elements) {
  std::vector<std::vector<Value>> columns;
  for (const Value& element : elements) {
    const auto isRead = [](const Value& value) {
      return value.scalar != nullptr && value.scalar->is(NodeKind::Read) && value.scalar->sizes.size() >= 2;
    };
    const auto column = std::ranges::find_if(columns, [&](const std::vector<Value>& members) {
      return isRead(element) && isRead(members[0]) && members[0].scalar->sizes.back() == element.scalar->sizes.back();
    });
    (column == columns.end() ? columns.emplace_back() : *column).push_back(element);
  }
  return columns;
}

}  // namespace

bool Evaluator::mayUnroll(std::int64_t count, const Term& function) const {
  return !hasLoops(function) || std::reduce(unrolled_.begin(), unrolled_.end(), count, std::multiplies()) <= mostCopies;
}

Value Evaluator::unrolled(const Operation& operation, std::int64_t count) {
  const Term& op = operation.call.arguments[0];
  const Pushed<std::int64_t> pushed(unrolled_, count);
  std::vector<Value> elements;
  elements.reserve(count + 1);
  for (std::int64_t index = 0; index < count; ++index)
    elements.push_back(elementOf(graph_, operation.values[2], index));
  const auto combined = [&](std::span<const Value> values) {
    Value total = values[0];
    for (const Value& value : values.subspan(1)) total = apply(op, {total, value});
    return total;
  };

  const Type& type = operation.term.type();
  const Value& initial = operation.values[1];
  std::optional<Exprs> neutral;
  if (operation.call.head.primitive() == Reduce && count > 0 && isScalarTuple(type) && !hasLoops(op) &&
      (floatMode_ != FloatMode::Strict || !hasFloats(type))) {
    const Accumulator accumulator = accumulatorOf(type);
    Operator symbolic;
    const std::vector sides = {parameters(accumulator, "a", symbolic.left),
                               parameters(accumulator, "b", symbolic.right)};
    symbolic.results = resultsOf(accumulator, symbolic, [&] { return apply(op, sides); });
    neutral = neutralOf(graph_, symbolic, floatMode_);
  }
  if (neutral) elements = mapped(byColumn(elements), combined);
  if (neutral != scalarsOf(initial)) elements.insert(elements.begin(), initial);
  return combined(elements);
}

Evaluator::Accumulator Evaluator::accumulatorOf(const Type& type) {
  Accumulator accumulator{.element = type};
  while (!scalarCount(accumulator.element, mostAccumulatorScalars)) {
    if (!accumulator.element.is(TypeKind::Array)) {
      if (isScalarTuple(accumulator.element)) break;
      throw NoNormalForm();
    }
    accumulator.lanes.push_back(newAxis(accumulator.element.length()));
    accumulator.element = Type(accumulator.element.element());
  }
  return accumulator;
}

Exprs Evaluator::scalarsAt(const Accumulator& accumulator, const Value& value) {
  return flatten(graph_, elementOf(graph_, value, indicesOf(accumulator.lanes)));
}

Value Evaluator::parameters(const Accumulator& accumulator, const std::string& name, Exprs& variables) {
  const auto lanes = mapped(accumulator.lanes, [&](const Axis& lane) { return newAxis(lane.extent); });
  const auto next = [&](ScalarType type) {
    variables.push_back(graph_.variable(Symbol::fresh(name), type));
    return graph_.variable(variables.back()->symbol, type, indicesOf(lanes));
  };
  return arrayValue(lanes, assemble(graph_, accumulator.element, next));
}

Exprs Evaluator::resultsOf(const Accumulator& accumulator, const Operator& op, const std::function<Value()>& step) {
  const Pushed<std::size_t> pushed(folds_, graph_.nodeCount());
  const Exprs results = scalarsAt(accumulator, step());
  std::map<Symbol, Expr> plain;
  for (const Exprs* side : {&op.left, &op.right}) {
    for (Expr parameter : *side) plain[parameter->symbol] = parameter;
  }
  for (Expr used : nodesOf(results, NodeKind::Variable)) {
    const bool readsOtherLane = plain.contains(used->symbol) && used->sizes != indicesOf(accumulator.lanes);
    if (readsOtherLane) throw NoNormalForm();
  }
  return accumulator.lanes.empty() ? results : Substitution(graph_, {}, plain)(results);
}

Value Evaluator::reduced(const Accumulator& accumulator, Reduction reduction) {
  const Exprs results = graph_.results(graph_.reduce(std::move(reduction)));
  return staged(arrayValue(accumulator.lanes, assemble(graph_, accumulator.element, results)));
}

Value Evaluator::foldStage(StageKind kind, const Accumulator& accumulator, Reduction reduction, const Size& length) {
  const Exprs scalars = reduction.op.left;
  Expr reduce = graph_.reduce(std::move(reduction));
  const auto depth = std::ssize(axes_);
  axes_.insert(axes_.end(), accumulator.lanes.begin(), accumulator.lanes.end());
  auto axes = axesUsedBy({&reduce, 1});
  axes_.erase(axes_.begin() + depth, axes_.end());
  if (!axes) throw NoNormalForm();

  axes->push_back(newAxis(length));
  const Stage& stage = graph_.add({.kind = kind, .axes = *axes, .body = {reduce}, .element = typeOf(scalars)});
  int component = 0;
  const auto next = [&](ScalarType type) { return graph_.read(stage, component++, indicesOf(*axes), type); };
  return arrayValue(axes->back(), arrayValue(accumulator.lanes, assemble(graph_, accumulator.element, next)));
}

Value Evaluator::fold(const Operation& operation) {
  const Primitive primitive = operation.call.head.primitive();
  const Term& op = operation.call.arguments[0];
  const Value& array = operation.values[2];
  const Size& length = operation.call.arguments[2].type().length();
  const bool isTotal = primitive == Reduce || primitive == ReduceSeq;
  if (const auto count = length.constant(); isTotal && count && *count <= longestUnrolledWindow) {
    const Exprs elements = scalarsOf(array);
    // A loop lets a contraction share its operands, which is worth more than unrolling.
    const auto isProduct = [&] {
      return primitive == Reduce && folds_.empty() &&
             *count * pairedOperands(graph_, elements, *array.axis) > longestUnrolledProduct;
    };
    const bool isShort =
        (*count <= longestUnrolledLoop && !isProduct()) || runsOverWindow(graph_, elements, *array.axis);
    if (isShort && mayUnroll(*count, op)) return unrolled(operation, *count);
  }

  const Type& type = operation.call.arguments[1].type();
  if (const auto count = length.constant(); (primitive == Scan || primitive == ScanSeq) && count > 0 &&
                                            count <= longestUnrolledLoop && isScalarTuple(type) && !hasLoops(op)) {
    Value total = operation.values[1];
    std::vector<Value> totals;
    while (std::ssize(totals) < count)
      totals.push_back(total = apply(op, {total, elementOf(graph_, array, std::ssize(totals))}));
    return staged(listValue(graph_, totals));
  }
  const Accumulator accumulator = accumulatorOf(type);
  const bool isStrict = floatMode_ == FloatMode::Strict && hasFloats(type);
  const bool isSequential = primitive == ReduceSeq || primitive == ScanSeq;
  Reduction reduction{.axis = newAxis(length),
                      .grouping = isSequential || isStrict ? Grouping::Sequential : Grouping::Free,
                      .initial = scalarsAt(accumulator, operation.values[1])};
  Value element = elementOf(graph_, array, reduction.axis.index());
  if (primitive == ReduceByIndex) {
    reduction.key = element.parts[0].scalar;
    element = Value(element.parts[1]);
  }
  if (!isSequential) reduction.elements = scalarsAt(accumulator, element);
  const std::vector sides = {parameters(accumulator, "a", reduction.op.left),
                             isSequential ? element : parameters(accumulator, "b", reduction.op.right)};
  reduction.op.results = resultsOf(accumulator, reduction.op, [&] {
    const Pushed<Axis> pushed(axes_, reduction.axis);
    return apply(op, sides);
  });
  if (isTotal) return reduced(accumulator, std::move(reduction));
  const StageKind kind = primitive == ReduceByIndex ? StageKind::ByIndex : StageKind::Scan;
  return foldStage(kind, accumulator, std::move(reduction), operation.term.type().length());
}

Value Evaluator::iterate(const Operation& operation) {
  const Term& function = operation.call.arguments[0];
  const Size& steps = operation.call.head.sizes()[0];
  Value state = operation.values[1];
  if (const auto count = steps.constant(); count && *count <= longestUnrolledLoop && mayUnroll(*count, function)) {
    const Pushed<std::int64_t> pushed(unrolled_, *count);
    for (std::int64_t step = 0; step < *count; ++step) state = apply(function, {state});
    return state;
  }
  // As an opaque stage it stays a loop on the host, whose body can run in parallel.
  if (isOutermost() && (hasLoops(function) || function.contains(Generate))) throw NoNormalForm();

  const Accumulator accumulator = accumulatorOf(operation.term.type());
  Reduction reduction{
      .axis = newAxis(steps), .grouping = Grouping::Sequential, .initial = scalarsAt(accumulator, state)};
  state = parameters(accumulator, "state", reduction.op.left);
  reduction.op.results = resultsOf(accumulator, reduction.op, [&] {
    const Pushed<Axis> pushed(axes_, reduction.axis);
    return apply(function, {state});
  });
  return reduced(accumulator, std::move(reduction));
}

}  // namespace rise::stages
