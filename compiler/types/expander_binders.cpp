// The part of expansion that binds values to patterns, and finds the sizes that their annotations name.
#include <fmt/core.h>

#include <algorithm>

#include "core/index_arithmetic.hpp"
#include "core/support.hpp"
#include "types/builder.hpp"
#include "types/expander.hpp"
#include "types/matching.hpp"
#include "types/signature.hpp"

namespace rise::expansion {
namespace {

using checked::Pattern;

/// A test on sizes is repeated where it is used, so that it guards requirements there, unless it is larger than this.
constexpr std::uint64_t repeatedTestLimit = 200;

bool isEmptyArray(const Term& term) { return term.is(TermKind::Array) && term.children().empty(); }

/// The components of a tuple that is written out.
std::optional<Values> writtenComponents(const Value& value) {
  if (const auto* components = value.as<Values>()) return *components;
  const auto* term = value.as<Term>();
  if (term == nullptr || !term->is(TermKind::Tuple)) return std::nullopt;
  return mapped(term->children(), [](const Term& child) { return Value{child}; });
}

/// Whether a value of this type is nothing but data: it can be no size, no test on sizes and no function.
bool isPlainData(const Type& type) {
  return type != ScalarType::I64 && type != ScalarType::Bool && !type.is(TypeKind::Tuple) &&
         !type.is(TypeKind::Function);
}

bool mentionsAny(const Type& type, const std::set<Symbol>& variables) {
  if (type.is(TypeKind::Variable)) return variables.contains(type.symbol());
  const auto inLength = [&](const Symbol& variable) { return mentions(type.length(), variable); };
  return (type.isSequence() && std::ranges::any_of(variables, inLength)) ||
         std::ranges::any_of(type.children(), [&](const Type& part) { return mentionsAny(part, variables); });
}

/// Matches annotations in which only some variables are unknown.
class AnnotationMatcher {
 public:
  /// What the unknown's slot holds until it is found.
  Value introduce(const checked::Unknown& unknown) {
    const Symbol symbol = symbols_.emplace_back(Symbol::fresh(unknown.name));
    open_.insert(symbol);
    return unknown.shape ? Value{Type::variable(symbol)} : Value{Term::sizeValue(Size(symbol))};
  }

  void match(const Type& annotation, const Type& actual) {
    std::set<Symbol> variables;
    collectVariables(annotation, variables);
    for (const Symbol& variable : variables) {
      if (!open_.contains(variable)) matcher_.substitution.sizes.emplace(variable, Size(variable));
    }
    matcher_.match(annotation, actual);
  }

  /// Nothing while some size waits for another.
  std::optional<Condition> solve() {
    auto condition = matcher_.solve();
    const TypeSubstitution& found = matcher_.substitution;
    std::erase_if(open_, [&](const Symbol& it) { return found.sizes.contains(it) || found.types.contains(it); });
    return condition;
  }

  std::optional<Type> solved(const Type& annotation) const {
    if (mentionsAny(annotation, open_)) return std::nullopt;
    return substitute(annotation, matcher_.substitution);
  }

  Value valueOf(std::size_t unknown) const {
    const TypeSubstitution& found = matcher_.substitution;
    const Symbol& symbol = symbols_[unknown];
    if (found.sizes.contains(symbol)) return {build::integer(found.sizes.at(symbol))};
    return found.types.contains(symbol) ? Value{found.types.at(symbol)} : Value{};
  }

