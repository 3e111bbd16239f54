// An e-graph: which terms of a store are known to be equal, and why.
//
// Congruence is restored in batches, as in egg (Willsey et al., POPL 2021). The reasons form a forest over the terms
// themselves (Nieuwenhuis and Oliveras, RTA 2005), so any equality can be spelled out as single rewrites.
#pragma once

#include "rewrite/saturation/store.hpp"

namespace rise::saturation {

enum class Direction { Forward, Backward };
/// The rule's name, and whether it is used from right to left.
inline std::string titleOf(const std::string& rule, Direction direction) {
  return direction == Direction::Backward ? rule + ", backwards" : rule;
}

/// One rewrite of a whole term.
struct Link {
  std::size_t rule;
  /// `Backward` where the rule takes `after` to `before`.
  Direction direction;
  /// The child to take at each node on the way to the subterm.
  std::vector<std::size_t> path;
  NodeId before;
  NodeId after;
};

class EGraph {
 public:
  explicit EGraph(const Facts& facts) : store(facts) {}

  /// Notes that the rule takes one term to the other.
  void unite(NodeId from, NodeId to, std::size_t rule);
  /// Takes in the store's new terms, and unites all that apply one operation to equal children.
  void rebuild();

  /// The term that stands for the class.
  NodeId classOf(NodeId id) const;
  /// One term for each operation over classes, and for each way its children use variables. Valid after `rebuild`.
  const std::vector<NodeId>& eNodes() const { return eNodes_; }

  /// The rewrites from one term to an equal one, or nothing where they are too many to list.
  std::optional<std::vector<Link>> explain(NodeId from, NodeId to);

  Store store;

 private:
  /// An edge of the forest: a rule, or else congruence.
  struct Reason {
    NodeId next;
    std::optional<std::size_t> rule;
    Direction direction = Direction::Forward;
  };
  struct Entry {
    NodeId leader;
    std::uint32_t members = 1;
    std::optional<Reason> reason;
  };

  void takeInNewTerms();
  bool merge(NodeId from, const Reason& reason);
  void explain(NodeId from, NodeId to, std::vector<std::size_t>& path, std::vector<Link>& links) const;
  NodeId replaced(NodeId whole, std::span<const std::size_t> path, NodeId part);

  std::vector<Entry> entries_;
  std::vector<NodeId> eNodes_;
};

}  // namespace rise::saturation
