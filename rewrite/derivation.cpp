#include "rewrite/derivation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/log.hpp"
#include "syntax/printer.hpp"

namespace rise {
namespace {

constexpr std::uint64_t baseSteps = 1000;
constexpr std::uint64_t stepsPerNode = 10;
constexpr std::uint64_t growthPerStep = 5;
/// How many of the last steps are searched for the rules to blame.
constexpr std::size_t blamedSteps = 16;

}  // namespace

Derivation::Derivation(const Term& body, KeptNames kept, const Target& target, RewriteObserver observer)
    : kept_(std::move(kept)), target_(target), observer_(std::move(observer)), nodes_(body.nodeCount()) {}

std::uint64_t Derivation::stepLimit() const { return baseSteps + stepsPerNode * nodes_; }

void Derivation::giveUp(const Span& place, const std::string& problem) const {
  const auto last = std::span(steps_).last(std::min(steps_.size(), blamedSteps));
  std::string rules;
  for (const std::string& rule : std::set(last.begin(), last.end())) {
    rules += fmt::format("{}`{}`", rules.empty() ? "" : ", ", rule);
  }
  userError(place, fmt::format("the strategy never ends: {}, by {}", problem, rules),
            {"`s @ everywhere` applies `s` once at each place, and `topDown(s)` at one"});
}

Outcome Derivation::record(const std::string& rule, const Term& before, const Place& place, Outcome outcome) {
  if (!outcome) {
    outcome.failure.name = rule;
    outcome.failure.term = before;
    return outcome;
  }
  steps_.push_back(rule);
  if (steps_.size() > stepLimit()) giveUp(before.span(), fmt::format("it passes the limit of {} steps", stepLimit()));
  growth_ += static_cast<std::int64_t>(outcome.term.nodeCount() - before.nodeCount());
  if (const std::uint64_t limit = growthPerStep * stepLimit(); std::cmp_greater(growth_, limit)) {
    giveUp(before.span(), fmt::format("its steps pass the limit of {} new nodes", limit));
  }
  if (logs(LogLevel::Debug))
    log(LogLevel::Debug, "rewrite step {}: {} at {}", steps_.size(), rule, toString(before.span()));
  if (logs(LogLevel::Trace)) log(LogLevel::Trace, "{}\n~>\n{}", toString(before), toString(outcome.term));
  if (observer_) {
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - lastStep_;
    history_ = std::make_shared<const Steps>(
        Steps{{rule, before, outcome.term, place.bodyWith(outcome.term), time.count()}, history_});
    lastStep_ = std::chrono::steady_clock::now();
  }
  return outcome;
}

void Derivation::rewind(const Mark& mark) {
  abandon(mark);
  steps_.resize(mark.steps);
  growth_ = mark.growth;
}

void Derivation::show(const History& history) const {
  std::vector<const RewriteStep*> steps;
  for (const Steps* link = history.get(); link != nullptr; link = link->earlier.get()) steps.push_back(&link->last);
  for (const auto& step : steps | std::views::reverse) observer_(*step);
}

Outcome Derivation::recordBigStep(const std::string& rule, const Term& before, const Place& place, const Term& after) {
  growth_ -= static_cast<std::int64_t>(after.nodeCount() - before.nodeCount());
  // Only the first steps raise the limits, so that a loop of big steps still ends.
  if (steps_.size() < baseSteps) nodes_ = std::max(nodes_, after.nodeCount());
  return record(rule, before, place, {after});
}

Term Derivation::settled(const Term& term) const {
  const Term normal = normalise(term, kept_);
  return normal == term ? term : normal;
}

Term Derivation::untilDone(const Strategy& s, Term term, const Place& place) {
  // Brent's way to find a cycle: compare with the term of the last round whose number is a power of two.
  Term earlier = term;
  bool isSettled = true;
  const std::size_t stepsBefore = steps_.size();
  for (std::uint64_t round = 1;; ++round) {
    Outcome outcome;
    try {
      outcome = s(term, place);
    } catch (const Diagnostic& diagnostic) {
      // Sizes that grow with each step overflow long before the steps run out.
      if (diagnostic.fault != Fault::Limit || steps_.size() < stepsBefore + blamedSteps) throw;
      giveUp(term.span(), diagnostic.message);
    }
    if (!outcome || outcome.term == term) {
      const Term normal = isSettled ? term : settled(term);
      if (normal.identity() == term.identity()) return term;
      term = normal;
      isSettled = true;
      continue;
    }
    term = outcome.term;
    isSettled = false;
    if (term == earlier) giveUp(term.span(), "its steps go round in a cycle");
    if ((round & (round - 1)) == 0) earlier = term;
  }
}

}  // namespace rise
