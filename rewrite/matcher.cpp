#include "rewrite/matcher.hpp"

#include <algorithm>
#include <ranges>

#include "core/support.hpp"
#include "rewrite/normal_form.hpp"
#include "rewrite/properties.hpp"

namespace rise {
namespace {

/// Whether a subterm is computed exactly once each time that the whole is.
enum class Nesting { Plain, Nested };

Nesting nestingOf(const Term& parent, std::size_t child, Nesting outer) {
  const bool nests = parent.is(TermKind::Lambda) || (parent.is(TermKind::If) && child > 0);
  return nests ? Nesting::Nested : outer;
}

bool usesAny(const Term& term, const std::vector<Symbol>& variables) {
  return std::ranges::any_of(variables, [&](const Symbol& variable) { return term.uses(variable); });
}

/// The term with each occurrence of `part` replaced.
Term replaced(const Term& term, const Term& part, const Term& replacement) {
  if (term.nodeCount() < part.nodeCount()) return term;
  if (term == part) return replacement;
  if (!std::ranges::includes(term.freeVariables(), part.freeVariables())) return term;
  return term.withChildren(
      mapped(term.children(), [&](const Term& child) { return replaced(child, part, replacement); }));
}

/// A value, so that a copy can be tried and thrown away.
class Matcher {
 public:
  Matcher(const TermPattern& pattern, const Place& place, const SizeSubstitution& known)
      : pattern_(&pattern), place_(&place) {
    found.types.substitution.sizes = known;
  }

  bool match(const Term& pattern, const Term& term, Nesting nesting) {
    if (pattern.is(TermKind::Let)) {
      patternLets_[pattern.symbol()] = pattern.bound();
      return match(pattern.body(), term, nesting);
    }
    if (isFlexible(pattern)) return matchFlexible(callOf(pattern), term, nesting);
    if (term.is(TermKind::Let)) return matchThroughLet(pattern, term, nesting);
    if (pattern.is(TermKind::Variable)) return matchVariable(pattern, term, nesting);
    if (term.is(TermKind::Variable)) {
      // Looking through a shared `let` repeats its value, which is free only for a layout.
      const Term definition = definitionOf(term);
      return definition && (definition.is(TermKind::Let) || definition.kind() == pattern.kind()) &&
             calledPrimitive(unlabelled(definition)) == calledPrimitive(pattern) && isLayout(definition) &&
             match(pattern, definition, nesting);
    }
    return matchNode(pattern, term, nesting);
  }

  Match found;

 private:
  bool isFlexible(const Term& pattern) const {
    if (pattern.is(TermKind::Apply)) return isFlexible(pattern.function());
    return pattern.is(TermKind::Variable) && pattern_->variables.contains(pattern.symbol());
  }

  Term definitionOf(const Term& variable) const {
    for (const auto* lets : {&innerLets_, &found.lets}) {
      const auto let = std::ranges::find(*lets, variable.symbol(), &Term::symbol);
      if (let != lets->end()) return let->bound();
    }
    return place_->definitionOf(variable.symbol());
  }

  bool matchThroughLet(const Term& pattern, const Term& let, Nesting nesting) {
    if (const Term& value = unlabelled(let); &value != &let) return match(pattern, value, nesting);
    const Term& bound = let.bound();
    if (!usesAny(bound, inner_) && (nesting == Nesting::Plain || mayMoveOut(bound))) {
      found.lets.push_back(let);
    } else {
      innerLets_.push_back(let);
      inner_.push_back(let.symbol());
    }
    return match(pattern, let.body(), nesting);
  }

  bool matchVariable(const Term& pattern, const Term& term, Nesting nesting) {
    const Symbol& symbol = pattern.symbol();
    if (const auto let = patternLets_.find(symbol); let != patternLets_.end()) {
      const Term definition = term.is(TermKind::Variable) ? definitionOf(term) : Term();
      return match(Term(let->second), definition ? definition : term, nesting);
    }
    if (const auto literal = pattern_->literals.find(symbol); literal != pattern_->literals.end()) {
      return term.is(TermKind::Literal) && literal->second.as(term.value().type()) == term.value() &&
             found.types.match(pattern.type(), term.type());
    }
    const auto binder = binders_.find(symbol);
    return binder != binders_.end() && term.is(TermKind::Variable) && term.symbol() == binder->second.symbol();
  }

