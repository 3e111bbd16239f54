// The part of expansion that calls primitives and the other built-in functions.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/index_arithmetic.hpp"
#include "core/support.hpp"
#include "syntax/parser.hpp"
#include "types/builder.hpp"
#include "types/expander.hpp"
#include "types/matching.hpp"
#include "types/requirements.hpp"
#include "types/signature.hpp"

namespace rise::expansion {

void Expander::state(const Condition& condition, const Span& span, std::string reason) {
  stated_.add({condition, span, std::move(reason)}, guard_);
}

std::vector<Requirement> Expander::requirementsWith(const Term& term) {
  // A primitive's come first: where an annotation fails with it, the primitive is the cause.
  RequirementSet all;
  all.addThoseOf(term, stated_.facts());
  for (const Requirement& requirement : stated_.all()) all.add(requirement);
  auto requirements = all.unproved({});
  refuseImpossible(requirements);
  return requirements;
}

Size Expander::sizeFrom(const Value& value, const Span& span) {
  const Term term = termOf(value, {}, span);
  const Span& place = term.span().source ? term.span() : span;
  std::vector<Size> divisors;
  const auto size = sizes_.size(term, divisors);
  if (!size && purpose_ == Purpose::Outline) return Size(Symbol::fresh("n"));
  if (!size) {
    userError(place, "a size is needed here, and this is none",
              {"a size cannot depend on data or on a loop's index: it is made of numbers, size variables and 'nat' "
               "parameters, with + - * / %, min and max"});
  }
  for (const Size& divisor : divisors) {
    state(atLeast(divisor, 1), place, fmt::format("this size needs its divisor {} to be positive", toString(divisor)));
  }
  return *size;
}

Condition Expander::conditionFrom(const Value& value, const Span& span) {
  const auto condition = sizes_.condition(termOf(value, {}, span));
  if (!condition && purpose_ == Purpose::Outline) return {};
  if (!condition) userError(span, "this condition must compare sizes, not values that only the running program knows");
  return *condition;
}

Value Expander::callSpecial(checked::Special special, const Values& arguments, const Span& span) {
  if (special == checked::Special::Nat) return {Term::sizeValue(sizeFrom(arguments[0], span), span)};
  if (special == checked::Special::Require) {
    state(conditionFrom(arguments[0], span), span, "what 'require' states must hold");
    return arguments[1];
  }
  const int component = special == checked::Special::First ? 0 : 1;
  if (const auto* components = arguments[0].as<Values>()) return (*components)[component];
  const Term& pair = *arguments[0].as<Term>();
  const bool folds =
      purpose_ != Purpose::Pattern && pair.is(TermKind::Tuple) && build::isTrivial(pair.children()[1 - component]);
  return {folds ? pair.children()[component] : Term::project(component, pair, span)};
}

Value Expander::callScalar(const checked::Builtin& builtin, const Values& arguments, const Span& span) {
  const bool allSplats = std::ranges::all_of(arguments, &Value::as<Splat>);
  const Type like = vectorAmong(arguments);
  const auto operands = mapped(arguments, [&](const Value& argument) {
    return allSplats ? argument.as<Splat>()->scalar : termOf(argument, like, span);
  });
  const auto* cast = std::get_if<ScalarType>(&builtin);
  const Term result = cast != nullptr ? build::cast(*cast, operands[0], span)
                                      : build::call(std::get<Primitive>(builtin), operands, span);
  return allSplats ? Value{Splat{result}} : Value{result};
}

Value Expander::callPrimitive(Primitive primitive, const Values& arguments, const Span& span) {
  const Signature& signature = signatureOf(primitive);
  auto rest = std::span(arguments).subspan(signature.takesSpace ? 1 : 0);
  const AddressSpace space = signature.takesSpace ? *arguments[0].as<AddressSpace>() : AddressSpace::Global;
  auto sizes = mapped(rest.first(signature.sizes.size()), [&](const Value& value) { return sizeFrom(value, span); });
  rest = rest.subspan(sizes.size());

  const Type like = vectorAmong(rest);
  std::vector<Term> terms(rest.size());
  TypeMatcher matcher;
  for (std::size_t at = 0; at < terms.size(); ++at) {
    if (signature.parameters[at].is(TypeKind::Function)) continue;
    terms[at] = termOf(rest[at], like, span);
    matcher.match(signature.parameters[at], terms[at].type());
  }
  if (primitive == Primitive::Iterate) return {iterate(sizes[0], rest[0], terms[1], span)};
  if (primitive == Primitive::Index) refuseCertainFailure(terms[0], terms[1], span);
  for (std::size_t at = 0; at < terms.size(); ++at) {
    if (terms[at]) continue;
    const auto parameters = primitive == Primitive::MapLanes
                                ? std::vector{build::laneType(terms[1].type())}
                                : parametersOf(substitute(signature.parameters[at], matcher.substitution));
    terms[at] = lambdaOf(rest[at], parameters, like, span);
    // A later function may take what this one gives.
    if (primitive == Primitive::ScanTiles) matcher.match(signature.parameters[at], terms[at].type());
  }
  const Term result = build::call(primitive, std::move(sizes), terms, span, space);
  if (primitive == Primitive::Split) noteSplit(terms[0].type().length(), result.type());
  return {primitive == Primitive::Join ? withEarlierLength(result, span) : result};
}

void Expander::noteSplit(const Size& length, const Type& rows) {
  constexpr std::size_t longestUsual = 8;
  if (purpose_ == Purpose::Pattern || atomCount(length) <= longestUsual) return;
  splits_.push_back({length, rows.length() * rows.element().length(), guard_});
}

// Each `split(k)` and `join` make `k * (n / k)` of a length `n`. Stage after stage of that is slow to reason about, so
// a long form goes back to what it was, which the `split` requires it to equal.
Term Expander::withEarlierLength(const Term& joined, const Span& span) const {
  for (const SplitLength& split : std::views::reverse(splits_)) {
    if (split.joined != joined.type().length() || split.guard != guard_) continue;
    return split.joined == split.original ? joined : build::call(Primitive::Take, {split.original}, {joined}, span);
  }
  return joined;
}

// `split(4) >> join` gives `4 * (n / 4)` elements, which is `n` wherever it gives anything.
bool Expander::keepsSizesIfDefined(const Term& function) {
  Facts known = facts();
  for (const Requirement& requirement : requirementsOf(function, known)) known = known.assuming(requirement.condition);
  return known.proves(equalSizes(function.type().parameter(), function.type().result()));
}

// Each copy that changes the sizes is written out. The loop remains from the first that keeps them.
Term Expander::iterate(Size count, const Value& function, Term state, const Span& span) {
  for (int copies = 0; count != 0; ++copies, count = count - 1) {
    const Term once = lambdaOf(function, std::array{state.type()}, {}, span);
    const bool isCounted = count.constant().value_or(-1) > 0;
    const bool keepsSizes = once.type().result() == state.type() || (copies == 0 && keepsSizesIfDefined(once));
    if (!keepsSizes && !isCounted && purpose_ == Purpose::Outline) {
      return Term::variable(Symbol::fresh("result"), withFreshSizes(state.type()), span);
    }
    if (keepsSizes || !isCounted || !once.is(TermKind::Lambda)) {
      return build::call(Primitive::Iterate, {count}, {once, state}, span);
    }
    if (copies == chainLimit) {
      throw Diagnostic(Fault::Limit, span,
                       fmt::format("an 'iterate' that changes sizes has a limit of {} copies", chainLimit));
    }
    pending_.push_back({once.symbol(), state});
    argumentLets_.insert(once.symbol());
    state = once.body();
  }
  return state;
}

// Within a lambda, an index that depends on sizes may belong to a loop that is empty just when it lies outside.
void Expander::refuseCertainFailure(const Term& array, const Term& index, const Span& span) {
  const Size& length = array.type().length();
  if (purpose_ == Purpose::Pattern || branches_ > 0 || !index.freeVariables().empty()) return;
  if (lambdas_ > 0 && length.constant().value_or(0) == 0) return;
  const bool isNumber = index.is(TermKind::Literal);
  const auto position = isNumber ? index.value().integer() : sizeOf(index, facts());
  if (!position || (lambdas_ > 0 && !position->constant())) return;
  if (facts().proves(!within(*position, length))) {
    indexError(span, isNumber ? toString(index.value()) : toString(*position), toString(length));
  }
}

}  // namespace rise::expansion
