#include "types/signature.hpp"

#include <fmt/core.h>

#include <ranges>

#include "core/index_arithmetic.hpp"
#include "core/support.hpp"
#include "syntax/parser.hpp"

namespace rise {
namespace {

class SignatureReader {
 public:
  Signature read(const PrimitiveInfo& info) {
    const auto text =
        fmt::format("def it{} = {}", info.signature, info.requirement.empty() ? "true" : info.requirement);
    const auto declaration = parseFile(std::make_shared<Source>(Source{std::string(info.name), text})).at(0);
    for (const ast::Node& parameter : declaration.parameters) {
      const ast::Node& type = *parameter.annotation();
      if (type.isName("space")) {
        signature_.takesSpace = true;
      } else if (type.isName("nat")) {
        signature_.sizes.push_back(variable(parameter.bare()));
      } else {
        signature_.parameters.push_back(readType(type));
      }
    }
    signature_.result = readType(declaration.resultType.value());
    signature_.type = curried(signature_.parameters, signature_.result);
    readNeeds(declaration.body);
    signature_.length = variables_["n"];
    signature_.index = variables_["index"];
    return signature_;
  }

 private:
  Symbol variable(const ast::Node& name) {
    return variables_.try_emplace(name.text, Symbol::fresh(name.text)).first->second;
  }

  Size readSize(const ast::Node& node) {
    if (node.kind == ast::Kind::Number) return std::stoll(node.text);
    if (node.kind == ast::Kind::Name) return Size(variable(node));
    const Size left = readSize(node.children[0]);
    return sizeArithmetic(primitiveSpelled(node.text).value(), left, readSize(node.children[1])).value();
  }

  Type readType(const ast::Node& node) {
    const auto& parts = node.children;
    if (node.kind == ast::Kind::Name) {
      const auto scalar = scalarTypeNamed(node.text);
      return scalar ? Type(*scalar) : Type::variable(variable(node));
    }
    if (node.kind == ast::Kind::Tuple) return Type::tuple(mapped(parts, [&](auto& part) { return readType(part); }));
    const Type second = readType(parts[1]);
    if (node.kind == ast::Kind::Index) return Type::vector(readSize(parts[2]), second);
    return node.isBinary(".") ? Type::array(readSize(parts[0]), second) : Type::function(readType(parts[0]), second);
  }

  void readNeeds(const ast::Node& node) {
    if (node.isBinary("&&")) {
      for (const ast::Node& part : node.children) readNeeds(part);
    } else if (node.kind == ast::Kind::Binary) {
      const auto condition =
          indexComparison(primitiveSpelled(node.text).value(), readSize(node.children[0]), readSize(node.children[1]));
      signature_.needs.push_back({condition.value(), std::string(ast::textOf(node))});
    }
  }

  Signature signature_;
  std::map<std::string, Symbol> variables_;
};

}  // namespace

const Signature& signatureOf(Primitive primitive) {
  static const auto signatures =
      mapped(primitives(), [](const PrimitiveInfo& info) { return SignatureReader().read(info); });
  return signatures[static_cast<std::size_t>(primitive)];
}

Type curried(std::span<const Type> parameters, Type result) {
  for (const Type& parameter : std::views::reverse(parameters)) result = Type::function(parameter, result);
  return result;
}

std::vector<Type> parametersOf(const Type& function) {
  std::vector<Type> parameters;
  for (const Type* rest = &function; rest->is(TypeKind::Function); rest = &rest->result()) {
    parameters.push_back(rest->parameter());
  }
  return parameters;
}

const Type& finalResultOf(const Type& function) {
  return function.is(TypeKind::Function) ? finalResultOf(function.result()) : function;
}

std::optional<Primitive> primitiveSpelled(std::string_view spelling) {
  static const auto table = [] {
    std::map<std::string_view, Primitive> result = {
        {"+", Primitive::Add}, {"-", Primitive::Sub}, {"*", Primitive::Mul}, {"/", Primitive::Div}};
    for (const PrimitiveInfo& info : primitives()) result.emplace(info.name, info.primitive);
    return result;
  }();
  const auto found = table.find(spelling);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Size> sizeArithmetic(Primitive primitive, const Size& left, const Size& right) {
  switch (primitive) {
    case Primitive::Add: return left + right;
    case Primitive::Sub: return left - right;
    case Primitive::Mul: return left * right;
    case Primitive::Div: return left / right;
    case Primitive::Rem: return left % right;
    case Primitive::Min: return min(left, right);
    case Primitive::Max: return max(left, right);
    default: return std::nullopt;
  }
}

}  // namespace rise
