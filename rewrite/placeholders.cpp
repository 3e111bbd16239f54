#include "rewrite/placeholders.hpp"

namespace rise {

Term Placeholders::add(const std::string& name, const Term& value, Copies copies) {
  entries_.push_back({Symbol::fresh(name), value, copies});
  return Term::variable(entries_.back().variable, value.type(), value.span());
}

Term Placeholders::fill(Term term, const KeptNames& kept) const {
  // Functions, and tuples that the term may take apart, change the normal form. Other data only moves.
  for (const auto& [variable, value, copies] : entries_) {
    if (isData(value.type()) && !value.is(TermKind::Tuple)) continue;
    term =
        copies == Copies::One ? Term::let(variable, value, term, term.span()) : substitute(term, {{variable, value}});
  }
  term = normalise(term, kept);
  auto uses = countUses(term);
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
