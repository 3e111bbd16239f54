#include "executor/proving.hpp"

#include <fmt/format.h>

#include "core/support.hpp"
#include "rewrite/saturation/proof.hpp"

namespace rise {
namespace {

Program programNamed(const std::string& name, const Module& module, const Options& options) {
  return name.ends_with(".rise") ? Module::load(name).entry(options.entry) : module.entry(name);
}

std::string requirementNote(const std::string& name, const std::vector<Condition>& conditions) {
  if (conditions.empty()) return {};
  return fmt::format("// That is for the inputs that both accept: only `{}` requires {}.\n", name,
                     toString(Condition::join(Condition::Kind::All, conditions)));
}

std::string chainText(Program program, const saturation::Proof& proof) {
  for (const Condition& condition : proof.onlySecondRequires) program.requirements.push_back({condition, {}, {}});
  std::size_t count = 0;
  const auto definition = [&](const Term& body) {
    program.name = fmt::format("step{}", count++);
    program.body = body;
    return toSource(program);
  };
  std::string text = definition(proof.start);
  for (const saturation::ProofStep& step : proof.steps) {
    const std::string place = toString(step.place);
    text += fmt::format("\n// by {}{}{}\n{}", titleOf(step.rule, step.direction), place.empty() ? "" : " at ", place,
                        definition(step.body));
  }
  return text;
}

}  // namespace

std::string proofOf(const Module& module, const Claim& claim, const Options& options) {
  std::vector<std::string> names = claim.programs;
  if (names.size() > 2 || (names.empty() && !options.strategy)) {
    throw Diagnostic(Fault::Usage, {}, "a proof needs two programs",
                     {"name two definitions, or one definition or file to compare with the entry"});
  }
  names.insert(names.begin(), 2 - names.size(), options.entry);
  const Program generic = programNamed(names[0], module, options);
  const Program first = specialise(generic, sizesNamed(generic, options.sizes));
  Program second = claim.programs.empty() ? first : programNamed(names[1], module, options);

  saturation::ProofRequest request{.rules = claim.rules};
  request.limits.nodes = claim.nodeLimit.value_or(request.limits.nodes);
  request.limits.steps = claim.stepLimit.value_or(request.limits.steps);
  request.target.floatMode = options.floatMode;
  request.target.kind = options.optimiseFor.value_or(request.target.kind);
  if (options.strategy) {
    second = applyStrategy(module, second, *options.strategy, request.target);
    names[1] += " after the strategy";
  }

  const saturation::Proof proof = saturation::prove(module, first, second, request);
  const saturation::Report& report = proof.report;
  if (report.stop != saturation::Stop::GoalReached) {
    const bool wasCut = report.stop == saturation::Stop::NodeLimit || report.stop == saturation::Stop::StepLimit;
    userError(second.body.span(),
              fmt::format("`{}` and `{}` are not proved equal: {}{}", names[0], names[1], toString(report),
                          claim.rules ? unusedRules(report) : ""),
              {wasCut ? "they may differ; if not, choose fewer rules with --rules, or raise --nodes and --steps"
                      : "they may differ, or need a law that is not among the rules: the file may declare it"});
  }
  return fmt::format("// `{}` equals `{}`, by {} step{}, each replayed.\n{}{}// The search: {}.\n\n{}", names[0],
                     names[1], proof.steps.size(), proof.steps.size() == 1 ? "" : "s",
                     requirementNote(names[0], proof.onlyFirstRequires),
                     requirementNote(names[1], proof.onlySecondRequires), toString(report), chainText(first, proof));
}

}  // namespace rise