 private:
  TypeMatcher matcher_;
  std::vector<Symbol> symbols_;
  std::set<Symbol> open_;
};

}  // namespace

Value Expander::share(const Value& value, const std::string& name, Let kind) {
  if (const auto* splat = value.as<Splat>()) return {Splat{*share({splat->scalar}, name, kind).as<Term>()}};
  const auto* term = value.as<Term>();
  if (const auto components = term == nullptr || kind == Let::Argument ? writtenComponents(value) : std::nullopt) {
    return tupleOf(mapped(*components, [&](const Value& part) { return share(part, name, kind); }),
                   term == nullptr ? Span() : term->span());
  }
  // A strategy may ask for an array by a second name that a `let` gives it.
  const bool isAlias = term != nullptr && kind == Let::Written && term->is(TermKind::Variable) &&
                       term->type().is(TypeKind::Array) && writtenLets_.contains(term->symbol());
  if (term == nullptr || (build::isTrivial(*term) && !isAlias) || isEmptyArray(*term) ||
      term->type().is(TypeKind::Function)) {
    return value;
  }
  if (term->freeVariables().empty() && term->type() == ScalarType::I64) {
    if (const auto size = sizeOf(*term, facts())) return {build::integer(*size, term->span())};
  }
  if (term->type() == ScalarType::Bool && term->nodeCount() <= repeatedTestLimit && sizeTest(*term)) return value;

  const Symbol symbol = Symbol::fresh(name);
  pending_.push_back({symbol, *term});
  sizes_.define(symbol, *term);
  (kind == Let::Argument ? argumentLets_ : writtenLets_).insert(symbol);
  return {Term::variable(symbol, term->type(), term->span())};
}

Value Expander::hold(const Value& value, const Pattern& pattern, Let kind) {
  if (pattern.isNat || kind == Let::None) return value;
  auto components = pattern.components.empty() ? std::nullopt : writtenComponents(value);
  if (!components) return share(value, pattern.name, kind);
  for (std::size_t at = 0; at < components->size(); ++at) {
    (*components)[at] = hold((*components)[at], pattern.components[at], kind);
  }
  return tupleOf(std::move(*components), pattern.span);
}

void Expander::flatten(const Pattern& pattern, const Value& value, std::vector<Bound>& parts) {
  parts.push_back({&pattern, value});
  if (pattern.components.empty()) return;
  const auto components = writtenComponents(value);
  for (int at = 0; at < std::ssize(pattern.components); ++at) {
    const Value part =
        components ? (*components)[at] : Value{Term::project(at, *value.as<Term>(), value.as<Term>()->span())};
    flatten(pattern.components[at], part, parts);
  }
}

void Expander::bind(const checked::Binders& binders, const Values& values, Let kind, Frame& frame, const Span& span) {
  std::vector<Bound> parts;
  for (std::size_t at = 0; at < values.size(); ++at) {
    flatten(binders.patterns[at], hold(values[at], binders.patterns[at], kind), parts);
  }
  for (auto& [pattern, value] : parts) {
    if (!pattern->isNat) continue;
    const Size size = sizeFrom(value, span);
    state(atLeast(size, 0), span, fmt::format("a 'nat' cannot be negative, and this one is {}", toString(size)));
    frame.slots[pattern->slot] = value = {build::integer(size, span)};
  }
  if (std::ranges::any_of(parts, [](const Bound& part) { return part.pattern->annotation.has_value(); })) {
    matchAnnotations(binders, parts, frame, span);
  }
  for (auto& [pattern, value] : parts) frame.slots[pattern->slot] = std::move(value);
}

void Expander::matchAnnotations(const checked::Binders& binders, std::vector<Bound>& parts, Frame& frame,
                                const Span& span) {
  AnnotationMatcher matcher;
  for (const checked::Unknown& unknown : binders.unknowns) frame.slots[unknown.slot] = matcher.introduce(unknown);

  // Functions, splats and empty arrays take their sizes from the annotation.
  std::vector<std::pair<Value*, Type>> followers;
  std::string wanted;
  std::string actual;
  const auto match = [&](const Type& annotation, const Type& type) {
    matcher.match(annotation, type);
    wanted += (wanted.empty() ? "" : " and ") + toString(annotation);
    actual += (actual.empty() ? "" : " and ") + toString(type);
  };
  for (auto& [pattern, value] : parts) {
    if (!pattern->annotation) continue;
    const Type annotation = typeFrom(*pattern->annotation, frame);
    const auto* term = value.as<Term>();
    if (term == nullptr || (isEmptyArray(*term) && binders.unknowns.empty())) {
      followers.emplace_back(&value, annotation);
    } else {
      match(annotation, term->type());
    }
  }
  matcher.solve();
  // A size that only a function's result names is found by trying the function.
  for (const auto& [value, annotation] : followers) {
    if (!annotation.is(TypeKind::Function) || matcher.solved(annotation)) continue;
    if (const auto parameters = matcher.solved(curried(parametersOf(annotation), ScalarType::Bool))) {
      match(annotation, lambdaOf(*value, parametersOf(*parameters), {}, span).type());
      matcher.solve();
    }
  }

  const auto condition = matcher.solve();
  if (!condition) {
    userError(
        span, fmt::format("the sizes in {} cannot be found from {}", wanted, actual),
        {"each size variable needs a place where it is the only unknown and is not divided; or pass it as a 'nat'"});
  }
  state(*condition, span, fmt::format("{} must match the annotation {}", actual, wanted));
  for (std::size_t at = 0; at < binders.unknowns.size(); ++at)
    frame.slots[binders.unknowns[at].slot] = matcher.valueOf(at);
  for (const auto& [value, annotation] : followers) {
    if (const auto type = matcher.solved(annotation)) *value = constrain(*value, *type, span);
  }
}

std::optional<Term> Expander::resultByContract(const Closure& function, const Values& arguments, const Span& span) {
  if (contracts_ == nullptr || !contracts_->contains(function.function)) return std::nullopt;
  const Contract& contract = contracts_->at(function.function);
  TypeMatcher matcher;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const auto* term = arguments[at].as<Term>();
    if (term == nullptr || !isPlainData(term->type()) || !matcher.match(contract.parameters[at], term->type())) {
      return std::nullopt;
    }
  }
  const auto fits = matcher.solve();
  const SizeSubstitution& sizes = matcher.substitution.sizes;
  std::set<Symbol> variables;
  collectVariables(contract.result, variables);
  for (const Requirement& requirement : contract.requirements) collectVariables(requirement.condition, variables);
  const Type result = substitute(contract.result, matcher.substitution);
  if (!fits || !std::ranges::all_of(variables, [&](const Symbol& it) { return sizes.contains(it); }) ||
      !isPlainData(result) ||
      !sameStructure(result, ground(function.function->body.shape, *function.context.grounding))) {
    return std::nullopt;
  }

