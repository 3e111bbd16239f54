#include "types/rule.hpp"

#include <fmt/core.h>

#include "core/support.hpp"
#include "types/builder.hpp"
#include "types/expander.hpp"
#include "types/instances.hpp"

namespace rise {
namespace {

using expansion::Expander;
using expansion::Value;

/// The term that stands for a parameter on the left side.
Term argumentOf(const checked::Pattern& pattern, const Value& value, const Expander& expander) {
  if (const auto size = expander.sizeVariableOf(value)) return Term::sizeValue(Size(*size), pattern.span);
  if (const auto* term = value.as<Term>()) return *term;
  if (const auto* function = value.as<expansion::FunctionValue>()) {
    const auto& uses = *std::get<expansion::Opaque>((*function)->callee).uses;
    if (!uses.empty()) return uses.front();
  }
  userError(pattern.span, fmt::format("'{}' stands for no term of the left side", pattern.name));
}

RuleInstance expandRight(const CheckedRule& rule, const std::vector<Term>& arguments, const RuleMatch& match,
                         const std::shared_ptr<const Grounding>& grounding) {
  Expander expander(expansion::Purpose::Pattern);
  auto& frame = expander.enter(rule.function, {nullptr, grounding, match.span});
  const auto values = mapped(arguments, [&](const Term& argument) { return expander.given(argument); });
  expander.bind(rule.function.parameters, values, Expander::Let::None, frame, match.span);

  RuleInstance instance;
  for (const checked::Expression& comparison : rule.comparisons) {
    instance.condition = instance.condition && expander.conditionFrom(expander.evaluate(comparison, frame), match.span);
  }
  const auto expand = [&](const checked::Expression& expression, const Type& like) {
    return expander.tidied(expander.whole(expander.evaluate(expression, frame), like, match.span));
  };
  for (const checked::Predicate& predicate : rule.predicates) {
    const auto argument = [&](const checked::Expression& expression) {
      return expand(expression, Expander::withFreshSizes(ground(expression.shape, *grounding)));
    };
    instance.predicates.push_back(
        {predicate.name, predicate.span, predicate.expected, mapped(predicate.arguments, argument)});
  }
  instance.right.term = expand(rule.right, match.type);
  instance.right.stated = expander.stated().all();
  return instance;
}

}  // namespace

TypedRule expandRule(const std::shared_ptr<const CheckedRule>& rule, const ast::Declaration& declaration) {
  const checked::Function& function = rule->function;
  Expander expander(expansion::Purpose::Pattern);
  auto& frame = expander.enter(function, {nullptr, openGrounding(rule->scheme, declaration.span), {}});
  expander.bindVariables(function.parameters, frame);
  const Type like = Expander::withFreshSizes(ground(function.body.shape, *frame.context.grounding));
  const Term left = expander.whole(expander.evaluate(function.body, frame), like, function.body.span);

  TypedRule result{.checked = rule};
  std::map<Symbol, Term> sizes;
  for (const checked::Pattern& pattern : function.parameters.patterns) {
    const Term& argument = result.arguments.emplace_back(argumentOf(pattern, frame.slots[pattern.slot], expander));
    if (argument.is(TermKind::Variable)) {
      result.variables.push_back(argument);
      continue;
    }
    const Symbol size = argument.size().variable().value();
    sizes.emplace(size, argument);
    if (pattern.isNat && result.parameters.size() < rule->natCount) result.parameters.push_back(size);
  }
  const Term right = expander.whole(expander.evaluate(rule->right, frame), left.type(), rule->right.span);
  result.left = substitute(expander.tidied(left), sizes);
  result.right = substitute(expander.tidied(right), sizes);
  result.literals = expander.openLiterals();

  const Condition alike = equalSizes(left.type(), right.type());
  if (alike.isFalse() || Facts().proves(!alike)) {
    userError(declaration.span, fmt::format("the sides of rule '{}' differ in type", declaration.name),
              {"the left side is " + toString(left.type()), "the right side is " + toString(right.type())});
  }
  return result;
}

std::optional<RuleInstance> TypedRule::instantiate(const RuleMatch& match) const {
  std::vector<Term> terms;
  for (const Term& argument : arguments) {
    const bool isSize = argument.is(TermKind::SizeValue);
    if (isSize ? !match.sizes.contains(argument.size().variable().value()) : !match.terms.contains(argument.symbol())) {
      return std::nullopt;
    }
    terms.push_back(isSize ? build::integer(substitute(argument.size(), match.sizes), match.span)
                           : match.terms.at(argument.symbol()));
  }
  auto types = mapped(terms, std::mem_fn(&Term::type));
  types.push_back(match.type);
  try {
    const auto grounding = groundingFor(checked->scheme, types, match.span);
    if (grounding) return expandRight(*checked, terms, match, grounding);
  } catch (const Diagnostic& diagnostic) {
    // The rule itself has been checked, so the fault is this match's: a literal that does not fit, or data for a size.
    if (diagnostic.fault != Fault::User) throw;
  }
  return std::nullopt;
}

}  // namespace rise
