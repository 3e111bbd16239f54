#include "executor/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/support.hpp"
#include "executor/files/input.hpp"
#include "executor/size_solver.hpp"
#include "executor/wording.hpp"

namespace rise {
namespace {

/// Refuses sizes that the program does not accept, or whose results could not exist.
void checkSizes(const Program& program, const SizeValues& sizes) {
  checkRequirements(program.requirements, sizes);
  for (const Leaf& result : leavesOf(program.body.type())) shapeOf(result, sizes);
}

}  // namespace

void addNamedSize(NamedSizes& sizes, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  const char* const end = assignment.data() + assignment.size();
  std::int64_t value = -1;
  if (equals == 0 || equals == std::string::npos || std::from_chars(&assignment[equals + 1], end, value).ptr != end ||
      value < 0) {
    throw Diagnostic(Fault::Usage, {},
                     fmt::format("'{}' is not a name and a natural number below 2^63, as in n=1024", assignment));
  }
  const auto& [name, first] = *sizes.emplace(assignment.substr(0, equals), value).first;
  if (first != value)
    throw Diagnostic(Fault::Usage, {}, fmt::format("{} is given as both {} and {}", name, first, value));
}

SizeValues sizesNamed(const Program& program, const NamedSizes& sizes) {
  SizeValues values;
  for (const auto& [name, value] : sizes) {
    const auto size = std::ranges::find(program.sizes, name, &Symbol::name);
    if (size == program.sizes.end()) {
      const std::string names = joined(mapped(program.sizes, [](const Symbol& symbol) { return symbol.name(); }));
      userError({}, fmt::format("{} has no size named '{}'", program.name, name),
                {names.empty() ? "it has no sizes to choose" : "its sizes are " + names});
    }
    values[*size] = value;
  }
  return values;
}

void checkInputCount(const Program& program, std::size_t given) {
  if (given == program.parameters.size()) return;
  std::vector<std::string> hints;
  if (!program.parameters.empty()) {
    hints.push_back("its parameters are " + joined(mapped(program.parameters, describe)));
  }
  userError(
      {},
      fmt::format("{} takes {}, but was given {}", program.name, counted(program.parameters.size(), "input"), given),
      hints);
}

SizeValues sizesOf(const Program& program, std::span<const Tensor> values, const SizeValues& fixed) {
  checkInputCount(program, values.size());
  SizeValues sizes = solveSizes(program, values, fixed);
  checkSizes(program, sizes);
  return sizes;
}

Arguments bindArguments(const Program& program, std::vector<Tensor> values, const SizeValues& fixed) {
  Arguments arguments{sizesOf(program, values, fixed), {}};
  for (std::size_t index = 0; index < values.size(); ++index) {
    const Parameter& parameter = program.parameters[index];
    if (!parameter.type) continue;
    const Leaf leaf = leavesOf(parameter.type).front();
    values[index].shape = shapeOf(leaf, arguments.sizes);
    arguments.inputs.push_back(
        converted(std::move(values[index]), leaf.type, "the input for " + parameter.symbol.name()));
  }
  return arguments;
}

Arguments readArguments(const Program& program, std::span<const std::string> words, const SizeValues& fixed,
                        const std::filesystem::path& folder) {
  checkInputCount(program, words.size());
  std::vector<Tensor> values;
  values.reserve(words.size());
  for (std::size_t index = 0; index < words.size(); ++index) {
    values.push_back(readInput(words[index], program.parameters[index], folder));
  }
  return bindArguments(program, std::move(values), fixed);
}

Arguments randomArguments(const Program& program, const SizeValues& sizes, std::optional<RandomRange> range) {
  std::vector<std::string> missing;
  for (const Symbol& size : program.sizes) {
    if (!sizes.contains(size)) missing.push_back(size.name());
  }
  if (!missing.empty()) {
    userError({}, "random inputs need a value for " + joined(missing),
              {fmt::format("give each size, as in --size {}=1024", missing.front())});
  }
  checkSizes(program, sizes);
  Arguments arguments{sizes, {}};
  std::mt19937_64 generator;
  for (const Parameter& parameter : program.parameters) {
    if (!parameter.type) continue;
    const Leaf leaf = leavesOf(parameter.type).front();
    arguments.inputs.push_back(randomTensor(leaf.type, shapeOf(leaf, sizes), range, generator));
  }
  return arguments;
}

std::vector<std::int64_t> shapeOf(const Leaf& leaf, const SizeValues& sizes) {
  const Tensor array{leaf.type, mapped(leaf.shape, [&](const Size& length) { return evaluate(length, sizes); }), {}};
  if (std::ranges::any_of(array.shape, [](std::int64_t length) { return length < 0; })) {
    userError({}, fmt::format("these sizes call for a {}, and no length can be negative", typeOf(array)));
  }
  if (!bytesOf(array.type, array.shape)) {
    throw Diagnostic(Fault::Limit, {}, fmt::format("a {} is too large for any memory", typeOf(array)));
  }
  return array.shape;
}

}  // namespace rise
