// An entry point with everything that it uses expanded into its body.
#pragma once

#include "core/facts.hpp"
#include "core/term.hpp"

namespace rise {

/// What a program needs of its sizes. One that stands under an `if` on sizes includes that in its condition.
struct Requirement {
  Condition condition;
  Span span;
  /// Completes an error message: "split(4) needs a length that 4 divides".
  std::string reason;
};

struct Parameter {
  Symbol symbol;
  /// A scalar or an array of scalars; no type for a `nat`, whose value is `size`.
  Type type;
  /// The size variable that is `symbol`, or the constant that it has been fixed to.
  Size size;
  Span span;
};

struct Program {
  std::string name;
  std::vector<Parameter> parameters;
  /// The size variables not yet fixed, those of `nat` parameters included.
  std::vector<Symbol> sizes;
  Term body;
  /// Rewriting changes the body and keeps these, so no rewrite narrows or widens what the program accepts.
  std::vector<Requirement> requirements;

  /// The requirements, as what may be taken for granted in the body.
  Facts facts() const;
};

/// Throws a diagnostic that names the first requirement that these sizes break, and their values.
void checkRequirements(std::span<const Requirement> requirements, const SizeValues& values);

/// The program with some sizes fixed. Throws as `checkRequirements` does where that breaks a requirement.
Program specialise(const Program& program, const SizeValues& values);

/// The error for an index outside its array, in the same words from every target.
[[noreturn]] void indexError(const Span& span, const std::string& index, const std::string& length);

}  // namespace rise
