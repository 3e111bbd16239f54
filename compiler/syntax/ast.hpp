// The syntax tree. Expressions, patterns, types and strategies are all made of one kind of node.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"

namespace rise::ast {

enum class Kind {
  Name,       ///< `text`; a pattern variable's begins with `?`
  Number,     ///< `text`, with its suffix and with no sign
  Bool,       ///< `text` is `true` or `false`
  String,     ///< `text`, without its quotes; or a foreign function's C, without its braces
  Unary,      ///< `text` is `-` or `!`. Children: the operand
  Binary,     ///< `text` is the operator: also `.` and `->` in types, and `;`, `<+` and `@` in strategies
  Call,       ///< Children: the function, then the arguments
  Index,      ///< Children: the array and the index. In a type: `vec`, the element and the lanes
  Tuple,      ///< Children: two or more components
  Array,      ///< Children: the elements
  Annotated,  ///< Children: an expression or a pattern, and its type
  Lambda,     ///< Children: the parameters' patterns, then the body
  Let,        ///< Children: the pattern, its value, the body
  If,         ///< Children: condition, then, else
};

/// A pattern is a `Name`, or a `Tuple` or an `Annotated` of patterns. A strategy is a `Name`, a `Call` of one, or a
/// `Binary`; its arguments are strategies, size arithmetic and strings.
struct Node {
  Kind kind = Kind::Name;
  Span span;
  std::string text;
  std::vector<Node> children;

  bool isName(std::string_view name) const { return kind == Kind::Name && text == name; }
  bool isBinary(std::string_view symbol) const { return kind == Kind::Binary && text == symbol; }
  /// The pattern or expression without its annotation.
  const Node& bare() const { return kind == Kind::Annotated ? children[0] : *this; }
  /// The annotation's type, or null.
  const Node* annotation() const { return kind == Kind::Annotated ? &children[1] : nullptr; }
};

enum class DeclarationKind { Definition, Import, Rule, Strategy, Sketch };

struct Declaration {
  DeclarationKind kind = DeclarationKind::Definition;
  /// An import's is the path.
  std::string name;
  /// Of the name.
  Span span;
  /// Patterns. Those of a rule, a strategy or a sketch are names, with or without an annotation.
  std::vector<Node> parameters;
  /// A definition's value, a strategy's or a sketch's expression, or a rule's left side.
  Node body;
  std::optional<Node> resultType;
  /// Of a rule.
  Node right;
  std::optional<Node> condition;
};

inline std::string_view textOf(const Span& span) {
  return std::string_view(span.source->text).substr(span.begin, span.end - span.begin);
}
inline std::string_view textOf(const Node& node) { return textOf(node.span); }

}  // namespace rise::ast
