#include "rewrite/separation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/support.hpp"
#include "rewrite/catalogue.hpp"
#include "rewrite/conditions.hpp"
#include "rewrite/placeholders.hpp"
#include "rewrite/properties.hpp"
#include "types/builder.hpp"

namespace rise {
namespace {

using Numbers = std::vector<Scalar>;

/// Appends the term's scalars in row-major order, where it is a constant.
bool readConstant(const Term& written, const Place& place, Numbers& numbers) {
  const Term term = seenThrough(written, place);
  const auto readAll = [&](const std::vector<Term>& parts, Numbers& into) {
    return std::ranges::all_of(parts, [&](const Term& part) { return readConstant(part, place, into); });
  };
  if (term.is(TermKind::Literal)) {
    numbers.push_back(term.value());
    return true;
  }
  if (term.is(TermKind::Array)) return readAll(term.children(), numbers);
  const auto primitive = calledPrimitive(term);
  if (primitive == Primitive::Join) return readConstant(term.argument(), place, numbers);
  Numbers operands;
  if (!primitive || !readAll(partsOf(term), operands)) return false;
  if (primitive == Primitive::Transpose && term.type().element().element().is(TypeKind::Scalar)) {
    const auto rows = static_cast<std::size_t>(term.type().element().length().constant().value_or(0));
    for (std::size_t at = 0; at < operands.size(); ++at) {
      numbers.push_back(operands[at % rows * (operands.size() / rows) + at / rows]);
    }
    return true;
  }
  if (infoOf(*primitive).level != Level::Scalar || !term.type().is(TypeKind::Scalar)) return false;
  numbers.push_back(compute(*primitive, operands, term.type().scalar()));
  return true;
}

Scalar combine(Primitive primitive, const Scalar& left, const Scalar& right) {
  return compute(primitive, std::array{left, right}, left.type());
}

bool isProduct(const Scalar& weight, const Scalar& left, const Scalar& right) {
  if (left.type() != weight.type() || right.type() != weight.type()) return false;
  if (!isFloat(weight.type())) return combine(Primitive::Mul, left, right) == weight;
  // Each factor was rounded when it was written, and so were the weights that it was worked out from.
  constexpr double roundings = 6;
  constexpr std::array precisions = {11, 24, 53};
  const int bits = precisions[static_cast<int>(weight.type()) - static_cast<int>(ScalarType::F16)];
  return std::isfinite(weight.real()) &&
         std::abs(left.real() * right.real() - weight.real()) <= std::ldexp(roundings * std::abs(weight.real()), -bits);
}

bool multiplyTo(const Factors& factors, const Numbers& weights) {
  const auto& [vertical, horizontal] = factors;
  if (weights.size() != vertical.size() * horizontal.size()) return false;
  for (std::size_t at = 0; at < weights.size(); ++at) {
    if (!isProduct(weights[at], vertical[at / horizontal.size()], horizontal[at % horizontal.size()])) return false;
  }
  return true;
}

/// The only factors there can be, up to scale: the row and the column through any weight that is not zero.
Factors factorsOf(const Numbers& weights, std::size_t width) {
  const auto nonZero = std::ranges::find_if(weights, [](const Scalar& weight) { return weight.real() != 0; });
  const std::size_t pivot = nonZero == weights.end() ? 0 : nonZero - weights.begin();
  const auto row = std::span(weights).subspan(pivot / width * width, width);
  const ScalarType type = weights[pivot].type();
  // Weights of 1 cost no multiplication, and integers must divide evenly.
  Scalar scale = nonZero == weights.end() ? Scalar::ofInteger(type, 1) : weights[pivot];
  if (isInteger(type)) {
    const auto magnitude = [](const Scalar& value) {
      const auto bits = static_cast<std::uint64_t>(value.integer());
      return value.real() < 0 ? -bits : bits;
    };
    std::uint64_t divisor = magnitude(scale);
    for (const Scalar& weight : row) divisor = std::gcd(divisor, magnitude(weight));
    scale = Scalar::ofInteger(type, static_cast<std::int64_t>(divisor));
  }
  Factors factors{{}, mapped(row, [&](const Scalar& weight) { return combine(Primitive::Div, weight, scale); })};
  for (std::size_t at = pivot % width; at < weights.size(); at += width) {
    factors.vertical.push_back(combine(Primitive::Div, weights[at], factors.horizontal[pivot % width]));
  }
  return factors;
}

Term dotOf(const Term& left, const Term& right, const Span& span) {
  return ruleLibrary().call("dot", {left, right}, span).term;
}

/// The two arrays whose dot product the term is, or none.
std::vector<Term> operandsOfDot(const Term& term, const Place& place) {
  if (calledPrimitive(term) != Primitive::Reduce || !term.type().is(TypeKind::Scalar)) return {};
  const Term& products = unlabelled(term.argument());
  if (calledPrimitive(products) != Primitive::Map) return {};
  const Term pairs = seenThrough(products.argument(), place);
  if (calledPrimitive(pairs) != Primitive::Zip) return {};
  const std::vector<Term> fold = partsOf(term);
  const Term& function = products.function().argument();
  const Term pair = Term::variable(function.symbol(), function.type().parameter());
  const std::vector<Term> components = {build::fst(pair), build::snd(pair)};
  const bool multiplies = calledPrimitive(function.body()) == Primitive::Mul &&
                          std::ranges::is_permutation(partsOf(function.body()), components);
  const bool sums = calledPrimitive(fold[0].body().body()) == Primitive::Add && neutralElement(fold[0]) == fold[1];
  return multiplies && sums ? partsOf(pairs) : std::vector<Term>();
}

}  // namespace

std::optional<Factors> outerFactors(const Numbers& weights, std::size_t width) {
  Factors factors = factorsOf(weights, width);
  return multiplyTo(factors, weights) ? std::optional(std::move(factors)) : std::nullopt;
}

bool isOuterProduct(const Term& weights, const Term& vertical, const Term& horizontal, const Place& place) {
  Numbers all;
  Factors factors;
  return readConstant(weights, place, all) && readConstant(vertical, place, factors.vertical) &&
         readConstant(horizontal, place, factors.horizontal) && multiplyTo(factors, all);
}

Outcome separateDot(const Term& term, FirstPass first, const Place& place, const KeptNames& kept,
                    const Target& target) {
  using enum Failure::Closeness;
  const std::vector<Term> operands = operandsOfDot(term, place);
  const Span& span = term.span();
  for (std::size_t side = 0; side < operands.size(); ++side) {
    Numbers weights;
    const Term joined = seenThrough(operands[1 - side], place);
    if (calledPrimitive(joined) != Primitive::Join || !readConstant(operands[side], place, weights)) continue;
    const auto width = joined.argument().type().element().length().constant();
    if (!width || weights.empty() || *width == 0) continue;
    if (!mayRegroup(term.type(), target)) return refusal(Blocked, term, "it would regroup a sum of floats");
    auto factors = outerFactors(weights, *width);
    if (!factors) return refusal(Blocked, term, "its weights are not an outer product");

    Placeholders placeholders;
    Term lines = placeholders.add("window", joined.argument());
    if (first == FirstPass::Columns) {
      lines = build::call(Primitive::Transpose, {lines}, span);
      std::swap(factors->vertical, factors->horizontal);
    }
    const auto weigh = [&](const Numbers& numbers, const Term& line) {
      const auto literals = mapped(numbers, [&](const Scalar& number) { return Term::literal(number, span); });
      return dotOf(Term::array(term.type(), literals, span), line, span);
    };
    const Term sums = build::map(lines, [&](const Term& line) { return weigh(factors->horizontal, line); });
    return {placeholders.fill(weigh(factors->vertical, sums), kept)};
  }
  return refusal(Mismatch, term, "it needs the form `dot(join(weights), join(window))`, with constant weights");
}

}  // namespace rise
