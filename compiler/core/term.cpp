#include "core/term.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "core/free_variables.hpp"
#include "core/support.hpp"

namespace rise {

using PrimitiveSet = std::bitset<128>;

struct Term::Node {
  TermKind kind;
  Type type;
  Span span;
  std::vector<Term> children;
  Symbol symbol;
  std::optional<Scalar> value;
  Primitive primitive = Primitive::Add;
  std::vector<Size> sizes;
  AddressSpace space = AddressSpace::Global;
  ForeignPointer foreign;
  int component = 0;

  // Derived from the above when the node is built.
  FreeVariables freeVariables;
  PrimitiveSet primitives;
  std::uint64_t count = 1;
  std::size_t hash = 0;
};

namespace {

void expectStructure(const Type& actual, const Type& expected, std::string_view what) {
  if (sameStructure(actual, expected)) return;
  compilerFault(fmt::format("{} has type {} where {} is needed", what, toString(actual), toString(expected)));
}

bool binds(const Term& term) { return term.is(TermKind::Lambda) || term.is(TermKind::Let); }

/// Compares terms under a pairing of their bound variables.
class AlphaEquality {
 public:
  bool equal(const Term& left, const Term& right) {
    if (left.hash() != right.hash() || left.kind() != right.kind()) return false;
    // Only shared nodes are met again, and listing the variables of each would take long where many are live.
    if (left.identity() != right.identity() && met_.emplace(left.identity(), right.identity()).second)
      return equalNodes(left, right);
    // Two nodes compare the same way wherever their free variables have the same binders.
    const Comparison comparison{left.identity(), right.identity(), levelsOf(leftLevels_, left),
                                levelsOf(rightLevels_, right)};
    const bool isSame = left.identity() == right.identity() && get<2>(comparison) == get<3>(comparison);
    if (isSame || known_.contains(comparison)) return true;
    if (!equalNodes(left, right)) return false;
    if (!left.children().empty()) known_.insert(comparison);
    return true;
  }

 private:
  using Levels = std::unordered_map<Symbol, int>;
  using Comparison = std::tuple<const void*, const void*, std::vector<int>, std::vector<int>>;

  static int levelOf(const Levels& levels, const Symbol& variable) {
    const auto found = levels.find(variable);
    return found == levels.end() ? 0 : found->second;
  }

  static std::vector<int> levelsOf(const Levels& levels, const Term& term) {
    return mapped(term.freeVariables(), [&](const Symbol& variable) { return levelOf(levels, variable); });
  }

  static void setLevel(Levels& levels, const Symbol& variable, int level) {
    if (level == 0) {
      levels.erase(variable);
    } else {
      levels[variable] = level;
    }
  }

  bool equalNodes(const Term& left, const Term& right) {
    switch (left.kind()) {
      case TermKind::Variable: {
        const int level = levelOf(leftLevels_, left.symbol());
        return level == levelOf(rightLevels_, right.symbol()) && (level != 0 || left.symbol() == right.symbol());
      }
      case TermKind::Literal: return left.value() == right.value();
      case TermKind::SizeValue: return left.size() == right.size();
      case TermKind::Primitive:
        return left.primitive() == right.primitive() && left.sizes() == right.sizes() &&
               left.space() == right.space() && isSame(left.foreign(), right.foreign()) &&
               sameStructure(left.type(), right.type());
      case TermKind::Lambda: return sameStructure(left.type(), right.type()) && equalBodies(left, right);
      case TermKind::Let: return equal(left.bound(), right.bound()) && equalBodies(left, right);
      default:
        return left.component() == right.component() && sameStructure(left.type(), right.type()) &&
               std::ranges::equal(left.children(), right.children(),
                                  [&](const Term& a, const Term& b) { return equal(a, b); });
    }
  }

  bool equalBodies(const Term& left, const Term& right) {
    const int outerLeft = levelOf(leftLevels_, left.symbol());
    const int outerRight = levelOf(rightLevels_, right.symbol());
    leftLevels_[left.symbol()] = rightLevels_[right.symbol()] = ++depth_;
    const bool result = equal(left.body(), right.body());
    --depth_;
    setLevel(leftLevels_, left.symbol(), outerLeft);
    setLevel(rightLevels_, right.symbol(), outerRight);
    return result;
  }

