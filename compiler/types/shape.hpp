// Types without their sizes, and Hindley-Milner unification on them. Inference needs no more: sizes only ever flow
// forward from arguments to results, so they are left to elaboration.
#pragma once

#include "core/diagnostic.hpp"
#include "core/primitive.hpp"
#include "core/type.hpp"

namespace rise {

struct Shape;
using ShapePointer = std::shared_ptr<Shape>;

enum class ShapeKind {
  Unknown,
  /// One of the `options`, of which unification leaves fewer and fewer.
  Choice,
  /// A scalar or a vector. Children: the choice between those two forms, and the choice of a scalar type. So a
  /// comparison can keep its operands' form while it changes their scalar type.
  Lanes,
  Array,
  Tuple,
  Function,
  Space,
};

/// A set of scalar types, or of forms, one bit each.
using Options = std::uint32_t;
constexpr Options only(ScalarType type) { return 1U << static_cast<unsigned>(type); }
Options optionsOf(Operands operands);
inline constexpr Options scalarForm = 1U << 16U;
inline constexpr Options vectorForm = 1U << 17U;
inline constexpr Options anyForm = scalarForm | vectorForm;

struct Shape {
  ShapeKind kind = ShapeKind::Unknown;
  std::vector<ShapePointer> children;
  Options options = 0;
  /// A choice that stays open falls to 64 bits rather than 32.
  bool prefersWide = false;
  /// Of the outermost `let` that can see it.
  int level = 0;
  /// What it has been unified with.
  ShapePointer link;

  bool isOpen() const;
};

const ShapePointer& resolved(const ShapePointer& shape);
ShapePointer makeShape(ShapeKind kind, std::vector<ShapePointer> children = {});
/// Whether it is known to be a number, and may be this one.
bool mayBe(const ShapePointer& shape, ScalarType type);
/// "an array of f32"
std::string describe(const ShapePointer& shape);

/// What `unzip` and `mapLanes` say of two shapes. It waits until one of them is known.
struct Relation {
  enum class Kind {
    Columns,  ///< `from` is a tuple, and `to` the tuple of arrays of its components
    Vectors,  ///< `from` is a scalar or a tuple of such, and `to` has a vector for each scalar
  };
  Kind kind;
  ShapePointer from;
  ShapePointer to;
  Span span;
};

struct Scheme {
  ShapePointer shape;
  std::vector<ShapePointer> quantified;
  std::vector<Relation> relations;
};

/// What each quantified shape of a scheme stands for at one use.
using Instance = std::vector<std::pair<const Shape*, ShapePointer>>;

class Unifier {
 public:
  /// `place` is blamed for a type that outgrows the limit.
  explicit Unifier(Span place) : place_(std::move(place)) {}

  ShapePointer unknown() const;
  ShapePointer choice(Options options) const;
  ShapePointer lanes(Options form, Options scalars) const;
  ShapePointer scalar(ScalarType type) const { return lanes(scalarForm, only(type)); }
  /// `variables` holds the shapes of type variables, and takes new ones.
  ShapePointer shapeOf(const Type& type, std::map<Symbol, ShapePointer>& variables);

  bool unify(const ShapePointer& left, const ShapePointer& right);
  void relate(Relation relation) { relations_.push_back(std::move(relation)); }
  /// Applies the relations of which enough is known.
  void propagate();
  /// Settles the others as pairs and as single scalars.
  void settle();

  /// What is made between these two, and is not tied to anything older, is quantified.
  void enterLet() { ++level_; }
  Scheme leaveLet(const ShapePointer& shape);
  ShapePointer instantiate(const Scheme& scheme, const Span& span, Instance& instance);

 private:
  void visitOpen(const ShapePointer& shape, const std::function<void(const ShapePointer&)>& visit) const;
  bool bind(const ShapePointer& unknown, const ShapePointer& shape) const;
  bool apply(const Relation& relation);

  Span place_;
  int level_ = 0;
  std::vector<Relation> relations_;
};

/// The types that quantified shapes stand for while a definition is expanded. Their sizes mean nothing.
using Grounding = std::map<const Shape*, Type>;
/// What the grounding leaves open takes its default.
Type ground(const ShapePointer& pointer, const Grounding& grounding);
/// `base` with the instance's shapes, as they are under `context`.
Grounding extended(Grounding base, const Instance& instance, const Grounding& context);

}  // namespace rise
