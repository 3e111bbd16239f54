#include "executor/checking/pieces.hpp"

#include <fmt/core.h>

#include "core/support.hpp"
#include "executor/wording.hpp"

namespace rise::checking {
namespace {

using enum ScalarType;

/// Roughly how many scalars one piece may compute beyond its result.
constexpr std::int64_t workBudget = 40;

std::string overElements(const std::string& array, const std::string& body) {
  return fill("map(fun part => $, $)", {body, array});
}

std::vector<std::string> componentNames(const Type& tuple) {
  std::vector<std::string> names;
  while (names.size() < tuple.children().size()) names.push_back(fmt::format("part{}", names.size()));
  return names;
}

/// `(a, (b, c))`
std::string nestedPairs(std::span<const std::string> parts) {
  return parts.size() == 1 ? parts.front() : fill("($, $)", {parts.front(), nestedPairs(parts.subspan(1))});
}

std::string fromPlain(const std::string& text, const Type& type) {
  if (plainType(type) == type) return text;
  if (type.is(TypeKind::Vector)) return fill("asVector($, $)[0]", {toString(type.length()), text});
  if (type.is(TypeKind::Array)) return overElements(text, fromPlain("part", type.element()));
  std::vector<std::string> parts = componentNames(type);
  const std::string pattern = nestedPairs(parts);
  for (std::size_t at = 0; at < parts.size(); ++at) parts[at] = fromPlain(parts[at], type.children()[at]);
  return fill("(let $ = $ in ($))", {pattern, text, joined(parts)});
}

/// The value, behind a check that fails where the test holds.
std::string failingIf(const std::string& test, const std::string& value) { return fill("[$][i64($)]", {value, test}); }

std::string dataOf(Generator& make, const Type& type, const Scope& scope) {
  // The conditions of rules often ask for a neutral element.
  if (type.is(TypeKind::Scalar) && type != Bool && make.random.oneIn(5)) {
    return fill("$$", {make.random.pick({"0", "0", "0", "1"}), toString(type)});
  }
  const Text input = make.random.oneIn(2) ? make.input(type) : std::nullopt;
  const std::string value = input ? *input : make.produce(type, scope);
  return make.random.oneIn(8) ? failingIf(*make.input(Bool), value) : value;
}

std::string functionOf(Generator& make, std::vector<Type> parameters, const Type& result, Duty duty,
                       const Scope& scope) {
  const std::size_t count = parameters.size();
  const bool isOperator = count >= 2 && parameters[count - 1] == result && parameters[count - 2] == result;
  if (isOperator && (duty != Duty::None || make.random.oneIn(3))) {
    using enum Generator::Commutes;
    std::string op = make.associativeOperator(result, duty == Duty::Commutative ? Always : Often);
    for (std::size_t extra = 2; extra < count; ++extra) op = fill("(fun _ => $)", {op});
    return op;
  }
  const bool mayFail = make.random.oneIn(6);
  return make.function(parameters, scope, 1, [&](const std::vector<std::string>& names, const Scope& inner) {
    const auto from = [&](std::size_t at, const Type& type) {
      return make.adapted({names[at], parameters[at]}, type, inner);
    };
    // A function that ignores its parameters would hide most mistakes.
    std::string body = make.random.oneIn(4) ? from(count - 1, result) : make.mixed(names, parameters, result, inner);
    return mayFail ? failingIf(from(make.random.between(0, std::ssize(names) - 1), I32) + " == 1", body) : body;
  });
}

}  // namespace

Type plainType(const Type& type) {
  if (type.isSequence()) return Type::array(type.length(), plainType(type.element()));
  if (!type.is(TypeKind::Tuple)) return type;
  const std::vector<Type>& parts = type.children();
  const Type rest = parts.size() == 2 ? parts[1] : Type::tuple({parts.begin() + 1, parts.end()});
  return Type::tuple({plainType(parts[0]), plainType(rest)});
}

std::string asPlain(const Expression& value) {
  const auto& [text, type] = value;
  if (plainType(type) == type) return text;
  if (type.is(TypeKind::Vector)) return fill("asScalar([$])", {text});
  if (type.is(TypeKind::Array)) return overElements(text, asPlain({"part", type.element()}));
  std::vector<std::string> parts = componentNames(type);
  const std::string pattern = joined(parts);
  for (std::size_t at = 0; at < parts.size(); ++at) parts[at] = asPlain({parts[at], type.children()[at]});
  return fill("(let ($) = $ in $)", {pattern, text, nestedPairs(parts)});
}

std::string pieceOf(Generator& make, const Type& type, Duty duty, int depth) {
  std::vector<Type> parameters;
  Type result = type;
  for (; result.is(TypeKind::Function); result = Type(result.result())) parameters.push_back(result.parameter());
  const Scope scope{.depth = depth, .budget = workBudget + make.countOf(result)};
  if (parameters.empty()) return fromPlain(dataOf(make, plainType(type), scope), type);

  const std::vector<Type> plain = mapped(parameters, plainType);
  std::string function = functionOf(make, plain, plainType(result), duty, scope);
  if (plain == parameters && plainType(result) == result) return function;
  std::vector<std::string> names;
  std::vector<std::string> arguments;
  for (const Type& parameter : parameters) {
    names.push_back(fmt::format("given{}", names.size()));
    arguments.push_back(asPlain({names.back(), parameter}));
  }
  return fill("(fun $ => $)", {joined(names, " "), fromPlain(fill("$($)", {function, joined(arguments)}), result)});
}

}  // namespace rise::checking
