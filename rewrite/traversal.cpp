#include "rewrite/traversal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "rewrite/normal_form.hpp"
#include "rewrite/properties.hpp"

namespace rise::traverse {
namespace {

using enum Failure::Closeness;

bool isPlace(const Term& term) { return !term.is(TermKind::Let) && !term.is(TermKind::Lambda); }

Outcome atPart(const Strategy& s, const Term& term, const Place& place, std::size_t position) {
  std::vector<Term> parts = partsOf(term);
  Outcome outcome = s(Term(parts[position]), Place(place, term, parts, position));
  if (!outcome) return outcome;
  parts[position] = outcome.term;
  return {withParts(term, parts)};
}

Outcome underLambdas(const Strategy& s, const Term& term, const Place& place) {
  if (!term.is(TermKind::Lambda)) return s(term, place);
  return atPart([&](const Term& inner, const Place& at) { return underLambdas(s, inner, at); }, term, place, 0);
}

enum class Parts { All, One, Some };
using PartFilter = bool (*)(const Term& parent, const Term& part);

Outcome overParts(const Strategy& s, Parts wanted, const Term& term, const Place& place, PartFilter filter = nullptr) {
  std::vector<Term> parts = partsOf(term);
  Outcome result;
  bool succeeded = wanted == Parts::All;
  for (std::size_t turn = 0; turn < parts.size(); ++turn) {
    const std::size_t position = term.is(TermKind::Let) ? parts.size() - 1 - turn : turn;
    if (filter != nullptr && !filter(term, parts[position])) continue;
    Outcome outcome = underLambdas(s, Term(parts[position]), Place(place, term, parts, position));
    if (!outcome) {
      if (wanted == Parts::All) return outcome;
      keepCloser(result.failure, std::move(outcome.failure));
      continue;
    }
    parts[position] = outcome.term;
    succeeded = true;
    if (wanted == Parts::One) break;
  }
  if (succeeded) result.term = withParts(term, parts);
  return result;
}

/// A failure that no place came close to belongs to the whole term that was searched.
Outcome afterSearching(Outcome outcome, const Term& term) {
  if (!outcome && outcome.failure.closeness != Blocked) {
    outcome.failure.place = term.span();
    outcome.failure.term = term;
    outcome.failure.searched = true;
  }
  return outcome;
}

/// The parts of a call that are earlier stages of its pipeline, and the others.
bool isUpstream(const Term& parent, const Term& part) {
  return parent.is(TermKind::Apply) && part.type().is(TypeKind::Array);
}
bool isInside(const Term& parent, const Term& part) { return !isUpstream(parent, part); }

enum class Order { OutsideFirst, PartsFirst, InsideFirst };

/// Applies `s` at the first place that takes it. Terms that `skips` are passed over, but for their data.
struct FirstPlace {
  const Strategy& s;
  Order order;
  bool (*skips)(const Term&) = nullptr;

  Outcome operator()(const Term& term, const Place& place) const {
    const Strategy self = std::cref(*this);
    if (skips != nullptr && skips(term)) return overParts(self, Parts::One, term, place, isUpstream);
    const PartFilter before = order == Order::InsideFirst ? isInside : nullptr;
    const PartFilter after = order == Order::InsideFirst ? isUpstream : nullptr;
    Outcome result;
    const auto succeeds = [&](Outcome outcome) {
      result.term = outcome.term;
      if (!outcome) keepCloser(result.failure, std::move(outcome.failure));
      return static_cast<bool>(result);
    };
    if (order != Order::OutsideFirst && succeeds(overParts(self, Parts::One, term, place, before))) return result;
    if (isPlace(term) && succeeds(s(term, place))) return result;
    if (order != Order::PartsFirst) succeeds(overParts(self, Parts::One, term, place, after));
    return result;
  }
};

/// A function that a rule or the prelude wrote has no place in the source but that of its call.
bool isScaffolding(const Term& term) {
  if (calledPrimitive(term) != Primitive::Map) return false;
  const Term& function = term.function().argument();
  return function.span().begin == term.span().begin && function.span().end == term.span().end && isLayout(function);
}

Outcome locate(const Strategy& s, const Strategy& predicate, Order order, const Term& term, const Place& place) {
  // The search ends where the predicate holds, whatever `s` makes of that place.
  std::optional<Failure> failure;
  const Strategy attempt = [&](const Term& candidate, const Place& at) -> Outcome {
    if (Outcome test = predicate(candidate, at); !test) return test;
    Outcome outcome = s(candidate, at);
    if (outcome) return outcome;
    failure = std::move(outcome.failure);
    return {candidate};
  };
  Outcome outcome = FirstPlace{attempt, order, isScaffolding}(term, place);
  if (!outcome) outcome = FirstPlace{attempt, order}(term, place);
  return failure ? Outcome{{}, std::move(*failure)} : afterSearching(std::move(outcome), term);
}

/// Visits every place; `Parts::All` needs each to take `s`, and `Parts::Some` one.
struct EachPlace {
  const Strategy& s;
  Direction direction;
  Parts wanted;