  state(*fits, span, "the arguments' sizes must match the annotations of this function");
  for (const Requirement& requirement : contract.requirements) {
    state(substitute(requirement.condition, sizes), span,
          "this function requires " + toString(requirement.condition) + ", in its own names");
  }
  return Term::variable(Symbol::fresh("result"), result, span);
}

Value Expander::constrain(const Value& value, const Type& type, const Span& span) {
  if (type.is(TypeKind::Function)) return functionValue({Constrained{value, type}, span});
  if (!isData(type) || value.as<AddressSpace>() != nullptr) return value;
  Term term = termOf(value, type, span);
  if (isEmptyArray(term) && type.is(TypeKind::Array)) term = Term::array(type.element(), {}, term.span());
  if (term.type() != type) {
    state(equalSizes(type, term.type()), span,
          fmt::format("{} must have the sizes of {}", toString(term.type()), toString(type)));
  }
  return {term};
}

Type Expander::typeFrom(const checked::Annotation& annotation, Frame& frame) {
  auto parts = mapped(annotation.children, [&](const checked::Annotation& part) { return typeFrom(part, frame); });
  const Span& span = frame.placeOf(annotation.span);
  switch (annotation.kind) {
    case TypeKind::Scalar: return ground(annotation.shape, {});
    case TypeKind::Tuple: return Type::tuple(std::move(parts));
    case TypeKind::Function: return Type::function(parts[0], parts[1]);
    case TypeKind::Variable: return *evaluateLocal(annotation.variable, frame, span).as<Type>();
    default: break;
  }
  const Size length = sizeFrom(evaluate(annotation.length[0], frame), span);
  return annotation.kind == TypeKind::Array ? Type::array(length, parts[0]) : Type::vector(length, parts[0]);
}

Type Expander::withFreshSizes(const Type& skeleton) {
  if (skeleton.children().empty()) return skeleton;
  const Size length = skeleton.isSequence() ? Size(Symbol::fresh("n")) : Size();
  return skeleton.rebuilt(length, mapped(skeleton.children(), withFreshSizes));
}

Value Expander::variableOf(const Pattern& pattern, Frame& frame) {
  if (pattern.isNat) return frame.slots[pattern.slot];
  if (resolved(pattern.shape)->kind == ShapeKind::Space) return {AddressSpace::Private};
  if (!pattern.annotation && !pattern.components.empty()) {
    return tupleOf(mapped(pattern.components, [&](const Pattern& part) { return variableOf(part, frame); }),
                   pattern.span);
  }
  const Symbol symbol = Symbol::fresh(pattern.name);
  const Type type = pattern.annotation ? typeFrom(*pattern.annotation, frame)
                                       : withFreshSizes(ground(pattern.shape, *frame.context.grounding));
  if (pattern.annotation) return {Term::variable(symbol, type, pattern.span)};
  if (type.is(TypeKind::Function)) {
    return functionValue({Opaque{symbol, type, std::make_shared<std::vector<Term>>()}, pattern.span});
  }
  if (type == ScalarType::I64) sizes_.define(symbol, Term::sizeValue(Size(symbol)));
  return {Term::variable(symbol, type, pattern.span)};
}

std::optional<Symbol> Expander::sizeVariableOf(const Value& parameter) const {
  const auto* term = parameter.as<Term>();
  if (term != nullptr && term->is(TermKind::SizeValue)) return term->size().variable();
  if (term != nullptr && term->is(TermKind::Variable) && sizes_.hasRead(term->symbol())) return term->symbol();
  return std::nullopt;
}

void Expander::bindVariables(const checked::Binders& binders, Frame& frame) {
  const auto sizeVariable = [](const std::string& name) { return Value{Term::sizeValue(Size(Symbol::fresh(name)))}; };
  const std::function<void(const Pattern&)> bindNats = [&](const Pattern& pattern) {
    if (pattern.isNat) frame.slots[pattern.slot] = sizeVariable(pattern.name);
    std::ranges::for_each(pattern.components, bindNats);
  };
  std::ranges::for_each(binders.patterns, bindNats);
  for (const checked::Unknown& unknown : binders.unknowns) {
    frame.slots[unknown.slot] = unknown.shape ? Value{withFreshSizes(ground(unknown.shape, *frame.context.grounding))}
                                              : sizeVariable(unknown.name);
  }
  std::vector<Bound> parts;
  for (const Pattern& pattern : binders.patterns) flatten(pattern, variableOf(pattern, frame), parts);
  for (const auto& [pattern, value] : parts) frame.slots[pattern->slot] = value;
}

}  // namespace rise::expansion
