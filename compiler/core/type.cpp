#include "core/type.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"

namespace rise {

struct Type::Node {
  TypeKind kind;
  ScalarType scalar = ScalarType::Bool;
  Size length;
  Symbol symbol;
  std::vector<Type> children;
  bool hasVariables = false;
};

Type::Type(Node node) {
  node.hasVariables = node.symbol || !node.length.constant() || std::ranges::any_of(node.children, &Type::hasVariables);
  node_ = std::make_shared<const Node>(std::move(node));
}

Type::Type(ScalarType scalar) {
  static const auto shared =
      mapped(scalarTypes, [](ScalarType type) { return Type(Node{.kind = TypeKind::Scalar, .scalar = type}); });
  node_ = shared[static_cast<std::size_t>(scalar)].node_;
}

Type Type::array(const Size& length, const Type& element) {
  return Type(Node{.kind = TypeKind::Array, .length = length, .children = {element}});
}

Type Type::vector(const Size& lanes, const Type& element) {
  return Type(Node{.kind = TypeKind::Vector, .length = lanes, .children = {element}});
}

Type Type::tuple(std::vector<Type> components) {
  return Type(Node{.kind = TypeKind::Tuple, .children = std::move(components)});
}

Type Type::function(const Type& parameter, const Type& result) {
  return Type(Node{.kind = TypeKind::Function, .children = {parameter, result}});
}

Type Type::variable(const Symbol& symbol) { return Type(Node{.kind = TypeKind::Variable, .symbol = symbol}); }

TypeKind Type::kind() const { return node_->kind; }
ScalarType Type::scalar() const { return node_->scalar; }
const Size& Type::length() const { return node_->length; }
const Symbol& Type::symbol() const { return node_->symbol; }
const std::vector<Type>& Type::children() const { return node_->children; }
bool Type::hasVariables() const { return node_->hasVariables; }

bool Type::operator==(const Type& other) const {
  if (node_ == other.node_) return true;
  return node_ && other.node_ && kind() == other.kind() && scalar() == other.scalar() && symbol() == other.symbol() &&
         length() == other.length() && children() == other.children();
}

Type Type::rebuilt(const Size& length, std::vector<Type> children) const {
  if (is(TypeKind::Scalar) || is(TypeKind::Variable)) return *this;
  return Type(Node{.kind = kind(), .length = isSequence() ? length : 0, .children = std::move(children)});
}

Type substitute(const Type& type, const TypeSubstitution& substitution) {
  if (!type.hasVariables()) return type;
  if (type.is(TypeKind::Variable)) {
    const auto found = substitution.types.find(type.symbol());
    return found == substitution.types.end() ? type : found->second;
  }
  return type.rebuilt(substitute(type.length(), substitution.sizes),
                      mapped(type.children(), [&](const Type& child) { return substitute(child, substitution); }));
}

void collectVariables(const Type& type, std::set<Symbol>& variables) {
  if (!type.hasVariables()) return;
  collectVariables(type.length(), variables);
  for (const Type& child : type.children()) collectVariables(child, variables);
}

bool sameStructure(const Type& left, const Type& right) {
  if (&left.children() == &right.children()) return true;
  return left.kind() == right.kind() && left.scalar() == right.scalar() && left.symbol() == right.symbol() &&
         std::ranges::equal(left.children(), right.children(), sameStructure);
}

bool isData(const Type& type) { return !type.is(TypeKind::Function) && std::ranges::all_of(type.children(), isData); }

bool isScalarTuple(const Type& type) {
  return type.is(TypeKind::Scalar) || (type.is(TypeKind::Tuple) && std::ranges::all_of(type.children(), isScalarTuple));
}

std::vector<Leaf> leavesOf(const Type& type) {
  if (type.is(TypeKind::Scalar)) return {{type.scalar(), {}}};
  std::vector<Leaf> leaves;
  for (const Type& child : type.children()) {
    for (Leaf& leaf : leavesOf(child)) {
      if (type.isSequence()) leaf.shape.insert(leaf.shape.begin(), type.length());
      leaves.push_back(std::move(leaf));
    }
  }
  return leaves;
}

std::string toString(const Type& type, const Namer& namer) {
  const auto operand = [&](const Type& part) {
    return part.is(TypeKind::Function) ? "(" + toString(part, namer) + ")" : toString(part, namer);
  };
  switch (type.kind()) {
    case TypeKind::Scalar: return std::string(nameOf(type.scalar()));
    case TypeKind::Variable: return namer ? namer(type.symbol()) : type.symbol().name();
    case TypeKind::Vector: return fmt::format("vec[{}, {}]", operand(type.element()), toString(type.length(), namer));
    case TypeKind::Function: return operand(type.parameter()) + " -> " + toString(type.result(), namer);
    case TypeKind::Array: {
      std::string length = toString(type.length(), namer);
      if (std::erase(length, ' ') > 0 || length.starts_with('-')) length = "(" + length + ")";
      return length + "." + operand(type.element());
    }
    case TypeKind::Tuple: break;
  }
  std::string text;
  for (const Type& component : type.children()) text += (text.empty() ? "" : ", ") + toString(component, namer);
  return "(" + text + ")";
}

}  // namespace rise
