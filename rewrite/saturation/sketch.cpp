// For each part of a sketch, from the leaves up, a table of the classes that fit it and the smallest way they do.
#include "rewrite/saturation/sketch.hpp"

#include <algorithm>
#include <compare>

namespace rise::saturation {
namespace {

using Kind = Sketch::Kind;

/// How a class fits a sketch.
struct Fit {
  enum class Way {
    AsPart,   ///< It fits the sketch's part `position`
    AsForm,   ///< The children of `member` fit the sketch's parts
    InChild,  ///< The child `position` of `member` fits the sketch
  };

  double cost;
  NodeId member;
  Way way;
  std::size_t position = 0;

  std::partial_ordering operator<=>(const Fit& other) const = default;
};

class Extractor {
 public:
  explicit Extractor(Snapshot& snapshot) : snapshot_(snapshot), store_(snapshot.store()) {}

  std::optional<double> costOf(const Sketch& sketch, NodeId id) {
    if (sketch.kind == Kind::Hole) return snapshot_.costOf(id);
    const Table& table = tableOf(sketch);
    const auto fit = table.find(snapshot_.classOf(id));
    return fit != table.end() ? std::optional(fit->second.cost) : std::nullopt;
  }

  NodeId termOf(const Sketch& sketch, NodeId id) {
    if (sketch.kind == Kind::Hole) return snapshot_.bestOf(id);
    const Fit fit = tableOf(sketch).at(snapshot_.classOf(id));
    if (fit.way == Fit::Way::AsPart) return termOf(*sketch.parts[fit.position], fit.member);
    std::vector<NodeId> children = store_[fit.member].children;
    if (fit.way == Fit::Way::InChild) {
      return snapshot_.overBest(fit.member, {{fit.position, termOf(sketch, children[fit.position])}});
    }
    if (sketch.parts.empty()) return snapshot_.overBest(fit.member);
    for (std::size_t position = 0; position < children.size(); ++position) {
      children[position] = termOf(*sketch.parts[position], children[position]);
    }
    return store_.withChildren(fit.member, std::move(children));
  }

 private:
  using Table = std::unordered_map<NodeId, Fit>;

  std::optional<double> costAsForm(const Sketch& sketch, NodeId member) {
    const Node& node = store_[member];
    if (!sketch.parts.empty() && sketch.parts.size() != node.children.size()) return std::nullopt;
    if (!sketch.accepts(node, store_)) return std::nullopt;
    if (sketch.parts.empty()) return snapshot_.costOfMember(member);
    double sum = 1;
    for (std::size_t position = 0; position < node.children.size(); ++position) {
      const auto cost = costOf(*sketch.parts[position], node.children[position]);
      if (!cost) return std::nullopt;
      sum += *cost;
    }
    return sum;
  }

  /// The classes that fit at their very top.
  CheapestFirst<Fit> directFits(const Sketch& sketch) {
    CheapestFirst<Fit> offers;
    if (sketch.kind == Kind::Form) {
      for (const NodeId member : snapshot_.eNodes()) {
        if (const auto cost = costAsForm(sketch, member)) offers.push({*cost, member, Fit::Way::AsForm});
      }
      return offers;
    }
    for (std::size_t position = 0; position < sketch.parts.size(); ++position) {
      const auto offer = [&](NodeId id, double cost) {
        if (!sketch.accepts || sketch.accepts(store_[id], store_)) offers.push({cost, id, Fit::Way::AsPart, position});
      };
      if (sketch.parts[position]->kind != Kind::Hole) {
        for (const auto& [id, fit] : tableOf(*sketch.parts[position])) offer(id, fit.cost);
        continue;
      }
      for (const NodeId member : snapshot_.eNodes()) {
        if (member == snapshot_.bestMemberOf(member)) offer(member, snapshot_.costOf(member));
      }
    }
    return offers;
  }

  /// What has the class as a part fits too, for `contains`; and so does a `fun` or a `let` that has it as its body.
  void offerParents(const Sketch& sketch, NodeId id, double cost, CheapestFirst<Fit>& offers) const {
    for (const NodeId parent : snapshot_.parentsOf(id)) {
      const Node& node = store_[parent];
      if (sketch.kind != Kind::Contains && !node.binds()) continue;
      const std::size_t first = sketch.kind == Kind::Contains ? 0 : node.children.size() - 1;
      for (std::size_t position = first; position < node.children.size(); ++position) {
        if (snapshot_.classOf(node.children[position]) != id) continue;
        offers.push(
            {snapshot_.costOfMember(parent) - snapshot_.costOf(id) + cost, parent, Fit::Way::InChild, position});
      }
    }
  }

  const Table& tableOf(const Sketch& sketch) {
    if (const auto known = tables_.find(&sketch); known != tables_.end()) return known->second;
    Table table;
    for (CheapestFirst<Fit> offers = directFits(sketch); !offers.empty();) {
      const Fit fit = offers.top();
      offers.pop();
      for (const NodeId id : snapshot_.classesWith(fit.member)) {
        if (table.try_emplace(id, fit).second) offerParents(sketch, id, fit.cost, offers);
      }
    }
    return tables_[&sketch] = std::move(table);
  }

  Snapshot& snapshot_;
  Store& store_;
  std::unordered_map<const Sketch*, Table> tables_;
};

}  // namespace

std::optional<NodeId> smallestFitting(Snapshot& snapshot, const Sketch& sketch, NodeId id) {
  Extractor extractor(snapshot);
  return extractor.costOf(sketch, id) ? std::optional(extractor.termOf(sketch, id)) : std::nullopt;
}

}  // namespace rise::saturation
