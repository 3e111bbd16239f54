// Copies of expressions with axes, variables or reads replaced.
#pragma once

#include "rewrite/stages/graph.hpp"

namespace rise::stages {

/// One replacement, applied to any number of expressions. It visits each node once, so sharing is kept.
class Substitution {
 public:
  /// Gives what stands for a node, or null to keep it. It gets the node as it was, and may call the
  /// substitution: `indicesOf` for a read's new indices, or the whole of it on an expression that stands for it.
  using Hook = std::function<Expr(Expr node, Substitution& substitution)>;

  Substitution(Graph& graph, SizeSubstitution axes, std::map<Symbol, Expr> variables = {})
      : graph_(graph), sizes_(std::move(axes)), variables_(std::move(variables)) {}
  Substitution(Graph& graph, Hook hook) : graph_(graph), hook_(std::move(hook)) {}

  /// The index checks that it copies are made only where this holds.
  void guardChecks(Expr condition) { guard_ = condition; }

  Expr operator()(Expr node);
  Exprs operator()(std::span<const Expr> nodes);
  std::vector<Size> indicesOf(Expr node);

 private:
  Expr copy(Expr node);
  Expr copyReduction(const Reduction& reduction);

  Graph& graph_;
  SizeSubstitution sizes_;
  std::map<Symbol, Expr> variables_;
  Hook hook_;
  Expr guard_ = nullptr;
  std::unordered_map<Expr, Expr> copies_;
};

/// Each axis with its index.
SizeSubstitution bindAxes(std::span<const Axis> axes, std::span<const Size> indices);

/// The body of a stage at one point: what a reader of it inlines.
Exprs bodyAt(Graph& graph, const Stage& stage, std::span<const Size> indices);

/// `roots` with each read for which `replacement` gives an expression replaced by it. This is how a schedule says where
/// a read comes from: it answers with a read of a `Buffer`. `replacement` gets the read and its indices.
Exprs replaceReads(Graph& graph, std::span<const Expr> roots,
                   const std::function<Expr(Expr read, const std::vector<Size>& indices)>& replacement);

/// `roots` with these nodes replaced.
Exprs replaceNodes(Graph& graph, std::span<const Expr> roots, const std::map<Expr, Expr>& replacements);

}  // namespace rise::stages
