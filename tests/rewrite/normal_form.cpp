// Normal forms of terms that the front end never makes, and the properties of operators.
#include "rewrite/normal_form.hpp"

#include "rewrite/properties.hpp"
#include "rewriting.hpp"
#include "support/catch.hpp"
#include "types/builder.hpp"

namespace rise::test {
namespace {

const Type integer = ScalarType::I32;

Term added(const Term& left, const Term& right) { return build::call(Primitive::Add, {left, right}); }
Term negated(const Term& value) { return build::call(Primitive::Neg, {value}); }

}  // namespace

TEST_CASE("beta keeps sharing", "[rewrite][normal-form]") {
  const Term x = Term::variable(Symbol::fresh("x"), integer);
  const auto doubled = [](const Term& y) { return added(y, y); };
  CHECK((normalise(Term::apply(build::lambda("y", integer, doubled), negated(x))) ==
         build::let("y", negated(x), doubled)));
  CHECK((normalise(Term::apply(build::lambda("y", integer, negated), negated(x))) == negated(negated(x))));
}

TEST_CASE("a node with many parents is normalised once", "[rewrite][normal-form]") {
  Term term = Term::variable(Symbol::fresh("x"), integer);
  for (int level = 0; level < 50; ++level) term = added(term, term);
  CHECK(normalise(term).nodeCount() < 1000);
}

TEST_CASE("a shared node follows the binding that it stands under", "[rewrite][normal-form]") {
  const Term x = Term::variable(Symbol::fresh("x"), integer);
  Term shared = x;
  for (int level = 0; level < 40; ++level) shared = negated(shared);
  const Term y = Term::variable(Symbol::fresh("y"), integer);
  const Term normal = normalise(added(Term::let(x.symbol(), y, shared), shared));
  CHECK((normal == added(substitute(shared, {{x.symbol(), y}}), shared)));
}

TEST_CASE("a choice between functions becomes a choice between their results", "[rewrite][normal-form]") {
  const Term x = Term::variable(Symbol::fresh("x"), integer);
  const Term test = Term::variable(Symbol::fresh("test"), ScalarType::Bool);
  const Term same = build::lambda("y", integer, [](const Term& y) { return y; });
  const Term choice = Term::ifThenElse(test, build::lambda("y", integer, negated), same);
  CHECK((normalise(Term::apply(choice, x)) == Term::ifThenElse(test, negated(x), x)));
}

TEST_CASE("a stored value stays outside the branch that reads it", "[rewrite][normal-form]") {
  const Term body = moduleWith("let p = toGlobal(map(f, xs)) in if n > 2 then p else xs").entry("main").body;
  CHECK(normalise(body).is(TermKind::Let));
}

TEST_CASE("operators are known to commute only where they do", "[rewrite][normal-form]") {
  const auto [fold, commutes] = GENERATE(table<std::string, bool>({
      {"xs |> reduce(fun p q => q * p, 1)", true},
      {"zip(xs, ys) |> reduce(fun (p, q) (r, s) => (p + r, max(q, s)), (0, 0))", true},
      {"xs |> map(fun x => x > 0) |> reduce(fun p q => p && q, true)", true},
      {"xs |> map(fun x => x > 0) |> reduce(fun p q => p || q, false)", true},
      {"zip(xs, ys) |> reduce(fun (p, q) (r, s) => (p * r, q * r + s), (1, 0))", false},
      {"xs |> reduce(fun p q => p + p, 0)", false},
      {"xs |> reduce(last, 0)", false},
  }));
  CAPTURE(fold);
  CHECK(isCommutative(callOf(normalise(moduleWith(fold).entry("main").body)).arguments[0]) == commutes);
}

}  // namespace rise::test
