#include "rewrite/saturation/useful_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "rewrite/catalogue.hpp"

namespace rise::saturation {
namespace {

using enum Primitive;

void collectNumbers(const Term& term, std::unordered_set<const void*>& seen, std::set<std::int64_t>& numbers) {
  if (!seen.insert(term.identity()).second) return;
  for (const Term& child : term.children()) collectNumbers(child, seen, numbers);
  if (!term.is(TermKind::Primitive) || term.sizes().empty()) return;
  const bool isChoice = term.primitive() == Split || term.primitive() == AsVector;
  if (const auto number = term.size().constant(); number && isChoice) numbers.insert(*number);
}

bool leadsToward(const TypedRule& rule, const std::vector<Term>& terms) {
  const auto occurs = [&](Primitive primitive) {
    return std::ranges::any_of(terms, [&](const Term& term) { return term.contains(primitive); });
  };
  // What such a rule makes, others take apart again.
  if (rule.left.is(TermKind::Variable)) return false;
  constexpr std::array plain = {Map, ReduceSeq, Transpose, Join, Zip, Take, PadEmpty};
  return std::ranges::all_of(primitives(), [&](const PrimitiveInfo& info) {
    const Primitive primitive = info.primitive;
    return !rule.right.contains(primitive) || rule.left.contains(primitive) || occurs(primitive) ||
           std::ranges::count(plain, primitive) > 0;
  });
}

}  // namespace

std::string usefulRules(const Module& module, const std::vector<Term>& terms) {
  std::set<std::int64_t> numbers;
  std::unordered_set<const void*> seen;
  for (const Term& term : terms) collectNumbers(term, seen, numbers);

  std::vector<std::string> rules;
  const auto add = [&](const ast::Declaration& rule) {
    if (rule.parameters.empty()) rules.push_back(rule.name);
    if (rule.parameters.size() != 1) return;
    for (const std::int64_t number : numbers) rules.push_back(fmt::format("{}({})", rule.name, number));
  };
  const auto& own = module.rewrites();
  for (const ast::Declaration* declaration : own) {
    if (declaration->kind == ast::DeclarationKind::Rule) add(*declaration);
  }
  for (const ast::Declaration* declaration : ruleLibrary().rewrites()) {
    const bool isHidden = std::ranges::count(own, declaration->name, &ast::Declaration::name) > 0;
    if (declaration->kind != ast::DeclarationKind::Rule || isHidden) continue;
    if (leadsToward(ruleLibrary().rule(*declaration), terms)) add(*declaration);
  }
  return fmt::format("{}", fmt::join(rules, " <+ "));
}

}  // namespace rise::saturation