  bool matchNode(const Term& pattern, const Term& term, Nesting nesting) {
    if (pattern.kind() != term.kind() || pattern.children().size() != term.children().size()) return false;
    switch (pattern.kind()) {
      case TermKind::Literal: return pattern.value() == term.value();
      case TermKind::SizeValue: found.types.match(pattern.size(), term.size()); return true;
      case TermKind::Primitive: return matchPrimitive(pattern, term);
      case TermKind::Project:
        if (pattern.component() != term.component()) return false;
        break;
      case TermKind::Lambda:
        if (!found.types.match(pattern.type().parameter(), term.type().parameter())) return false;
        binders_[pattern.symbol()] = Term::variable(term.symbol(), term.type().parameter());
        inner_.push_back(term.symbol());
        break;
      default: break;
    }
    for (std::size_t child = 0; child < term.children().size(); ++child) {
      if (!match(pattern.children()[child], term.children()[child], nestingOf(term, child, nesting))) return false;
    }
    return true;
  }

  bool matchPrimitive(const Term& pattern, const Term& term) {
    if (pattern.primitive() != term.primitive() || pattern.space() != term.space() ||
        !isSame(pattern.foreign(), term.foreign()))
      return false;
    for (std::size_t position = 0; position < term.sizes().size(); ++position) {
      found.types.match(pattern.sizes()[position], term.sizes()[position]);
    }
    return found.types.match(pattern.type(), term.type());
  }

  /// The term's own variable, where the pattern is one that the pattern binds.
  Term binderOf(const Term& pattern) const {
    const auto binder = pattern.is(TermKind::Variable) ? binders_.find(pattern.symbol()) : binders_.end();
    return binder != binders_.end() ? binder->second : Term();
  }

  bool bind(const Term& variable, const Term& term, Nesting nesting) {
    if (usesAny(term, inner_) || !found.types.match(variable.type(), term.type())) return false;
    const auto [entry, isNew] = found.terms.try_emplace(variable.symbol(), term);
    if (isNew && nesting == Nesting::Nested) found.nested.insert(variable.symbol());
    return isNew || unlabelled(entry->second) == unlabelled(term);
  }

  bool matchFlexible(const Call& pattern, const Term& term, Nesting nesting) {
    if (pattern.arguments.empty()) return bind(pattern.head, term, nesting);
    Matcher attempt = *this;
    if (!attempt.matchContext(pattern, term, nesting)) return matchLastArguments(pattern, term, nesting);
    *this = std::move(attempt);
    return true;
  }

  /// `?op(?a, ?b)` against a call: `?op` is the call without its last two arguments.
  bool matchLastArguments(const Call& pattern, const Term& term, Nesting nesting) {
    Term function = unlabelled(term);
    for (const Term& argument : std::views::reverse(pattern.arguments)) {
      if (!function.is(TermKind::Apply) || !isData(function.argument().type())) return false;
      // An inner function must take something, or `?f >> ?g` would split the identity off for ever.
      if (argument.is(TermKind::Apply) && isFlexible(argument) && isAtomic(function.argument())) return false;
      if (!match(argument, function.argument(), nesting)) return false;
      function = Term(function.function());
    }
    return !usesAny(function, inner_) && bind(pattern.head, normalise(function), nesting);
  }

  /// `?g(P, ...)`: `?g` is the term with a hole for each argument.
  bool matchContext(const Call& pattern, const Term& term, Nesting nesting) {
    std::vector<Term> parameters = mapped(pattern.arguments, [&](const Term& argument) { return binderOf(argument); });
    std::vector<Symbol> forbidden = inner_;
    std::erase_if(forbidden, [&](const Symbol& variable) {
      return std::ranges::any_of(parameters, [&](const Term& given) { return given && given.symbol() == variable; });
    });
    Term body = term;
    for (std::size_t position = 0; position < parameters.size(); ++position) {
      if (parameters[position]) continue;
      parameters[position] = makeHole(pattern.arguments[position], forbidden, body, nesting);
      if (!parameters[position]) return false;
    }
    for (const Term& parameter : std::views::reverse(parameters)) {
      body = Term::lambda(parameter.symbol(), parameter.type(), body, term.span());
    }
    return bind(pattern.head, body, nesting);
  }

