#include "rewrite/stages/substitute.hpp"

#include <algorithm>

#include "core/support.hpp"

namespace rise::stages {

Expr Substitution::operator()(Expr node) {
  const auto isReplaced = [&](const Symbol& symbol) { return sizes_.contains(symbol) || variables_.contains(symbol); };
  if (!hook_ && std::ranges::none_of(node->free, isReplaced)) return node;
  if (const auto found = copies_.find(node); found != copies_.end()) return found->second;
  Expr result = copy(node);
  copies_.emplace(node, result);
  return result;
}

Exprs Substitution::operator()(std::span<const Expr> nodes) {
  return mapped(nodes, [&](Expr node) { return (*this)(node); });
}

std::vector<Size> Substitution::indicesOf(Expr node) {
  (*this)(node->checks);
  return mapped(node->sizes, [&](const Size& size) { return substitute(size, sizes_); });
}

Expr Substitution::copy(Expr node) {
  if (Expr replacement = hook_ ? hook_(node, *this) : nullptr) return replacement;
  if (node->is(NodeKind::Reduce)) return copyReduction(*node->reduction);
  auto sizes = indicesOf(node);
  Exprs operands = (*this)(node->operands);
  switch (node->kind) {
    case NodeKind::Index: return graph_.index(sizes[0]);
    case NodeKind::Test: return graph_.test(substitute(node->condition, sizes_));
    case NodeKind::Primitive: return graph_.primitive(node->primitive, std::move(operands), node->type, node->foreign);
    case NodeKind::If: return graph_.ifThenElse(operands[0], operands[1], operands[2]);
    case NodeKind::Choose: return graph_.choose(sizes[0], std::move(operands));
    case NodeKind::Read: return graph_.read(*node->stage, node->component, std::move(sizes), node->type);
    case NodeKind::Result: return graph_.result(operands[0], node->component);
    case NodeKind::Variable: {
      const auto found = variables_.find(node->symbol);
      return found != variables_.end() ? found->second : graph_.variable(node->symbol, node->type, std::move(sizes));
    }
    case NodeKind::Check: {
      if (guard_ != nullptr) operands.push_back(guard_);
      const Size position = graph_.check(operands[0], sizes[0], substitute(node->condition, sizes_),
                                         Exprs(operands.begin() + 1, operands.end()), node->span);
      sizes_.insert_or_assign(node->symbol, position);
      return graph_.index(position);
    }
    default: return node;
  }
}

Expr Substitution::copyReduction(const Reduction& reduction) {
  Reduction result = reduction;
  // A new axis, so that no index that is put in can be captured. A hook puts in none, and must know its reads again.
  if (!hook_) {
    const Axis& old = reduction.axis;
    if (!sizes_.contains(old.symbol)) sizes_.emplace(old.symbol, graph_.axis(old.symbol.name(), old.extent).index());
    result.axis.symbol = *sizes_.at(old.symbol).variable();
  }
  for (Exprs* part : {&result.initial, &result.elements, &result.op.results}) *part = (*this)(*part);
  if (result.key != nullptr) result.key = (*this)(result.key);
  return graph_.reduce(std::move(result));
}

SizeSubstitution bindAxes(std::span<const Axis> axes, std::span<const Size> indices) {
  SizeSubstitution bindings;
  for (std::size_t position = 0; position < axes.size(); ++position) {
    if (axes[position].index() != indices[position]) bindings.emplace(axes[position].symbol, indices[position]);
  }
  return bindings;
}

Exprs bodyAt(Graph& graph, const Stage& stage, std::span<const Size> indices) {
  return Substitution(graph, bindAxes(stage.axes, indices))(stage.body);
}

Exprs replaceReads(Graph& graph, std::span<const Expr> roots,
                   const std::function<Expr(Expr read, const std::vector<Size>& indices)>& replacement) {
  const auto hook = [&](Expr node, Substitution& substitution) {
    return node->is(NodeKind::Read) ? replacement(node, substitution.indicesOf(node)) : nullptr;
  };
  return Substitution(graph, hook)(roots);
}

Exprs replaceNodes(Graph& graph, std::span<const Expr> roots, const std::map<Expr, Expr>& replacements) {
  const auto hook = [&](Expr node, Substitution& /*substitution*/) {
    const auto found = replacements.find(node);
    return found == replacements.end() ? nullptr : found->second;
  };
  return Substitution(graph, hook)(roots);
}

}  // namespace rise::stages
