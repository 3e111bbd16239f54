#include "executor/inspection/trace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"
#include "executor/inspection/samples.hpp"
#include "executor/search/parameters.hpp"
#include "executor/timing.hpp"

namespace rise {
namespace {

/// Of one run in the interpreter: a few seconds.
constexpr double mostWork = 1e8;
constexpr std::size_t mostValuesShown = 24;

std::optional<std::string> departure(const Job& job, const Program& program, const Sample& sample) {
  const FloatMode mode = job.options().floatMode;
  try {
    return job.disagreement(job.interpret(program, sample.arguments), sample.results,
                            mode == FloatMode::Strict ? std::optional(0.0) : std::nullopt);
  } catch (const Diagnostic& error) {
    if (error.fault != Fault::User) throw;
    return error.message;
  }
}

/// The sizes, and the inputs where they are few enough to read.
std::string describe(const Program& program, const Arguments& arguments) {
  std::string text = "on random inputs" + (arguments.sizes.empty() ? "" : " with " + toString(arguments.sizes));
  std::size_t values = 0;
  for (const Tensor& input : arguments.inputs) values += input.count();
  if (values > mostValuesShown) return text;
  auto input = arguments.inputs.begin();
  for (const Parameter& parameter : program.parameters) {
    if (parameter.type) text += fmt::format(", {} = {}", parameter.symbol.name(), toString(*input++));
  }
  return text;
}

}  // namespace

Trace traceOf(const Job& job) {
  Trace trace{specialise(job.entry(), job.fixedSizes())};
  // Loading the driver is no part of the strategy's time.
  job.device();
  trace.seconds = secondsOf([&] {
    try {
      trace.result = job.schedule(job.fixedSizes(), [&](const RewriteStep& step) { trace.steps.push_back(step); });
    } catch (const Diagnostic& error) {
      trace.failure = error;
    }
  });
  return trace;
}

std::string headingOf(const RewriteStep& step) {
  const std::string place = toString(step.before.span());
  return place.empty() ? step.rule : step.rule + " at " + place;
}

Verification verify(const Job& job, const Trace& trace) {
  const std::vector<Sample> samples = samplesOf(job, trace.source, mostWork);
  if (samples.empty()) {
    throw Diagnostic(Fault::Limit, {},
                     "found no random inputs that the program accepts and the interpreter runs quickly",
                     {"to verify, leave the sizes open or give small ones"});
  }
  Verification verification{mapped(samples, [](const Sample& sample) { return sample.arguments.sizes; })};
  verification.sizes.erase(std::ranges::unique(verification.sizes).begin(), verification.sizes.end());
  Program program = trace.source;
  for (std::size_t index = 0; index < trace.steps.size(); ++index) {
    const RewriteStep& step = trace.steps[index];
    program.body = step.body;
    for (const Sample& sample : samples) {
      const auto found = departure(job, program, sample);
      if (!found) continue;
      verification.faultyStep = index;
      verification.fault.emplace(Fault::User, step.before.span(),
                                 fmt::format("step {}, `{}`, changes the meaning: {}", index + 1, step.rule, *found),
                                 std::vector{describe(program, sample.arguments)});
      return verification;
    }
  }
  return verification;
}

std::vector<Site> matchesOf(const Job& job, const std::string& rule) {
  const Program source = specialise(job.entry(), job.fixedSizes());
  const auto filled = [&](const std::string& text) { return withValues(job.module(), text, job.options().parameters); };
  const std::string first = filled(job.options().strategy.value_or("id"));
  std::vector<Site> sites = matchesOf(job.module(), source, first, filled(rule), job.target());
  if (!sites.empty()) return sites;
  try {
    applyStrategy(job.module(), source, fmt::format("{}\n; topDown({}\n)", first, filled(rule)), job.target());
  } catch (Diagnostic& error) {
    // The others are about an expression that the user did not write.
    error.hints.resize(std::min<std::size_t>(error.hints.size(), 1));
    throw;
  }
  return sites;
}

std::vector<RuleCost> costsOf(const Trace& trace) {
  std::vector<RuleCost> costs;
  for (const RewriteStep& step : trace.steps) {
    const std::string rule = step.rule.substr(0, step.rule.find('('));
    const auto known = std::ranges::find(costs, rule, &RuleCost::rule);
    RuleCost& cost = known != costs.end() ? *known : costs.emplace_back(RuleCost{rule});
    ++cost.steps;
    cost.seconds += step.seconds;
  }
  std::ranges::sort(costs, std::greater(), &RuleCost::seconds);
  return costs;
}

}  // namespace rise
