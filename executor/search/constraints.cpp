#include "executor/search/constraints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "core/support.hpp"
#include "executor/wording.hpp"
#include "interpreter/interpreter.hpp"
#include "syntax/parser.hpp"

namespace rise {
namespace {

/// The parameters of `auto` have a dot in their names.
std::string asIdentifier(const std::string& name) { return boost::replace_all_copy(name, ".", "_"); }

}  // namespace

Constraints::Constraints(std::span<const std::string> conditions, std::vector<std::string> parameters,
                         const SizeValues& sizes, const Target& target)
    : parameters_(std::move(parameters)) {
  ParameterValues constants = {{"workGroupSize", target.workGroupSize},
                               {"localMemoryBytes", target.localMemoryBytes},
                               {"computeUnits", target.computeUnits}};
  for (const auto& [size, value] : sizes) constants[size.name()] = value;
  std::string head;
  for (const auto& [name, value] : constants) head += fmt::format("def {} = {}i64\n", name, value);
  head +=
      fmt::format("def constraint({}): bool = ",
                  joined(mapped(parameters_, [](const std::string& name) { return asIdentifier(name) + ": i64"; })));
  if (parameters_.empty()) boost::replace_last(head, "()", "");

  for (const std::string& condition : conditions) {
    std::string text = condition;
    for (const std::string& name : parameters_) boost::replace_all(text, name, asIdentifier(name));
    parseExpression(std::make_shared<const Source>(Source{"--constraint", text}));
    try {
      programs_.push_back(Module::fromSource({"--constraint", head + text}).entry("constraint"));
    } catch (Diagnostic& error) {
      // The user wrote only the condition.
      const auto inCondition = [&](std::size_t offset) {
        return static_cast<std::uint32_t>(std::clamp(offset, head.size(), head.size() + text.size()) - head.size());
      };
      error.span = {std::make_shared<const Source>(Source{"--constraint", condition}), inCondition(error.span.begin),
                    inCondition(error.span.end)};
      throw;
    }
  }
}

bool Constraints::holdFor(const ParameterValues& values) const {
  if (programs_.empty()) return true;
  const std::vector<Tensor> inputs = mapped(parameters_, [&](const std::string& name) {
    Tensor input = Tensor::zeros(ScalarType::I64, {});
    input.set(0, Scalar::ofInteger(ScalarType::I64, values.at(name)));
    return input;
  });
  return std::ranges::all_of(
      programs_, [&](const Program& program) { return interpret(program, {}, inputs).front().at(0).integer() != 0; });
}

}  // namespace rise
