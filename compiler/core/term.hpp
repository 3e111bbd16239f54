// Terms: immutable, shared, and typed at every node. Definitions are expanded and nothing is polymorphic, so a term
// binds no sizes or types, and a primitive carries its sizes. Two types that meet at a node have the same structure;
// where their sizes differ in form, the program's requirements make them equal.
#pragma once

#include "core/diagnostic.hpp"
#include "core/foreign.hpp"
#include "core/primitive.hpp"
#include "core/type.hpp"

namespace rise {

enum class TermKind {
  Variable,   ///< `symbol()`
  Literal,    ///< `value()`
  SizeValue,  ///< `size()` as an `i64`
  Primitive,  ///< `primitive()` with its `sizes()` and `space()`, not yet applied
  Lambda,     ///< `fun symbol() => body()`; the parameter's type is `type().parameter()`
  Apply,      ///< `function()(argument())`
  Let,        ///< `let symbol() = bound() in body()`
  If,         ///< Children: condition, then, else. `&&` and `||` are written with it.
  Tuple,      ///< Children: the components
  Project,    ///< Component `component()` of the one child. `fst`, `snd` and tuple patterns are written with it.
  Array,      ///< Children: the elements
};

/// The builders throw a `Fault::Compiler` diagnostic where the structure of the types does not fit.
class Term {
 public:
  /// No term.
  Term() = default;
  static Term variable(const Symbol& symbol, const Type& type, const Span& span = {});
  static Term literal(const Scalar& value, const Span& span = {});
  static Term sizeValue(const Size& size, const Span& span = {});
  static Term primitive(Primitive primitive, std::vector<Size> sizes, const Type& type, const Span& span = {},
                        AddressSpace space = AddressSpace::Global);
  /// The primitive `Foreign`, which takes as many arguments as the function does.
  static Term foreignFunction(ForeignPointer function, const Span& span = {});
  static Term lambda(const Symbol& parameter, const Type& parameterType, const Term& body, const Span& span = {});
  static Term apply(const Term& function, const Term& argument, const Span& span = {});
  static Term let(const Symbol& symbol, const Term& bound, const Term& body, const Span& span = {});
  static Term ifThenElse(const Term& condition, const Term& whenTrue, const Term& whenFalse, const Span& span = {});
  static Term tuple(std::vector<Term> components, const Span& span = {});
  static Term project(int component, const Term& tuple, const Span& span = {});
  static Term array(const Type& element, std::vector<Term> elements, const Span& span = {});

  explicit operator bool() const { return node_ != nullptr; }
  TermKind kind() const;
  bool is(TermKind wanted) const { return kind() == wanted; }
  const Type& type() const;
  const Span& span() const;
  const std::vector<Term>& children() const;

  const Symbol& symbol() const;
  const Scalar& value() const;
  const Size& size() const { return sizes()[0]; }
  Primitive primitive() const;
  const std::vector<Size>& sizes() const;
  AddressSpace space() const;
  /// Null for every primitive but `Foreign`.
  const ForeignPointer& foreign() const;
  /// How many arguments the primitive takes.
  int arity() const;
  int component() const;
  const Term& function() const { return children()[0]; }
  const Term& argument() const { return children()[1]; }
  const Term& bound() const { return children()[0]; }
  const Term& body() const { return children().back(); }

  /// Sorted. Size variables are not among them.
  const std::vector<Symbol>& freeVariables() const;
  bool uses(const Symbol& variable) const;
  /// Whether the primitive, or one of this level, occurs anywhere in it. Constant time.
  bool contains(Primitive primitive) const;
  bool contains(Level level) const;
  /// Nodes, counting a shared one each time; saturates.
  std::uint64_t nodeCount() const;

  /// This node over other children; the very same node where they are the very same.
  Term withChildren(std::vector<Term> children) const;
  Term withSpan(const Span& span) const;

  /// The node's address, for memo tables and for asking whether a traversal changed anything.
  const void* identity() const { return node_.get(); }
  /// Equality and the hash ignore spans and the names of bound variables.
  bool operator==(const Term& other) const;
  std::size_t hash() const;

  struct Node;

 private:
  explicit Term(Node node);
  friend Term substitute(const Term& term, const TypeSubstitution& substitution);

  std::shared_ptr<const Node> node_;
};

/// `function(arguments[0], arguments[1], ...)`
Term applyAll(Term function, std::span<const Term> arguments, const Span& span = {});

/// A term seen as a head that is no application, and the arguments applied to it.
struct Call {
  Term head;
  std::vector<Term> arguments;

  /// The head's primitive, where it has exactly the arguments that it takes.
  std::optional<Primitive> saturated() const;
};
Call callOf(const Term& term);

/// Each that it calls, once.
std::vector<ForeignPointer> foreignFunctionsOf(const Term& term);

/// Replaces free variables, renaming binders so that nothing is captured. Walks each shared node once.
Term substitute(const Term& term, const std::map<Symbol, Term>& substitution);
/// Replaces size and type variables throughout.
Term substitute(const Term& term, const TypeSubstitution& substitution);

}  // namespace rise
