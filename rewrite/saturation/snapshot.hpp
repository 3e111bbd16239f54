// An e-graph at one moment: the e-nodes of each class, and its best term.
#pragma once

#include <queue>

#include "rewrite/saturation/cost.hpp"
#include "rewrite/saturation/egraph.hpp"

namespace rise::saturation {

/// Offers of a cost and a number, the cheapest first, and of equals the lowest number.
template <class Offer>
using CheapestFirst = std::priority_queue<Offer, std::vector<Offer>, std::greater<>>;

/// Its classes are finer than the graph's. `x * 0` equals `0`, but `x` is not bound round every `0`. So a class here is
/// one of the graph's together with a set of variables, and has the e-nodes that use no others. It is named by any
/// term that it had at that moment and that uses just those.
class Snapshot {
 public:
  /// Rebuilds the graph first.
  Snapshot(EGraph& graph, Measure measure);

  Store& store() const { return store_; }
  NodeId classOf(NodeId id) const { return at(id).name; }
  /// Of all classes, oldest first.
  const std::vector<NodeId>& eNodes() const { return eNodes_; }
  const std::vector<NodeId>& membersOf(NodeId id) const { return at(id).members; }
  /// The e-node's own class, and those of equal terms that use further variables.
  const std::vector<NodeId>& classesWith(NodeId member) const { return at(member).wider; }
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
    NodeId name;
    std::vector<NodeId> members;
    std::vector<NodeId> parents;
    std::vector<NodeId> wider;
    double cost = 0;
    std::optional<NodeId> bestMember;
    std::optional<NodeId> best;
  };

  void divideClasses(const EGraph& graph);
  const Class& at(NodeId id) const { return classes_[places_[id]]; }

  Store& store_;
  Measure measure_;
  /// For each term, where its class is in `classes_`.
  std::vector<std::uint32_t> places_;
  std::vector<NodeId> eNodes_;
  std::vector<Class> classes_;
};

}  // namespace rise::saturation
