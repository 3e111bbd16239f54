// Turns a choice between costly arrays, made on data outside all loops, into a choice between stored arrays.
#include "core/support.hpp"
#include "rewrite/finish/steps.hpp"
#include "rewrite/finish/traits.hpp"
#include "types/builder.hpp"

namespace rise::plain {
namespace {

using enum Primitive;

class Flattener {
 public:
  explicit Flattener(const Term& root) : survey_(root) {}

  Term visit(const Term& term, Scope scope) {
    if (scope != Scope::Host) return term;
    if (term.is(TermKind::If) && canFlatten(term)) return flattened(term);
    return mapParts(term, scope, [this](const Term& part, Scope inner) { return visit(part, inner); });
  }

 private:
  /// Any other long choice runs in one work-item.
  bool canFlatten(const Term& choice) {
    const auto& parts = choice.children();
    const auto isPlain = [](const Term& side) { return !side.contains(Scatter) && !side.contains(Level::Low); };
    return holdsArrays(choice.type()) && !testsSizes(choice) && isPlain(parts[1]) && isPlain(parts[2]) &&
           (survey_.of(parts[1]).isLong || survey_.of(parts[2]).isLong);
  }

  Term flattened(const Term& choice) {
    const auto& parts = choice.children();
    return build::let("test", visit(parts[0], Scope::Host), [&](const Term& test) {
      return withSide(parts[1], test, [&](const Term& first) {
        return withSide(parts[2], build::call(Not, {test}),
                        [&](const Term& second) { return choice.withChildren({test, first, second}); });
      });
    });
  }

  /// Gives `use` the side, stored beforehand if it is long.
  Term withSide(const Term& side, const Term& isChosen, const build::Body& use) {
    if (!survey_.of(side).isLong) return use(side);
    const Term value = visit(checkedOnlyIf(isChosen, side), Scope::Host);
    return build::let("side", build::call(ToGlobal, {value}, side.span()), use);
  }

  Term checkedOnlyIf(const Term& isChosen, const Term& term) {
    if (!survey_.of(term).mayFail) return term;
    Term inner =
        mapParts(term, Scope::WorkItem, [&](const Term& part, Scope) { return checkedOnlyIf(isChosen, part); });
    const Call call = callOf(inner);
    const Span& span = call.head.span();
    const auto element = [&](const Term& xs, const Term& i) {
      return Term::ifThenElse(isChosen, build::index(xs, i, span), build::call(Peek, {xs, i}, span), span);
    };
    if (call.saturated() == Index) {
      return build::let("xs", call.arguments[0], [&](const Term& xs) {
        return build::let("i", call.arguments[1], [&](const Term& i) { return element(xs, i); });
      });
    }
    if (call.saturated() == Gather) {
      return build::let("xs", call.arguments[1], [&](const Term& xs) {
        return build::map(call.arguments[0], [&](const Term& i) { return element(xs, i); });
      });
    }
    return inner;
  }

  Survey survey_;
};

}  // namespace

Term flattenBranches(const Term& term) { return Flattener(term).visit(term, Scope::Host); }

}  // namespace rise::plain
