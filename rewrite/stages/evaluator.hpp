// The symbolic evaluator's state, shared by evaluate.cpp (arrays, scalars, opaque terms) and evaluate_folds.cpp.
#pragma once

#include <exception>

#include "core/target.hpp"
#include "rewrite/stages/value.hpp"

namespace rise::stages {

/// Unwinds to the outermost construct around a term that the graph cannot express, which becomes an opaque stage.
struct NoNormalForm : std::exception {};

/// Keeps an item at the end of a list for its own lifetime.
template <class Item>
class Pushed {
 public:
  Pushed(std::vector<Item>& list, Item item) : list_(list) { list.push_back(std::move(item)); }
  ~Pushed() { list_.pop_back(); }
  Pushed(const Pushed&) = delete;
  Pushed& operator=(const Pushed&) = delete;

 private:
  std::vector<Item>& list_;
};

class Evaluator {
 public:
  Evaluator(Graph& graph, FloatMode floatMode) : graph_(graph), floatMode_(floatMode) {}

  Value evaluate(const Term& term);

 private:
  /// A saturated call with its data arguments evaluated; a function's entry in `values` is empty.
  struct Operation {
    Term term;
    Call call;
    std::vector<Value> values;
  };
  /// The accumulator of a fold: independent `lanes`, each holding a few scalars.
  struct Accumulator {
    std::vector<Axis> lanes;
    Type element;
  };

  /// Outside every loop and branch, where a term can be computed on its own.
  bool isOutermost() const { return axes_.empty() && guards_.empty() && folds_.empty(); }
  Axis newAxis(const Size& extent);
  Value variable(const Term& term);
  Value let(const Term& term);
  Value branch(const Term& term);
  Value array(const Term& term);
  Value call(const Term& term);
  Value operate(const Operation& operation);
  Value apply(const Term& function, const std::vector<Value>& arguments);
  Value tabulate(const Size& length, const std::function<Value(const Size&)>& element);
  Value rearrange(const Operation& operation);
  Value select(Expr condition, const Value& whenTrue, const Value& whenFalse);
  Value lookUp(const Value& array, Expr index, const Span& span);
  Value opaque(const Term& term, std::vector<std::pair<Symbol, Value>> captures = {});
  Value opaqueCall(const Operation& operation);

  /// The enclosing axes that the expressions use, or nothing where they use an accumulator.
  std::optional<std::vector<Axis>> axesUsedBy(std::span<const Expr> scalars) const;
  /// Moves the work at a value's leaves into stages, and leaves reads of them.
  Value staged(const Value& value);

  Value fold(const Operation& operation);
  Value iterate(const Operation& operation);
  bool mayUnroll(std::int64_t count, const Term& function) const;
  Value unrolled(const Operation& operation, std::int64_t count);
  Accumulator accumulatorOf(const Type& type);
  Exprs scalarsAt(const Accumulator& accumulator, const Value& value);
  Value parameters(const Accumulator& accumulator, const std::string& name, Exprs& variables);
  Exprs resultsOf(const Accumulator& accumulator, const Operator& op, const std::function<Value()>& step);
  Value reduced(const Accumulator& accumulator, Reduction reduction);
  Value foldStage(StageKind kind, const Accumulator& accumulator, Reduction reduction, const Size& length);

  Graph& graph_;
  FloatMode floatMode_;
  std::unordered_map<Symbol, Value> bindings_;
  /// The loops and the branches' conditions around the term at hand, outermost first.
  std::vector<Axis> axes_;
  Exprs guards_;
  /// For each enclosing operator on symbolic accumulators, the number of nodes that the graph had at its start.
  std::vector<std::size_t> folds_;
  /// The counts of the enclosing loops that are being unrolled.
  std::vector<std::int64_t> unrolled_;
};

}  // namespace rise::stages
