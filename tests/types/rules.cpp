#include "support/catch.hpp"
#include "support/source.hpp"
#include "syntax/printer.hpp"
#include "types/builder.hpp"

using namespace rise;

namespace {

TypedRule ruleOf(const std::string& text) {
  const Module module = moduleOf(text);
  return module.rule(*module.rewrites().at(0));
}

Term variable(const std::string& name, const Type& type) { return Term::variable(Symbol::fresh(name), type); }

}  // namespace

TEST_CASE("A rule on functions is applied to an input", "[types][rules]") {
  const TypedRule rule = ruleOf("rule fuse: map(?f) >> map(?g) ~> map(?f >> ?g)");
  CHECK(toString(rule.left) == "input |> map(?f) |> map(?g)");
  CHECK(toString(rule.right) == "input |> map(fun x => ?g(?f(x)))");
  CHECK(rule.variables.size() == 3);
}

TEST_CASE("A rule's literal takes the type of each match", "[types][rules]") {
  const TypedRule rule = ruleOf("rule r: ?x + ?x ~> 200 * ?x");
  const auto rightAt = [&](const Type& type) {
    const auto instance = rule.instantiate({{{rule.variables[0].symbol(), variable("a", type)}}, {}, type, {}});
    return instance ? toString(instance->right.term) : "nothing";
  };
  CHECK(rightAt(ScalarType::I32) == "200 * a");
  CHECK(rightAt(ScalarType::F32) == "200.0 * a");
  CHECK(rightAt(Type::vector(4, ScalarType::U8)) == "vectorFromScalar(4, 200u8) * a");
  CHECK(rightAt(ScalarType::I8) == "nothing");
  CHECK(rightAt(ScalarType::Bool) == "nothing");
}

TEST_CASE("A rule's sizes, condition and predicates come from the match", "[types][rules]") {
  const TypedRule rule = ruleOf(
      "rule r(k: nat): take(?m, (?xs: (n+1).t)) ~> ?xs |> take(n) |> take(?m)"
      "if ?m <= n && k > 1 && !isLayout(?xs)");
  REQUIRE(rule.variables.size() == 1);
  const Size taken = callOf(rule.left).head.size();
  const auto instanceFor = [&](int count) {
    const RuleMatch match{{{rule.variables[0].symbol(), variable("a", Type::array(9, ScalarType::F32))}},
                          {{rule.parameters.at(0), 2}, {taken.variable().value(), count}},
                          Type::array(count, ScalarType::F32)};
    return rule.instantiate(match).value();
  };
  const RuleInstance instance = instanceFor(3);
  CHECK(toString(instance.right.term) == "a |> take(8) |> take(3)");
  CHECK(instance.condition.isTrue());
  CHECK(instanceFor(9).condition.isFalse());
  REQUIRE(instance.predicates.size() == 1);
  CHECK(instance.predicates[0].name == "isLayout");
  CHECK_FALSE(instance.predicates[0].expected);
}

TEST_CASE("A rule that cannot be right is refused at its line", "[types][rules][errors]") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"\nrule bad: map(?f) ~> map(?f) >> split(2)", "2:6: error: the sides of rule 'bad' differ in type"},
      {"\nrule bad: map(?f) ~> map(?f) >> drop(1)", "2:6: error: the sides of rule 'bad' differ in type"},
      {"rule bad: ?x + 0 ~> ?y", "'?y' does not occur on the rule's left side"},
      {"rule bad(k): ?x ~> ?x", "must be a 'nat'"},
  }));
  CHECK_THAT(errorOf([source = text] { ruleOf(source); }), ContainsSubstring(message));
}

TEST_CASE("Library definitions are called with terms", "[types][builder]") {
  const Module library = Module::library({"library.rise", "def chunked(k: nat, f, xs) = xs |> split(k) |> map2D(f)"});
  const Term xs = variable("xs", Type::array(12, ScalarType::F32));
  const Term negate =
      build::lambda("x", ScalarType::F32, [](const Term& x) { return build::call(Primitive::Neg, {x}); });
  CHECK(toString(library.call("chunked", {Term::sizeValue(4), negate, xs}, {}).term) ==
        "xs |> split(4) |> map(map(neg))");
  CHECK(toString(library.call("maximum", {xs}, {}).term) == "xs |> reduce(max, -inf)");
}

TEST_CASE("The builder types a primitive from its arguments", "[types][builder]") {
  const Term xs = variable("xs", Type::array(12, ScalarType::F32));
  CHECK(toString(build::call(Primitive::Slide, {4, 2}, {xs}).type()) == "5.4.f32");
  const Term vectors = build::call(Primitive::AsVector, {4}, {xs});
  const Term signs = build::map(vectors, [](const Term& v) { return build::call(Primitive::Less, {v, v}); });
  CHECK(toString(signs.type()) == "3.vec[bool, 4]");
  const Term pairs = build::call(Primitive::Zip, {xs, xs});
  CHECK(toString(build::recall(pairs, {signs, vectors}).type()) == "3.(vec[bool, 4], vec[f32, 4])");
  CHECK_THAT(errorOf([&] { build::call(Primitive::Join, {xs}); }), ContainsSubstring("join cannot take (12.f32)"));
}
