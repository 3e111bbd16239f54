// The stage graph: the normal form that the big-step strategies work on.
//
// A stage is an array with a rectangular domain, and its body is a hash-consed DAG of scalars that reads other stages
// at `Size` indices. Layouts have dissolved into those indices.
//
// Every node is total. A read outside its stage is undefined, and an index check carries the conditions under which
// the source program reaches it. So a schedule may evaluate any node anywhere, also outside its stage's domain,
// provided that what it computes there reaches no result.
#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "core/facts.hpp"
#include "core/term.hpp"

namespace rise::stages {

struct Node;
struct Stage;
/// Owned by the graph. Equal expressions are the same pointer, reductions excepted.
using Expr = const Node*;
using Exprs = std::vector<Expr>;

/// An index with `0 <= index < extent`.
struct Axis {
  Symbol symbol;
  Size extent;

  Size index() const { return Size(symbol); }
};
std::vector<Size> indicesOf(std::span<const Axis> axes);

enum class Grouping {
  Free,        ///< The operator is associative, and may be regrouped
  Sequential,  ///< From left to right
};

/// A function from two tuples of `Variable` nodes to a tuple.
struct Operator {
  Exprs left;
  Exprs right;
  Exprs results;
};

/// `initial op elements(0) op elements(1) ...` along an axis.
/// A sequential one may have no `elements` and no `op.right`, and use the axis in `op.results` instead.
struct Reduction {
  Axis axis;
  Grouping grouping = Grouping::Free;
  Operator op;
  Exprs initial;
  Exprs elements;
  /// The bin of each element, in a `ByIndex` stage only.
  Expr key = nullptr;
};

enum class NodeKind {
  Literal,    ///< `value`; never a small `i64`, which is an `Index`
  Index,      ///< `sizes[0]` as an `i64`
  Test,       ///< `condition` as a `bool`
  Primitive,  ///< The scalar `primitive` on `operands`
  If,         ///< Operands: condition, then, else
  Choose,     ///< `operands[sizes[0]]`
  Read,       ///< Scalar number `component` of `stage` at the indices `sizes`
  Check,      ///< Defines `symbol` for use in sizes; see `Graph::check`
  Variable,   ///< `symbol`, a parameter of an operator
  Reduce,     ///< `reduction`; only a `Result` uses it
  Result,     ///< Scalar number `component` of the `Reduce` that is its operand
};

struct Node {
  NodeKind kind = NodeKind::Literal;
  ScalarType type = ScalarType::I64;
  Exprs operands;
  std::vector<Size> sizes;
  Condition condition;
  std::optional<Scalar> value;
  Primitive primitive = Primitive::Add;
  ForeignPointer foreign;
  const Stage* stage = nullptr;
  int component = 0;
  Symbol symbol;
  Span span;
  std::shared_ptr<const Reduction> reduction;

  /// Larger than that of every node that it uses.
  std::size_t id = 0;
  /// The `Check` nodes whose symbols occur in `sizes` and `condition`.
  Exprs checks;
  /// The axes and variables that it depends on, through checks too. Sorted.
  std::vector<Symbol> free;

  bool is(NodeKind wanted) const { return kind == wanted; }
  bool uses(const Symbol& variable) const;
};

/// An array-valued or tuple-valued expression: a tree with scalars at its leaves, in which each array binds an axis.
struct Value {
  Expr scalar = nullptr;
  std::optional<Axis> axis;
  /// The one element of an array, or the components of a tuple.
  std::vector<Value> parts;
};

enum class StageKind {
  Source,   ///< The value of `term`: an input or a constant table
  Buffer,   ///< The value of `term`, which a schedule has bound inside its loops: a window, a tile, a register
  Opaque,   ///< The value of `term`, which has no normal form, with its free variables bound to `captures`
  Map,      ///< `body` at each point of `axes`
  Scan,     ///< The last axis is how far the one `Reduce` in `body` has got, inclusive
  Turned,   ///< A `Map` that only reads one scan with its axes in another order, which is how that scan is best stored
  ByIndex,  ///< The last axis is a bin, and the one `Reduce` in `body` takes the elements with that key
};

struct Stage {
  StageKind kind = StageKind::Map;
  std::string name;
  std::vector<Axis> axes;
  Exprs body;
  /// The type at one point of `axes`: scalars, tuples and short arrays, whose scalars are numbered in order.
  /// A stage with a `term` has no axes. Its scalars are numbered as `leavesOf` does, and each has its own rank.
  Type element;
  Term term;
  std::vector<std::pair<Symbol, Value>> captures;
  /// Larger than that of every stage that it reads.
  std::size_t id = 0;

