// From text to syntax trees. Each function throws a diagnostic with the place and what was expected there.
#pragma once

#include "syntax/ast.hpp"

namespace rise {

/// How deep brackets, functions and branches may nest.
inline constexpr int nestingLimit = 1000;
/// How long a chain of operators, `let`s or `else if`s may be, together with whatever it stands in.
inline constexpr int chainLimit = 20000;

std::vector<ast::Declaration> parseFile(const std::shared_ptr<const Source>& source);
ast::Node parseExpression(const std::shared_ptr<const Source>& source);
ast::Node parseStrategy(const std::shared_ptr<const Source>& source);

bool isNameCharacter(char character);
/// Whether the word cannot be a name.
bool isReserved(std::string_view word);

/// Higher binds tighter; unary operators bind tighter than any of these.
int precedenceOf(std::string_view binaryOperator);

}  // namespace rise
