// From expressions back to a term.
//
// A schedule makes its loops with `function` and `indexFunction`, and calls `build` inside them. A node that is used
// twice becomes a `let`, one that a loop does not change moves out of that loop, and one that only a side of an `if`
// needs stays on that side. A read is `xs[i]` where the loops' ranges prove it safe, and `peek(xs, i)` elsewhere.
#pragma once

#include "rewrite/stages/graph.hpp"
#include "types/builder.hpp"

namespace rise::stages {

/// Whether what a function's body computes may move out of it.
enum class Hoisting { Allowed, Stops };

class Rebuilder {
 public:
  /// Gives the term that holds the whole of a stage. It is not asked for a `Buffer`.
  using Locate = std::function<Term(const Stage&)>;

  Rebuilder(Graph& graph, Locate locate);
  ~Rebuilder();
  Rebuilder(const Rebuilder&) = delete;
  Rebuilder& operator=(const Rebuilder&) = delete;

  Graph& graph() const { return graph_; }
  /// What is known in the function that is being built.
  const Facts& facts() const;

  std::vector<Term> build(std::span<const Expr> roots);
  /// The scalars, packed into a value of this type.
  Term build(std::span<const Expr> roots, const Type& type);
  /// A whole value, as `generate`s.
  Term build(const Value& value);
  /// The reduction of a `Reduce` node under this primitive, which takes `(op, initial, elements)`.
  Term fold(Expr reduce, Primitive primitive, const std::vector<Size>& sizes = {});

  /// A `let` in the function that is being built. Gives its variable.
  Term bind(const std::string& name, const Term& value);
  /// `fun parameter => body(parameter)`
  Term function(const std::string& name, const Type& parameter, const build::Body& body, Hoisting hoisting);
  /// `fun axis => body()`, with the axis known to be in its range.
  Term indexFunction(const Axis& axis, const std::function<Term()>& body, Hoisting hoisting);
  /// An `if` on sizes, each side with its own `let`s. Only the side that is taken is built, where that is known.
  Term branch(const Condition& condition, const std::function<Term()>& whenTrue,
              const std::function<Term()>& whenFalse);
  /// Gives an axis, in the function that is being built, this value, which lies in its range.
  void bindIndex(const Axis& axis, const Term& value);
  /// `result` under the `let`s that were bound outside every function. The last thing to call.
  Term close(const Term& result);

 private:
  struct Scope;

  Term within(Scope& scope, const std::function<Term()>& body);
  std::unique_ptr<Scope> open(Hoisting hoisting) const;
  void countUses(std::span<const Expr> roots);
  Scope* placeOf(Expr node) const;
  Term known(Expr node) const;
  Term emit(Expr node);
  std::vector<Term> emit(std::span<const Expr> nodes);
  Term compute(Expr node);
  Facts factsFor(Expr node);
  Term at(const Term& array, const Size& index, const Facts& facts) const;
  Term read(Expr node);
  Term side(Expr condition, Expr body);
  Term check(Expr node);
  Term emitFold(const Reduction& reduction, Primitive primitive, const std::vector<Size>& sizes);

  Graph& graph_;
  Locate locate_;
  std::unique_ptr<Scope> root_;
  Scope* scope_;
  std::unordered_map<Expr, int> uses_;
  /// The variables of the checks that are always made, and so always lie in range.
  std::unordered_map<const void*, Term> certainChecks_;
  std::vector<Term> positions_;
};

}  // namespace rise::stages
