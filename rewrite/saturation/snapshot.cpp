// The best terms are found from the leaves up, cheapest first, as in Knuth's generalisation of Dijkstra's algorithm.
#include "rewrite/saturation/snapshot.hpp"

#include <algorithm>

namespace rise::saturation {

Snapshot::Snapshot(EGraph& graph, Measure measure) : store_(graph.store), measure_(measure) {
  graph.rebuild();
  eNodes_ = graph.eNodes();
  divideClasses(graph);

  CheapestFirst<std::pair<double, NodeId>> offers;
  std::vector<std::size_t> waiting(store_.count());
  for (const NodeId id : eNodes_) {
    for (const NodeId child : store_[id].children) classes_[places_[child]].parents.push_back(id);
    waiting[id] = store_[id].children.size();
    if (waiting[id] == 0) offers.emplace(costOfMember(id), id);
  }
  while (!offers.empty()) {
    const auto [cost, id] = offers.top();
    offers.pop();
    for (const NodeId name : classesWith(id)) {
      Class& found = classes_[places_[name]];
      found.members.push_back(id);
      if (found.bestMember) continue;
      found.bestMember = id;
      found.cost = cost;
      for (const NodeId parent : found.parents) {
        if (--waiting[parent] == 0) offers.emplace(costOfMember(parent), parent);
      }
    }
  }
}

void Snapshot::divideClasses(const EGraph& graph) {
  std::unordered_map<NodeId, std::vector<NodeId>> partsOfClass;
  for (NodeId id = 0; id < store_.count(); ++id) {
    const Variables& free = store_[id].free;
    std::vector<NodeId>& parts = partsOfClass[graph.classOf(id)];
    const auto same = std::ranges::find_if(parts, [&](NodeId part) { return store_[part].free == free; });
    places_.push_back(same != parts.end() ? places_[*same] : static_cast<std::uint32_t>(classes_.size()));
    if (same != parts.end()) continue;
    Class& added = classes_.emplace_back(Class{.name = id, .wider = {id}});
    for (const NodeId part : parts) {
      if (std::ranges::includes(store_[part].free, free)) added.wider.push_back(part);
      if (std::ranges::includes(free, store_[part].free)) classes_[places_[part]].wider.push_back(id);
    }
    parts.push_back(id);
  }
}

double Snapshot::costOfMember(NodeId member) const {
  return saturation::costOf(store_, store_[member], measure_, [&](NodeId child) { return costOf(child); });
}

NodeId Snapshot::bestOf(NodeId id) {
  std::optional<NodeId>& best = classes_[places_[id]].best;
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