  Type type() const;
  const Reduction& reduction() const { return *body[0]->reduction; }
  /// The axes along which its points are independent: all but a scan's position or a bin.
  std::span<const Axis> parallelAxes() const;
};

/// Makes and owns nodes and stages. The makers fold constants, and simplify sizes from the ranges of their axes.
class Graph {
 public:
  explicit Graph(Facts facts) : facts_(std::move(facts)) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  const Facts& facts() const { return facts_; }
  std::size_t nodeCount() const { return nodes_.size(); }

  Axis axis(const std::string& name, const Size& extent);
  /// An index of which nothing is known, for expressions that are to be evaluated outside their domain.
  Symbol unboundedIndex(const std::string& name);
  /// Declares a free `i64` variable of the term, whose range is among the facts, for use in sizes.
  void addOuterIndex(const Symbol& variable) { outerIndices_.insert(variable); }
  /// Whether a symbol in a size is a term's variable, as opposed to a size variable.
  bool isIndex(const Symbol& symbol) const;
  bool isOuterIndex(const Symbol& symbol) const { return outerIndices_.contains(symbol); }
  bool isCheck(const Symbol& symbol) const { return checks_.contains(symbol); }
  std::optional<Size> extentOf(const Symbol& axis) const;
  /// `known` with the ranges of the axes among `variables`.
  Facts withRanges(Facts known, const std::set<Symbol>& variables) const;

  Expr literal(const Scalar& value);
  Expr zero(ScalarType type) { return literal(Scalar::ofInteger(type, 0)); }
  Expr index(const Size& size);
  Expr test(const Condition& condition);
  Expr primitive(Primitive primitive, Exprs operands, ScalarType type, ForeignPointer foreign = {});
  Expr negation(Expr condition) { return primitive(Primitive::Not, {condition}, ScalarType::Bool); }
  Expr ifThenElse(Expr condition, Expr whenTrue, Expr whenFalse);
  Expr choose(const Size& index, Exprs options);
  Expr read(const Stage& stage, int component, std::vector<Size> indices, ScalarType type);
  /// A read of each of a stage's scalars, whose types are those of `alike`.
  Exprs reads(const Stage& stage, const std::vector<Size>& indices, const Exprs& alike);
  /// `indices` tell the elements of an array-valued accumulator apart until it is known to be element-wise.
  Expr variable(const Symbol& symbol, ScalarType type, std::vector<Size> indices = {});
  Expr reduce(Reduction reduction);
  Expr result(Expr reduce, int component);
  Exprs results(Expr reduce);
  /// The integer `index` as a size. Where `reached` and all the `guards` hold, it is an error at `span` for it to lie
  /// outside `length`; elsewhere the size is zero.
  Size check(Expr index, const Size& length, const Condition& reached, const Exprs& guards, const Span& span);

  const Stage& add(Stage stage);
  /// A `Map` stage whose element is the scalar or the tuple of `results`.
  const Stage& map(std::string name, std::vector<Axis> axes, Exprs results);
  /// A `Source` or a `Buffer`.
  const Stage& wrap(StageKind kind, const Term& term);
  void rename(const Stage& stage, const std::string& name) { stages_[stage.id].name = name; }

 private:
  struct Hash {
    std::size_t operator()(Expr node) const;
  };
  struct Same {
    bool operator()(Expr left, Expr right) const;
  };

  Expr intern(Node node);
  void findDependencies(Node& node) const;
  std::optional<Facts> factsAbout(const std::set<Symbol>& variables) const;
  Size simplify(const Size& size) const;
  Expr foldIndices(Primitive primitive, const Exprs& operands, ScalarType type);

  Facts facts_;
  std::deque<Node> nodes_;
  std::deque<Stage> stages_;
  std::unordered_set<Expr, Hash, Same> interned_;
  std::unordered_map<Symbol, std::optional<Size>> extents_;
  std::unordered_map<Symbol, Expr> checks_;
  std::unordered_set<Symbol> outerIndices_;
};

/// The value of a literal or of a constant index.
std::optional<Scalar> constantOf(Expr node);
/// The scalar, or the tuple, of these expressions' types.
Type typeOf(std::span<const Expr> scalars);
/// Every node that `roots` use, each once, and after those that it uses.
Exprs nodesOf(std::span<const Expr> roots);
/// Those of one kind.
Exprs nodesOf(std::span<const Expr> roots, NodeKind kind);

}  // namespace rise::stages