  Outcome operator()(const Term& term, const Place& place) const {
    Outcome result;
    const auto goesOn = [&](Outcome outcome) {
      if (!outcome && wanted == Parts::All) {
        result = std::move(outcome);
        return false;
      }
      if (outcome) result.term = outcome.term;
      keepCloser(result.failure, std::move(outcome.failure));
      return true;
    };
    if (direction == Direction::Down && isPlace(term) && !goesOn(s(term, place))) return result;
    if (!goesOn(overParts(std::cref(*this), wanted, result ? Term(result.term) : term, place))) return result;
    if (direction == Direction::Up && isPlace(term)) goesOn(s(result ? Term(result.term) : term, place));
    return result;
  }
};

Outcome needsParts(const Outcome& outcome, const Term& term) {
  return outcome || !outcome.failure.name.empty() ? outcome : refusal(Mismatch, term, "the term has no parts");
}

}  // namespace

Outcome underLets(const Strategy& s, const Term& term, const Place& place) {
  if (!term.is(TermKind::Let)) return s(term, place);
  const auto further = [&](const Term& inner, const Place& at) { return underLets(s, inner, at); };
  return atPart(further, term, place, partsOf(term).size() - 1);
}

Outcome all(const Strategy& s, const Term& term, const Place& place) { return overParts(s, Parts::All, term, place); }

Outcome one(const Strategy& s, const Term& term, const Place& place) {
  return needsParts(overParts(s, Parts::One, term, place), term);
}

Outcome some(const Strategy& s, const Term& term, const Place& place) {
  return needsParts(overParts(s, Parts::Some, term, place), term);
}

Outcome body(const Strategy& s, const Term& term, const Place& place) {
  const auto inCall = [&](const Term& call, const Place& at) {
    const auto isFunction = [](const Term& /*parent*/, const Term& part) { return part.is(TermKind::Lambda); };
    if (std::ranges::none_of(partsOf(call), [&](const Term& part) { return isFunction(call, part); })) {
      return refusal(Mismatch, call, "it needs a call that takes a function");
    }
    return overParts(s, Parts::One, call, at, isFunction);
  };
  return underLets(inCall, term, place);
}

Outcome function(const Strategy& s, const Term& term, const Place& place) {
  const auto inCall = [&](const Term& call, const Place& at) -> Outcome {
    if (!call.is(TermKind::Apply)) return refusal(Mismatch, call, "it needs a call");
    const Term& data = call.argument();
    if (!isData(data.type()) || isAtomic(data)) return s(call, at);
    const Term hidden = Term::variable(Symbol::fresh("input"), data.type(), data.span());
    const Term let = Term::let(hidden.symbol(), data, call.withChildren({call.function(), hidden}), call.span());
    Outcome outcome = atPart(s, let, at, 1);
    if (!outcome) return outcome;
    const Term& result = outcome.term.body();
    const Uses uses = countUses(result)[hidden.symbol()];
    return uses.count > 1 || uses.underLambda ? outcome : Outcome{substitute(result, {{hidden.symbol(), data}})};
  };
  return underLets(inCall, term, place);
}

Outcome argument(const Strategy& s, std::size_t fromLast, const Term& term, const Place& place) {
  const auto inCall = [&](const Term& call, const Place& at) {
    const std::size_t count = partsOf(call).size();
    if (fromLast >= count) return refusal(Mismatch, call, fmt::format("it needs {} argument(s)", fromLast + 1));
    const auto inArgument = [&](const Term& part, const Place& inner) { return underLambdas(s, part, inner); };
    return atPart(inArgument, call, at, count - 1 - fromLast);
  };
  return underLets(inCall, term, place);
}

Outcome topDown(const Strategy& s, const Term& term, const Place& place) {
  return afterSearching(FirstPlace{s, Order::OutsideFirst}(term, place), term);
}

Outcome bottomUp(const Strategy& s, const Term& term, const Place& place) {
  return afterSearching(FirstPlace{s, Order::PartsFirst}(term, place), term);
}

Outcome allTopDown(const Strategy& s, const Term& term, const Place& place) {
  return EachPlace{s, Direction::Down, Parts::All}(term, place);
}

Outcome allBottomUp(const Strategy& s, const Term& term, const Place& place) {
  return EachPlace{s, Direction::Up, Parts::All}(term, place);
}

Outcome everywhere(const Strategy& s, Direction direction, const Term& term, const Place& place) {
  return afterSearching(EachPlace{s, direction, Parts::Some}(term, place), term);
}

Outcome outermost(const Strategy& s, const Strategy& predicate, const Term& term, const Place& place) {
  return locate(s, predicate, Order::OutsideFirst, term, place);
}

Outcome innermost(const Strategy& s, const Strategy& predicate, const Term& term, const Place& place) {
  return locate(s, predicate, Order::InsideFirst, term, place);
}

Outcome named(const Strategy& s, const std::string& name, const Term& term, const Place& place) {
  std::vector<std::string> names;
  const Strategy search = [&](const Term& node, const Place& at) -> Outcome {
    Outcome inside = overParts(search, Parts::Some, node, at);
    if (!node.is(TermKind::Let)) return inside;
    names.push_back(node.symbol().name());
    if (names.back() != name) return inside;
    Outcome here = atPart(s, inside ? inside.term : node, at, 0);
    return here || !inside ? here : inside;
  };
  Outcome outcome = search(term, place);
  if (std::ranges::count(names, name) > 0) return outcome;
  const auto closest = closestName(name, names);
  return refusal(Blocked, term,
                 fmt::format("there is no `let {}` of computed data here{}", name,
                             closest ? fmt::format("; did you mean \"{}\"?", *closest)
                                     : "; a function, an input and an unused value have none"));
}

}  // namespace rise::traverse
