// Expressions and lines in the syntax that C, OpenCL C and CUDA share.
#pragma once

#include <span>
#include <string>

namespace rise::emit {

/// An expression, and how tightly it binds.
struct Text {
  enum class Binding { Choice, Bits, Comparison, Shift, Sum, Product, Prefix, Tight };

  std::string code;
  Binding binding = Binding::Tight;

  /// In parentheses unless it binds at least so tightly.
  std::string at(Binding needed) const { return binding >= needed ? code : "(" + code + ")"; }
};

Text call(std::string_view function, std::span<const Text> arguments);
Text call(std::string_view function, const Text& argument);
Text infix(const Text& left, std::string_view sign, const Text& right);
Text prefix(std::string_view sign, const Text& operand);
Text converted(std::string_view type, const Text& operand);
Text conditional(const Text& condition, const Text& whenTrue, const Text& whenFalse);

/// Indented lines.
class Lines {
 public:
  void add(std::string_view code);
  /// Starts a block after `head`.
  void open(std::string_view head);
  /// Ends a block, and starts the next after `head`.
  void reopen(std::string_view head);
  void close();
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  int depth_ = 0;
};

}  // namespace rise::emit
