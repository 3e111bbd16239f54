#include "rewrite/stages/rebuilder.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include "core/support.hpp"
#include "rewrite/stages/index_terms.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/value.hpp"

namespace rise::stages {
namespace {

/// A larger expression gets a name, so that none nests deeply.
constexpr std::uint64_t largestExpression = 240;

/// How many of a stage's numbered scalars lie in a type.
int componentsIn(const Type& type, const Stage& stage) {
  return stage.term ? static_cast<int>(leavesOf(type).size()) : *scalarCount(type, std::numeric_limits<int>::max());
}

std::string nameFor(Expr node) {
  if (node->is(NodeKind::Reduce)) return "total";
  return node->type == ScalarType::Bool ? "c" : "v";
}

}  // namespace

struct Rebuilder::Scope {
  Scope* parent = nullptr;
  Hoisting hoisting = Hoisting::Stops;
  Facts facts;
  /// For a side of an `if`: what holds in it, and the nodes that nothing outside it uses.
  Expr condition = nullptr;
  std::unordered_set<Expr> exclusive;
  std::unordered_set<Symbol> bound;
  std::vector<std::pair<Symbol, Term>> lets;
  std::unordered_map<Expr, Term> terms;

  bool binds(Expr node) const {
    return std::ranges::any_of(node->free, [&](const Symbol& symbol) { return bound.contains(symbol); });
  }

