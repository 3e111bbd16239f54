#include "rewrite/saturation/strategies.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/log.hpp"
#include "rewrite/properties.hpp"
#include "rewrite/saturation/chain.hpp"
#include "rewrite/saturation/sketch.hpp"

namespace rise::saturation {
namespace {

using Use = const Invocation&;
using enum Failure::Closeness;

/// A longer chain is recorded as one step, so that it does not use up the strategy's own limit.
constexpr std::size_t tracedSteps = 200;

Limits limitsOf(Use use) {
  Limits limits;
  if (!use.numbers.empty()) limits.nodes = use.numbers[0];
  if (use.numbers.size() > 1) limits.steps = use.numbers[1];
  return limits;
}

/// A rule may drop an index check that no result depends on, so taking it backwards could add one. That is ruled out
/// where the step only undoes an earlier one, or where some rule also makes it forwards.
std::optional<std::string> stepThatMayAddCheck(Search& search, NodeId from, std::span<const Link> links,
                                               const Place& place) {
  std::optional<std::string> found;
  std::set<std::pair<NodeId, NodeId>> made;
  playChain(search, from, links, place, [&](const ChainStep& step) {
    const bool isSafe = step.link.direction == Direction::Forward || cannotFail(step.after) ||
                        made.contains({step.link.after, step.link.before}) ||
                        std::ranges::any_of(search.rules(), [&](const Rule& rule) {
                          return replays(rule, step.before, step.after, step.place);
                        });
    made.emplace(step.link.before, step.link.after);
    if (!isSafe && !found) found = step.rule.name;
  });
  return found;
}

/// Records the search, as a step that changes nothing, and then the steps to the term that it found.
Outcome moveTo(Search& search, const Report& report, NodeId from, NodeId to, Use use) {
  use.derivation.record(fmt::format("{}: {}", use.name, toString(report)), use.term, use.place, {use.term});
  if (from == to) return {use.term};
  const Term result = normalise(search.graph().store.termOf(to));
  const auto links = search.graph().explain(from, to);
  if (!cannotFail(result)) {
    if (!links) return refusal(Blocked, use.term, "its chain is too long to show that it adds no failing index");
    if (const auto rule = stepThatMayAddCheck(search, from, *links, use.place)) {
      return refusal(
          Blocked, use.term,
          fmt::format("the term that it found needs `{}` backwards, which could add a failing index", *rule));
    }
  }
  if (!links || links->size() > tracedSteps) {
    return use.derivation.recordBigStep("the search's rewrites", use.term, use.place, result);
  }
  playChain(search, from, *links, use.place, [&](const ChainStep& step) {
    if (step.isWhole) use.derivation.recordBigStep(step.title(), step.before, step.place, step.after);
  });
  return {result};
}

Outcome saturateTo(Use use) {
  Search search(use.alternatives, limitsOf(use), use.place);
  const NodeId start = search.add(use.term);
  std::optional<NodeId> found;
  const Report report = search.run([&](Snapshot& snapshot) {
    found = smallestFitting(snapshot, *use.sketch, start);
    return found.has_value();
  });
  log(LogLevel::Info, "{}: {}", use.name, toString(report));
  if (found) return moveTo(search, report, start, *found, use);
  return refusal(Blocked, use.term, "no term fits the sketch: " + toString(report) + unusedRules(report));
}

Outcome saturateToBest(Use use, Measure measure) {
  Search search(use.alternatives, limitsOf(use), use.place);
  const NodeId start = search.add(use.term);
  const Report report = search.run([](Snapshot& /*snapshot*/) { return false; });
  // A search that was cut short may have missed a better term.
  log(report.stop == Stop::Saturated ? LogLevel::Info : LogLevel::Warn, "{}: {}", use.name, toString(report));
  return moveTo(search, report, start, Snapshot(search.graph(), measure).bestOf(start), use);
}

Outcome fits(Use use) {
  EGraph graph(use.place.facts());
  const NodeId term = graph.store.add(use.term);
  Snapshot snapshot(graph, Measure::Size);
  return smallestFitting(snapshot, *use.sketch, term) ? Outcome{use.term} : refusal(Untrue, use.term, {});
}

}  // namespace

void addStrategies(std::vector<Builtin>& table) {
  using enum ParameterKind;
  table.insert(table.end(), {
                                {.name = "saturateTo",
                                 .parameters = {Sketch, Alternatives, Number, Number},
                                 .apply = saturateTo,
                                 .optional = 2},
                                {.name = "cheapest",
                                 .parameters = {Alternatives, Number, Number},
                                 .apply = [](Use use) { return saturateToBest(use, Measure::Work); },
                                 .optional = 2},
                                {.name = "smallest",
                                 .parameters = {Alternatives, Number, Number},
                                 .apply = [](Use use) { return saturateToBest(use, Measure::Size); },
                                 .optional = 2},
                                {.name = "fits", .parameters = {Sketch}, .apply = fits},
                            });
}

}  // namespace rise::saturation
