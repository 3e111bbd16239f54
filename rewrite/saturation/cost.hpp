// What makes one term better than an equal one.
#pragma once

#include "rewrite/saturation/store.hpp"

namespace rise::saturation {

enum class Measure {
  Size,  ///< Nodes
  Work,  ///< An estimate of the operations that it runs, in which a loop's function counts once for each element
};

/// The cost of a node whose children cost this much. It is never less than a child's.
double costOf(const Store& store, const Node& node, Measure measure, const std::function<double(NodeId)>& ofChild);

}  // namespace rise::saturation
