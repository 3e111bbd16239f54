#include "rewrite/finish/traits.hpp"

#include <algorithm>

#include "core/index_arithmetic.hpp"
#include "core/support.hpp"
#include "rewrite/properties.hpp"

namespace rise::plain {
namespace {

using enum Primitive;

constexpr std::int64_t longestShort = 16;

void addCosts(Traits& whole, const Traits& part) {
  whole.works |= part.works;
  whole.isLong |= part.isLong;
  whole.startsLong |= part.startsLong;
  whole.mayFail |= part.mayFail;
}

bool isIndexType(const Type& type) { return type == ScalarType::I64 || type == ScalarType::Bool; }

bool readsElements(const Term& term) { return term.contains(Index) || term.contains(Peek); }

bool keepsStream(Primitive primitive) {
  return primitive == Map || primitive == MapStream || primitive == Take || primitive == Drop || primitive == Zip ||
         primitive == PadEmpty;
}

bool isRing(Primitive primitive) { return primitive == CircularBuffer || primitive == RotateValues; }

/// Whether it loops over its data when it is evaluated.
bool isEagerLoop(Primitive primitive) {
  return (isMap(primitive) && !isLazyLoop(primitive)) || accumulatorOf(primitive) || isRing(primitive) ||
         primitive == Reduce1 || primitive == Scatter || primitive == ScanTiles;
}

bool isSmall(const Type& type) {
  return std::ranges::all_of(leavesOf(type), [](const Leaf& leaf) { return isShort(product(leaf.shape)); });
}

bool comparesSizes(const Term& test) {
  if (test.is(TermKind::Literal)) return false;
  if (test.type() == ScalarType::Bool && conditionOf(test, {})) return true;
  const bool isLogic = test.is(TermKind::If) || calledPrimitive(test) == Not;
  return isLogic && std::ranges::any_of(test.children(), comparesSizes);
}

}  // namespace

Traits Survey::of(const Term& term) {
  if (term.is(TermKind::Variable)) return variables_[term.symbol()];
  if (term.children().empty()) return {.isPositional = true};
  if (const auto known = known_.find(term.identity()); known != known_.end()) return known->second.second;
  const Traits traits = ofNode(term);
  known_.emplace(term.identity(), std::pair{term, traits});
  return traits;
}

Traits Survey::ofNode(const Term& term) {
  if (term.is(TermKind::Apply)) return ofCall(term);
  if (term.is(TermKind::Let)) {
    const Traits bound = of(term.bound());
    variables_[term.symbol()] = {.isPositional = bound.isPositional, .isStream = bound.isStream};
  }
  Traits traits{.isPositional = !term.is(TermKind::Array)};
  for (const Term& child : term.children()) {
    const Traits part = of(child);
    addCosts(traits, part);
    traits.isPositional &= part.isPositional;
  }
  if (term.is(TermKind::Let)) traits.isStream = of(term.body()).isStream;
  if (term.is(TermKind::If) && !holdsArrays(term.type())) {
    // Padding chooses between an element and a constant. Any other choice is work.
    const auto& parts = term.children();
    traits.works |= !of(parts[0]).isPositional || (readsElements(parts[1]) && readsElements(parts[2]));
  }
  return traits;
}

Traits Survey::ofCall(const Term& term) {
  const Call call = callOf(term);
  const Primitive primitive = call.head.primitive();
  const auto& arguments = call.arguments;
  const auto isPositional = [&](const Term& argument) { return of(argument).isPositional; };
  if (primitive == Generate || isMap(primitive) || primitive == MapLanes || isRing(primitive)) {
    variables_[arguments[0].symbol()].isPositional = primitive == Generate || isPositional(arguments[1]);
  }

  Traits traits = ownOf(call);
  for (const Term& argument : arguments) {
    if (argument.is(TermKind::Lambda)) continue;
    const Traits part = of(argument);
    addCosts(traits, part);
    traits.isStream |= part.isStream && keepsStream(primitive);
  }
  traits.isStream |= isRing(primitive);

  if (infoOf(primitive).level == Level::Scalar) {
    traits.isPositional = primitive != Foreign && isIndexType(term.type()) && isIndexType(arguments[0].type()) &&
                          std::ranges::all_of(arguments, isPositional);
    traits.works |= !traits.isPositional;
  } else if (primitive == Index || primitive == Peek) {
    traits.isPositional = std::ranges::all_of(arguments, isPositional);
    traits.works |= !isPositional(arguments[1]);
    traits.startsLong = traits.isLong;
    traits.mayFail |= primitive == Index && !isInside(arguments[1], arguments[0]);
  } else if (primitive == Generate) {
    traits.isPositional = isIota(term);
  } else if (infoOf(primitive).layout) {
    traits.isPositional = std::ranges::all_of(arguments, isPositional);
  } else if (storedSpace(primitive)) {
    traits.works = true;
    traits.startsLong = traits.isLong;
  }
  return traits;
}

Traits Survey::ownOf(const Call& call) {
  const Primitive primitive = call.head.primitive();
  Traits traits;
  if (call.arguments[0].is(TermKind::Lambda)) addCosts(traits, of(call.arguments[0]));
  const bool isEager = isEagerLoop(primitive);
  traits.works |= isEager || primitive == Gather;
  traits.mayFail |= primitive == Gather || primitive == Scatter;
  if (traits.works && (isEager || isLazyLoop(primitive))) traits.isLong |= !isShort(tripCount(call));
  traits.startsLong = traits.isLong && !isLazyLoop(primitive);
  return traits;
}

bool holdsArrays(const Type& type) {
  return type.is(TypeKind::Array) || (type.is(TypeKind::Tuple) && std::ranges::any_of(type.children(), holdsArrays));
}

bool containsParallelMap(const Term& term) {
  return term.contains(MapPar) || term.contains(MapGlobal) || term.contains(MapWorkGroup) || term.contains(MapLocal) ||
         term.contains(ScanTiles);
}

bool isShort(const Size& length) { return length.constant().value_or(longestShort + 1) <= longestShort; }

Size tripCount(const Call& call) {
  const Primitive primitive = call.head.primitive();
  if (primitive == Generate || primitive == Iterate) return call.head.sizes()[0];
  Type data = call.arguments[primitive == Gather ? 0 : call.arguments.size() - 1].type();
  while (data.is(TypeKind::Tuple)) data = Type(data.children()[0]);
  return data.length();
}

bool isLazyLoop(Primitive primitive) {
  return primitive == Map || primitive == MapStream || primitive == Generate || primitive == Gather;
}

std::optional<std::size_t> accumulatorOf(Primitive primitive) {
  switch (primitive) {
    case Reduce:
    case Scan:
    case ReduceSeq:
    case ReduceSeqUnroll:
    case ScanSeq:
    case ReduceByIndex:
    case UpdateByIndex:
    case Iterate: return 1;
    default: return std::nullopt;
  }
}

std::optional<Condition> sizeTestOf(const Term& choice) { return conditionOf(choice.children()[0], {}); }

bool testsSizes(const Term& choice) { return comparesSizes(choice.children()[0]); }

Scope scopeInside(const Call& call, Scope outside) {
  const Primitive primitive = call.head.primitive();
  const Term& function = call.arguments[0];
  if (outside == Scope::WorkItem) return outside;
  // A work-group with no `mapLocal` is one work-item.
  if (primitive == MapWorkGroup) return function.contains(MapLocal) ? Scope::WorkGroup : Scope::WorkItem;
  if (primitive == ScanTiles) return Scope::WorkGroup;
  if (isParallelMap(primitive)) return Scope::WorkItem;
  const bool isSweep = primitive == Iterate && outside == Scope::Host && !isSmall(call.arguments[1].type());
  return isSweep || containsParallelMap(function) ? outside : Scope::WorkItem;
}

Scope scopeOfSides(const Term& choice, Scope outside) {
  return sizeTestOf(choice) || containsParallelMap(choice.children()[1]) || containsParallelMap(choice.children()[2])
             ? outside
             : Scope::WorkItem;
}

Term mapParts(const Term& term, Scope scope, const std::function<Term(const Term&, Scope)>& change) {
  if (term.is(TermKind::Apply)) {
    const Call call = callOf(term);
    const auto arguments = mapped(call.arguments, [&](const Term& argument) {
      return change(argument, argument.is(TermKind::Lambda) ? scopeInside(call, scope) : scope);
    });
    return applyAll(call.head, arguments, term.span());
  }
  const Scope later = term.is(TermKind::If) ? scopeOfSides(term, scope) : scope;
  return term.withChildren(mapped(term.children(), [&](const Term& child) {
    return change(child, &child == term.children().data() ? scope : later);
  }));
}

}  // namespace rise::plain
