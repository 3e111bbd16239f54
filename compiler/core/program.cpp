#include "core/program.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rise {
namespace {

[[noreturn]] void refuse(const Requirement& requirement, const SizeValues& values) {
  std::set<Symbol> variables;
  collectVariables(requirement.condition, variables);
  std::string known;
  for (const Symbol& variable : variables) {
    const auto found = values.find(variable);
    if (found != values.end())
      known += fmt::format("{} {} = {}", known.empty() ? " for" : ",", variable.name(), found->second);
  }
  userError(requirement.span,
            fmt::format("{}, but {} is false{}", requirement.reason, toString(requirement.condition), known));
}

}  // namespace

Facts Program::facts() const {
  Facts known;
  for (const Requirement& requirement : requirements) known = known.assuming(requirement.condition);
  return known;
}

void checkRequirements(std::span<const Requirement> requirements, const SizeValues& values) {
  for (const Requirement& requirement : requirements) {
    if (!evaluate(requirement.condition, values)) refuse(requirement, values);
  }
}

Program specialise(const Program& program, const SizeValues& values) {
  TypeSubstitution fixed;
  fixed.sizes.insert(values.begin(), values.end());
  Program result = program;
  for (Requirement& requirement : result.requirements) {
    const Condition left = substitute(requirement.condition, fixed.sizes);
    if (left.isFalse()) refuse(requirement, values);
    requirement.condition = left;
  }
  std::erase_if(result.requirements, [](const Requirement& requirement) { return requirement.condition.isTrue(); });
  std::erase_if(result.sizes, [&](const Symbol& size) { return values.contains(size); });
  for (Parameter& parameter : result.parameters) {
    if (parameter.type) parameter.type = substitute(parameter.type, fixed);
    parameter.size = substitute(parameter.size, fixed.sizes);
  }
  result.body = substitute(program.body, fixed);
  return result;
}

void indexError(const Span& span, const std::string& index, const std::string& length) {
  userError(span, fmt::format("the index {} is outside an array of length {}", index, length));
}

}  // namespace rise
