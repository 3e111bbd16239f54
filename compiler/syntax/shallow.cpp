#include "syntax/shallow.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "core/support.hpp"
#include "syntax/parser.hpp"

namespace rise {
namespace {

/// Well within `nestingLimit`, as a node may print as two levels.
constexpr int deepestTerm = nestingLimit * 2 / 5;
constexpr int deepestPart = 40;

class Flattener {
 public:
  /// Chains of `let`s and of `else if`s count as flat, as they do for the parser.
  int depthOf(const Term& term) {
    if (term.children().empty()) return 0;
    if (const auto known = depths_.find(term.identity()); known != depths_.end()) return known->second.second;
    int depth = 0;
    for (const Term& child : term.children()) {
      const bool isChained = (term.is(TermKind::Let) || term.is(TermKind::If)) && &child == &term.body();
      depth = std::max(depth, depthOf(child) + (isChained ? 0 : 1));
    }
    depths_.try_emplace(term.identity(), term, depth);
    return depth;
  }

  Term withOwnLets(const Term& term) {
    Lets lets;
    Term result = flatten(term, lets);
    for (const auto& [variable, value] : std::views::reverse(lets))
      result = Term::let(variable, value, result, value.span());
    return result;
  }

 private:
  using Lets = std::vector<std::pair<Symbol, Term>>;

  /// Every binder gets a new symbol, so a `let` that moves outward captures nothing.
  template <class Body>
  Term renaming(const Symbol& variable, const Symbol& renamed, const Body& body) {
    renamed_[variable].push_back(renamed);
    Term result = body();
    renamed_[variable].pop_back();
    return result;
  }

  Term flatten(const Term& term, Lets& lets) {
    if (term.is(TermKind::Variable) && !renamed_[term.symbol()].empty()) {
      return Term::variable(renamed_[term.symbol()].back(), term.type(), term.span());
    }
    if (term.is(TermKind::Lambda) || term.is(TermKind::Let)) {
      const Symbol variable = Symbol::fresh(term.symbol().name());
      if (term.is(TermKind::Lambda)) {
        const Term body = renaming(term.symbol(), variable, [&] { return withOwnLets(term.body()); });
        return Term::lambda(variable, term.type().parameter(), body, term.span());
      }
      const Term value = flatten(term.bound(), lets);
      lets.emplace_back(variable, value);
      return renaming(term.symbol(), variable, [&] { return flatten(term.body(), lets); });
    }
    Term result = term.withChildren(mapped(term.children(), [&](const Term& child) {
      const bool isBranch = term.is(TermKind::If) && &child != term.children().data();
      return isBranch ? withOwnLets(child) : flatten(child, lets);
    }));
    if (!isData(result.type()) || depthOf(result) < deepestPart) return result;
    lets.emplace_back(Symbol::fresh("part"), result);
    return Term::variable(lets.back().first, result.type(), result.span());
  }

  /// Each entry keeps its term alive, so that no other takes its address.
  std::unordered_map<const void*, std::pair<Term, int>> depths_;
  std::unordered_map<Symbol, std::vector<Symbol>> renamed_;
};

}  // namespace

Term shallow(const Term& term) {
  Flattener flattener;
  return flattener.depthOf(term) <= deepestTerm ? term : flattener.withOwnLets(term);
}

}  // namespace rise
