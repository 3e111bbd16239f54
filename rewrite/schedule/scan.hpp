// What the schedules of scans share.
#pragma once

#include "rewrite/schedule/pieces.hpp"

namespace rise::stages {

/// A scan at each point of `axes`.
struct Rows {
  std::vector<Axis> axes;
  const Reduction& source;
  Monoid monoid;

  const Size& length() const { return source.axis.extent; }
  Exprs initialAt(Graph& graph, const std::vector<Size>& row) const {
    return monoid.lifted(Substitution(graph, bindAxes(axes, row))(source.initial));
  }
  Exprs elementAt(Graph& graph, const std::vector<Size>& row, const Size& position) const {
    SizeSubstitution indices = bindAxes(axes, row);
    indices.emplace(source.axis.symbol, position);
    return monoid.lifted(Substitution(graph, std::move(indices))(source.elements));
  }
};

/// The scans along rows on a GPU. `results` are what is stored of each total, for which the operator's left side
/// stands.
Term scanRowsOnGpu(const Rows& rows, const Exprs& results, const Type& element, const Scheduling& scheduling);

}  // namespace rise::stages
