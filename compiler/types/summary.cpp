// Describes a definition by expanding it with a variable for each parameter.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/support.hpp"
#include "types/expander.hpp"
#include "types/instances.hpp"

namespace rise {
namespace {

using expansion::Value;

/// The names that the definition gives to its variables, and short unused ones for the others.
class Names {
 public:
  void reserve(const std::string& name) { taken_.insert(name); }
  void give(const Symbol& variable, const std::string& name) {
    reserve(name);
    names_.emplace(variable, name);
  }
  bool has(const Symbol& variable) const { return names_.contains(variable); }

  std::string of(const Symbol& variable) {
    const std::string_view letters = variable.name() == "t" ? "tsuv" : "nmkpqr";
    for (std::size_t next = 0; !has(variable); ++next) {
      const std::size_t round = next / letters.size();
      const auto name = letters[next % letters.size()] + (round == 0 ? "" : std::to_string(round + 1));
      if (!taken_.contains(name)) give(variable, name);
    }
    return names_.at(variable);
  }

 private:
  std::set<std::string> taken_;
  std::map<Symbol, std::string> names_;
};

/// Takes each equation for an unnamed size out of the requirements, so that `zip(a, b)` shows one length twice.
SizeSubstitution solveEquations(std::vector<Requirement>& requirements, const Names& names) {
  SizeSubstitution solutions;
  for (const Requirement& requirement : requirements) {
    const Condition equation = substitute(requirement.condition, solutions);
    if (equation.kind() != Condition::Kind::Zero) continue;
    std::set<Symbol> variables;
    collectVariables(equation, variables);
    for (const Symbol& variable : std::views::reverse(variables)) {
      const auto coefficient = coefficientOf(equation.size(), variable);
      if (names.has(variable) || !coefficient || (*coefficient != 1 && *coefficient != -1)) continue;
      const Size value = Size(variable) - *coefficient * equation.size();
      for (auto& earlier : solutions) earlier.second = substitute(earlier.second, {{variable, value}});
      solutions.emplace(variable, value);
      break;
    }
  }
  RequirementSet rest;
  for (const Requirement& requirement : requirements) rest.add({substitute(requirement.condition, solutions)});
  requirements = rest.unproved({});
  return solutions;
}

bool maySupplySizes(const checked::Pattern& parameter) {
  const ShapeKind kind = resolved(parameter.shape)->kind;
  return kind == ShapeKind::Function || kind == ShapeKind::Tuple || mayBe(parameter.shape, ScalarType::I64) ||
         mayBe(parameter.shape, ScalarType::Bool);
}

/// " where t is a number", for each type variable that not every type can replace.
std::string restrictionsOf(const Scheme& scheme, const Grounding& grounding, Names& names) {
  std::string text;
  for (const ShapePointer& shape : scheme.quantified) {
    const Type& type = grounding.at(shape.get());
    if (shape->kind != ShapeKind::Choice || !type.is(TypeKind::Variable) || !names.has(type.symbol())) continue;
    text += fmt::format("{} {} is {}", text.empty() ? " where" : ",", names.of(type.symbol()), describe(shape));
  }
  return text;
}

Type typeOf(const Value& value) {
  if (const auto* term = value.as<Term>()) return term->type();
  if (const auto* function = value.as<expansion::FunctionValue>()) {
    const auto& opaque = std::get<expansion::Opaque>((*function)->callee);
    return opaque.uses->empty() ? opaque.skeleton : opaque.uses->front().type();
  }
  std::vector<Type> components;
  for (const Value& component : *value.as<expansion::Values>()) components.push_back(typeOf(component));
  return Type::tuple(std::move(components));
}

DefinitionSummary summaryOf(const checked::Definition& definition, expansion::Contracts& contracts) {
  const checked::Function& function = definition.function;
  const bool isOutline = std::ranges::any_of(function.parameters.patterns, maySupplySizes);
  expansion::Expander expander(isOutline ? expansion::Purpose::Outline : expansion::Purpose::Program, &contracts);
  auto& frame = expander.enter(function, {nullptr, openGrounding(definition.scheme, definition.span), {}});
  expander.bindVariables(function.parameters, frame);
  const Type like = expansion::Expander::withFreshSizes(ground(function.body.shape, *frame.context.grounding));
  const bool isSpace = resolved(function.body.shape)->kind == ShapeKind::Space;
  if (isSpace) return {definition.name + ": space", {}};
  const Term body = expander.whole(expander.evaluate(function.body, frame), like, function.body.span);
  auto requirements = expander.requirementsWith(body);

  const auto& patterns = function.parameters.patterns;
  const auto isData = [&](const checked::Pattern& it) { return frame.slots[it.slot].as<Term>() != nullptr; };
  if (!patterns.empty() && std::ranges::all_of(patterns, isData)) {
    const auto types = mapped(patterns, [&](const checked::Pattern& it) { return typeOf(frame.slots[it.slot]); });
    contracts[&function] = {types, body.type(), requirements};
  }

  Names names;
  for (const checked::Unknown& unknown : function.parameters.unknowns) {
    const Value& value = frame.slots[unknown.slot];
    if (!unknown.shape) {
      names.give(value.as<Term>()->size().variable().value(), unknown.name);
    } else if (value.as<Type>()->is(TypeKind::Variable)) {
      names.give(value.as<Type>()->symbol(), unknown.name);
    }
  }
  std::set<int> nats;
  for (const checked::Pattern& pattern : function.parameters.patterns) {
    names.reserve(pattern.name);
    if (const auto size = expander.sizeVariableOf(frame.slots[pattern.slot])) {
      names.give(*size, pattern.name);
      nats.insert(pattern.slot);
    }
  }
  const TypeSubstitution solutions{solveEquations(requirements, names), {}};
  const Namer namer = [&](const Symbol& variable) { return names.of(variable); };

  std::string parameters;
  for (const checked::Pattern& pattern : function.parameters.patterns) {
    const Value& value = frame.slots[pattern.slot];
    std::string type = nats.contains(pattern.slot) ? "nat" : "space";
    if (!nats.contains(pattern.slot) && value.as<AddressSpace>() == nullptr) {
      type = toString(substitute(typeOf(value), solutions), namer);
    }
    parameters += fmt::format("{}{}: {}", parameters.empty() ? "(" : ", ", pattern.name, type);
  }
  DefinitionSummary summary{fmt::format("{}{}{}: {}", definition.name, parameters, parameters.empty() ? "" : ")",
                                        toString(substitute(body.type(), solutions), namer))};
  summary.signature += restrictionsOf(definition.scheme, *frame.context.grounding, names);
  for (const Requirement& requirement : requirements) {
    summary.requirements.push_back(
        toString(requirement.condition, [&](const Size& it) { return toString(it, namer); }));
  }
  return summary;
}

}  // namespace

std::vector<DefinitionSummary> summariesOf(std::span<const std::shared_ptr<const checked::Definition>> definitions) {
  expansion::Contracts contracts;
  return mapped(definitions, [&](const auto& definition) { return summaryOf(*definition, contracts); });
}

}  // namespace rise
