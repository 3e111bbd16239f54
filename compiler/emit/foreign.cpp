// No dialect has C's headers, and OpenCL overloads its functions where C does not. So each name from <math.h> or
// <stdint.h> in the body is replaced by one that means in the dialect what it means in C.
#include "emit/foreign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace rise::emit {
namespace {

/// How many floats the function of <math.h> takes, or 0 for a name that is none of those that all dialects have.
int arityOf(std::string_view name) {
  constexpr std::array<std::string_view, 3> byArity = {
      " acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor lgamma log log10 log1p"
      " log2 logb rint round sin sinh sqrt tan tanh tgamma trunc ",
      " atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder ", " fma "};
  const auto* found = std::ranges::find_if(
      byArity, [&](std::string_view names) { return names.find(fmt::format(" {} ", name)) != std::string_view::npos; });
  return found == byArity.end() ? 0 : static_cast<int>(found - byArity.begin()) + 1;
}

std::string translated(Dialect& dialect, const std::string& word) {
  using enum ScalarType;
  const std::map<std::string_view, ScalarType> integers = {{"int8_t", I8},    {"int16_t", I16}, {"int32_t", I32},
                                                           {"int64_t", I64},  {"uint8_t", U8},  {"uint16_t", U16},
                                                           {"uint32_t", U32}, {"uint64_t", U64}};
  if (integers.contains(word)) return dialect.valueType(integers.at(word));
  if (word == "double") return dialect.valueType(F64);
  if (word == "INFINITY") return dialect.infinity().code;
  if (word == "NAN") return dialect.notANumber().code;
  return word;
}

std::string translatedCall(Dialect& dialect, const std::string& word) {
  const bool isSingle = arityOf(word) == 0 && word.ends_with('f');
  const std::string stem = word.substr(0, word.size() - (isSingle ? 1 : 0));
  const int arity = arityOf(stem);
  if (arity == 0) return translated(dialect, word);
  const ScalarType type = isSingle ? ScalarType::F32 : ScalarType::F64;
  const std::string name = dialect.valueType(type);
  return dialect.function(
      name, "c_" + word, listOfParameters(name + " {}", arity),
      fmt::format("{{ return {}({}); }}", dialect.libraryFunction(stem, type), listOfParameters("{}", arity)));
}

std::string translatedBody(Dialect& dialect, std::string_view body) {
  const auto isInWord = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  std::string text;
  while (!body.empty()) {
    const std::string word(body.begin(), std::ranges::find_if_not(body, isInWord));
    if (word.empty()) text += body.front();
    body.remove_prefix(std::max<std::size_t>(word.size(), 1));
    const std::size_t next = body.find_first_not_of(" \t\r\n");
    const bool isCalled = next != std::string_view::npos && body[next] == '(';
    if (!word.empty()) text += isCalled ? translatedCall(dialect, word) : translated(dialect, word);
  }
  return text;
}

}  // namespace

std::string foreignFunction(Dialect& dialect, const ForeignFunction& function) {
  std::string parameters;
  for (const auto& [name, type] : function.parameters)
    parameters += fmt::format("{}{} {}", parameters.empty() ? "" : ", ", dialect.valueType(type), name);
  const std::string result = dialect.valueType(function.result);
  const std::string body = "{" + translatedBody(dialect, function.body) + "}";
  // Two files may each declare one of a name, so the text tells them apart.
  const std::string name =
      fmt::format("foreign_{}_x{:x}", function.symbol.name(), std::hash<std::string>()(result + parameters + body));
  return dialect.function(result, name, parameters, body);
}

}  // namespace rise::emit
