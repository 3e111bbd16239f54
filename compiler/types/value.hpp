// What expressions evaluate to while they are expanded. Data is a term; functions exist only here.
#pragma once

#include "core/term.hpp"
#include "types/checked.hpp"

namespace rise::expansion {

struct Partial;

/// A number that is wanted as a vector, and learns how many lanes it has from the vector that it meets.
struct Splat {
  Term scalar;
};

struct Value {
  /// A tuple is a vector of values while some component is no term. A slot of a type variable holds a type.
  std::variant<std::monostate, Term, Splat, std::vector<Value>, std::shared_ptr<const Partial>, AddressSpace, Type>
      form;

  template <class Form>
  const Form* as() const {
    return std::get_if<Form>(&form);
  }
};
using Values = std::vector<Value>;
using FunctionValue = std::shared_ptr<const Partial>;

/// Where a function is evaluated.
struct Context {
  struct Frame* parent = nullptr;
  std::shared_ptr<const Grounding> grounding;
  /// The user's call, which stands in for every place in library code.
  std::optional<Span> site;
};

struct Frame {
  Context context;
  Values slots;

  const Span& placeOf(const Span& span) const { return context.site ? *context.site : span; }
};

struct Closure {
  const checked::Function* function;
  Context context;
};

struct Composition {
  Value first;
  Value second;
};

/// An `if` between two functions.
struct Choice {
  Term test;
  Value whenTrue;
  Value whenFalse;
};

/// A function under an annotation, whose sizes each call must meet.
struct Constrained {
  Value function;
  Type type;
};

/// A function of which only the shape is known: a rule's `?f`, or a parameter of a definition that is being described.
struct Opaque {
  Symbol symbol;
  Type skeleton;
  /// A variable for each type at which it has been used.
  std::shared_ptr<std::vector<Term>> uses;
};

/// A function and the arguments that it has so far.
struct Partial {
  std::variant<Closure, checked::Builtin, Composition, Choice, Constrained, Opaque> callee;
  Span span;
  Values arguments;
};

inline Value functionValue(Partial partial) { return {std::make_shared<const Partial>(std::move(partial))}; }

}  // namespace rise::expansion
