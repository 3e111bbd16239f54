#include "rewrite/rewrite.hpp"

#include <fmt/core.h>

#include "core/support.hpp"
#include "rewrite/aliases.hpp"
#include "rewrite/evaluator.hpp"
#include "rewrite/loop_rules.hpp"
#include "rewrite/matches.hpp"
#include "rewrite/properties.hpp"
#include "syntax/parser.hpp"
#include "syntax/printer.hpp"

namespace rise {
namespace {

ast::Node parse(std::string_view text) {
  return parseStrategy(std::make_shared<const Source>(Source{"--strategy", std::string(text)}));
}

/// The names of the `let`s of arrays, which tell a reader of the result what is what.
void collectArrayNames(const Term& term, std::set<const void*>& seen, KeptNames& names) {
  if (term.children().empty() || !seen.insert(term.identity()).second) return;
  if (term.is(TermKind::Let) && term.bound().type().is(TypeKind::Array)) names.insert(term.symbol().name());
  for (const Term& child : term.children()) collectArrayNames(child, seen, names);
}

/// The entry's sizes, those that have been fixed included.
std::map<std::string, Size> sizesByName(const Module& module, const Program& program) {
  std::map<std::string, Size> sizes;
  for (const Symbol& size : program.sizes) sizes.emplace(size.name(), size);
  if (!module.defines(program.name)) return sizes;
  const Program generic = module.entry(program.name);
  TypeMatcher fixed;
  for (std::size_t at = 0; at < std::min(generic.parameters.size(), program.parameters.size()); ++at) {
    if (const Parameter& parameter = program.parameters[at]; parameter.type) {
      fixed.match(generic.parameters[at].type, parameter.type);
    } else {
      fixed.match(generic.parameters[at].size, parameter.size);
    }
  }
  fixed.solve();
  for (const auto& [size, value] : fixed.substitution.sizes) sizes.emplace(size.name(), value);
  return sizes;
}

/// Takes out the padding, cutting and folding of tails that turn out to be empty. Rules leave them, so that what a
/// strategy finds does not depend on the sizes.
Term withoutEmptyTails(const Term& term) {
  if (!term.contains(Primitive::PadEmpty) && !term.contains(Primitive::Take)) return term;
  Term result = term.withChildren(mapped(term.children(), [&](const Term& child) { return withoutEmptyTails(child); }));
  const auto primitive = calledPrimitive(result);
  if (isRemainder(result) && result.argument().type().length() == 0) return result.function().argument();
  const bool isTail = primitive == Primitive::PadEmpty || primitive == Primitive::Take;
  return isTail && result.type() == result.argument().type() ? result.argument() : result;
}

[[noreturn]] void report(const Failure& failure, const ast::Node& strategy) {
  constexpr std::size_t mostParts = 6;
  const bool isPredicate = failure.reason.empty();
  const char* verb = isPredicate ? "holds" : "applies";
  std::string message = failure.searched
                            ? fmt::format("`{}` {} nowhere in this term", failure.name, verb)
                            : fmt::format("`{}` does not {} here", failure.name, isPredicate ? "hold" : "apply");
  if (!isPredicate) message += ": " + failure.reason;
  std::vector<std::string> hints;
  if (failure.term) hints.push_back(fmt::format("the term there is `{}`", abridged(toString(failure.term))));
  for (const Span& part : std::span(failure.parts).first(std::min(failure.parts.size(), mostParts))) {
    hints.push_back(fmt::format("so `{}` fails, at {}", abridged(ast::textOf(part)), toString(part)));
  }
  hints.push_back(fmt::format("so the strategy `{}` fails", ast::textOf(strategy)));
  userError(failure.place.source ? failure.place : strategy.span, message, hints);
}

/// Strategy expressions over one program, which share a derivation.
class Rewriter {
 public:
  Rewriter(const Module& module, const Program& program, const std::vector<std::string_view>& texts,
           const Target& target, const RewriteObserver& observer)
      : expressions_(mapped(texts, parse)),
        catalogue_(module, &library_),
        checked_(mapped(expressions_,
                        [&](const ast::Node& each) {
                          return checkStrategy(each, catalogue_, [&] { return sizesByName(module, program); });
                        })),
        kept_(keptNames(program)),
        body_(normalise(withAliasesResolved(program.body, askedNames()), kept_)),
        derivation_(body_, kept_, target, observer),
        root_(program.facts()) {}

  /// The body after the first expression; no term where that is the very body.
  Term applyFirst() {
    Outcome outcome;
    try {
      outcome = strategy(0)(body_, root_);
    } catch (const Diagnostic&) {
      derivation_.show(derivation_.mark().history);
      throw;
    }
    derivation_.show(outcome.failure.history && !outcome ? *outcome.failure.history : derivation_.mark().history);
    if (!outcome) report(outcome.failure, expressions_[0]);
    return outcome.term.identity() == body_.identity() ? Term() : derivation_.settled(outcome.term);
  }

  std::vector<Site> matchesOfSecond() {
    const Term term = applyFirst();
    return matchesIn(strategy(1), term ? term : body_, root_, derivation_);
  }

 private:
  KeptNames askedNames() const {
    KeptNames names;
    for (const CheckedStrategy& each : checked_) names.insert(each.names.begin(), each.names.end());
    return names;
  }

  KeptNames keptNames(const Program& program) const {
    KeptNames kept = askedNames();
    std::set<const void*> seen;
    collectArrayNames(program.body, seen, kept);
    return kept;
  }

  Strategy strategy(std::size_t position) {
    return [this, position](const Term& term, const Place& place) {
      return evaluateStrategy(expressions_[position], catalogue_, checked_[position], derivation_, term, place);
    };
  }

  std::vector<ast::Node> expressions_;
  Catalogue library_{ruleLibrary(), nullptr};
  Catalogue catalogue_;
  std::vector<CheckedStrategy> checked_;
  KeptNames kept_;
  Term body_;
  Derivation derivation_;
  Place root_;
};

}  // namespace

Program applyStrategy(const Module& module, const Program& program, std::string_view strategy, const Target& target,
                      const RewriteObserver& observer) {
  Program result = program;
  if (const Term body = Rewriter(module, program, {strategy}, target, observer).applyFirst()) {
    result.body = betaNormalise(withoutEmptyTails(body));
  }
  return result;
}

void checkStrategy(const Module& module, std::string_view strategy, const Program* program) {
  const Catalogue library(ruleLibrary(), nullptr);
  checkStrategy(parse(strategy), Catalogue(module, &library),
                program != nullptr ? [&] { return sizesByName(module, *program); } : SizeNames());
}

std::vector<Site> matchesOf(const Module& module, const Program& program, std::string_view first,
                            std::string_view strategy, const Target& target) {
  return Rewriter(module, program, {first, strategy}, target, {}).matchesOfSecond();
}

}  // namespace rise
