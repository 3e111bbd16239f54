#include "rewrite/saturation/store.hpp"

#include <algorithm>

#include "core/index_arithmetic.hpp"
#include "core/support.hpp"
#include "rewrite/normal_form.hpp"
#include "rewrite/properties.hpp"

namespace rise::saturation {
namespace {

/// Layouts that each use the one before twice would double at each `let`.
constexpr std::uint64_t repeatedLayoutLimit = 256;
constexpr std::uint64_t sizeCeiling = std::uint64_t{1} << 62U;

Variables freeVariablesOf(const Node& node, const std::deque<Node>& nodes) {
  if (node.children.empty()) return node.operation->variable ? Variables{*node.operation->variable} : Variables{};
  Variables free;
  for (const NodeId& child : node.children) {
    const bool isBody = node.binds() && &child == &node.children.back();
    for (const VariableId variable : nodes[child].free) {
      if (!isBody || variable != node.operation->variable) free.push_back(variable);
    }
  }
  std::ranges::sort(free);
  free.erase(std::unique(free.begin(), free.end()), free.end());
  return free;
}

/// `4 * (n / 4)` as `n`, where 4 is known to divide `n`: the length that `split(4) >> join` gives.
Size withExactDivisions(const Size& size, const Facts& facts) {
  Size sum = size.offset();
  for (const Monomial& monomial : size.monomials()) {
    std::int64_t coefficient = monomial.coefficient;
    Size product = 1;
    for (const AtomPointer& atom : monomial.factors) {
      const std::int64_t divisor = atom->kind == AtomKind::Divide ? atom->right.constant().value_or(0) : 0;
      const bool isExact = divisor > 0 && coefficient % divisor == 0 && facts.proves(divides(divisor, atom->left));
      if (isExact) coefficient /= divisor;
      product = product * (isExact ? atom->left : Size(atom));
    }
    sum = sum + coefficient * product;
  }
  return sum;
}

}  // namespace

bool Operation::operator==(const Operation& other) const {
  if (kind != other.kind || region != other.region || variable != other.variable || component != other.component) {
    return false;
  }
  // The type of a call follows from its arguments, but nothing else tells two empty arrays apart.
  return head == other.head && (kind != TermKind::Array || !head || head.type() == other.head.type());
}

std::optional<Primitive> Node::primitive() const {
  return head && head.is(TermKind::Primitive) ? std::optional(head.primitive()) : std::nullopt;
}

std::size_t Application::Hash::operator()(const Application& application) const {
  std::size_t hash = std::hash<const Operation*>()(application.operation);
  for (const NodeId child : application.children) hash = combineHashes(hash, child);
  return hash;
}

std::size_t Store::Hash::operator()(const Operation& operation) const {
  const std::size_t detail = operation.head ? operation.head.hash() : operation.variable.value_or(operation.component);
  return combineHashes(combineHashes(static_cast<std::size_t>(operation.kind), operation.region), detail);
}

const Size& Store::simplified(const Size& size) {
  const auto [known, isNew] = sizes_.try_emplace(size);
  if (isNew) known->second = withExactDivisions(regions_.front().simplify(size), regions_.front());
  return known->second;
}

Type Store::simplified(const Type& type) {
  if (!type.hasVariables()) return type;
  return type.rebuilt(type.isSequence() ? simplified(type.length()) : Size(),
                      mapped(type.children(), [&](const Type& part) { return simplified(part); }));
}

Term Store::simplifiedHead(const Term& head) {
  if (!head.is(TermKind::Primitive) || head.sizes().empty()) return head;
  return Term::primitive(head.primitive(), mapped(head.sizes(), [&](const Size& size) { return simplified(size); }),
                         head.type(), {}, head.space());
}

NodeId Store::intern(Node node) {
  const auto [known, isNew] = ids_.try_emplace({node.operation, node.children}, count());
  if (!isNew) return known->second;
  node.free = freeVariablesOf(node, nodes_);
  node.size = 1;
  for (const NodeId child : node.children) node.size = std::min(node.size + nodes_[child].size, sizeCeiling);
  nodes_.push_back(std::move(node));
  return known->second;
}

NodeId Store::withChildren(NodeId id, std::vector<NodeId> children) {
  if (children == nodes_[id].children) return id;
  Node node = nodes_[id];
  node.children = std::move(children);
  return intern(std::move(node));
}

NodeId Store::addNode(const Term& term, Operation operation, std::vector<NodeId> children) {
  Node node{.children = std::move(children), .head = operation.head, .type = term.type(), .span = term.span()};
  if (operation.head) operation.head = simplifiedHead(operation.head);
  node.operation = &*operations_.insert(std::move(operation)).first;
  if (node.binds()) node.binder = term.symbol();
  if (!node.binds() && !node.head) node.model = term;
  return intern(std::move(node));
}

NodeId Store::add(const Term& term, std::uint32_t region) {
  if (const auto known = nodeOfTerm_.find(term.identity()); known != nodeOfTerm_.end()) {
    if (nodes_[known->second].operation->region == region) return known->second;
  }
  const auto addAll = [&](const std::vector<Term>& parts) {
    return mapped(parts, [&](const Term& part) { return add(part, region); });
  };
  Operation operation{term.kind(), region};
  switch (term.kind()) {
    case TermKind::Lambda:
    case TermKind::Let: return addBinder(term, region);
    case TermKind::If: return addIf(term, region);
    case TermKind::Apply: {
      const Call call = callOf(term);
      operation.head = call.head;
      return addNode(term, std::move(operation), addAll(call.arguments));
    }
    case TermKind::Variable:
      if (const auto bound = variableOf_.find(term.symbol()); bound != variableOf_.end()) {
        operation.variable = bound->second;
      }
      break;
    case TermKind::Project: operation.component = term.component(); break;
    default: break;
  }
  if (term.children().empty() && !operation.variable) operation.head = term;
  return addNode(term, std::move(operation), addAll(term.children()));
}

VariableId Store::variableFor(const Term& binder, const Type& type) {
  Variables taken;
  for (const Symbol& symbol : binder.body().freeVariables()) {
    const auto bound = variableOf_.find(symbol);
    if (symbol != binder.symbol() && bound != variableOf_.end()) taken.push_back(bound->second);
  }
  const Type key = simplified(type);
  auto family = std::ranges::find(variablesByType_, key, &std::pair<Type, Variables>::first);
  if (family == variablesByType_.end()) family = variablesByType_.insert(family, {key, {}});
  for (const VariableId variable : family->second) {
    if (std::ranges::count(taken, variable) == 0) return variable;
  }
  const auto variable = static_cast<VariableId>(variables_.size());
  variables_.push_back(Term::variable(Symbol::fresh(binder.symbol().name()), type, binder.span()));
  variableOf_[variables_.back().symbol()] = variable;
  family->second.push_back(variable);
  return variable;
}

NodeId Store::addBinder(const Term& term, std::uint32_t region) {
  std::vector<NodeId> children;
  const bool isLet = term.is(TermKind::Let);
  if (isLet) {
    if (const Term& value = unlabelled(term); &value != &term) return add(value, region);
    if (term.bound().nodeCount() <= repeatedLayoutLimit && isLayout(term.bound())) {
      return add(substitute(term.body(), {{term.symbol(), term.bound()}}), region);
    }
    children.push_back(add(term.bound(), region));
  }
  const VariableId variable = variableFor(term, isLet ? term.bound().type() : term.type().parameter());
  auto hidden = variableOf_.extract(term.symbol());
  variableOf_[term.symbol()] = variable;
  children.push_back(add(term.body(), region));
  variableOf_.erase(term.symbol());
  variableOf_.insert(std::move(hidden));
  return addNode(term, {.kind = term.kind(), .region = region, .variable = variable}, std::move(children));
}

std::uint32_t Store::regionWithin(std::uint32_t outer, const Condition& test) {
  auto known = std::ranges::find(tests_, std::pair(outer, test));
  if (known == tests_.end()) {
    regions_.push_back(regions_[outer].assuming(test));
    known = tests_.insert(known, {outer, test});
  }
  return static_cast<std::uint32_t>(known - tests_.begin()) + 1;
}

// A test stands in a region that no size reaches, as a side that is never taken does.
bool Store::isFixed(NodeId id) const {
  const std::uint32_t region = nodes_[id].operation->region;
  return region != 0 && tests_[region - 1].second.isFalse();
}

NodeId Store::addIf(const Term& term, std::uint32_t region) {
  const auto& parts = term.children();
  const auto test = parts[0].freeVariables().empty() ? conditionOf(parts[0], regions_[region]) : std::nullopt;
  return addNode(term, {TermKind::If, region},
                 {add(parts[0], test ? regionWithin(region, Condition::constant(false)) : region),
                  add(parts[1], test ? regionWithin(region, *test) : region),
                  add(parts[2], test ? regionWithin(region, !*test) : region)});
}

Term Store::termOf(NodeId id, const std::map<VariableId, Term>& bound) {
  const Node& node = nodes_[id];
  if (std::ranges::any_of(node.free, [&](VariableId variable) { return bound.contains(variable); })) {
    return build(node, bound);
  }
  if (const auto known = terms_.find(id); known != terms_.end()) return known->second;
  Term term = build(node, {});
  terms_[id] = term;
  nodeOfTerm_[term.identity()] = id;
  return term;
}

Term Store::build(const Node& node, const std::map<VariableId, Term>& bound) {
  const auto variable = node.operation->variable;
  if (node.children.empty()) {
    if (!variable) return node.head;
    return bound.contains(*variable) ? bound.at(*variable) : variables_[*variable];
  }
  if (node.binds()) {
    const Term value = node.is(TermKind::Let) ? termOf(node.children[0], bound) : Term();
    const Type& type = value ? value.type() : node.type.parameter();
    const Symbol symbol = Symbol::fresh(node.binder.name());
    std::map<VariableId, Term> inner = bound;
    inner[variable.value()] = Term::variable(symbol, type, node.span);
    const Term body = termOf(node.children.back(), inner);
    return value ? Term::let(symbol, value, body, node.span) : Term::lambda(symbol, type, body, node.span);
  }
  std::vector<Term> parts = mapped(node.children, [&](NodeId child) { return termOf(child, bound); });
  return node.head ? applyAll(node.head, parts, node.span) : node.model.withChildren(std::move(parts));
}

void Store::forgetTerms() {
  terms_.clear();
  nodeOfTerm_.clear();
}

}  // namespace rise::saturation