  /// What the search for one argument of a context needs.
  struct Search {
    const Term& pattern;
    const Term& whole;
    /// The variables that only this argument may bring in. Where it is flexible, it must take all their uses.
    std::vector<Symbol> needed;
    /// Binders inside `whole` that lie round the candidate.
    std::vector<Symbol> crossed;
    Nesting outside;
  };

  /// Replaces a subterm of `body` that matches `pattern` by a new variable, and gives that.
  Term makeHole(const Term& pattern, const std::vector<Symbol>& forbidden, Term& body, Nesting nesting) {
    if (const Term picked = componentOf(pattern)) {
      const Term hole = Term::variable(Symbol::fresh("x"), picked.type());
      body = replaced(body, picked, hole);
      return hole;
    }
    Search search{pattern, unlabelled(body), {}, {}, nesting};
    for (const auto& [symbol, variable] : binders_) {
      if (pattern.uses(symbol) && std::ranges::count(forbidden, variable.symbol()) > 0) {
        search.needed.push_back(variable.symbol());
      }
    }
    if (isFlexible(pattern) && search.needed.empty()) return {};
    const auto [hole, rest] = searchParts(search, search.whole, Nesting::Plain);
    if (hole) body = rest;
    return hole;
  }

  /// The term that a component of one of the pattern's own variables stands for.
  Term componentOf(const Term& pattern) const {
    if (!pattern.is(TermKind::Project)) return binderOf(pattern);
    const Term tuple = componentOf(pattern.children()[0]);
    return tuple ? Term::project(pattern.component(), tuple) : Term();
  }

  /// The hole and the body with it, for the outermost subterm below `term` that will do.
  std::pair<Term, Term> searchParts(Search& search, const Term& term, Nesting nesting) {
    const bool followsVariable = isFlexible(search.pattern);
    for (std::size_t position = 0; position < term.children().size(); ++position) {
      const Term& child = term.children()[position];
      if (followsVariable && !usesAny(child, search.needed)) continue;
      const bool binds = term.is(TermKind::Lambda) || (term.is(TermKind::Let) && position == 1);
      if (binds) search.crossed.push_back(term.symbol());
      const Nesting inside = nestingOf(term, position, nesting);
      auto result = tryCandidate(search, child, inside);
      if (!result.first) result = searchParts(search, child, inside);
      if (binds) search.crossed.pop_back();
      // A candidate takes every use of the variable, so it lies on the way to the first.
      if (result.first || followsVariable) return result;
    }
    return {};
  }

  std::pair<Term, Term> tryCandidate(const Search& search, const Term& candidate, Nesting nesting) {
    const bool isFlexibleSearch = isFlexible(search.pattern);
    if (!isFlexibleSearch && calledPrimitive(candidate) != calledPrimitive(search.pattern)) return {};
    if (candidate.is(TermKind::Variable) || !isData(candidate.type()) || usesAny(candidate, search.crossed)) return {};
    if (nesting == Nesting::Nested && !cannotFail(candidate)) return {};
    Matcher attempt = *this;
    if (!attempt.match(search.pattern, candidate, nesting == Nesting::Nested ? nesting : search.outside)) return {};
    const Term hole = Term::variable(Symbol::fresh("y"), candidate.type(), candidate.span());
    const Term rest = replaced(search.whole, candidate, hole);
    if (isFlexibleSearch && usesAny(rest, search.needed)) return {};
    *this = std::move(attempt);
    return {hole, rest};
  }

  const TermPattern* pattern_;
  const Place* place_;
  /// For each `fun` of the pattern, the term's variable.
  std::map<Symbol, Term> binders_;
  std::map<Symbol, Term> patternLets_;
  /// The term's `let`s that cannot move out of the match.
  std::vector<Term> innerLets_;
  /// The term's variables that are bound inside the match, which no pattern variable may take with it.
  std::vector<Symbol> inner_;
};

}  // namespace

std::optional<Match> match(const TermPattern& pattern, const Term& term, const Place& place,
                           const SizeSubstitution& known) {
  Matcher matcher(pattern, place, known);
  if (!matcher.match(pattern.term, term, Nesting::Plain)) return std::nullopt;
  return std::move(matcher.found);
}

}  // namespace rise
