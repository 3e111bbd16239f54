// The types of terms. They are immutable and shared.
#pragma once

#include "core/scalar.hpp"
#include "core/size.hpp"

namespace rise {

enum class TypeKind {
  Scalar,
  Array,
  Vector,
  Tuple,
  Function,
  Variable,  ///< Only in signatures, in rules and during inference: a program's terms have none
};

class Type {
 public:
  /// No type.
  Type() = default;
  Type(ScalarType scalar);  // NOLINT(*-explicit-*): a scalar type is a type
  static Type array(const Size& length, const Type& element);
  static Type vector(const Size& lanes, const Type& element);
  static Type tuple(std::vector<Type> components);
  static Type function(const Type& parameter, const Type& result);
  static Type variable(const Symbol& symbol);

  explicit operator bool() const { return node_ != nullptr; }
  TypeKind kind() const;
  bool is(TypeKind wanted) const { return kind() == wanted; }
  /// An array or a vector: it has `length()` and `element()`.
  bool isSequence() const { return is(TypeKind::Array) || is(TypeKind::Vector); }

  ScalarType scalar() const;
  const Size& length() const;
  const Symbol& symbol() const;
  /// The element of a sequence, the components of a tuple, or a function's parameter and result.
  const std::vector<Type>& children() const;
  const Type& element() const { return children()[0]; }
  const Type& parameter() const { return children()[0]; }
  const Type& result() const { return children()[1]; }
  /// Whether any size variable or type variable occurs in it.
  bool hasVariables() const;

  bool operator==(const Type& other) const;

  /// The same constructor over other parts; `length` counts only for a sequence.
  Type rebuilt(const Size& length, std::vector<Type> children) const;

 private:
  struct Node;
  explicit Type(Node node);

  std::shared_ptr<const Node> node_;
};

struct TypeSubstitution {
  SizeSubstitution sizes;
  std::map<Symbol, Type> types;
};
Type substitute(const Type& type, const TypeSubstitution& substitution);
/// The size variables.
void collectVariables(const Type& type, std::set<Symbol>& variables);

/// Equal but for the sizes.
bool sameStructure(const Type& left, const Type& right);
/// Holds no function.
bool isData(const Type& type);
/// A scalar, or a tuple of such.
bool isScalarTuple(const Type& type);

/// Data is kept as one dense array of scalars for each scalar in its type: `n.(f32, 3.i32)` as `n.f32` and `n.3.i32`.
struct Leaf {
  ScalarType type;
  std::vector<Size> shape;
};
std::vector<Leaf> leavesOf(const Type& type);

/// In RISE's syntax.
std::string toString(const Type& type, const Namer& namer = {});

}  // namespace rise
