#include "rewrite/saturation/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/log.hpp"
#include "rewrite/normal_form.hpp"
#include "rewrite/saturation/candidates.hpp"

namespace rise::saturation {
namespace {

/// A term may have this many nodes, and this many times those of the terms that the search starts from.
constexpr std::uint64_t baseTermSize = 2000;
constexpr std::uint64_t termGrowth = 4;
/// A rule may be tried this often in a round, and more as the search goes on, so that one with a great many matches
/// does not starve the others.
constexpr std::int64_t baseQuota = 1000;
/// The goal is asked after this many steps, and more as the search goes on, so that asking takes a bounded share.
constexpr std::int64_t baseBatch = 32;
constexpr std::int64_t growthDivisor = 4;

std::string counted(std::int64_t count, std::string_view noun, std::string_view ending = "s") {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : ending);
}

}  // namespace

std::string toString(const Report& report) {
  constexpr std::array reasons = {"it reached its goal", "no rule had anything left to add",
                                  "no rule had anything left to add but terms too large to keep",
                                  "it reached its limit on e-nodes", "it reached its limit on steps"};
  return fmt::format("{} after {} and {}, with {} in {}", reasons.at(static_cast<std::size_t>(report.stop)),
                     counted(report.rounds, "round"), counted(report.steps, "step"), counted(report.nodes, "e-node"),
                     counted(report.classes, "class", "es"));
}

std::string unusedRules(const Report& report) {
  std::string unmatched;
  std::string blocked;
  for (const Failure& rule : report.unused) {
    if (rule.closeness == Failure::Closeness::Blocked) {
      blocked += fmt::format("; `{}` matched, but {}", rule.name, rule.reason);
    } else {
      unmatched += fmt::format("{}`{}`", unmatched.empty() ? "; nothing matched " : ", ", rule.name);
    }
  }
  return blocked + unmatched;
}

Search::Search(std::vector<Rule> rules, const Limits& limits, const Place& place)
    : rules_(std::move(rules)),
      givenRules_(rules_.size()),
      limits_(limits),
      place_(place),
      graph_(place.facts()),
      sizeLimit_(baseTermSize) {
  addTidying({"the normal form", nullptr, [](const Term& term, const Place&) { return Outcome{normalise(term)}; }});
}

void Search::addTidying(Rule rule) {
  rules_.push_back(std::move(rule));
  records_.resize(rules_.size());
}

NodeId Search::add(const Term& term) {
  const NodeId id = graph_.store.add(normalise(term));
  sizeLimit_ += termGrowth * graph_.store[id].size;
  return id;
}

std::vector<Search::Attempt> Search::nextRound(Snapshot& snapshot) {
  std::vector<Attempt> attempts;
  const std::int64_t quota = baseQuota + std::max(report_.steps, report_.nodes) / growthDivisor;
  for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
    Record& record = records_[rule];
    std::int64_t taken = 0;
    const Taker take = [&](NodeId term) {
      if (!graph_.store.isFixed(term) && record.tried.insert(term).second) {
        attempts.push_back({rule, term});
        ++taken;
      }
      return taken < quota;
    };
    if (rule < givenRules_) {
      record.resumesAfter = forEachCandidate(snapshot, rules_[rule].pattern, record.resumesAfter, take);
    } else {
      forEachUntidy(snapshot, take);
    }
  }
  return attempts;
}

void Search::attempt(const Attempt& next) {
  ++report_.steps;
  Store& store = graph_.store;
  if (store[next.term].size > sizeLimit_) {
    hasDroppedTerms_ = true;
    return;
  }
  const std::uint32_t region = store[next.term].operation->region;
  Record& record = records_[next.rule];
  const Term term = store.termOf(next.term);
  Outcome outcome;
  try {
    outcome = rules_[next.rule].apply(term, region == 0 ? place_ : Place(store.factsIn(region)));
  } catch (const Diagnostic& diagnostic) {
    // Sizes that grow with each step overflow in the end.
    if (diagnostic.fault != Fault::Limit) throw;
    hasDroppedTerms_ = true;
    return;
  }
  if (!outcome) {
    outcome.failure.name = rules_[next.rule].name;
    keepCloser(record.closest, std::move(outcome.failure));
    return;
  }
  record.hasApplied = true;
  log(LogLevel::Trace, "search step {}: {} at {}", report_.steps, rules_[next.rule].name, toString(term.span()));
  graph_.unite(next.term, store.add(outcome.term, region), next.rule);
}

std::optional<Stop> Search::limitReached() const {
  if (report_.nodes >= limits_.nodes) return Stop::NodeLimit;
  return report_.steps >= limits_.steps ? std::optional(Stop::StepLimit) : std::nullopt;
}

Report Search::finished(Stop stop) {
  report_.stop = stop;
  std::unordered_set<NodeId> classes;
  for (const NodeId id : graph_.eNodes()) classes.insert(graph_.classOf(id));
  report_.classes = std::ssize(classes);
  for (std::size_t rule = 0; rule < givenRules_; ++rule) {
    if (records_[rule].hasApplied) continue;
    report_.unused.push_back(records_[rule].closest);
    report_.unused.back().name = rules_[rule].name;
  }
  return report_;
}

Report Search::run(const std::function<bool(Snapshot&)>& isReached) {
  std::vector<Attempt> round;
  for (std::size_t done = 0;;) {
    graph_.store.forgetTerms();
    Snapshot snapshot(graph_, Measure::Size);
    report_.nodes = std::ssize(graph_.eNodes());
    if (isReached(snapshot)) return finished(Stop::GoalReached);
    if (done == round.size()) {
      round = nextRound(snapshot);
      done = 0;
      if (round.empty()) return finished(hasDroppedTerms_ ? Stop::SizeLimit : Stop::Saturated);
      log(LogLevel::Debug, "search round {}: {} e-nodes, {} terms to try", report_.rounds + 1, report_.nodes,
          round.size());
    }
    if (const auto stop = limitReached()) return finished(*stop);
    if (done == 0) ++report_.rounds;

    const std::int64_t lastStep = std::min(report_.steps + baseBatch + report_.steps / growthDivisor, limits_.steps);
    const std::int64_t lastTerm = graph_.store.count() + limits_.nodes - report_.nodes;
    while (done < round.size() && report_.steps < lastStep && graph_.store.count() < lastTerm) attempt(round[done++]);
  }
}

}  // namespace rise::saturation
