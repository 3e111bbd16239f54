#include "rewrite/saturation/proof.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/evaluator.hpp"
#include "rewrite/saturation/chain.hpp"
#include "rewrite/saturation/useful_rules.hpp"
#include "syntax/parser.hpp"

namespace rise::saturation {
namespace {

/// One program in the terms of another.
struct Aligned {
  Term body;
  /// What it asks that the other does not.
  std::vector<Condition> requirements;
};

std::string typeText(const Parameter& parameter) { return parameter.type ? toString(parameter.type) : "nat"; }

/// Nothing where the sizes of `program` do not follow from those of `other`.
std::optional<Aligned> align(const Program& program, const Program& other) {
  if (program.parameters.size() != other.parameters.size()) {
    userError(other.body.span(), fmt::format("`{}` takes {} parameter(s), and `{}` takes {}", other.name,
                                             other.parameters.size(), program.name, program.parameters.size()));
  }
  TypeMatcher matcher;
  std::map<Symbol, Term> variables;
  for (std::size_t position = 0; position < program.parameters.size(); ++position) {
    const Parameter& own = program.parameters[position];
    const Parameter& theirs = other.parameters[position];
    if (!own.type && !theirs.type) {
      matcher.match(own.size, theirs.size);
    } else if (own.type && theirs.type && matcher.match(own.type, theirs.type)) {
      variables[own.symbol] = Term::variable(theirs.symbol, theirs.type, own.span);
    } else {
      userError(own.span, fmt::format("parameter {} is of type {} in `{}`, and of type {} in `{}`", position + 1,
                                      typeText(theirs), other.name, typeText(own), program.name));
    }
  }
  const auto shapesAgree = matcher.solve();
  if (!shapesAgree) return std::nullopt;

  Aligned aligned{substitute(substitute(program.body, matcher.substitution), variables), {}};
  Facts facts = other.facts();
  const auto require = [&](const Condition& condition) {
    if (facts.proves(condition)) return;
    aligned.requirements.push_back(condition);
    facts = facts.assuming(condition);
  };
  require(*shapesAgree);
  for (const Requirement& each : program.requirements) require(substitute(each.condition, matcher.substitution.sizes));
  return aligned;
}

/// What holds of the sizes that both programs accept.
Facts sharedFacts(const Program& first, const Program& second, const Aligned& aligned) {
  Facts facts = first.facts();
  for (const Condition& condition : aligned.requirements) {
    if (facts.proves(!condition)) {
      userError(second.body.span(), fmt::format("no input suits both `{}` and `{}`", first.name, second.name));
    }
    facts = facts.assuming(condition);
  }
  const Type& type = first.body.type();
  if (!sameStructure(type, aligned.body.type()) || !facts.proves(equalSizes(type, aligned.body.type()))) {
    userError(second.body.span(), fmt::format("the result is of type {} in `{}`, and of type {} in `{}`",
                                              toString(type), first.name, toString(aligned.body.type()), second.name));
  }
  return facts;
}

/// Sharing is no part of a program's meaning.
Outcome inlineLet(const Term& term, const Place& /*place*/) {
  if (!term.is(TermKind::Let)) return refusal(Failure::Closeness::Mismatch, term, "it needs a `let`");
  return {substitute(term.body(), {{term.symbol(), term.bound()}})};
}

/// One search from both terms, with its chain replayed where they meet.
Proof proveBy(const std::vector<Rule>& rules, const Limits& limits, const Term& first, const Term& second,
              const Place& place) {
  Search search(rules, limits, place);
  search.addTidying({"inline", nullptr, inlineLet});
  const NodeId from = search.add(first);
  const NodeId to = search.add(second);
  Proof proof{search.run([&](Snapshot& snapshot) { return snapshot.classOf(from) == snapshot.classOf(to); })};
  if (proof.report.stop != Stop::GoalReached) return proof;
  proof.start = search.graph().store.termOf(from);
  const auto links = search.graph().explain(from, to);
  if (!links) {
    throw Diagnostic(Fault::Limit, second.span(), "the search met its goal, but by a chain too long to list and replay",
                     {"prove it in parts, or with fewer rules"});
  }
  playChain(search, from, *links, place, [&](const ChainStep& step) {
    const bool isForward = step.link.direction == Direction::Forward;
    if (!replays(step.rule, isForward ? step.before : step.after, isForward ? step.after : step.before, step.place)) {
      compilerFault(fmt::format("step {} of the proof, {}, does not replay", proof.steps.size() + 1, step.title()));
    }
    proof.steps.push_back({step.rule.name, step.link.direction, step.before.span(), step.place.bodyWith(step.after)});
  });
  return proof;
}

/// A chain takes detours through whatever the search happened to find first. Doing without each of its rules in turn
/// gets rid of most.
void shorten(Proof& proof, std::vector<Rule> rules, Limits limits, const Term& first, const Term& second,
             const Place& place) {
  std::erase_if(rules,
                [&](const Rule& rule) { return std::ranges::count(proof.steps, rule.name, &ProofStep::rule) == 0; });
  limits.steps = proof.report.steps;
  for (std::size_t position = rules.size(); position-- > 0;) {
    std::vector<Rule> others = rules;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(position));
    Proof shorter = proveBy(others, limits, first, second, place);
    if (shorter.report.stop != Stop::GoalReached || shorter.steps.size() > proof.steps.size()) continue;
    proof.steps = std::move(shorter.steps);
    rules = std::move(others);
  }
}

}  // namespace

Proof prove(const Module& module, const Program& first, const Program& second, const ProofRequest& request) {
  const auto aligned = align(second, first);
  if (!aligned) {
    userError(second.body.span(),
              fmt::format("the sizes of `{}` do not follow from the parameters of `{}`", second.name, first.name));
  }
  const Place place(sharedFacts(first, second, *aligned));
  const Catalogue library(ruleLibrary(), nullptr);
  const Catalogue catalogue(module, &library);
  const std::string choice = request.rules ? *request.rules : usefulRules(module, {first.body, aligned->body});
  const ast::Node expression = parseStrategy(std::make_shared<const Source>(Source{"--rules", choice}));
  const CheckedStrategy checked = checkStrategy(expression, catalogue);
  Derivation derivation(first.body, {}, request.target, {});

  const std::vector<Rule> rules = alternativesOf(expression, catalogue, checked, derivation);
  Proof proof = proveBy(rules, request.limits, first.body, aligned->body, place);
  shorten(proof, rules, request.limits, first.body, aligned->body, place);
  const auto converse = align(first, second);
  proof.onlyFirstRequires =
      converse ? converse->requirements : mapped(first.requirements, std::mem_fn(&Requirement::condition));
  proof.onlySecondRequires = aligned->requirements;
  return proof;
}

}  // namespace rise::saturation