  Term wrap(Term body) const {
    for (const auto& [symbol, value] : lets | std::views::reverse) {
      body = body.is(TermKind::Variable) && body.symbol() == symbol ? value : Term::let(symbol, value, body);
    }
    return body;
  }
};

Rebuilder::Rebuilder(Graph& graph, Locate locate)
    : graph_(graph),
      locate_(std::move(locate)),
      root_(std::make_unique<Scope>(Scope{.facts = graph.facts()})),
      scope_(root_.get()) {}

Rebuilder::~Rebuilder() = default;

const Facts& Rebuilder::facts() const { return scope_->facts; }

std::unique_ptr<Rebuilder::Scope> Rebuilder::open(Hoisting hoisting) const {
  return std::make_unique<Scope>(Scope{.parent = scope_, .hoisting = hoisting, .facts = facts()});
}

Term Rebuilder::within(Scope& scope, const std::function<Term()>& body) {
  Scope* const outer = std::exchange(scope_, &scope);
  Term result = body();
  scope_ = outer;
  return result;
}

Term Rebuilder::bind(const std::string& name, const Term& value) {
  if (build::isTrivial(value)) return value;
  const Symbol symbol = Symbol::fresh(name);
  scope_->bound.insert(symbol);
  scope_->lets.emplace_back(symbol, value);
  return Term::variable(symbol, value.type());
}

void Rebuilder::bindIndex(const Axis& axis, const Term& value) {
  scope_->bound.insert(axis.symbol);
  scope_->lets.emplace_back(axis.symbol, value);
  scope_->facts = facts().withIndex(axis.symbol, axis.extent);
}

Term Rebuilder::function(const std::string& name, const Type& parameter, const build::Body& body, Hoisting hoisting) {
  const auto scope = open(hoisting);
  return build::lambda(name, parameter, [&](const Term& variable) {
    scope->bound.insert(variable.symbol());
    return scope->wrap(within(*scope, [&] { return body(variable); }));
  });
}

Term Rebuilder::indexFunction(const Axis& axis, const std::function<Term()>& body, Hoisting hoisting) {
  const auto scope = open(hoisting);
  scope->bound.insert(axis.symbol);
  scope->facts = facts().withIndex(axis.symbol, axis.extent);
  return Term::lambda(axis.symbol, ScalarType::I64, scope->wrap(within(*scope, body)));
}

Term Rebuilder::branch(const Condition& condition, const std::function<Term()>& whenTrue,
                       const std::function<Term()>& whenFalse) {
  const Condition test = facts().simplify(condition);
  if (test.isTrue() || test.isFalse()) return test.isTrue() ? whenTrue() : whenFalse();
  const auto side = [&](const Condition& holding, const std::function<Term()>& body) {
    const auto scope = open(Hoisting::Stops);
    scope->facts = facts().assuming(holding);
    return scope->wrap(within(*scope, body));
  };
  const Term first = side(test, whenTrue);
  return Term::ifThenElse(conditionTerm(graph_, test, facts()), first, side(!test, whenFalse));
}

Term Rebuilder::close(const Term& result) { return root_->wrap(result); }

void Rebuilder::countUses(std::span<const Expr> roots) {
  uses_.clear();
  for (Expr root : roots) ++uses_[root];
  for (Expr node : nodesOf(roots)) {
    for (Expr operand : node->operands) ++uses_[operand];
    for (Expr check : node->checks) ++uses_[check];
  }
}

std::vector<Term> Rebuilder::build(std::span<const Expr> roots) {
  countUses(roots);
  return emit(roots);
}

Term Rebuilder::build(std::span<const Expr> roots, const Type& type) { return pack(type, build(roots)); }

Term Rebuilder::build(const Value& value) {
  if (const Stage* stage = wholeStage(graph_, value)) return locate_(*stage);
  if (value.scalar != nullptr) return build(std::span(&value.scalar, 1))[0];
  if (!value.axis) return Term::tuple(mapped(value.parts, [&](const Value& part) { return build(part); }));
  const Term element = indexFunction(*value.axis, [&] { return build(value.parts[0]); }, Hoisting::Stops);
  return build::call(Primitive::Generate, {value.axis->extent}, {element});
}

Term Rebuilder::fold(Expr reduce, Primitive primitive, const std::vector<Size>& sizes) {
  countUses({&reduce, 1});
  return emitFold(*reduce->reduction, primitive, sizes);
}

Rebuilder::Scope* Rebuilder::placeOf(Expr node) const {
  Scope* place = scope_;
  for (Scope* scope = scope_; scope->hoisting == Hoisting::Allowed && !scope->binds(node); scope = scope->parent) {
    if (!scope->exclusive.contains(node)) place = scope->parent;
  }
  return place;
}

Term Rebuilder::known(Expr node) const {
  for (const Scope* scope = scope_; scope != nullptr; scope = scope->parent) {
    if (const auto found = scope->terms.find(node); found != scope->terms.end()) return found->second;
    if (scope->binds(node)) break;
  }
  return {};
}

std::vector<Term> Rebuilder::emit(std::span<const Expr> nodes) {
  return mapped(nodes, [&](Expr node) { return emit(node); });
}

Term Rebuilder::emit(Expr node) {
  if (Term term = known(node)) return term;
  // These are written out at each use, where the lowering can follow them.
  const bool isPlain = node->operands.empty() && !node->is(NodeKind::Read);
  // A reduction with several results has a name already.
  const bool isComponent = node->is(NodeKind::Result) && node->operands[0]->reduction->initial.size() > 1;
  if (isPlain || isComponent) return compute(node);
  Scope* const place = placeOf(node);
  const bool isMoved = place != scope_;
  return within(*place, [&] {
    Term term = compute(node);
    if (node->is(NodeKind::Check)) return place->terms[node] = term;
    const bool isShared = uses_[node] > 1 || (node->reduction && node->reduction->initial.size() > 1);
    if (!isShared && !isMoved && term.nodeCount() <= largestExpression) return term;
    return place->terms[node] = bind(nameFor(node), term);
  });
}

Facts Rebuilder::factsFor(Expr node) {
  for (Expr check : node->checks) emit(check);
  Facts result = facts();
  for (Expr check : node->checks) {
    if (certainChecks_.contains(known(check).identity())) result = result.withIndex(check->symbol, check->sizes[0]);
  }
  return result;
}

Term Rebuilder::compute(Expr node) {
  if (node->is(NodeKind::Check)) return check(node);
  const Exprs& operands = node->operands;
  switch (node->kind) {
    case NodeKind::Literal: return Term::literal(*node->value);
    case NodeKind::Index: return integerTerm(graph_, node->sizes[0], factsFor(node));
    case NodeKind::Test: {
      const Facts here = factsFor(node);
      // A test may be all that keeps a check alive.
      return conditionTerm(graph_, node->checks.empty() ? here.simplify(node->condition) : node->condition, here);
    }
    case NodeKind::Primitive:
      if (node->foreign) return applyAll(Term::foreignFunction(node->foreign), emit(operands));
      return node->primitive == Primitive::Cast ? build::cast(node->type, emit(operands[0]))
                                                : build::call(node->primitive, emit(operands));
    case NodeKind::If: {
      const Term condition = emit(operands[0]);
      if (condition.is(TermKind::Literal)) return emit(operands[condition.value().integer() != 0 ? 1 : 2]);
      const Term whenTrue = side(operands[0], operands[1]);
      return Term::ifThenElse(condition, whenTrue, side(graph_.negation(operands[0]), operands[2]));
    }
    case NodeKind::Choose: {
      const Facts here = factsFor(node);
      return at(Term::array(node->type, emit(operands)), node->sizes[0], here);
    }
    case NodeKind::Read: return read(node);
    case NodeKind::Reduce: {
      const bool isFree = node->reduction->grouping == Grouping::Free;
      return emitFold(*node->reduction, isFree ? Primitive::Reduce : Primitive::ReduceSeq, {});
    }
    case NodeKind::Result:
      return componentOf(emit(operands[0]), node->component, operands[0]->reduction->initial.size());
    default: compilerFault("an operator's parameter is used outside it");
  }
}

Term Rebuilder::at(const Term& array, const Size& index, const Facts& facts) const {
  const Condition inside = rise::within(index, array.type().length());
  // In a loop that never runs anything can be proved, but the type checker still refuses a constant outside its array.
  // A proof takes divisors to be positive, so `i % n` would pass for an index into an array that is empty.
  const bool isSafe = !inside.isFalse() && facts.proves(inside) &&
                      (index.variable() || facts.proves(atLeast(array.type().length(), 1)));
  return build::call(isSafe ? Primitive::Index : Primitive::Peek, {array, integerTerm(graph_, index, facts)});
}

Term Rebuilder::read(Expr node) {
  const Stage& stage = *node->stage;
  const Facts here = factsFor(node);
  Term term = stage.kind == StageKind::Buffer ? stage.term : locate_(stage);
  int component = node->component;
  std::span<const Size> indices = node->sizes;
  while (!term.type().is(TypeKind::Scalar)) {
    const Type type = term.type();
    if (type.is(TypeKind::Tuple)) {
      int position = 0;
      for (; component >= componentsIn(type.children()[position], stage); ++position) {
        component -= componentsIn(type.children()[position], stage);
      }
      term = term.is(TermKind::Tuple) ? Term(term.children()[position]) : Term::project(position, term);
    } else if (type.element().is(TypeKind::Vector)) {
      term = build::call(Primitive::AsScalar, {term});
    } else if (type.element().is(TypeKind::Tuple) && type.element().children()[0].is(TypeKind::Vector)) {
      term = build::call(Primitive::Unzip, {term});
    } else if (!indices.empty()) {
      term = at(term, std::exchange(indices, indices.subspan(1)).front(), here);
    } else {
      const int stride = componentsIn(type.element(), stage);
      term = at(term, component / stride, here);
      component %= stride;
    }
  }
  return term;
}

Term Rebuilder::side(Expr condition, Expr body) {
  const auto scope = open(Hoisting::Allowed);
  scope->condition = condition;
  if (condition->is(NodeKind::Test)) scope->facts = facts().assuming(condition->condition);
  std::unordered_map<Expr, int> seen;
  for (Exprs pending = {body}; !pending.empty();) {
    Expr node = pending.back();
    pending.pop_back();
    if (++seen[node] != uses_[node]) continue;
    scope->exclusive.insert(node);
    pending.insert(pending.end(), node->operands.begin(), node->operands.end());
    pending.insert(pending.end(), node->checks.begin(), node->checks.end());
  }
  return scope->wrap(within(*scope, [&] { return emit(body); }));
}

// A check is an index into `iota`, which gives the index back.
Term Rebuilder::check(Expr node) {
  const Facts here = factsFor(node);
  const Size& length = node->sizes[0];
  auto positions = std::ranges::find(positions_, length, [](const Term& known) { return known.type().length(); });
  if (positions == positions_.end()) {
    positions = positions_.insert(positions, within(*root_, [&] { return bind("positions", iota(length)); }));
  }
  const Term array = *positions;
  const Term checked = build::index(array, emit(node->operands[0]), node->span);

  Term value = checked;
  const auto guard = [&](const Term& condition) { value = Term::ifThenElse(condition, value, build::integer(0)); };
  for (Expr condition : node->operands | std::views::drop(1)) {
    const Scope* scope = scope_;
    while (scope != nullptr && scope->condition != condition) scope = scope->parent;
    if (scope == nullptr) guard(emit(condition));
  }
  if (const Condition reached = here.simplify(node->condition); !reached.isTrue()) {
    guard(conditionTerm(graph_, reached, here));
  }
  scope_->lets.emplace_back(node->symbol, value);
  Term variable = Term::variable(node->symbol, ScalarType::I64);
  if (value.identity() == checked.identity()) certainChecks_.emplace(variable.identity(), variable);
  return variable;
}

Term Rebuilder::emitFold(const Reduction& reduction, Primitive primitive, const std::vector<Size>& sizes) {
  const Term initial = tupleOrSingle(emit(reduction.initial));
  const Axis& axis = reduction.axis;
  const auto scope = open(Hoisting::Allowed);
  const auto parameter = [&](const Exprs& variables) {
    const Term tuple = Term::variable(Symbol::fresh(variables[0]->symbol.name()), initial.type());
    int component = 0;
    for (Expr variable : variables) {
      scope->bound.insert(variable->symbol);
      scope->terms[variable] = componentOf(tuple, component++, variables.size());
    }
    return tuple.symbol();
  };
  const bool isDirect = reduction.elements.empty();
  const Symbol left = parameter(reduction.op.left);
  const Symbol right = isDirect ? axis.symbol : parameter(reduction.op.right);
  if (isDirect) {
    scope->bound.insert(axis.symbol);
    scope->facts = facts().withIndex(axis.symbol, axis.extent);
  }
  const Term results = scope->wrap(within(*scope, [&] { return tupleOrSingle(emit(reduction.op.results)); }));
  const Term op =
      Term::lambda(left, initial.type(), Term::lambda(right, isDirect ? ScalarType::I64 : initial.type(), results));

  const auto element = [&] {
    const Term value = tupleOrSingle(emit(reduction.elements));
    return reduction.key == nullptr ? value : Term::tuple({emit(reduction.key), value});
  };
  const Term elements =
      isDirect ? iota(axis.extent)
               : build::call(Primitive::Generate, {axis.extent}, {indexFunction(axis, element, Hoisting::Allowed)});
  return build::call(primitive, sizes, {op, initial, elements});
}

}  // namespace rise::stages
