#include "emit/text.hpp"

#include <fmt/core.h>

namespace rise::emit {

using Binding = Text::Binding;

Text call(std::string_view function, std::span<const Text> arguments) {
  std::string code = std::string(function) + "(";
  for (const Text& argument : arguments) code += (&argument == arguments.data() ? "" : ", ") + argument.code;
  return {code + ")"};
}

Text call(std::string_view function, const Text& argument) { return call(function, {&argument, 1}); }

Text infix(const Text& left, std::string_view sign, const Text& right) {
  const auto isOneOf = [&](std::string_view signs) {
    return sign.size() == 1 && signs.find(sign) != std::string_view::npos;
  };
  if (isOneOf("+-"))
    return {fmt::format("{} {} {}", left.at(Binding::Sum), sign, right.at(Binding::Product)), Binding::Sum};
  if (isOneOf("*/%"))
    return {fmt::format("{} {} {}", left.at(Binding::Product), sign, right.at(Binding::Prefix)), Binding::Product};
  const bool onBits = isOneOf("&|^") || sign == "<<" || sign == ">>";
  const Binding operands = onBits ? Binding::Prefix : Binding::Sum;
  return {fmt::format("{} {} {}", left.at(operands), sign, right.at(operands)),
          onBits ? Binding::Bits : Binding::Comparison};
}

Text prefix(std::string_view sign, const Text& operand) {
  return {std::string(sign) + operand.at(Binding::Tight), Binding::Prefix};
}

Text converted(std::string_view type, const Text& operand) { return prefix(fmt::format("({})", type), operand); }

Text conditional(const Text& condition, const Text& whenTrue, const Text& whenFalse) {
  return {fmt::format("{} ? {} : {}", condition.at(Binding::Comparison), whenTrue.at(Binding::Sum),
                      whenFalse.at(Binding::Sum)),
          Binding::Choice};
}

void Lines::add(std::string_view code) { text_ += fmt::format("{:{}}{}\n", "", code.empty() ? 0 : 2 * depth_, code); }

void Lines::open(std::string_view head) {
  add(std::string(head) + " {");
  ++depth_;
}

void Lines::reopen(std::string_view head) {
  --depth_;
  open("} " + std::string(head));
}

void Lines::close() {
  --depth_;
  add("}");
}

}  // namespace rise::emit