  Levels leftLevels_;
  Levels rightLevels_;
  int depth_ = 0;
  std::set<std::pair<const void*, const void*>> met_;
  std::set<Comparison> known_;
};

class Substitution {
 public:
  explicit Substitution(std::map<Symbol, Term> replacements) : replacements_(std::move(replacements)) {}

  Term apply(const Term& term) {
    const auto isReplaced = [&](const Symbol& variable) { return replacements_.contains(variable); };
    if (std::ranges::none_of(term.freeVariables(), isReplaced)) return term;
    if (term.is(TermKind::Variable)) return replacements_.at(term.symbol());
    if (const auto found = done_.find(term.identity()); found != done_.end()) return found->second;
    const Term result =
        binds(term) && interferes(term)
            ? renameBinder(term)
            : term.withChildren(mapped(term.children(), [&](const Term& child) { return apply(child); }));
    return done_[term.identity()] = result;
  }

 private:
  /// Whether the binder hides a replaced variable or would capture part of a replacement.
  bool interferes(const Term& binder) const {
    return replacements_.contains(binder.symbol()) ||
           std::ranges::any_of(binder.body().freeVariables(), [&](const Symbol& variable) {
             const auto found = replacements_.find(variable);
             return found != replacements_.end() && found->second.uses(binder.symbol());
           });
  }

  Term renameBinder(const Term& binder) {
    const Symbol renamed = Symbol::fresh(binder.symbol().name());
    const Type type = binder.is(TermKind::Let) ? binder.bound().type() : binder.type().parameter();
    std::map<Symbol, Term> inner = replacements_;
    inner[binder.symbol()] = Term::variable(renamed, type, binder.span());
    const Term body = Substitution(std::move(inner)).apply(binder.body());
    return binder.is(TermKind::Let) ? Term::let(renamed, apply(binder.bound()), body, binder.span())
                                    : Term::lambda(renamed, type, body, binder.span());
  }

