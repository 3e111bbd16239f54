// `rise rewrite`. What it tells of a derivation stands in comments, so its output is still a program.
#include <fmt/core.h>

#include <iostream>

#include "commands.hpp"
#include "core/support.hpp"
#include "executor/files/contents.hpp"
#include "executor/inspection/diff.hpp"
#include "executor/inspection/page.hpp"
#include "executor/inspection/samples.hpp"
#include "executor/wording.hpp"
#include "loops/outline.hpp"
#include "lower/lower.hpp"
#include "syntax/printer.hpp"

namespace rise::cli {
namespace {

void printComment(std::string_view text, std::string_view indent = "") {
  for (const std::string_view line : linesOf(text)) std::cout << "// " << indent << line << '\n';
}

void printSteps(std::span<const RewriteStep> steps, std::size_t first) {
  for (const RewriteStep& step : steps) {
    printComment(fmt::format("step {}: {}", ++first, headingOf(step)));
    printComment(lineDiff(toString(step.before), toString(step.after)), "  ");
  }
}

void printStatistics(const Trace& trace) {
  printComment(fmt::format("{} in {:.1f} ms", counted(trace.steps.size(), "step"), trace.seconds * 1e3));
  for (const RuleCost& cost : costsOf(trace)) {
    printComment(fmt::format("{:>5} {:>8.2f} ms  {}", cost.steps, cost.seconds * 1e3, cost.rule));
  }
  if (!trace.result) return;
  printComment(fmt::format("{} nodes before, {} after", trace.source.body.nodeCount(), trace.result->body.nodeCount()));
}

void printMatches(const Job& job, const std::string& rule) {
  const std::vector<Site> sites = matchesOf(job, rule);
  for (std::size_t index = 0; index < sites.size(); ++index) {
    const auto& [before, after, body, isAtTop] = sites[index];
    std::cout << fmt::format("match {}: {}\n", index + 1, toString(before.span()));
    const std::string text = after == before ? abridged(toString(before)) : lineDiff(toString(before), toString(after));
    for (const std::string_view line : linesOf(text)) std::cout << "  " << line << '\n';
  }
}

}  // namespace

void addRewriteOptions(CLI::App& app, RewriteRequest& request) {
  addFlag(app, "--trace", "Show each step's rule, place and diff", request.trace);
  addFlag(app, "--verify", "Interpret after each step, and name the first that changes the meaning", request.verify);
  addFlag(app, "--stats", "Count the steps and their time", request.statistics);
  addText(app, "--html", "FILE", "Write the derivation as a page",
          [&](const std::string& word) { request.page = word; });
  addFlag(app, "--no-lower", "Stop after the strategy", request.noLower);
  addFlag(app, "--loops", "Print the loop nest instead of the program", request.loops);
  addText(app, "--matches", "RULE", "Only list where it applies, in the source or after --strategy",
          [&](const std::string& word) { request.matches = word; });
}

int rewriteCommand(const Request& request) {
  const RewriteRequest& asked = request.rewrite;
  const bool needsSteps = asked.trace || asked.verify || asked.statistics || asked.page;
  if (asked.matches && (needsSteps || asked.loops)) {
    throw Diagnostic(Fault::Usage, {}, "--matches excludes --trace, --verify, --stats, --html and --loops");
  }
  Devices devices(Devices::Purpose::Printing);
  const Job job(Module::load(request.file), request.options, devices);
  if (asked.matches) {
    printMatches(job, *asked.matches);
    return 0;
  }
  if (asked.page) PendingFiles::placeFor(*asked.page);

  Trace trace = needsSteps ? traceOf(job) : Trace{.result = job.schedule(job.fixedSizes())};
  const auto verification = asked.verify ? std::optional(verify(job, trace)) : std::nullopt;
  std::optional<Compiled> compiled;
  try {
    if (trace.result && (asked.loops || !asked.noLower)) compiled = job.compile(*trace.result, job.fixedSizes());
  } catch (const Diagnostic& error) {
    trace.failure = error;
  }

  if (asked.trace) printSteps(trace.steps, 0);
  if (asked.statistics) printStatistics(trace);
  if (asked.page) {
    PendingFiles files;
    files.add(*asked.page, {pageOf(job, trace, compiled, verification)});
    files.commit();
  }
  if (verification && verification->fault) {
    if (!asked.trace) printSteps(std::span(trace.steps).subspan(verification->faultyStep, 1), verification->faultyStep);
    throw Diagnostic(*verification->fault);
  }
  if (trace.failure) throw Diagnostic(*trace.failure);
  if (verification) {
    const std::string sizes =
        joined(mapped(verification->sizes, [](const SizeValues& each) { return toString(each); }));
    printComment(fmt::format("verified {} on random inputs{}", counted(trace.steps.size(), "step"),
                             sizes.empty() ? "" : ": " + sizes));
  }
  std::cout << (asked.loops ? loops::outlineOf(lowerToLoops(compiled->program, job.target()))
                            : toSource(compiled ? compiled->program : *trace.result));
  return 0;
}

}  // namespace rise::cli
