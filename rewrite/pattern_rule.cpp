#include "rewrite/pattern_rule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/support.hpp"
#include "rewrite/conditions.hpp"
#include "rewrite/placeholders.hpp"
#include "types/requirements.hpp"

namespace rise {
namespace {

using enum Failure::Closeness;

/// Source text on one line.
std::string quoted(const ast::Node& node) {
  std::string text;
  for (const char letter : ast::textOf(node)) {
    const bool isSpace = static_cast<unsigned char>(letter) <= ' ';
    if (!isSpace || !text.ends_with(' ')) text += isSpace ? ' ' : letter;
  }
  return "`" + text + "`";
}

/// Adds what rounding down means for each quotient by a size, such as the number of chunks of `n / 4` elements.
Facts withQuotients(Facts facts, const Size& size) {
  for (const Monomial& monomial : size.monomials()) {
    for (const AtomPointer& atom : monomial.factors) {
      if (atom->kind != AtomKind::Divide || atom->right.constant() || !facts.proves(atLeast(atom->right, 1))) continue;
      facts = facts.assuming(within(atom->left - Size(atom) * atom->right, atom->right));
    }
  }
  return facts;
}

bool provesWithQuotients(const Facts& facts, const Condition& condition) {
  if (facts.proves(condition)) return true;
  Facts more = facts;
  forEachComparison(condition, [&](const Condition& each) { more = withQuotients(more, each.size()); });
  return more.proves(condition);
}

/// `?xs` gives `xs`.
std::string plainName(const Symbol& variable) {
  return variable.name().substr(variable.name().starts_with('?') ? 1 : 0);
}

}  // namespace

PatternRule::PatternRule(const Module& module, const ast::Declaration& declaration)
    : declaration_(&declaration),
      rule_(module.rule(declaration)),
      pattern_{normalise(rule_.left), {}, rule_.literals},
      mismatch_("it needs the form " + quoted(declaration.body)) {
  for (const Term& variable : rule_.variables) pattern_.variables.insert(variable.symbol());
}

std::optional<std::string> PatternRule::obstacle(const RuleInstance& instance, const Term& term,
                                                 const Facts& facts) const {
  if (!facts.proves(instance.condition)) {
    return fmt::format("its condition {} is not proved", quoted(*declaration_->condition));
  }
  std::vector<Requirement> requirements = requirementsOf(instance.right.term, facts);
  requirements.insert(requirements.end(), instance.right.stated.begin(), instance.right.stated.end());
  requirements.push_back({equalSizes(term.type(), instance.right.term.type()), {}, "its sides must have one type"});
  const auto broken = std::ranges::find_if(requirements, &Condition::isFalse, &Requirement::condition);
  if (broken != requirements.end()) return "it would add a requirement that does not hold: " + broken->reason;
  for (const Requirement& requirement : requirements) {
    if (provesWithQuotients(facts, requirement.condition)) continue;
    return fmt::format("it would add the requirement {}, which is not proved: {}", toString(requirement.condition),
                       requirement.reason);
  }
  return std::nullopt;
}

Outcome PatternRule::apply(const Term& term, const Place& place, std::span<const Size> arguments, const KeptNames& kept,
                           const Target& target) const {
  SizeSubstitution known;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    known[rule_.parameters[position]] = arguments[position];
  }
  auto found = match(pattern_, term, place, known);
  if (!found) return refusal(Mismatch, term, mismatch_);
  const auto sizesAgree = found->types.solve();
  if (!sizesAgree || sizesAgree->isFalse()) return refusal(Mismatch, term, mismatch_);
  if (!place.facts().proves(*sizesAgree)) {
    return refusal(Blocked, term, fmt::format("{}, and {} is not proved", mismatch_, toString(*sizesAgree)));
  }

  RuleMatch request{{}, found->types.substitution.sizes, term.type(), term.span()};
  Placeholders placeholders;
  for (const auto& [variable, value] : found->terms) {
    const auto copies = found->nested.contains(variable) ? Placeholders::Copies::EachUse : Placeholders::Copies::One;
    request.terms[variable] = placeholders.add(plainName(variable), value, copies);
  }
  const auto instance = rule_.instantiate(request);
  if (!instance) return refusal(Blocked, term, "its right side does not take values of these types");

  for (const Predicate& predicate : instance->predicates) {
    const auto operands =
        mapped(predicate.arguments, [&](const Term& argument) { return placeholders.fill(argument, {}); });
    if (holds(predicate, operands, place, target) == predicate.expected) continue;
    return refusal(Blocked, term,
                   fmt::format("its condition {} does not hold: `{}` is {}", quoted(*declaration_->condition),
                               predicate.name, !predicate.expected));
  }
  if (auto reason = obstacle(*instance, term, place.facts())) return refusal(Blocked, term, std::move(*reason));

  Term result = placeholders.fill(instance->right.term, kept);
  for (const Term& let : std::views::reverse(found->lets)) {
    if (result.uses(let.symbol())) result = let.withChildren({let.bound(), result});
  }
  return {result};
}

}  // namespace rise
