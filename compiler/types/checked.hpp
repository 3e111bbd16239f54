// What inference makes of a definition or a rule: operators are calls, each name is resolved, and each expression has
// its shape. Every call of a function gets a frame, in which its parameters, `let`s and size variables have slots.
#pragma once

#include <variant>

#include "core/foreign.hpp"
#include "syntax/literal.hpp"
#include "types/shape.hpp"

namespace rise::checked {

struct Expression;
struct Function;
struct Definition;

/// Slot `slot` of the frame that is `up` functions further out.
struct Local {
  int up = 0;
  int slot = 0;
  Instance instance;
};

struct Global {
  std::shared_ptr<const Definition> definition;
  Instance instance;
};

/// The built-in functions that are no primitives.
enum class Special { First, Second, Require, Nat };
/// A scalar type stands for the cast to it.
using Builtin = std::variant<Primitive, Special, ScalarType>;

/// The least and the greatest value of a type, which only library code can name.
enum class Extreme { Lowest, Highest };

/// The kinds of expression that consist of their children alone.
enum class Compound { Call, Compose, If, And, Or, Tuple, Array };

/// A type as it is written.
struct Annotation {
  TypeKind kind = TypeKind::Scalar;
  Span span;
  ShapePointer shape;
  /// One for a sequence.
  std::vector<Expression> length;
  std::vector<Annotation> children;
  /// Of a type variable.
  Local variable;
};

struct Pattern {
  /// A tuple's is made of its components' names.
  std::string name;
  Span span;
  ShapePointer shape;
  int slot = 0;
  std::vector<Pattern> components;
  bool isNat = false;
  std::optional<Annotation> annotation;
};

/// A size or type variable that annotations introduce, to be found from the values that they are matched with.
struct Unknown {
  std::string name;
  int slot = 0;
  /// Null for a size.
  ShapePointer shape;
};

/// Patterns that are bound together.
struct Binders {
  std::vector<Pattern> patterns;
  std::vector<Unknown> unknowns;
};

struct Expression {
  /// `Binders` make a `let` of two children. With one child, which is also the result, they only check its type.
  /// A foreign function is called on the children.
  std::variant<Compound, Local, Global, Builtin, Numeral, Extreme, bool, AddressSpace, std::shared_ptr<const Function>,
               std::shared_ptr<const Binders>, ForeignPointer>
      form;
  Span span;
  ShapePointer shape;
  std::vector<Expression> children;
};

struct Function {
  Binders parameters;
  Expression body;
  int slots = 0;
};

enum class Origin { User, Library };

struct Definition {
  std::string name;
  Span span;
  Origin origin = Origin::User;
  Function function;
  Scheme scheme;
};

struct Predicate {
  std::string name;
  Span span;
  bool expected = true;
  std::vector<Expression> arguments;
};

}  // namespace rise::checked

namespace rise {

/// A rule is a function of its `nat` parameters, its pattern variables, and the inputs of a rule on functions.
struct CheckedRule {
  /// Its body is the left side. Both sides are applied to the inputs.
  checked::Function function;
  std::size_t natCount = 0;
  checked::Expression right;
  std::vector<checked::Expression> comparisons;
  std::vector<checked::Predicate> predicates;
  Scheme scheme;
};

}  // namespace rise
