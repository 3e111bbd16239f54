#include "rewrite/stages/table.hpp"

#include <algorithm>

#include "rewrite/stages/access.hpp"
#include "rewrite/stages/pipeline.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

/// The nodes that may be evaluated for one table.
constexpr double mostWork = 8192;

/// The part of one scalar's array at `indices`, or no term where a value is not a constant.
Term entries(Graph& graph, const Stage& stage, Expr scalar, std::vector<Size> indices) {
  if (indices.size() == stage.axes.size()) {
    const auto value = constantOf(Substitution(graph, bindAxes(stage.axes, indices))(scalar));
    return value ? Term::literal(*value) : Term();
  }
  const std::int64_t length = stage.axes[indices.size()].extent.offset();
  std::vector<Term> parts;
  for (indices.emplace_back(0); indices.back().offset() < length; indices.back() = indices.back() + 1) {
    if (!parts.emplace_back(entries(graph, stage, scalar, indices))) return {};
  }
  return Term::array(parts[0].type(), parts);
}

}  // namespace

Term tableOf(Graph& graph, const Stage& stage) {
  const auto isKnown = [](const Axis& axis) { return axis.extent.constant() > 0; };
  if (!isPlainMap(stage) || stage.axes.empty() || !std::ranges::all_of(stage.axes, isKnown) ||
      volumeOf(stage.axes) * static_cast<double>(nodesOf(stage.body).size()) > mostWork) {
    return {};
  }
  std::vector<Term> tables;
  for (Expr scalar : stage.body) {
    if (!tables.emplace_back(entries(graph, stage, scalar, {}))) return {};
  }
  return tupleOrSingle(std::move(tables));
}

}  // namespace rise::stages
