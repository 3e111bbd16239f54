// The rule checker: the library passes it, and unsound rules do not.
#include <algorithm>

#include "executor/checking/rule_check.hpp"
#include "executor/files/contents.hpp"
#include "rewrite/builtins.hpp"
#include "rewrite/reference.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace rise {
namespace {

using Kind = RuleVerdict::Kind;

RuleVerdict verdictOf(const std::string& rule, const RuleCheckOptions& options = {.instances = 300}) {
  return checkRules(Module::fromSource({"rules.rise", rule}), options).front();
}

}  // namespace

TEST_CASE("every rule of the library keeps the meaning of random programs", "[checking][library]") {
  for (const std::uint64_t seed : seeds(1)) {
    for (const RuleVerdict& verdict : checkLibrary({.seed = seed, .instances = 12})) {
      CAPTURE(seed, verdict.name, verdict.obstacle, fileOf(verdict.counterexample, {}));
      CHECK(verdict.kind == Kind::Passed);
      CHECK(verdict.instances > 0);
    }
  }
}

TEST_CASE("an unsound rule gets a small counterexample", "[checking]") {
  const std::string rule =
      GENERATE(as<std::string>(), "rule swapped: ?a - ?b ~> ?b - ?a", "rule overflows: (?x: i32) * 2 / 2 ~> ?x",
               "rule losesNaN: (?x: f32) - ?x ~> 0", "rule comparesNaN: max(?a, ?b) ~> if ?a > ?b then ?a else ?b",
               "rule wrongOrder: map(?f) >> map(?g) ~> map(?g >> ?f)",
               "rule commutes: reverse >> reduce(?op, ?init) ~> reduce(?op, ?init)",
               "rule associates: reduceSeq(?op, (?init: t), (?xs: n.t)) ~> reduce(?op, ?init, ?xs)",
               "rule scanAssociates: scanSeq(?op, (?init: t), (?xs: n.t)) ~> scan(?op, ?init, ?xs)",
               "rule initTwice(k: nat): reduce(?op, ?z) ~> split(k) >> map(reduce(?op, ?z)) >> reduce(?op, ?z)",
               "rule losesTail(k: nat): reduceSeq(?op, ?z, (?xs: n.t)) ~> reduceSeq(?op, ?z, take(n / k * k, ?xs))",
               "rule emptyOnly: reduce(max, ?z, (?xs: n.i32)) ~> if n == 0 then 0 else reduce(max, ?z, ?xs)",
               "rule longOnly: reverse((?xs: n.t)) ~> if n > 300 then ?xs else reverse(?xs)",
               "rule addsChecks: take(?k) >> map(?f) ~> map(?f) >> take(?k)",
               "rule leavesUndefined: padCst(0, ?r, ?value) ~> padEmpty(?r)",
               "rule lanesSwapped: mapLanes(?f) >> mapLanes(?g) ~> mapLanes(?g >> ?f)");
  CAPTURE(rule);
  const RuleVerdict verdict = verdictOf(rule);
  REQUIRE(verdict.kind == Kind::Unsound);
  CAPTURE(verdict.counterexample.program);
  CHECK(verdict.counterexample.program.size() < 300);
  CHECK(verdict.counterexample.actual != verdict.counterexample.expected);
}

TEST_CASE("a sound rule passes with no help", "[checking]") {
  const std::string rule = GENERATE(
      as<std::string>(), "rule twice: ?x + ?x ~> 2 * ?x", "rule bits: shl(?x, 1) ~> ?x * 2",
      "rule finite: ?x - ?x ~> 0 if fastMath(?x)",
      "rule picked: map(?f) >> gather(?indices) ~> gather(?indices) >> map(?f)",
      "rule triples: map(fun (a, b, c) => ?f(a, b, c)) >> reverse ~> reverse >> map(fun (a, b, c) => ?f(a, b, c))",
      "rule rounds: iterate(?k, ?f) >> iterate(?l, ?f) ~> iterate(?k + ?l, ?f)",
      "rule halves: reduce(?op, ?z, concat(?a, ?b)) ~> reduce(?op, reduce(?op, ?z, ?a), ?b)",
      "rule long: reverse(reverse((?xs: n.i32))) ~> ?xs |> split(1024) |> join if n > 5000",
      "rule unknown: map(?f, ?xs) ~> mapSeq(?f, ?xs) if !hasConstantLength(?xs)");
  CAPTURE(rule);
  const RuleVerdict verdict = verdictOf(rule, {.instances = 20});
  CAPTURE(verdict.obstacle, fileOf(verdict.counterexample, {}));
  CHECK(verdict.kind == Kind::Passed);
  CHECK(verdict.instances == 20);
}

TEST_CASE("a rule with no instance does not pass", "[checking]") {
  CHECK(verdictOf("rule never: take(?k, (?xs: n.t)) ~> take(?k, ?xs) if ?k > n").kind == Kind::Untested);
  const RuleVerdict misspelt = verdictOf("rule misspelt: reverse(?xs) ~> ?xs if isLayot(?xs)");
  CHECK(misspelt.kind == Kind::Untested);
  CHECK_THAT(misspelt.obstacle, ContainsSubstring("no predicate named `isLayot`"));
}

TEST_CASE("the float mode says what counts as the same", "[checking]") {
  const std::string regroups = "rule regroups: (?a: f32) + ?b + ?c ~> ?a + (?b + ?c)";
  CHECK(verdictOf(regroups, {.instances = 100}).kind == Kind::Passed);
  CHECK(verdictOf(regroups, {.instances = 100, .floatMode = FloatMode::Strict}).kind == Kind::Unsound);
  CHECK(verdictOf("rule finite: ?x - ?x ~> 0", {.instances = 100, .floatMode = FloatMode::Fast}).kind == Kind::Passed);
}

TEST_CASE("a seed decides the counterexample", "[checking]") {
  const std::string rule = "rule wrongOrder: map(?f) >> map(?g) ~> map(?g >> ?f)";
  CHECK(fileOf(verdictOf(rule).counterexample, {}) == fileOf(verdictOf(rule).counterexample, {}));
}

TEST_CASE("the rule reference is current and complete", "[checking][docs]") {
  INFO("run `rise rules --markdown > docs/rules.md`");
  CHECK(asText(readFile(RISE_SOURCE_DIR "/docs/rules.md")) == toMarkdown(libraryReference()));
  for (const Builtin& builtin : builtins()) {
    INFO(builtin.name << " belongs in rewrite/library/builtin.rise");
    const bool isPredicate = builtin.name.starts_with("is");
    CHECK((isPredicate || std::ranges::count(builtinDeclarations(), builtin.name, &ast::Declaration::name) > 0));
  }
}

}  // namespace rise
