// An e-graph at one moment: the e-nodes of each class, and its best term.
#pragma once

#include <queue>

#include "rewrite/saturation/cost.hpp"
#include "rewrite/saturation/egraph.hpp"

namespace rise::saturation {

/// Offers of a cost and a number, the cheapest first, and of equals the lowest number.
template <class Offer>
using CheapestFirst = std::priority_queue<Offer, std::vector<Offer>, std::greater<>>;

/// A class is named by any of the terms that it had at that moment. It holds only e-nodes that are in scope.
class Snapshot {
 public:
  /// Rebuilds the graph first.
  Snapshot(EGraph& graph, Measure measure);

  Store& store() const { return store_; }
  NodeId classOf(NodeId id) const { return leaders_[id]; }
  /// Of all classes, oldest first.
  const std::vector<NodeId>& eNodes() const { return eNodes_; }
  const std::vector<NodeId>& membersOf(NodeId id) const { return at(id).members; }
  /// The e-nodes that have the class as a child.
  const std::vector<NodeId>& parentsOf(NodeId id) const { return at(id).parents; }

  double costOf(NodeId id) const { return at(id).cost; }
  /// The cost of an e-node over its children's best terms.
  double costOfMember(NodeId member) const;
  /// The e-node at the top of the class's best term, and that term.
  NodeId bestMemberOf(NodeId id) const { return at(id).bestMember.value(); }
  NodeId bestOf(NodeId id);
  /// The e-node over its children's best terms, but for one child where that is given.
  NodeId overBest(NodeId member, std::optional<std::pair<std::size_t, NodeId>> child = {});

 private:
  struct Class {
    std::vector<NodeId> members;
    std::vector<NodeId> parents;
    double cost = 0;
    std::optional<NodeId> bestMember;
    std::optional<NodeId> best;
  };

  const Class& at(NodeId id) const { return classes_[leaders_[id]]; }

  Store& store_;
  Measure measure_;
  std::vector<NodeId> leaders_;
  std::vector<NodeId> eNodes_;
  std::vector<Class> classes_;
};

}  // namespace rise::saturation
