#include "rewrite/placeholders.hpp"

#include <algorithm>

#include "core/support.hpp"

namespace rise {
namespace {

/// Below this many nodes a function costs less to copy than to graft.
constexpr std::uint64_t largeFunction = 64;

/// The first call of the function in the term, which uses it.
const Term& callIn(const Term& term, const Symbol& function) {
  const Term& user = *std::ranges::find_if(term.children(), [&](const Term& child) { return child.uses(function); });
  return user.is(TermKind::Variable) ? term : callIn(user, function);
}

/// Puts the body of `function` itself in place of its one call, whose argument is the variable `argument`: the `fun`
/// that binds that takes over the function's parameter. No term where no `fun` on the way to the call binds it.
Term grafted(const Term& term, const Symbol& variable, const Term& function, const Symbol& argument) {
  if (!term.uses(variable)) return term;
  if (term.is(TermKind::Apply) && term.function().is(TermKind::Variable) && term.function().symbol() == variable) {
    return argument == function.symbol() ? function.body() : Term();
  }
  if (term.is(TermKind::Lambda) && term.symbol() == argument && argument != function.symbol()) {
    const Type& type = term.type().parameter();
    const Term renamed = substitute(term.body(), {{argument, Term::variable(function.symbol(), type)}});
    return Term::lambda(function.symbol(), type, grafted(renamed, variable, function, function.symbol()), term.span());
  }
  const auto children =
      mapped(term.children(), [&](const Term& child) { return grafted(child, variable, function, argument); });
  return std::ranges::all_of(children, &Term::operator bool) ? term.withChildren(children) : Term();
}

}  // namespace

Term Placeholders::add(const std::string& name, const Term& value, Copies copies) {
  entries_.push_back({Symbol::fresh(name), value, copies});
  return Term::variable(entries_.back().variable, value.type(), value.span());
}

Term Placeholders::fill(const Term& term, const KeptNames& kept) const {
  const auto sizeOfFunction = [](const Entry& entry) -> std::uint64_t {
    const Term& value = entry.value;
    const bool givesData = value.is(TermKind::Lambda) && isData(value.body().type());
    return givesData && !value.body().type().is(TypeKind::Tuple) ? value.nodeCount() : 0;
  };
  const auto largest = std::ranges::max_element(entries_, {}, sizeOfFunction);
  if (largest != entries_.end() && sizeOfFunction(*largest) >= largeFunction) {
    if (Term result = fillRound(term, kept, &*largest)) return result;
  }
  return fillRound(term, kept, nullptr);
}

Term Placeholders::fillRound(Term term, const KeptNames& kept, const Entry* graft) const {
  // Functions, and tuples that the term may take apart, change the normal form. Other data only moves.
  for (const Entry& entry : entries_) {
    const auto& [variable, value, copies] = entry;
    if (&entry == graft || (isData(value.type()) && !value.is(TermKind::Tuple))) continue;
    term =
        copies == Copies::One ? Term::let(variable, value, term, term.span()) : substitute(term, {{variable, value}});
  }
  term = normalise(term, kept);
  auto uses = countUses(term);
  if (graft != nullptr) {
    if (uses[graft->variable].count != 1) return {};
    const Term& argument = callIn(term, graft->variable).argument();
    const auto usesParameter = [&](const Entry& entry) { return entry.value.uses(graft->value.symbol()); };
    if (!argument.is(TermKind::Variable) || std::ranges::any_of(entries_, usesParameter)) return {};
    term = grafted(term, graft->variable, graft->value, Symbol(argument.symbol()));
    if (!term) return {};
  }
  std::map<Symbol, Term> moved;
  for (const auto& [variable, value, copies] : entries_) {
    if (!term.uses(variable)) continue;
    const bool isShared = uses[variable].count > 1 || uses[variable].underLambda;
    if (isShared && copies == Copies::One && !isAtomic(value)) {
      term = Term::let(variable, value, term, value.span());
    } else {
      moved[variable] = value;
    }
  }
  return substitute(term, moved);
}

}  // namespace rise
