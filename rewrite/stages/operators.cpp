#include "rewrite/stages/operators.hpp"

#include <algorithm>
#include <cmath>

#include "core/support.hpp"
#include "rewrite/properties.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

/// More accumulators than this are not put in one loop.
constexpr std::size_t mostMergedAccumulators = 32;

/// The neutral element of a component that is one commutative primitive, `&&` or `||`, on that component of each side.
std::optional<Scalar> neutralOf(const Operator& op, std::size_t component) {
  Expr result = op.results[component];
  const auto areSides = [&](Expr first, Expr second) {
    return std::minmax(first, second) == std::minmax(op.left[component], op.right[component]);
  };
  const Exprs& operands = result->operands;
  if (result->is(NodeKind::If)) {
    if (operands[2]->value == Scalar::ofBool(false) && areSides(operands[0], operands[1])) return Scalar::ofBool(true);
    if (operands[1]->value == Scalar::ofBool(true) && areSides(operands[0], operands[2])) return Scalar::ofBool(false);
  }
  const bool isBinary = result->is(NodeKind::Primitive) && operands.size() == 2 && areSides(operands[0], operands[1]);
  return isBinary ? neutralElement(result->primitive, result->type) : std::nullopt;
}

void append(Exprs& to, const Exprs& more) { to.insert(to.end(), more.begin(), more.end()); }

/// One reduction that does the work of all of `siblings`, whose results it gives in order.
Expr mergeReductions(Graph& graph, const Exprs& siblings) {
  const Reduction& first = *siblings[0]->reduction;
  Reduction all{.axis = graph.axis(first.axis.symbol.name(), first.axis.extent), .grouping = first.grouping};
  for (Expr sibling : siblings) {
    const Reduction& part = *sibling->reduction;
    // Copies of one reduction have the same parameters.
    std::map<Symbol, Expr> renamed;
    const auto rename = [&](Expr old) {
      return renamed[old->symbol] = graph.variable(Symbol::fresh(old->symbol.name()), old->type);
    };
    append(all.op.left, mapped(part.op.left, rename));
    append(all.op.right, mapped(part.op.right, rename));
    Substitution moved(graph, {{part.axis.symbol, all.axis.index()}}, renamed);
    append(all.op.results, moved(part.op.results));
    append(all.elements, moved(part.elements));
    append(all.initial, part.initial);
  }
  return graph.reduce(std::move(all));
}

}  // namespace

Exprs applyOperator(Graph& graph, const Operator& op, std::span<const Expr> left, std::span<const Expr> right) {
  std::map<Symbol, Expr> arguments;
  for (std::size_t position = 0; position < left.size(); ++position)
    arguments[op.left[position]->symbol] = left[position];
  for (std::size_t position = 0; position < right.size(); ++position) {
    arguments[op.right[position]->symbol] = right[position];
  }
  return Substitution(graph, {}, std::move(arguments))(op.results);
}

bool commutes(const Operator& op) {
  if (op.right.size() != op.left.size()) return false;
  for (std::size_t component = 0; component < op.results.size(); ++component) {
    if (!neutralOf(op, component)) return false;
  }
  return true;
}

std::optional<Exprs> neutralOf(Graph& graph, const Operator& op, FloatMode mode) {
  if (!commutes(op)) return std::nullopt;
  Exprs neutral;
  while (neutral.size() < op.results.size()) {
    const Scalar value = *neutralOf(op, neutral.size());
    if (mode == FloatMode::Fast && std::isnan(value.real())) return std::nullopt;
    neutral.push_back(graph.literal(value));
  }
  return neutral;
}

Expr rechosen(Graph& graph, Expr choice, const std::map<Expr, Expr>& sides) {
  if (const auto found = sides.find(choice); found != sides.end()) return found->second;
  if (!choice->is(NodeKind::If)) return nullptr;
  Expr first = rechosen(graph, choice->operands[1], sides);
  Expr second = first != nullptr ? rechosen(graph, choice->operands[2], sides) : nullptr;
  return second != nullptr ? graph.ifThenElse(choice->operands[0], first, second) : nullptr;
}

Expr picksRight(Graph& graph, const Operator& op) {
  Expr no = graph.literal(Scalar::ofBool(false));
  Expr yes = graph.literal(Scalar::ofBool(true));
  Expr common = nullptr;
  for (std::size_t component = 0; component < op.right.size(); ++component) {
    Expr own = rechosen(graph, op.results[component], {{op.left[component], no}, {op.right[component], yes}});
    if (own == nullptr || (common != nullptr && own != common)) return nullptr;
    common = own;
  }
  return common;
}

Exprs outermostReductions(std::span<const Expr> roots, std::span<const Axis> axes) {
  Exprs reductions = nodesOf(roots, NodeKind::Reduce);
  const auto isInner = [&](const Symbol& symbol) { return std::ranges::count(axes, symbol, &Axis::symbol) == 0; };
  std::erase_if(reductions, [&](Expr reduce) { return std::ranges::any_of(reduce->free, isInner); });
  return reductions;
}

Exprs mergeSiblingReductions(Graph& graph, std::span<const Expr> roots, std::span<const Axis> axes) {
  const Exprs outermost = outermostReductions(roots, axes);
  std::vector<Exprs> families;
  for (Expr reduce : outermost) {
    const Reduction& own = *reduce->reduction;
    const bool usesAnother = std::ranges::any_of(nodesOf(reduce->operands, NodeKind::Reduce), [&](Expr inner) {
      return std::ranges::binary_search(outermost, inner->id, {}, &Node::id);
    });
    if (own.grouping != Grouping::Free || usesAnother) continue;
    const auto family = std::ranges::find_if(families, [&](const Exprs& members) {
      return members[0]->reduction->axis.extent == own.axis.extent && members[0]->free == reduce->free &&
             (members.size() + 1) * own.initial.size() <= mostMergedAccumulators;
    });
    (family == families.end() ? families.emplace_back() : *family).push_back(reduce);
  }
  std::erase_if(families, [](const Exprs& family) { return family.size() < 2; });
  if (families.empty()) return {roots.begin(), roots.end()};

  std::map<Expr, Expr> replacements;
  for (const Exprs& family : families) {
    Expr all = mergeReductions(graph, family);
    int component = 0;
    for (Expr sibling : family) {
      for (Expr result : graph.results(sibling)) replacements[result] = graph.result(all, component++);
    }
  }
  return replaceNodes(graph, roots, replacements);
}

}  // namespace rise::stages
