// Equality and substitution of terms, against a nameless spelling. Three names make shadowing and capture common.
#include <fmt/core.h>

#include <algorithm>

#include "core/term.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

using namespace rise;

namespace {

const Type number = ScalarType::I32;

Term randomTerm(Random& random, const std::vector<Symbol>& names, int depth) {
  if (depth == 0) return Term::variable(random.pick(names), number);
  const Symbol name = random.pick(names);
  const Term first = randomTerm(random, names, depth - 1);
  // The very same node on both sides is what memo tables get wrong.
  const Term second = random.oneIn(2) ? first : randomTerm(random, names, depth - 1);
  switch (random.between(0, 2)) {
    case 0: return Term::let(name, first, second);
    case 1: return Term::apply(Term::lambda(name, number, first), second);
    default: return Term::project(0, Term::tuple({first, second}));
  }
}

/// A bound variable is spelled as the distance to its binder, and a free one as its replacement or its name.
std::string nameless(const Term& term, const std::map<Symbol, Term>& replacements = {},
                     const std::vector<Symbol>& binders = {}) {
  if (term.is(TermKind::Variable)) {
    const auto binder = std::ranges::find(binders, term.symbol());
    if (binder != binders.end()) return std::to_string(binder - binders.begin());
    const auto replacement = replacements.find(term.symbol());
    return replacement != replacements.end() ? nameless(replacement->second) : term.symbol().name();
  }
  std::string text = fmt::format("({}", static_cast<int>(term.kind()));
  for (const Term& child : term.children()) {
    std::vector<Symbol> inner = binders;
    if (term.symbol() && &child == &term.body()) inner.insert(inner.begin(), term.symbol());
    text += " " + nameless(child, replacements, inner);
  }
  return text + ")";
}

std::vector<Symbol> someNames() { return {Symbol::fresh("x"), Symbol::fresh("y"), Symbol::fresh("z")}; }

}  // namespace

TEST_CASE("terms are equal exactly where they differ in bound names alone", "[core][terms]") {
  const std::vector<Symbol> names = someNames();
  for (const std::uint64_t seed : seeds(3000)) {
    Random random(seed);
    const Term shared = randomTerm(random, names, 1);
    const auto wrapped = [&] {
      const Term inner =
          Term::lambda(random.pick(names), number, random.oneIn(2) ? shared : randomTerm(random, names, 1));
      return Term::lambda(random.pick(names), number, inner);
    };
    const Term left = wrapped();
    const Term right = wrapped();
    INFO("seed " << seed << ": " << nameless(left) << " and " << nameless(right));
    REQUIRE((left == right) == (nameless(left) == nameless(right)));
    if (left == right) REQUIRE(left.hash() == right.hash());
  }
}

TEST_CASE("substitution replaces free variables at once and captures nothing", "[core][terms]") {
  const std::vector<Symbol> names = someNames();
  for (const std::uint64_t seed : seeds(500)) {
    Random random(seed);
    const Term term = randomTerm(random, names, 4);
    const std::map<Symbol, Term> replacements = {{random.pick(names), randomTerm(random, names, 1)},
                                                 {random.pick(names), randomTerm(random, names, 0)}};
    INFO("seed " << seed << ": " << nameless(term));
    const Term result = substitute(term, replacements);
    const std::string text = nameless(result);
    REQUIRE(text == nameless(term, replacements));
    for (const Symbol& name : names) REQUIRE(result.uses(name) == (text.find(name.name()) != std::string::npos));
  }
}

TEST_CASE("a term shared 2^60 times is compared and substituted at once", "[core][terms]") {
  const std::vector<Symbol> names = someNames();
  const auto doubled = [&](const Symbol& name) {
    Term term = Term::variable(name, number);
    for (int level = 0; level < 60; ++level) term = Term::project(0, Term::tuple({term, term}));
    return term;
  };
  const bool isReplaced =
      substitute(doubled(names[0]), {{names[0], Term::variable(names[1], number)}}) == doubled(names[1]);
  CHECK(isReplaced);
  const bool isRenamed =
      Term::lambda(names[0], number, doubled(names[0])) == Term::lambda(names[1], number, doubled(names[1]));
  CHECK(isRenamed);
}

TEST_CASE("a term knows its free variables where hundreds are live, in any order of asking", "[core][terms]") {
  std::vector<Symbol> symbols(300);
  std::ranges::generate(symbols, [] { return Symbol::fresh("a"); });
  const Term zero = Term::literal(Scalar::ofInteger(ScalarType::I32, 0));
  std::vector<Term> elements;
  elements.reserve(symbols.size());
  for (const Symbol& symbol : symbols) elements.push_back(Term::variable(symbol, ScalarType::I32));
  for (const std::size_t step : {1, 7, 293}) {
    // The i-th has bound the first i variables.
    std::vector<Term> terms = {Term::array(ScalarType::I32, elements)};
    for (const Symbol& symbol : symbols) terms.push_back(Term::let(symbol, zero, terms.back()));
    for (std::size_t turn = 1; turn <= terms.size(); ++turn) {
      const auto bound = static_cast<std::ptrdiff_t>((terms.size() - turn) * step % terms.size());
      REQUIRE(std::ranges::equal(terms[bound].freeVariables(), std::span(symbols).subspan(bound)));
    }
  }
}
