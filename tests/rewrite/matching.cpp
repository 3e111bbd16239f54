// What a user's rule matches, and what it makes of it.
#include "rewriting.hpp"
#include "support/catch.hpp"

namespace rise::test {

TEST_CASE("a rule sees through spelling", "[rewrite][matching]") {
  const std::string body =
      GENERATE(as<std::string>{}, "xs |> map(f) |> map(neg)", "map(neg, map(f, xs))", "(map(f) >> map(neg))(xs)",
               "map(fun x => neg(x), map(fun y => f(y))(xs))", "let p = map(f, xs) in map(neg, p)",
               "let g = map(neg) in g(map(f, xs))", "let (p, unused) = (map(f, xs), ys) in map(neg, p)",
               "(fun p => map(neg, p))(let q = xs in map(f, q))");
  const std::string rule = GENERATE(as<std::string>{}, "map(?f) >> map(?g) ~> map(?f >> ?g)",
                                    "map(?g, map(?f, ?xs)) ~> ?xs |> map(fun x => ?g(?f(x)))");
  CAPTURE(body, rule);
  checkBecomes(rewrite(body, "r", "rule r: " + rule), "xs |> map(f >> neg)");
}

TEST_CASE("a rule gives its right side", "[rewrite][matching]") {
  const auto [rule, body, result] = GENERATE(table<std::string, std::string, std::string>({
      {"?x + ?x ~> 2 * ?x", "xs |> map(fun x => x + x)", "xs |> map(fun x => 2 * x)"},
      {"?x + ?x ~> 2 * ?x", "sum(xs) + sum(xs)", "2 * sum(xs)"},
      {"?x + ?x ~> 2 * ?x", "let s = f32(sum(xs)) in s + s", "2.0 * f32(sum(xs))"},
      {"2 * ?x ~> ?x + ?x", "2 * sum(xs)", "let s = sum(xs) in s + s"},
      {"?x * 1 ~> ?x", "xs |> map(fun x => f32(x) * 1)", "xs |> map(f32)"},
      {"map(?f >> ?g) ~> map(?f) >> map(?g)", "xs |> map(abs >> neg)", "xs |> map(abs) |> map(neg)"},
      {"map(?f >> ?g) ~> map(?f) >> map(?g)", "xs |> map(fun x => let y = abs(x) in y * y)",
       "xs |> map(abs) |> map(fun y => y * y)"},
      {"map(fun x => ?e, (?xs: n.t)) ~> replicate(n, ?e)", "xs |> map(fun x => 7)", "replicate(n, 7)"},
      {"map(fun (x, y) => ?f(x), zip(?a, ?b)) ~> map(?f, ?a)", "zip(xs, ys) |> map(fst >> f)", "map(f, xs)"},
      {"?op(?x, ?x) ~> ?op(?x, ?x + 0)", "let s = sum(xs) in max(s, s)", "let s = sum(xs) in max(s, s + 0)"},
      {"reverse((?xs: (n+1).t)) ~> concat(reverse(drop(1, ?xs)), take(1, ?xs))", "reverse(padCst(1, 0, 0, xs))",
       "let p = padCst(1, 0, 0, xs) in concat(reverse(drop(1, p)), take(1, p))"},
      {"dot([1, 1]) ~> sum", "xs |> slide(2, 1) |> map(dot([1, 1]))", "xs |> slide(2, 1) |> map(sum)"},
      {"map(?f) >> map(?g) ~> map(?f >> ?g)", "xs |> map(add(sum(ys))) |> map(neg)",
       "let s = sum(ys) in xs |> map(fun x => -(s + x))"},
      {"(let y = sum(?xs) in y * y) ~> abs(sum(?xs))", "let s = sum(xs) in s * s", "abs(sum(xs))"},
  }));
  CAPTURE(rule, body);
  checkBecomes(rewrite(body, "topDown(r)", "rule r: " + rule), result);
}

TEST_CASE("a rule does not match", "[rewrite][matching]") {
  const auto [rule, body, reason] = GENERATE(table<std::string, std::string, std::string>({
      {"map(?f) >> map(?g) ~> map(?f >> ?g)", "let p = map(f, xs) in zip(p, map(neg, p))", "applies nowhere"},
      {"?x + ?x ~> 2 * ?x", "sum(xs) + sum(ys)", "applies nowhere"},
      {"?x * 1 ~> ?x", "sum(xs) * 2", "applies nowhere"},
      {"map(fun x => ?e, (?xs: n.t)) ~> replicate(n, ?e)", "xs |> map(f)", "applies nowhere"},
      {"reverse((?xs: n.f32)) ~> ?xs", "reverse(xs)", "applies nowhere"},
      {"reverse((?xs: n.t)) ~> ?xs if n <= 1", "reverse(xs)", "`n <= 1` is not proved"},
      {"map(?f) ~> split(4) >> map(map(?f)) >> join", "map(f, xs)", "n % 4 == 0"},
      {"map(?f) ~> mapSeq(?f) if !isLayout(?f)", "map(reverse, a)", "`isLayout` is true"},
      {"map(?f) ~> mapSeq(?f) if isLayuot(?f)", "map(reverse, a)", "did you mean `isLayout`?"},
  }));
  CAPTURE(rule, body);
  CHECK_THAT(failureOf(body, "topDown(r)", "rule r: " + rule), ContainsSubstring(reason));
}

TEST_CASE("a requirement is proved from what is known at the place", "[rewrite][matching]") {
  const std::string body = GENERATE(as<std::string>{}, "if n % 4 == 0 then map(f, xs) else xs",
                                    "(map(f, xs), split(4, ys))", "xs |> take(8) |> map(f)");
  CAPTURE(body);
  checkSameMeaning(rewrite(body, "topDown(r(4))", "rule r(k: nat): map(?f) ~> split(k) >> map(map(?f)) >> join"));
}

TEST_CASE("what a branch guards stays in the branch", "[rewrite][matching]") {
  checkSameMeaning(rewrite("xs |> map(fun i => if i == 0 then 2 * ys[i] else 0)", "topDown(r)",
                           "rule r: (if ?c then 2 * ?x else ?y) ~> if ?c then ?x + ?x else ?y"));
}

TEST_CASE("a rewritten term keeps its place in the source", "[rewrite][matching]") {
  const Rewritten rewritten = rewrite("xs |> map(f)", "splitJoin(4)");
  CHECK(toString(rewritten.result.body.span()) == toString(rewritten.source.body.span()));
}

}  // namespace rise::test
