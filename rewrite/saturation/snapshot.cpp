// The best terms are found from the leaves up, cheapest first, as in Knuth's generalisation of Dijkstra's algorithm.
#include "rewrite/saturation/snapshot.hpp"

#include <algorithm>

namespace rise::saturation {

Snapshot::Snapshot(EGraph& graph, Measure measure) : store_(graph.store), measure_(measure), classes_(store_.count()) {
  graph.rebuild();
  for (NodeId id = 0; id < store_.count(); ++id) leaders_.push_back(graph.classOf(id));

  CheapestFirst<std::pair<double, NodeId>> offers;
  std::vector<std::size_t> waiting(store_.count());
  for (const NodeId id : graph.eNodes()) {
    if (!graph.isInScope(id)) continue;
    for (const NodeId child : store_[id].children) classes_[leaders_[child]].parents.push_back(id);
    waiting[id] = store_[id].children.size();
    if (waiting[id] == 0) offers.emplace(costOfMember(id), id);
  }
  while (!offers.empty()) {
    const auto [cost, id] = offers.top();
    offers.pop();
    eNodes_.push_back(id);
    Class& found = classes_[leaders_[id]];
    found.members.push_back(id);
    if (found.bestMember) continue;
    found.bestMember = id;
    found.cost = cost;
    for (const NodeId parent : found.parents) {
      if (--waiting[parent] == 0) offers.emplace(costOfMember(parent), parent);
    }
  }
  std::ranges::sort(eNodes_);
  for (Class& each : classes_) std::erase_if(each.parents, [&](NodeId parent) { return waiting[parent] != 0; });
}

double Snapshot::costOfMember(NodeId member) const {
  return saturation::costOf(store_, store_[member], measure_, [&](NodeId child) { return costOf(child); });
}

NodeId Snapshot::bestOf(NodeId id) {
  std::optional<NodeId>& best = classes_[leaders_[id]].best;
  if (!best) best = overBest(bestMemberOf(id));
  return *best;
}

NodeId Snapshot::overBest(NodeId member, std::optional<std::pair<std::size_t, NodeId>> child) {
  std::vector<NodeId> children = store_[member].children;
  for (std::size_t position = 0; position < children.size(); ++position) {
    children[position] = child && child->first == position ? child->second : bestOf(children[position]);
  }
  return store_.withChildren(member, std::move(children));
}

}  // namespace rise::saturation
