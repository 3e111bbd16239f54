// One run of a strategy, kept step by step, and the questions that can be asked of it.
#pragma once

#include "executor/job.hpp"

namespace rise {

struct Trace {
  /// With the job's fixed sizes.
  Program source;
  /// Those that led to the result, or to the failure.
  std::vector<RewriteStep> steps;
  double seconds = 0;
  /// One of these at least.
  std::optional<Program> result;
  std::optional<Diagnostic> failure;
};

/// Applies the job's strategy. Where that fails, the trace says so and this does not throw.
Trace traceOf(const Job& job);

/// `mapFusion at blur.rise:3:12`
std::string headingOf(const RewriteStep& step);

struct Verification {
  /// The sizes that were tried.
  std::vector<SizeValues> sizes;
  /// How the first step that changes the results does so, and its position from 0.
  std::optional<Diagnostic> fault;
  std::size_t faultyStep = 0;
};

/// Interprets the program after each step on small inputs. Throws where the sizes are too large for that.
Verification verify(const Job& job, const Trace& trace);

/// Where `rule`, any strategy, applies after the job's strategy or, without one, in the source. Where that is nowhere,
/// it throws the reason.
std::vector<Site> matchesOf(const Job& job, const std::string& rule);

struct RuleCost {
  /// Without its arguments.
  std::string rule;
  std::size_t steps = 0;
  double seconds = 0;
};

/// The costliest first.
std::vector<RuleCost> costsOf(const Trace& trace);

}  // namespace rise
