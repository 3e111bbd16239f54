// The stack of finished nodes on which the grammar builds its tree. It keeps the limits of syntax/parser.hpp.
#pragma once

#include "syntax/ast.hpp"

namespace rise {

class TreeBuilder {
 public:
  /// A place in the source's text.
  using Position = const char*;

  explicit TreeBuilder(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

  Position begin() const { return source_->text.data(); }
  Position end() const { return begin() + source_->text.size(); }
  Span spanOf(Position from, Position to) const;
  /// Nodes end with their last token, not with the blanks after it.
  void endToken(Position position) { tokenEnd_ = position; }
  [[noreturn]] void expected(std::string_view what, Position position) const;

  void enter(Position position);
  void leave() { --nesting_; }

  std::size_t height() const { return stack_.size(); }
  void pushLeaf(ast::Kind kind, Position from, Position to);
  ast::Node pop();
  std::vector<ast::Node> popAbove(std::size_t height);
  /// Where the node at this height begins.
  Position startOf(std::size_t height) const { return begin() + stack_[height].node.span.begin; }

  /// Makes the nodes above `height` the children of a new one. A tuple of one is its component, and a unary node
  /// takes its first child's text in place of that child.
  void reduce(ast::Kind kind, std::size_t height, Position from);
  /// Makes one tree of the operands and childless operators that alternate above `height`.
  void reduceOperators(std::size_t height);
  /// Nests `let`s or `if`s that each lack their last child, and the one node after them, from the right.
  void reduceHeads(std::size_t height);

 private:
  struct Entry {
    ast::Node node;
    int depth = 1;

    void adopt(Entry child);
  };

  std::shared_ptr<const Source> source_;
  std::vector<Entry> stack_;
  Position tokenEnd_ = begin();
  int nesting_ = 0;
};

}  // namespace rise
