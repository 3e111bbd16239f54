#include "rewrite/stages/graph.hpp"

#include <algorithm>
#include <ranges>

#include "core/arithmetic.hpp"
#include "core/index_arithmetic.hpp"
#include "core/support.hpp"

namespace rise::stages {
namespace {

/// Beyond this an `i64` literal stays out of sizes, whose arithmetic does not wrap.
constexpr std::int64_t largestIndexLiteral = std::int64_t{1} << 40;

bool isAffine(const Size& size) {
  return std::ranges::all_of(size.monomials(), [](const Monomial& monomial) {
    return std::ranges::all_of(monomial.factors, [](const auto& atom) { return atom->kind == AtomKind::Variable; });
  });
}

std::optional<Condition> conditionOf(Expr node) {
  if (node->is(NodeKind::Test)) return node->condition;
  if (node->value && node->type == ScalarType::Bool) return Condition::constant(node->value->integer() != 0);
  return std::nullopt;
}

/// The entry of a table of scalars at constant indices.
std::optional<Scalar> entryOf(Term table, std::span<const Size> indices) {
  for (const Size& index : indices) {
    const auto position = index.constant();
    if (!position || !table.is(TermKind::Array) || *position < 0 || *position >= std::ssize(table.children())) {
      return std::nullopt;
    }
    table = Term(table.children()[*position]);
  }
  return table.is(TermKind::Literal) ? std::optional(table.value()) : std::nullopt;
}

}  // namespace

std::vector<Size> indicesOf(std::span<const Axis> axes) { return mapped(axes, std::mem_fn(&Axis::index)); }

bool Node::uses(const Symbol& variable) const { return std::ranges::binary_search(free, variable); }

Type Stage::type() const {
  Type result = element;
  for (const Axis& axis : axes | std::views::reverse) result = Type::array(axis.extent, result);
  return result;
}

std::span<const Axis> Stage::parallelAxes() const {
  const bool folds = kind == StageKind::Scan || kind == StageKind::ByIndex;
  return std::span(axes).first(axes.size() - (folds ? 1 : 0));
}

std::size_t Graph::Hash::operator()(Expr node) const {
  auto hash = combineHashes(static_cast<std::size_t>(node->kind), static_cast<std::size_t>(node->primitive));
  for (Expr operand : node->operands) hash = combineHashes(hash, operand->id);
  for (const Size& size : node->sizes) hash = combineHashes(hash, size.hash());
  forEachComparison(node->condition, [&](const Condition& part) { hash = combineHashes(hash, part.size().hash()); });
  if (node->value) hash = combineHashes(hash, node->value->hash());
  if (node->stage != nullptr) hash = combineHashes(hash, node->stage->id);
  if (node->is(NodeKind::Variable)) hash = combineHashes(hash, node->symbol.id());
  return combineHashes(hash, node->component);
}

bool Graph::Same::operator()(Expr left, Expr right) const {
  const auto key = [](Expr node) {
    return std::tie(node->kind, node->type, node->primitive, node->foreign, node->stage, node->component,
                    node->operands, node->sizes, node->value, node->condition, node->reduction, node->span.source,
                    node->span.begin);
  };
  return key(left) == key(right) && (left->is(NodeKind::Check) || left->symbol == right->symbol);
}

Expr Graph::intern(Node node) {
  if (const auto found = interned_.find(&node); found != interned_.end()) return *found;
  node.id = nodes_.size();
  findDependencies(node);
  Expr stored = &nodes_.emplace_back(std::move(node));
  interned_.insert(stored);
  return stored;
}

void Graph::findDependencies(Node& node) const {
  std::set<Symbol> mentioned;
  for (const Size& size : node.sizes) collectVariables(size, mentioned);
  collectVariables(node.condition, mentioned);
  auto& free = node.free;
  for (const Symbol& symbol : mentioned) {
    if (extents_.contains(symbol)) free.push_back(symbol);
    if (const auto check = checks_.find(symbol); check != checks_.end()) node.checks.push_back(check->second);
  }
  for (const Exprs* inputs : {&node.operands, &node.checks}) {
    for (Expr input : *inputs) free.insert(free.end(), input->free.begin(), input->free.end());
  }
  if (node.is(NodeKind::Variable)) free.push_back(node.symbol);
  // A schedule's buffer is bound inside its loops, and a read of it must stay there.
  if (node.stage != nullptr && node.stage->kind == StageKind::Buffer) {
    std::ranges::copy(node.stage->term.freeVariables(), std::back_inserter(free));
  }
  std::ranges::sort(free);
  free.erase(std::unique(free.begin(), free.end()), free.end());
  if (node.reduction) {
    std::erase(free, node.reduction->axis.symbol);
    for (const Exprs* parameters : {&node.reduction->op.left, &node.reduction->op.right}) {
      for (Expr parameter : *parameters) std::erase(free, parameter->symbol);
    }
  }
}

Axis Graph::axis(const std::string& name, const Size& extent) {
  Axis axis{Symbol::fresh(name), extent};
  extents_.emplace(axis.symbol, extent);
  return axis;
}

Symbol Graph::unboundedIndex(const std::string& name) {
  return extents_.emplace(Symbol::fresh(name), std::nullopt).first->first;
}

bool Graph::isIndex(const Symbol& symbol) const {
  return extents_.contains(symbol) || checks_.contains(symbol) || outerIndices_.contains(symbol);
}

std::optional<Size> Graph::extentOf(const Symbol& axis) const {
  const auto found = extents_.find(axis);
  return found == extents_.end() ? std::nullopt : found->second;
}

Facts Graph::withRanges(Facts known, const std::set<Symbol>& variables) const {
  for (const Symbol& variable : variables) {
    if (const auto extent = extentOf(variable)) known = known.withIndex(variable, *extent);
  }
  return known;
}

// Nothing where one is unbounded: `Facts` would take it for a natural number.
std::optional<Facts> Graph::factsAbout(const std::set<Symbol>& variables) const {
  const auto isUnbounded = [&](const Symbol& variable) { return extents_.contains(variable) && !extentOf(variable); };
  if (std::ranges::any_of(variables, isUnbounded)) return std::nullopt;
  return withRanges(facts_, variables);
}

// An affine size is left alone, so that an axis of extent one is still seen to carry a window.
Size Graph::simplify(const Size& size) const {
  if (isAffine(size)) return size;
  std::set<Symbol> variables;
  collectVariables(size, variables);
  const auto known = factsAbout(variables);
  return known ? known->simplify(size) : size;
}

Expr Graph::literal(const Scalar& value) {
  const bool isIndexLiteral = value.type() == ScalarType::I64 && value.integer() > -largestIndexLiteral &&
                              value.integer() < largestIndexLiteral;
  return isIndexLiteral ? index(value.integer()) : intern({.type = value.type(), .value = value});
}

Expr Graph::index(const Size& size) { return intern({.kind = NodeKind::Index, .sizes = {simplify(size)}}); }

Expr Graph::test(const Condition& condition) {
  std::set<Symbol> variables;
  collectVariables(condition, variables);
  const auto known = factsAbout(variables);
  const Condition simple = known ? known->simplify(condition) : condition;
  if (simple.isTrue() || simple.isFalse()) return literal(Scalar::ofBool(simple.isTrue()));
  return intern({.kind = NodeKind::Test, .type = ScalarType::Bool, .condition = simple});
}

Expr Graph::foldIndices(Primitive primitive, const Exprs& operands, ScalarType type) {
  if (!std::ranges::all_of(operands, [](Expr operand) { return operand->is(NodeKind::Index); })) return nullptr;
  const auto sizes = mapped(operands, [](Expr operand) { return operand->sizes[0]; });
  if (type == ScalarType::Bool && sizes.size() == 2) {
    const auto condition = indexComparison(primitive, sizes[0], sizes[1]);
    return condition ? test(*condition) : nullptr;
  }
  std::set<Symbol> variables;
  for (const Size& size : sizes) collectVariables(size, variables);
  const auto known = type == ScalarType::I64 ? factsAbout(variables) : std::nullopt;
  const auto size = known ? indexArithmetic(primitive, sizes, *known) : std::nullopt;
  return size ? index(*size) : nullptr;
}

Expr Graph::primitive(Primitive primitive, Exprs operands, ScalarType type, ForeignPointer foreign) {
  if (primitive == Primitive::Cast && operands[0]->type == type) return operands[0];
  if (!foreign && std::ranges::all_of(operands, [](Expr operand) { return constantOf(operand).has_value(); })) {
    return literal(compute(primitive, mapped(operands, [](Expr operand) { return *constantOf(operand); }), type));
  }
  if (primitive == Primitive::Not && operands[0]->is(NodeKind::Test)) return test(!operands[0]->condition);
  if (Expr folded = foldIndices(primitive, operands, type)) return folded;
  return intern({.kind = NodeKind::Primitive,
                 .type = type,
                 .operands = std::move(operands),
                 .primitive = primitive,
                 .foreign = std::move(foreign)});
}

Expr Graph::ifThenElse(Expr condition, Expr whenTrue, Expr whenFalse) {
  if (condition->value) return condition->value->integer() != 0 ? whenTrue : whenFalse;
  if (whenTrue == whenFalse) return whenTrue;
  if (whenTrue->value == Scalar::ofBool(true) && whenFalse->value == Scalar::ofBool(false)) return condition;
  const auto first = conditionOf(condition);
  const auto yes = conditionOf(whenTrue);
  const auto no = conditionOf(whenFalse);
  if (first && yes && no && no->isFalse()) return test(*first && *yes);
  if (first && yes && no && yes->isTrue()) return test(*first || *no);
  return intern({.kind = NodeKind::If, .type = whenTrue->type, .operands = {condition, whenTrue, whenFalse}});
}

Expr Graph::choose(const Size& index, Exprs options) {
  const Size simple = simplify(index);
  const ScalarType type = options[0]->type;
  if (const auto position = simple.constant()) {
    return *position >= 0 && *position < std::ssize(options) ? options[*position] : zero(type);
  }
  if (std::ranges::all_of(options, [&](Expr option) { return option == options[0]; })) return options[0];
  return intern({.kind = NodeKind::Choose, .type = type, .operands = std::move(options), .sizes = {simple}});
}

Expr Graph::read(const Stage& stage, int component, std::vector<Size> indices, ScalarType type) {
  for (Size& index : indices) index = simplify(index);
  if (stage.kind == StageKind::Source) {
    if (const auto entry = entryOf(stage.term, indices)) return literal(*entry);
  }
  return intern(
      {.kind = NodeKind::Read, .type = type, .sizes = std::move(indices), .stage = &stage, .component = component});
}

Exprs Graph::reads(const Stage& stage, const std::vector<Size>& indices, const Exprs& alike) {
  int component = 0;
  return mapped(alike, [&](Expr scalar) { return read(stage, component++, indices, scalar->type); });
}

Expr Graph::variable(const Symbol& symbol, ScalarType type, std::vector<Size> indices) {
  return intern({.kind = NodeKind::Variable, .type = type, .sizes = std::move(indices), .symbol = symbol});
}

Expr Graph::reduce(Reduction reduction) {
  Exprs operands = reduction.initial;
  operands.insert(operands.end(), reduction.elements.begin(), reduction.elements.end());
  operands.insert(operands.end(), reduction.op.results.begin(), reduction.op.results.end());
  if (reduction.key != nullptr) operands.push_back(reduction.key);
  return intern({.kind = NodeKind::Reduce,
                 .operands = std::move(operands),
                 .reduction = std::make_shared<const Reduction>(std::move(reduction))});
}

Expr Graph::result(Expr reduce, int component) {
  const ScalarType type = reduce->reduction->op.left[component]->type;
  return intern({.kind = NodeKind::Result, .type = type, .operands = {reduce}, .component = component});
}

Exprs Graph::results(Expr reduce) {
  int component = 0;
  return mapped(reduce->reduction->op.left, [&](Expr /*accumulator*/) { return result(reduce, component++); });
}

Size Graph::check(Expr index, const Size& length, const Condition& reached, const Exprs& guards, const Span& span) {
  Node node{.kind = NodeKind::Check, .operands = {index}, .sizes = {length}, .condition = reached, .span = span};
  for (Expr guard : guards) {
    const auto condition = conditionOf(guard);
    if (condition) node.condition = node.condition && *condition;
    if (!condition) node.operands.push_back(guard);
  }
  if (node.condition.isFalse()) return 0;
  if (index->value && index->type != ScalarType::I64 && index->value->integer() >= 0) {
    if (Expr wide = literal(index->value->castTo(ScalarType::I64)); wide->is(NodeKind::Index)) index = wide;
  }
  if (index->is(NodeKind::Index)) {
    const Condition inRange = within(index->sizes[0], length);
    std::set<Symbol> variables;
    collectVariables(inRange && node.condition, variables);
    const auto known = factsAbout(variables);
    if (known && known->assuming(node.condition).proves(inRange)) return index->sizes[0];
  }
  node.symbol = Symbol::fresh("at");
  Expr stored = intern(std::move(node));
  checks_.emplace(stored->symbol, stored);
  return Size(stored->symbol);
}

const Stage& Graph::add(Stage stage) {
  stage.id = stages_.size();
  return stages_.emplace_back(std::move(stage));
}

const Stage& Graph::map(std::string name, std::vector<Axis> axes, Exprs results) {
  const Type element = typeOf(results);
  return add({.name = std::move(name), .axes = std::move(axes), .body = std::move(results), .element = element});
}

const Stage& Graph::wrap(StageKind kind, const Term& term) {
  return add({.kind = kind, .element = term.type(), .term = term});
}

std::optional<Scalar> constantOf(Expr node) {
  if (node->is(NodeKind::Index) && node->sizes[0].constant()) {
    return Scalar::ofInteger(ScalarType::I64, node->sizes[0].offset());
  }
  return node->value;
}

Type typeOf(std::span<const Expr> scalars) {
  if (scalars.size() == 1) return scalars[0]->type;
  return Type::tuple(mapped(scalars, [](Expr scalar) { return Type(scalar->type); }));
}

Exprs nodesOf(std::span<const Expr> roots) {
  std::unordered_set<Expr> seen;
  Exprs nodes;
  const auto visit = [&](std::span<const Expr> inputs) {
    std::ranges::copy_if(inputs, std::back_inserter(nodes), [&](Expr input) { return seen.insert(input).second; });
  };
  visit(roots);
  for (std::size_t next = 0; next < nodes.size();) {
    Expr node = nodes[next++];
    visit(node->operands);
    visit(node->checks);
  }
  std::ranges::sort(nodes, {}, &Node::id);
  return nodes;
}

Exprs nodesOf(std::span<const Expr> roots, NodeKind kind) {
  Exprs nodes = nodesOf(roots);
  std::erase_if(nodes, [kind](Expr node) { return !node->is(kind); });
  return nodes;
}

}  // namespace rise::stages