  std::map<Symbol, Term> replacements_;
  std::unordered_map<const void*, Term> done_;
};

}  // namespace

Term::Term(Node node) {
  constexpr std::uint64_t countLimit = std::uint64_t{1} << 62U;
  node.primitives.reset();
  node.count = 1;
  node.hash = combineHashes(static_cast<std::size_t>(node.kind), node.value ? node.value->hash() : node.component);
  if (node.kind == TermKind::Primitive) {
    node.primitives.set(static_cast<std::size_t>(node.primitive));
    node.hash = combineHashes(node.hash, static_cast<std::size_t>(node.primitive));
  }
  for (const Size& size : node.sizes) node.hash = combineHashes(node.hash, size.hash());
  node.freeVariables = node.kind == TermKind::Variable ? FreeVariables(node.symbol) : FreeVariables();
  for (const Term& child : node.children) {
    const Symbol hidden = &child == &node.children.back() ? node.symbol : Symbol();
    node.freeVariables = node.freeVariables.with(child.node_->freeVariables.without(hidden));
    node.primitives |= child.node_->primitives;
    node.count = std::min(node.count + child.nodeCount(), countLimit);
    node.hash = combineHashes(node.hash, child.hash());
  }
  node_ = std::make_shared<const Node>(std::move(node));
}

Term Term::variable(const Symbol& symbol, const Type& type, const Span& span) {
  return Term(Node{.kind = TermKind::Variable, .type = type, .span = span, .symbol = symbol});
}

Term Term::literal(const Scalar& value, const Span& span) {
  return Term(Node{.kind = TermKind::Literal, .type = value.type(), .span = span, .value = value});
}

Term Term::sizeValue(const Size& size, const Span& span) {
  return Term(Node{.kind = TermKind::SizeValue, .type = ScalarType::I64, .span = span, .sizes = {size}});
}

Term Term::primitive(Primitive primitive, std::vector<Size> sizes, const Type& type, const Span& span,
                     AddressSpace space) {
  return Term(Node{.kind = TermKind::Primitive,
                   .type = type,
                   .span = span,
                   .primitive = primitive,
                   .sizes = std::move(sizes),
                   .space = space});
}

Term Term::foreignFunction(ForeignPointer function, const Span& span) {
  Type type = function->result;
  for (const auto& parameter : function->parameters | std::views::reverse) type = Type::function(parameter.type, type);
  return Term(Node{.kind = TermKind::Primitive,
                   .type = type,
                   .span = span,
                   .primitive = Primitive::Foreign,
                   .foreign = std::move(function)});
}

Term Term::lambda(const Symbol& parameter, const Type& parameterType, const Term& body, const Span& span) {
  const Type type = Type::function(parameterType, body.type());
  return Term(Node{.kind = TermKind::Lambda, .type = type, .span = span, .children = {body}, .symbol = parameter});
}

Term Term::apply(const Term& function, const Term& argument, const Span& span) {
  if (!function.type().is(TypeKind::Function)) compilerFault("a " + toString(function.type()) + " is applied");
  expectStructure(argument.type(), function.type().parameter(), "an argument");
  return Term(
      Node{.kind = TermKind::Apply, .type = function.type().result(), .span = span, .children = {function, argument}});
}

Term Term::let(const Symbol& symbol, const Term& bound, const Term& body, const Span& span) {
  return Term(
      Node{.kind = TermKind::Let, .type = body.type(), .span = span, .children = {bound, body}, .symbol = symbol});
}

Term Term::ifThenElse(const Term& condition, const Term& whenTrue, const Term& whenFalse, const Span& span) {
  expectStructure(condition.type(), ScalarType::Bool, "a condition");
  expectStructure(whenFalse.type(), whenTrue.type(), "the second side of an if");
  return Term(
      Node{.kind = TermKind::If, .type = whenTrue.type(), .span = span, .children = {condition, whenTrue, whenFalse}});
}

Term Term::tuple(std::vector<Term> components, const Span& span) {
  const Type type = Type::tuple(mapped(components, [](const Term& component) { return component.type(); }));
  return Term(Node{.kind = TermKind::Tuple, .type = type, .span = span, .children = std::move(components)});
}

Term Term::project(int component, const Term& tuple, const Span& span) {
  if (!tuple.type().is(TypeKind::Tuple) || component >= std::ssize(tuple.type().children())) {
    compilerFault(fmt::format("a {} has no component {}", toString(tuple.type()), component));
  }
  const Type& type = tuple.type().children()[component];
  return Term(Node{.kind = TermKind::Project, .type = type, .span = span, .children = {tuple}, .component = component});
}

Term Term::array(const Type& element, std::vector<Term> elements, const Span& span) {
  for (const Term& each : elements) expectStructure(each.type(), element, "an element");
  const Type type = Type::array(std::ssize(elements), element);
  return Term(Node{.kind = TermKind::Array, .type = type, .span = span, .children = std::move(elements)});
}

TermKind Term::kind() const { return node_->kind; }
const Type& Term::type() const { return node_->type; }
const Span& Term::span() const { return node_->span; }
const std::vector<Term>& Term::children() const { return node_->children; }
const Symbol& Term::symbol() const { return node_->symbol; }
const Scalar& Term::value() const { return node_->value.value(); }
Primitive Term::primitive() const { return node_->primitive; }
const ForeignPointer& Term::foreign() const { return node_->foreign; }
int Term::arity() const { return foreign() ? static_cast<int>(foreign()->parameters.size()) : arityOf(primitive()); }
const std::vector<Size>& Term::sizes() const { return node_->sizes; }
AddressSpace Term::space() const { return node_->space; }
int Term::component() const { return node_->component; }
const std::vector<Symbol>& Term::freeVariables() const { return node_->freeVariables.sorted(); }
std::uint64_t Term::nodeCount() const { return node_->count; }
std::size_t Term::hash() const { return node_->hash; }

bool Term::uses(const Symbol& variable) const { return std::ranges::binary_search(freeVariables(), variable); }

bool Term::contains(Primitive primitive) const { return node_->primitives.test(static_cast<std::size_t>(primitive)); }

bool Term::contains(Level level) const {
  static const auto sets = [] {
    std::array<PrimitiveSet, 3> byLevel;
    for (const PrimitiveInfo& info : primitives()) {
      byLevel[static_cast<std::size_t>(info.level)].set(static_cast<std::size_t>(info.primitive));
    }
    return byLevel;
  }();
  return (node_->primitives & sets[static_cast<std::size_t>(level)]).any();
}

Term Term::withChildren(std::vector<Term> children) const {
  if (std::ranges::equal(children, node_->children, {}, &Term::identity, &Term::identity)) return *this;
  switch (kind()) {
    case TermKind::Lambda: return lambda(symbol(), type().parameter(), children[0], span());
    case TermKind::Apply: return apply(children[0], children[1], span());
    case TermKind::Let: return let(symbol(), children[0], children[1], span());
    case TermKind::If: {
      Term choice = ifThenElse(children[0], children[1], children[2], span());
      if (choice.type() == type() || choice.type() == children[2].type() || !sameStructure(choice.type(), type())) {
        return choice;
      }
      // Under `if n % 2 == 0`, a rule may turn the length `n` into `2 * (n / 2)`, which is wrong for the other side.
      Node node = *choice.node_;
      node.type = type();
      return Term(std::move(node));
    }
    case TermKind::Tuple: return tuple(std::move(children), span());
    case TermKind::Project: return project(component(), children[0], span());
    case TermKind::Array: return array(type().element(), std::move(children), span());
    default: compilerFault("a leaf of a term was given children");
  }
}

Term Term::withSpan(const Span& span) const {
  Node node = *node_;
  node.span = span;
  return Term(std::move(node));
}

bool Term::operator==(const Term& other) const {
  if (node_ == other.node_) return true;
  return node_ && other.node_ && hash() == other.hash() && AlphaEquality().equal(*this, other);
}

Term applyAll(Term function, std::span<const Term> arguments, const Span& span) {
  for (const Term& argument : arguments) function = Term::apply(function, argument, span);
  return function;
}

std::optional<Primitive> Call::saturated() const {
  if (!head.is(TermKind::Primitive) || std::ssize(arguments) != head.arity()) return std::nullopt;
  return head.primitive();
}

std::vector<ForeignPointer> foreignFunctionsOf(const Term& term) {
  std::vector<ForeignPointer> found;
  std::unordered_set<const void*> visited;
  for (std::vector<Term> waiting = {term}; !waiting.empty();) {
    const Term next = std::move(waiting.back());
    waiting.pop_back();
    if (!next.contains(Primitive::Foreign) || !visited.insert(next.identity()).second) continue;
    if (next.foreign() && visited.insert(next.foreign().get()).second) found.push_back(next.foreign());
    waiting.insert(waiting.end(), next.children().rbegin(), next.children().rend());
  }
  return found;
}

Call callOf(const Term& term) {
  Call call{term, {}};
  while (call.head.is(TermKind::Apply)) {
    call.arguments.push_back(call.head.argument());
    call.head = Term(call.head.function());
  }
  std::ranges::reverse(call.arguments);
  return call;
}

Term substitute(const Term& term, const std::map<Symbol, Term>& substitution) {
  return Substitution(substitution).apply(term);
}

Term substitute(const Term& term, const TypeSubstitution& substitution) {
  std::unordered_map<const void*, Term> done;
  const std::function<Term(const Term&)> visit = [&](const Term& part) {
    if (part.is(TermKind::Literal)) return part;
    if (const auto found = done.find(part.identity()); found != done.end()) return found->second;
    Term::Node node = *part.node_;
    node.type = substitute(node.type, substitution);
    for (Size& size : node.sizes) size = substitute(size, substitution.sizes);
    for (Term& child : node.children) child = visit(child);
    return done[part.identity()] = Term(std::move(node));
  };
  return visit(term);
}

}  // namespace rise
