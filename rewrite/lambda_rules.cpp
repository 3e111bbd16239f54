#include "rewrite/lambda_rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/support.hpp"
#include "rewrite/properties.hpp"

namespace rise {
namespace {

using enum Failure::Closeness;

/// Copies make a term grow, and a chain of them exponentially.
constexpr std::uint64_t largestCopiedLayout = 256;

/// The term without the `let`s that `wanted` picks, which it is shown with the copies in their values.
Term inlined(const Term& term, const std::function<bool(const Symbol&, const Term&)>& wanted,
             std::map<Symbol, Term>& values) {
  if (term.is(TermKind::Variable)) {
    const auto value = values.find(term.symbol());
    return value != values.end() ? value->second : term;
  }
  const auto inPart = [&](const Term& part) { return inlined(part, wanted, values); };
  if (!term.is(TermKind::Let)) return term.withChildren(mapped(term.children(), inPart));
  const Term bound = inPart(term.bound());
  if (!wanted(term.symbol(), bound)) return term.withChildren({bound, inPart(term.body())});
  values[term.symbol()] = bound;
  Term body = inPart(term.body());
  values.erase(term.symbol());
  return body;
}

/// The normal form would give one node that has several parents a `let` again, so each use gets nodes of its own.
Term unshared(const Term& term, std::uint64_t& budget) {
  if (budget-- == 0) throw Diagnostic(Fault::Limit, term.span(), "the copies of the `let`s make the program too large");
  const Term copy =
      term.withChildren(mapped(term.children(), [&](const Term& part) { return unshared(part, budget); }));
  return copy.identity() == term.identity() ? term.withSpan(term.span()) : copy;
}

Term withCopies(const Term& term, const std::function<bool(const Symbol&, const Term&)>& wanted,
                const KeptNames& kept) {
  std::map<Symbol, Term> values;
  const Term result = inlined(term, wanted, values);
  if (result.identity() == term.identity()) return term;
  std::uint64_t budget = 100'000 + 100 * term.nodeCount();
  return normalise(unshared(result, budget), kept);
}

/// Takes the largest invariant parts out of a function.
class Hoister {
 public:
  Term inFunction(const Term& term) {
    if (term.is(TermKind::Let)) {
      if (&unlabelled(term) == &term && isInvariant(term.bound())) {
        lets.emplace_back(term.symbol(), term.bound());
        return inFunction(term.body());
      }
    } else if (isData(term.type()) && !isLayout(term) && isInvariant(term)) {
      lets.emplace_back(Symbol::fresh("invariant"), term);
      return Term::variable(lets.back().first, term.type(), term.span());
    }
    if (term.is(TermKind::Let) || term.is(TermKind::Lambda)) inner_.insert(term.symbol());
    return term.withChildren(mapped(term.children(), [&](const Term& part) { return inFunction(part); }));
  }

  std::vector<std::pair<Symbol, Term>> lets;

 private:
  bool isInvariant(const Term& term) const {
    return std::ranges::none_of(term.freeVariables(), [&](const Symbol& used) { return inner_.contains(used); }) &&
           mayMoveOut(term);
  }

  std::set<Symbol> inner_;
};

/// The call with each of its functions changed.
Term withFunctions(const Term& call, const std::function<Term(const Term&)>& change) {
  if (!call.is(TermKind::Apply)) return call;
  const auto inPart = [&](const Term& part) { return part.is(TermKind::Lambda) ? change(part) : part; };
  return withParts(call, mapped(partsOf(call), inPart));
}

Term withLetInside(const Term& function, const Symbol& variable, const Term& value) {
  if (function.is(TermKind::Lambda)) return function.withChildren({withLetInside(function.body(), variable, value)});
  return Term::let(variable, value, function, value.span());
}

}  // namespace

Term beta(const Term& term, const KeptNames& kept) {
  const auto isFree = [](const Symbol& /*variable*/, const Term& value) {
    return value.nodeCount() <= largestCopiedLayout && isLayout(value);
  };
  return withCopies(normalise(term, kept), isFree, kept);
}

Outcome inlineLets(const Term& term, const std::string& name, const KeptNames& kept) {
  const Term result =
      withCopies(term, [&](const Symbol& variable, const Term& /*value*/) { return variable.name() == name; }, kept);
  if (result.identity() != term.identity()) return {result};
  return refusal(Mismatch, term, fmt::format("there is no `let {}` of computed data here", name));
}

Outcome letOut(const Term& term, const KeptNames& kept) {
  Hoister hoister;
  Term result = withFunctions(term, [&](const Term& function) { return hoister.inFunction(function); });
  if (hoister.lets.empty()) {
    return refusal(Mismatch, term,
                   "it needs a function that computes something without its parameters, which cannot fail and is not "
                   "lowered yet");
  }
  for (const auto& [variable, value] : std::views::reverse(hoister.lets)) {
    result = Term::let(variable, value, result, value.span());
  }
  return {normalise(result, kept)};
}

Outcome letIn(const Term& term, const Place& place, const KeptNames& kept) {
  const Term result = withFunctions(term, [&](const Term& function) {
    Term inside = function;
    // Later `let`s first, so that they end up innermost and may use the others.
    for (const Symbol& variable : std::views::reverse(function.freeVariables())) {
      const Term value = place.definitionOf(variable);
      if (value && !saysHow(value)) inside = withLetInside(inside, variable, value);
    }
    return inside;
  });
  if (result.identity() != term.identity()) return {normalise(result, kept)};
  return refusal(Mismatch, term, "it needs a function that uses a `let` from outside, which is not lowered yet");
}

Outcome indexLiteral(const Term& term, const Place& place, const KeptNames& kept) {
  if (calledPrimitive(term) == Primitive::Index) {
    const Term array = seenThrough(term.function().argument(), place);
    if (array.is(TermKind::Array) && isInside(term.argument(), array)) {
      return {normalise(array.children()[term.argument().value().integer()], kept)};
    }
  }
  return refusal(Mismatch, term, "it needs the form `[a, b, ...][i]`, with a number inside the array for `i`");
}

}  // namespace rise
