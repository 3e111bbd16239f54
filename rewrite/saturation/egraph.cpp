#include "rewrite/saturation/egraph.hpp"

#include <algorithm>
#include <utility>

#include "core/support.hpp"

namespace rise::saturation {
namespace {

constexpr std::size_t linkLimit = 20'000;

Direction opposite(Direction direction) {
  return direction == Direction::Forward ? Direction::Backward : Direction::Forward;
}

}  // namespace

NodeId EGraph::classOf(NodeId id) const {
  // The smaller class always joins the larger, so this takes a logarithmic number of steps.
  while (entries_[id].leader != id) id = entries_[id].leader;
  return id;
}

void EGraph::takeInNewTerms() {
  for (auto id = static_cast<NodeId>(entries_.size()); id < store.count(); ++id) {
    entries_.push_back({.leader = id});
    eNodes_.push_back(id);
  }
}

bool EGraph::merge(NodeId from, const Reason& reason) {
  NodeId small = classOf(from);
  NodeId large = classOf(reason.next);
  if (small == large) return false;

  NodeId at = from;
  std::optional<Reason> edge = reason;
  if (entries_[small].members > entries_[large].members) {
    std::swap(small, large);
    at = reason.next;
    edge = Reason{from, reason.rule, opposite(reason.direction)};
  }
  // The smaller tree is turned over to hang from the new edge.
  while ((edge = std::exchange(entries_[at].reason, edge))) {
    at = std::exchange(edge->next, at);
    edge->direction = opposite(edge->direction);
  }
  entries_[small].leader = large;
  entries_[large].members += entries_[small].members;
  return true;
}

void EGraph::unite(NodeId from, NodeId to, std::size_t rule) {
  takeInNewTerms();
  merge(from, {to, rule});
}

void EGraph::rebuild() {
  takeInNewTerms();
  for (bool changed = true; changed;) {
    changed = false;
    std::unordered_map<Application, std::vector<NodeId>, Application::Hash> seen(eNodes_.size());
    std::vector<NodeId> distinct;
    for (const NodeId id : eNodes_) {
      Application application{store[id].operation,
                              mapped(store[id].children, [&](NodeId part) { return classOf(part); })};
      std::vector<NodeId>& alike = seen[std::move(application)];
      if (!alike.empty()) changed |= merge(id, {alike.front()});
      const auto usesSameVariables = [&](NodeId other) {
        const auto freeIn = [&](NodeId child) -> const Variables& { return store[child].free; };
        return std::ranges::equal(store[id].children, store[other].children, {}, freeIn, freeIn);
      };
      if (std::ranges::any_of(alike, usesSameVariables)) continue;
      alike.push_back(id);
      distinct.push_back(id);
    }
    eNodes_ = std::move(distinct);
  }
}

void EGraph::explain(NodeId from, NodeId to, std::vector<std::size_t>& path, std::vector<Link>& links) const {
  if (from == to) return;
  const auto wayToRoot = [&](NodeId id) {
    std::vector<std::pair<NodeId, Reason>> way;
    for (; entries_[id].reason; id = way.back().second.next) way.emplace_back(id, entries_[id].reason.value());
    return way;
  };
  auto way = wayToRoot(from);
  auto back = wayToRoot(to);
  while (!way.empty() && !back.empty() && way.back().first == back.back().first) {
    way.pop_back();
    back.pop_back();
  }
  for (; !back.empty(); back.pop_back()) {
    const auto& [id, reason] = back.back();
    way.emplace_back(reason.next, Reason{id, reason.rule, opposite(reason.direction)});
  }

  for (const auto& [id, reason] : way) {
    if (links.size() > linkLimit) return;
    if (reason.rule) {
      links.push_back({*reason.rule, reason.direction, path, id, reason.next});
      continue;
    }
    for (std::size_t position = 0; position < store[id].children.size(); ++position) {
      path.push_back(position);
      explain(store[id].children[position], store[reason.next].children[position], path, links);
      path.pop_back();
    }
  }
}

NodeId EGraph::replaced(NodeId whole, std::span<const std::size_t> path, NodeId part) {
  if (path.empty()) return part;
  std::vector<NodeId> children = store[whole].children;
  children[path.front()] = replaced(children[path.front()], path.subspan(1), part);
  return store.withChildren(whole, std::move(children));
}

std::optional<std::vector<Link>> EGraph::explain(NodeId from, NodeId to) {
  rebuild();
  std::vector<Link> all;
  std::vector<std::size_t> path;
  explain(from, to, path, all);
  if (all.size() > linkLimit) return std::nullopt;

  // Where the whole term comes back to an earlier form, the steps between are left out.
  std::vector<Link> links;
  std::vector<NodeId> wholes = {from};
  for (Link& link : all) {
    const NodeId whole = replaced(wholes.back(), link.path, link.after);
    if (const auto earlier = std::ranges::find(wholes, whole); earlier != wholes.end()) {
      wholes.erase(earlier + 1, wholes.end());
      links.resize(wholes.size() - 1);
    } else {
      wholes.push_back(whole);
      links.push_back(std::move(link));
    }
  }
  return links;
}

}  // namespace rise::saturation
