#include "syntax/tree_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "syntax/parser.hpp"

namespace rise {
namespace {

bool isAscii(char character) { return static_cast<unsigned char>(character) < 0x80; }

bool bindsRightward(std::string_view symbol) { return symbol == "." || symbol == "->"; }

}  // namespace

bool isNameCharacter(char character) {
  return character == '_' || (isAscii(character) && std::isalnum(character) != 0);
}

int precedenceOf(std::string_view binaryOperator) {
  static constexpr auto levels = std::to_array<std::array<std::string_view, 6>>({
      {";"},
      {"<+"},
      {"@"},
      {"->"},
      {"|>"},
      {">>"},
      {"||"},
      {"&&"},
      {"==", "!=", "<", "<=", ">", ">="},
      {"+", "-"},
      {"*", "/", "%"},
      {"."},
  });
  const auto* level = std::ranges::find_if(
      levels, [&](const auto& symbols) { return std::ranges::find(symbols, binaryOperator) != symbols.end(); });
  return static_cast<int>(level - levels.begin()) + 1;
}

Span TreeBuilder::spanOf(Position from, Position to) const {
  return {source_, static_cast<std::uint32_t>(from - begin()), static_cast<std::uint32_t>(to - begin())};
}

void TreeBuilder::expected(std::string_view what, Position position) const {
  if (position == end()) userError(spanOf(tokenEnd_, tokenEnd_), fmt::format("expected {}, but the text ends", what));
  if (!isAscii(*position) || std::iscntrl(*position) != 0) {
    userError(spanOf(position, position + 1), fmt::format("expected {}, but found a character that RISE lacks", what),
              {"the text must be UTF-8, and ASCII outside comments and strings"});
  }
  const Position stop = std::max(std::find_if_not(position, end(), isNameCharacter), position + 1);
  const std::string_view found(position, stop);
  // What is missing before the next declaration is missing at the end of this one.
  const bool startsDeclaration = found == "def" || found == "rule" || found == "strategy" || found == "import";
  userError(startsDeclaration ? spanOf(tokenEnd_, tokenEnd_) : spanOf(position, stop),
            fmt::format("expected {}, but found {}'{}'", what, isReserved(found) ? "the keyword " : "", found));
}

void TreeBuilder::enter(Position position) {
  if (++nesting_ <= nestingLimit) return;
  throw Diagnostic(Fault::Limit, spanOf(position, position),
                   fmt::format("this is nested deeper than the limit of {} levels", nestingLimit),
                   {"name the inner parts with 'let' or 'def'"});
}

void TreeBuilder::Entry::adopt(Entry child) {
  depth = std::max(depth, child.depth + 1);
  if (depth > chainLimit) {
    throw Diagnostic(Fault::Limit, node.span,
                     fmt::format("this chain is longer than the limit of {} steps", chainLimit));
  }
  node.span.begin = std::min(node.span.begin, child.node.span.begin);
  node.span.end = std::max(node.span.end, child.node.span.end);
  node.children.push_back(std::move(child.node));
}

void TreeBuilder::pushLeaf(ast::Kind kind, Position from, Position to) {
  const int quotes = kind == ast::Kind::String ? 1 : 0;
  stack_.push_back({{kind, spanOf(from, to), std::string(from + quotes, to - quotes), {}}});
}

ast::Node TreeBuilder::pop() {
  ast::Node node = std::move(stack_.back().node);
  stack_.pop_back();
  return node;
}

std::vector<ast::Node> TreeBuilder::popAbove(std::size_t height) {
  std::vector<ast::Node> nodes;
  for (Entry& entry : std::span(stack_).subspan(height)) nodes.push_back(std::move(entry.node));
  stack_.resize(height);
  return nodes;
}

void TreeBuilder::reduce(ast::Kind kind, std::size_t height, Position from) {
  auto children = std::span(stack_).subspan(height);
  Entry parent{{kind, spanOf(from, tokenEnd_), {}, {}}};
  if (kind == ast::Kind::Tuple && children.size() == 1) {
    children[0].node.span = parent.node.span;
    return;
  }
  if (kind == ast::Kind::Unary) {
    parent.node.text = children[0].node.text;
    children = children.subspan(1);
  }
  parent.node.children.reserve(children.size());
  for (Entry& child : children) parent.adopt(std::move(child));
  stack_.resize(height);
  stack_.push_back(std::move(parent));
}

void TreeBuilder::reduceOperators(std::size_t height) {
  // Operators wait here with their left operands, loosest first.
  std::vector<Entry> waiting;
  Entry operand = std::move(stack_[height]);
  const auto completeDownTo = [&](int precedence) {
    for (; !waiting.empty() && precedenceOf(waiting.back().node.text) >= precedence; waiting.pop_back()) {
      waiting.back().adopt(std::move(operand));
      operand = std::move(waiting.back());
    }
  };
  for (std::size_t next = height + 1; next < stack_.size(); next += 2) {
    Entry& symbol = stack_[next];
    completeDownTo(precedenceOf(symbol.node.text) + (bindsRightward(symbol.node.text) ? 1 : 0));
    symbol.adopt(std::move(operand));
    waiting.push_back(std::move(symbol));
    operand = std::move(stack_[next + 1]);
  }
  completeDownTo(0);
  stack_.resize(height);
  stack_.push_back(std::move(operand));
}

void TreeBuilder::reduceHeads(std::size_t height) {
  for (; stack_.size() > height + 1; stack_.pop_back()) stack_[stack_.size() - 2].adopt(std::move(stack_.back()));
}

}  // namespace rise
