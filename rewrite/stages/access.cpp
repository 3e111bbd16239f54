#include "rewrite/stages/access.hpp"
#include "core/support.hpp"
#include "rewrite/stages/substitute.hpp"

#include <algorithm>
#include <limits>

namespace rise::stages {
namespace {

constexpr std::int64_t typicalSize = 1024;
constexpr int costOfFunction = 8;
constexpr int windowSearchDepth = 3;

/// A constant bound of `size`, from below for a `sign` of -1 and from above for 1.
std::optional<std::int64_t> boundOf(const Size& size, int sign, const Facts& facts) {
  for (const Monomial& monomial : size.monomials()) {
    if (!isClamp(monomial)) continue;
    const Atom& atom = *monomial.factors[0];
    const Size rest = size - Size(monomial);
    const auto left = boundOf(atom.left + rest, sign, facts);
    const auto right = boundOf(atom.right + rest, sign, facts);
    if (left && right) return atom.kind == AtomKind::Min ? std::min(*left, *right) : std::max(*left, *right);
    const bool oneSuffices = (atom.kind == AtomKind::Min) == (sign > 0);
    return oneSuffices ? (left ? left : right) : std::nullopt;
  }
  return sign > 0 ? facts.highest(size) : facts.lowest(size);
}

/// The indices that mention an axis in one dimension of one stage.
using IndexTest = std::function<bool(const std::vector<Size>& indices, const Axis& axis)>;

/// Whether `test` holds anywhere, following the axis into the stages that it indexes, at most `depth` deep.
bool anyAlongAxis(const Exprs& roots, const Axis& axis, int depth, const IndexTest& test,
                  std::set<std::pair<std::size_t, std::size_t>>& visited) {
  std::map<std::pair<std::size_t, std::size_t>, std::pair<const Stage*, std::vector<Size>>> dimensions;
  for (Expr read : nodesOf(roots, NodeKind::Read)) {
    for (std::size_t position = 0; position < read->sizes.size(); ++position) {
      if (!mentions(read->sizes[position], axis.symbol)) continue;
      auto& [stage, indices] = dimensions[{read->stage->id, position}];
      stage = read->stage;
      indices.push_back(read->sizes[position]);
    }
  }
  return std::ranges::any_of(dimensions, [&](const auto& dimension) {
    const auto& [stage, indices] = dimension.second;
    return test(indices, axis) ||
           (depth > 0 && stage->kind == StageKind::Map && visited.insert(dimension.first).second &&
            anyAlongAxis(stage->body, stage->axes[dimension.first.second], depth - 1, test, visited));
  });
}

}  // namespace

bool runsOverWindow(const Graph& graph, const Exprs& roots, const Axis& axis) {
  // It is added to another axis that moves in steps smaller than its extent.
  const auto slides = [&](const std::vector<Size>& indices, const Axis& own) {
    return std::ranges::any_of(variablesOf(graph, indices[0]), [&](const Symbol& other) {
      const auto step = coefficientOf(indices[0], other).value_or(1).constant();
      return other != own.symbol && step && std::abs(*step) < own.extent.offset();
    });
  };
  std::set<std::pair<std::size_t, std::size_t>> visited;
  return anyAlongAxis(roots, axis, windowSearchDepth, slides, visited);
}

std::int64_t pairedOperands(Graph& graph, const Exprs& elements, const Axis& axis) {
  constexpr int deepest = 8;
  constexpr std::size_t mostReads = 64;
  constexpr double fewestSharing = 8;
  std::set<Symbol> all;
  for (Expr element : elements) all.insert(element->free.begin(), element->free.end());
  // Stages that follow every axis are steps of the element, and those before them its operands.
  Exprs reads = nodesOf(elements, NodeKind::Read);
  const auto isStep = [&](Expr read) { return read->stage->kind == StageKind::Map && read->free.size() == all.size(); };
  for (int depth = 0; all.size() > 2 && std::ranges::any_of(reads, isStep); ++depth) {
    if (depth == deepest || reads.size() > mostReads) return 0;
    const auto expanded = [&](Expr read) {
      return isStep(read) ? bodyAt(graph, *read->stage, read->sizes)[read->component] : read;
    };
    reads = nodesOf(mapped(reads, expanded), NodeKind::Read);
  }
  std::map<std::vector<Symbol>, std::int64_t> families;
  for (Expr read : reads) {
    if (read->uses(axis.symbol)) ++families[read->free];
  }
  if (families.size() != 2) return 0;
  const auto isShared = [&](const auto& own, const auto& other) {
    double sharing = 1;
    for (const Symbol& symbol : other.first) {
      if (!std::ranges::binary_search(own.first, symbol)) sharing *= estimate(graph.extentOf(symbol).value_or(1));
    }
    return sharing >= fewestSharing;
  };
  const auto& first = *families.begin();
  const auto& second = *families.rbegin();
  return isShared(first, second) && isShared(second, first) ? std::min(first.second, second.second) : 0;
}

bool carriesWindow(const Graph& graph, const Exprs& roots, const Axis& axis) {
  const auto overlaps = [&](const std::vector<Size>& indices, const Axis& /*own*/) {
    const auto isShifted = [&](const Size& index) { return index != indices[0] && (index - indices[0]).constant(); };
    const auto hasUnitStep = [&](const Symbol& other) { return coefficientOf(indices[0], other) == Size(1); };
    return std::ranges::any_of(indices, isShifted) ||
           std::ranges::count_if(variablesOf(graph, indices[0]), hasUnitStep) > 1;
  };
  std::set<std::pair<std::size_t, std::size_t>> visited;
  return anyAlongAxis(roots, axis, std::numeric_limits<int>::max(), overlaps, visited);
}

std::vector<Symbol> variablesOf(const Graph& graph, const Size& index) {
  std::set<Symbol> variables;
  collectVariables(index, variables);
  std::vector<Symbol> own;
  std::ranges::copy_if(variables, std::back_inserter(own), [&](const Symbol& variable) {
    return graph.isIndex(variable) && !graph.isOuterIndex(variable);
  });
  return own;
}

std::optional<Affine> affineIn(const Graph& graph, const Size& index) {
  const auto variables = variablesOf(graph, index);
  if (variables.size() != 1 || graph.isCheck(variables[0])) return std::nullopt;
  const auto stride = coefficientOf(index, variables[0]);
  if (!stride || !stride->constant()) return std::nullopt;
  return Affine{variables[0], stride->offset(), index - *stride * Size(variables[0])};
}

bool isClamp(const Monomial& monomial) {
  const AtomKind kind = monomial.factors[0]->kind;
  return (kind == AtomKind::Min || kind == AtomKind::Max) && monomial.coefficient == 1 && monomial.factors.size() == 1;
}

std::optional<Interval> offsetBounds(const Graph& graph, const Size& index, const Axis& axis) {
  const Facts facts = graph.facts().withIndex(axis.symbol, axis.extent);
  const auto low = boundOf(index - axis.index(), -1, facts);
  const auto high = boundOf(index - axis.index(), 1, facts);
  return low && high && *low <= *high ? std::optional(Interval{*low, *high}) : std::nullopt;
}

bool isContiguous(std::span<const Expr> roots, const Symbol& axis) {
  return std::ranges::all_of(nodesOf(roots, NodeKind::Read), [&](Expr read) {
    if (!read->uses(axis)) return true;
    const auto follows = [&](const Size& index) { return mentions(index, axis); };
    return std::ranges::count_if(read->sizes, follows) == 1 && coefficientOf(read->sizes.back(), axis) == Size(1);
  });
}

int complexityOf(const Size& size) {
  int count = 0;
  for (const Monomial& monomial : size.monomials()) {
    for (const AtomPointer& atom : monomial.factors) count += 1 + complexityOf(atom->left) + complexityOf(atom->right);
  }
  return count;
}

double estimate(const Size& size) {
  auto total = static_cast<double>(size.offset());
  for (const Monomial& monomial : size.monomials()) {
    auto term = static_cast<double>(monomial.coefficient);
    for (const AtomPointer& atom : monomial.factors) {
      const double left = estimate(atom->left);
      const double right = estimate(atom->right);
      switch (atom->kind) {
        case AtomKind::Variable: term *= typicalSize; break;
        case AtomKind::Divide: term *= left / std::max(right, 1.0); break;
        case AtomKind::Modulo: term *= right / 2; break;
        case AtomKind::Min: term *= std::min(left, right); break;
        case AtomKind::Max: term *= std::max(left, right); break;
      }
    }
    total += term;
  }
  return total;
}

double volumeOf(std::span<const Axis> axes) {
  double volume = 1;
  for (const Axis& axis : axes) volume *= std::max(estimate(axis.extent), 1.0);
  return volume;
}

int costOf(std::span<const Expr> roots) {
  int cost = 0;
  for (Expr node : nodesOf(roots)) {
    if (node->is(NodeKind::If) || node->is(NodeKind::Check)) ++cost;
    if (!node->is(NodeKind::Primitive)) continue;
    const bool isFunction = node->foreign || (node->primitive >= Primitive::Sqrt && node->primitive <= Primitive::Tanh);
    cost += isFunction || node->primitive == Primitive::Div || node->primitive == Primitive::Rem ? costOfFunction : 1;
  }
  return cost;
}

}  // namespace rise::stages
