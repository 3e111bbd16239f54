// Equality saturation: applies rules all over an e-graph, round after round, until a goal is met or a limit is.
#pragma once

#include "rewrite/builtins.hpp"
#include "rewrite/saturation/snapshot.hpp"

namespace rise::saturation {

/// One without a pattern is tried on each e-node.
using Rule = Alternative;

struct Limits {
  static constexpr std::int64_t defaultNodes = 50'000;
  static constexpr std::int64_t defaultSteps = 20'000;

  std::int64_t nodes = defaultNodes;
  /// A step tries one rule on one term.
  std::int64_t steps = defaultSteps;
};

enum class Stop {
  GoalReached,
  Saturated,  ///< No rule has anything left to add
  SizeLimit,  ///< The same, but for terms too large to keep
  NodeLimit,
  StepLimit,
};

struct Report {
  Stop stop = Stop::Saturated;
  std::int64_t rounds = 0;
  std::int64_t steps = 0;
  std::int64_t nodes = 0;
  std::int64_t classes = 0;
  /// The rules that applied nowhere, each with what stood in its way, where its left side matched.
  std::vector<Failure> unused;
};

/// `it reached its goal after 3 rounds and 41 steps, with 310 e-nodes in 280 classes`
std::string toString(const Report& report);
/// Continues such a sentence with the rules that applied nowhere, if there are any.
std::string unusedRules(const Report& report);

class Search {
 public:
  /// Refers to the place while it lives.
  Search(std::vector<Rule> rules, const Limits& limits, const Place& place);

  /// Adds a rule that is tried only on the terms of `forEachUntidy`, as the one that restores the normal form is.
  void addTidying(Rule rule);
  /// Adds a term to start from.
  NodeId add(const Term& term);
  /// The goal is asked before the first step and after each batch of them, of a snapshot that measures size.
  Report run(const std::function<bool(Snapshot&)>& isReached);

  EGraph& graph() { return graph_; }
  /// The given rules, and then those that tidy.
  const std::vector<Rule>& rules() const { return rules_; }

 private:
  struct Attempt {
    std::size_t rule;
    NodeId term;
  };
  struct Record {
    std::unordered_set<NodeId> tried;
    /// Where its quota ran out, so that the e-nodes after that one come first next time.
    std::optional<NodeId> resumesAfter;
    bool hasApplied = false;
    Failure closest;
  };

  std::vector<Attempt> nextRound(Snapshot& snapshot);
  void attempt(const Attempt& next);
  std::optional<Stop> limitReached() const;
  Report finished(Stop stop);

  std::vector<Rule> rules_;
  std::size_t givenRules_;
  std::vector<Record> records_;
  Limits limits_;
  const Place& place_;
  EGraph graph_;
  Report report_;
  std::uint64_t sizeLimit_ = 0;
  bool hasDroppedTerms_ = false;
};

}  // namespace rise::saturation
