#include "rewrite/rewrite.hpp"

#include <fmt/core.h>

#include "core/support.hpp"
#include "rewrite/evaluator.hpp"
#include "rewrite/properties.hpp"
#include "syntax/parser.hpp"

namespace rise {
namespace {

/// The names of the `let`s of arrays, which tell a reader of the result what is what.
void collectArrayNames(const Term& term, std::set<const void*>& seen, KeptNames& names) {
  if (term.children().empty() || !seen.insert(term.identity()).second) return;
  if (term.is(TermKind::Let) && term.bound().type().is(TypeKind::Array)) names.insert(term.symbol().name());
  for (const Term& child : term.children()) collectArrayNames(child, seen, names);
}

/// Takes out the padding and cutting of tails that turn out to be empty. Rules leave them, so that what a strategy
/// finds does not depend on the sizes.
Term withoutEmptyTails(const Term& term) {
  if (!term.contains(Primitive::PadEmpty) && !term.contains(Primitive::Take)) return term;
  Term result = term.withChildren(mapped(term.children(), [&](const Term& child) { return withoutEmptyTails(child); }));
  const auto primitive = calledPrimitive(result);
  const bool isTail = primitive == Primitive::PadEmpty || primitive == Primitive::Take;
  return isTail && result.type() == result.argument().type() ? result.argument() : result;
}

[[noreturn]] void report(const Failure& failure, const ast::Node& strategy) {
  const bool isPredicate = failure.reason.empty();
  const char* verb = isPredicate ? "holds" : "applies";
  std::string message = failure.searched
                            ? fmt::format("`{}` {} nowhere in this term", failure.name, verb)
                            : fmt::format("`{}` does not {} here", failure.name, isPredicate ? "hold" : "apply");
  if (!isPredicate) message += ": " + failure.reason;
  userError(failure.place.source ? failure.place : strategy.span, message,
            {fmt::format("so the strategy `{}` fails", ast::textOf(strategy))});
}

}  // namespace

Program applyStrategy(const Module& module, const Program& program, std::string_view strategy, const Target& target,
                      const RewriteObserver& observer) {
  const ast::Node expression =
      parseStrategy(std::make_shared<const Source>(Source{"--strategy", std::string(strategy)}));
  const Catalogue library(ruleLibrary(), nullptr);
  const Catalogue catalogue(module, &library);
  const CheckedStrategy checked = checkStrategy(expression, catalogue);

  KeptNames kept = checked.names;
  std::set<const void*> seen;
  collectArrayNames(program.body, seen, kept);
  const Term body = normalise(program.body, kept);
  Derivation derivation(body, std::move(kept), target, observer);
  const Outcome outcome = evaluateStrategy(expression, catalogue, checked, derivation, body, Place(program.facts()));
  if (!outcome) report(outcome.failure, expression);

  Program result = program;
  if (outcome.term.identity() != body.identity()) {
    result.body = betaNormalise(withoutEmptyTails(derivation.settled(outcome.term)));
  }
  return result;
}

}  // namespace rise
