#include "syntax/literal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "syntax/parser.hpp"

namespace rise {
namespace {

template <class Number, class... Base>
std::optional<Number> readWhole(std::string_view text, Base... base) {
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string_view withoutSign(std::string_view text) { return text.substr(text.starts_with('-') ? 1 : 0); }

bool isHexadecimal(std::string_view text) { return withoutSign(text).starts_with("0x"); }

std::optional<std::uint64_t> magnitudeOf(std::string_view text) {
  const auto digits = withoutSign(text);
  return isHexadecimal(text) ? readWhole<std::uint64_t>(digits.substr(2), 16) : readWhole<std::uint64_t>(digits);
}

std::optional<Scalar> integerValue(std::string_view text, ScalarType type) {
  const auto magnitude = magnitudeOf(text);
  const bool negative = text.starts_with('-');
  const auto bound = negative ? 0 - static_cast<std::uint64_t>(Scalar::lowest(type).integer())
                              : static_cast<std::uint64_t>(Scalar::highest(type).integer());
  if (!magnitude || *magnitude > bound) return std::nullopt;
  return Scalar::ofInteger(type, static_cast<std::int64_t>(negative ? 0 - *magnitude : *magnitude));
}

std::optional<Scalar> floatValue(std::string_view text, ScalarType type) {
  auto value = readWhole<double>(text);
  if (const auto magnitude = magnitudeOf(text); magnitude && isHexadecimal(text)) {
    value = static_cast<double>(*magnitude) * (text.starts_with('-') ? -1 : 1);
  }
  if (!value) return std::nullopt;
  // Going through a double would round twice.
  const auto single = type == ScalarType::F32 ? readWhole<float>(text) : std::nullopt;
  const Scalar result = Scalar::ofFloat(type, single ? *single : *value);
  if (std::isinf(result.real()) && !std::isinf(*value)) return std::nullopt;
  return result;
}

Scalar elementOf(const ast::Node& node, ScalarType type) {
  if (node.kind == ast::Kind::Bool) return Scalar::ofBool(node.text == "true").castTo(type);
  const bool negated = node.kind == ast::Kind::Unary && node.text == "-";
  const ast::Node& magnitude = negated ? node.children[0] : node;
  const auto numeral = magnitude.isName("inf") || magnitude.isName("nan")
                           ? Numeral{(negated ? "-" : "") + magnitude.text, {}}
                           : Numeral::of(node);
  if (!numeral) userError(node.span, "expected a number, 'true' or 'false'");
  if (const auto value = numeral->as(type)) return *value;
  // `2.0` and `1e3` are whole numbers too, as long as a double tells each from its neighbours.
  if (const auto real = numeral->as(ScalarType::F64); real && !isFloat(type) && std::abs(real->real()) < 0x1p53) {
    if (const Scalar value = real->castTo(type); value.real() == real->real()) return value;
  }
  userError(node.span, fmt::format("{} does not fit in {}", ast::textOf(node), nameOf(type)));
}

void collectElements(const ast::Node& node, std::span<const std::int64_t> shape, ScalarType type,
                     std::vector<Scalar>& elements) {
  if (shape.empty()) {
    elements.push_back(elementOf(node, type));
    return;
  }
  if (node.kind != ast::Kind::Array || std::ssize(node.children) != shape[0]) {
    userError(node.span, fmt::format("expected an array of length {}, like the first one", shape[0]));
  }
  for (const ast::Node& child : node.children) collectElements(child, shape.subspan(1), type, elements);
}

}  // namespace

std::optional<Numeral> Numeral::of(const ast::Node& node) {
  const bool negated = node.kind == ast::Kind::Unary && node.text == "-";
  const ast::Node& number = negated ? node.children[0] : node;
  if (number.kind != ast::Kind::Number) return std::nullopt;

  const bool hexadecimal = isHexadecimal(number.text);
  const auto length = number.text.find_first_of(hexadecimal ? "iu" : "iuf");
  Numeral result{(negated ? "-" : "") + number.text.substr(0, length), {}};
  if (length != std::string::npos) result.suffix = scalarTypeNamed(number.text.substr(length));
  double ignored = 0;
  const char* end = result.text.data() + result.text.size();
  const bool wellFormed =
      hexadecimal ? magnitudeOf(result.text).has_value() : std::from_chars(result.text.data(), end, ignored).ptr == end;
  if (!wellFormed || (length != std::string::npos && !result.suffix)) {
    userError(number.span, fmt::format("'{}' is not a number", number.text),
              {"numbers look like 1, 2.5, 1e-7, 0xff, 200u8 or 0.1f64"});
  }
  return result;
}

bool Numeral::isInteger() const {
  return isHexadecimal(text) || withoutSign(text).find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<Scalar> Numeral::as(ScalarType type) const {
  if (type == ScalarType::Bool) return std::nullopt;
  return isFloat(type) ? floatValue(text, type) : integerValue(text, type);
}

Tensor parseLiteral(const std::shared_ptr<const Source>& source, ScalarType type) {
  const ast::Node root = parseExpression(source);
  std::vector<std::int64_t> shape;
  for (const ast::Node* node = &root; node != nullptr && node->kind == ast::Kind::Array;) {
    shape.push_back(std::ssize(node->children));
    node = node->children.empty() ? nullptr : node->children.data();
  }
  std::vector<Scalar> elements;
  collectElements(root, shape, type, elements);
  Tensor tensor = Tensor::zeros(type, shape);
  for (std::size_t position = 0; position < elements.size(); ++position) tensor.set(position, elements[position]);
  return tensor;
}

}  // namespace rise
