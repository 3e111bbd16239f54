// Combinators, places, limits and the messages of failures.
#include <fmt/core.h>

#include <array>

#include "rewriting.hpp"
#include "support/catch.hpp"

namespace rise::test {

TEST_CASE("a strategy acts where it says", "[rewrite][strategies]") {
  const std::string nest = "a |> map(map(f)) |> map(map(neg))";
  const std::string named = "let p = map(f, xs) in let q = map(neg, p) in zip(q, q) |> map(fst)";
  const std::vector<std::array<std::string, 3>> cases = {
      {"id", nest, nest},
      {"mapSeq @ outermost(isMap)", nest, "a |> map(map(f)) |> mapSeq(map(neg))"},
      {"mapSeq @ innermost(isMap)", nest, "a |> map(map(f)) |> map(mapSeq(neg))"},
      {"mapSeq @ innermost(isMap)", "xs |> map(f) |> map(neg)", "xs |> map(f) |> mapSeq(neg)"},
      {"mapSeq @ innermost(mapNest(2))", "c |> map3D(f)", "c |> map(mapSeq(map(f)))"},
      {"mapSeq @ everywhere", nest, "a |> mapSeq(mapSeq(f)) |> mapSeq(mapSeq(neg))"},
      {"mapSeq @ outermost(isMap ; not(mapNest(2)))", nest, "a |> map(map(f)) |> map(mapSeq(neg))"},
      {"mapSeq @ outermost(isMap)", "let p = map(f, xs) in zip(map(neg, p), p)",
       "let p = map(f, xs) in zip(mapSeq(neg, p), p)"},
      {"mapSeq @ named(\"p\")", named, "let q = map(neg, mapSeq(f, xs)) in zip(q, q) |> map(fst)"},
      {"mapPar @ named(\"q\") ; mapSeq @ named(\"p\")", named,
       "let q = mapPar(neg, mapSeq(f, xs)) in zip(q, q) |> map(fst)"},
      {"toPrivate @ named(\"s\")", "let s = sum(xs) in s + 1", "toPrivate(sum(xs)) + 1"},
      {"mapSeq @ named(\"q\")", "let q = (let p = map(f, xs) in p) in zip(q, map(neg, ys))",
       "zip(mapSeq(f, xs), map(neg, ys))"},
      {"mapSeq @ named(\"r\")", "let p = map(f, xs) in let q = p in let r = q in zip(r, p)",
       "let p = mapSeq(f, xs) in zip(p, p)"},
      {"argument(mapSeq) @ named(\"q\")", "let (p, q) = unzip(map(fun x => (x, f(x)), xs)) in zip(q, p)",
       "let (p, q) = unzip(mapSeq(fun x => (x, f(x)), xs)) in zip(q, p)"},
      {"inline(\"p\")", "let p = map(f, xs) in zip(p, p)", "zip(map(f, xs), map(f, xs))"},
      {"betaEta", "let p = reverse(xs) in let q = map(f, p) in zip(p, zip(q, q))",
       "let q = map(f, reverse(xs)) in zip(reverse(xs), zip(q, q))"},
      {"letOut", "xs |> map(fun x => x - sum(ys))", "let s = sum(ys) in xs |> map(fun x => x - s)"},
      {"letIn", "let s = sum(ys) in xs |> map(fun x => x - s)", "xs |> map(fun x => x - sum(ys))"},
      {"indexLiteral", "[xs, ys, reverse(xs)][2]", "reverse(xs)"},
      {"separateRows", "dot(join([[2, 4], [3, 6]]), a |> take(2) |> map(take(2)) |> join)",
       "a |> take(2) |> map(take(2)) |> map(dot([1, 2])) |> dot([2, 3])"},
      {"reorder(2, 1) ; reorder(2, 1)", "a |> map(reduceSeq(sub, 1))",
       "zip(generate(n, fun _ => 1), transpose(transpose(a))) |> map(fun (z, row) => reduceSeq(sub, z, row))"},
      {"bottomUp(mapFusion)", "xs |> map(f) |> map(neg) |> map(abs)", "xs |> map(f >> neg) |> map(abs)"},
      {"topDown(mapFusion)", "xs |> map(f) |> map(neg) |> map(abs)", "xs |> map(f) |> map(neg >> abs)"},
      {"repeat(mapFusion)", "xs |> map(f) |> map(neg) |> map(abs)", "xs |> map(f >> neg >> abs)"},
      {"repeat(try(mapFusion))", nest, "a |> map(map(f) >> map(neg))"},
      {"normalize(mapFusion)", nest, "a |> map2D(f >> neg)"},
      {"normalize(zipSame <+ mapFusion)", named, "xs |> map(f >> neg)"},
      {"mapFusion ; fail <+ try(fail)", nest, "a |> map(map(f) >> map(neg))"},
      {"(mapFusion ; fail) <+ mapSeq", nest, "a |> map(map(f)) |> mapSeq(map(neg))"},
      {"body(mapSeq)", nest, "a |> map(map(f)) |> map(mapSeq(neg))"},
      {"argument(mapSeq)", nest, "a |> mapSeq(map(f)) |> map(map(neg))"},
      {"argumentFromLast(1, mapSeq)", "zip(map(f, xs), map(f, ys))", "zip(mapSeq(f, xs), map(f, ys))"},
      {"function(mapSeq @ everywhere)", nest, "a |> map(map(f)) |> mapSeq(mapSeq(neg))"},
      {"all(mapSeq)", nest, "a |> mapSeq(map(f)) |> map(mapSeq(neg))"},
      {"one(mapSeq)", "zip(map(f, xs), map(f, ys))", "zip(mapSeq(f, xs), map(f, ys))"},
      {"some(mapSeq)", "(map(f, xs), ys, map(f, ys))", "(mapSeq(f, xs), ys, mapSeq(f, ys))"},
      {"allTopDown(try(mapSeq))", "a |> map2D(f)", "a |> mapSeq(mapSeq(f))"},
      {"allBottomUp(try(mapSeq))", "a |> map2D(f)", "a |> mapSeq(mapSeq(f))"},
      {"tryAll(scanSeq)", nest, nest},
      {"twice(mapSeq @ outermost(isMap))", nest, "a |> map(map(f)) |> mapSeq(mapSeq(neg))"},
      {"inward(mapSeq)", "c |> map3D(f)", "c |> map2D(mapSeq(f))"},
      {"across(1)", "xs |> map(f)", "xs |> mapGlobal(2, f)"},
      {"store(\"p\")", named, "let q = map(neg, toGlobal(map(f, xs))) in zip(q, q) |> map(fst)"},
      {"unroll", "xs |> map(f)", "xs |> mapSeq(f)"},
  };
  const std::string declarations = R"(
      strategy twice(s) = s ; s
      strategy inward(s) = body(inward(s)) <+ s
      strategy across(d: nat) = mapGlobal(2 * d)
      strategy store(name) = toGlobal @ named(name)
      strategy unroll = mapSeq)";
  for (const auto& [strategy, body, result] : cases) {
    CAPTURE(strategy, body);
    checkBecomes(rewrite(body, strategy, declarations), result);
  }
}

TEST_CASE("a failure says which strategy, where and why", "[rewrite][strategies]") {
  const auto [strategy, message] = GENERATE(table<std::string, std::string>({
      {"mapFusion", "`mapFusion` does not apply here: it needs the form `map(?f) >> map(?g)`"},
      {"topDown(mapFusion)", "`mapFusion` applies nowhere"},
      {"topDown(mapFusion)", "test.rise:3:"},
      {"fuseReduceMap", "`fuseReduceMap` does not apply"},
      {"mapSeq @ outermost(isScan)", "`isScan` holds nowhere"},
      {"tile(2, 2) @ outermost(isMap)", "`tile(2, 2)` does not apply here: it needs a nest of 2"},
      {"mapSeq @ named(\"grey\")", "no `let grey` of computed data here; did you mean \"gray\"?"},
      {"all(scanSeq)", "`scanSeq` does not apply"},
      {"argument(body(body(id)))", "needs a call that takes a function"},
      {"fail", "`fail`"},
      {"id <+ try(mapFuson)", "did you mean `mapFusion`?"},
      {"splitJoin", "`splitJoin` takes 1 argument, not 0"},
      {"tile", "`tile` takes at least 1 argument"},
      {"splitJoin(id)", "expected a number"},
      {"splitJoin(1.5)", "expected a natural number"},
      {"splitJoin(1 - 2)", "expected a natural number"},
      {"try(3)", "expected a strategy"},
      {"id @ isMap", "expected `outermost(p)`"},
      {"outermost(isMap)", "stands after `@`"},
      {"normalize(swap)", "go round in a cycle, by `swap`"},
      {"normalize(toGlobal)", "limit of"},
      {"repeat(splitJoin(2) @ innermost(isMap))", "`splitJoin(2)`"},
      {"normalize(splitJoin(2))", "`splitJoin(2)`"},
      {"forever", "`forever` passes the limit"},
      {"swapForever", "`swap`"},
  }));
  CAPTURE(strategy);
  const std::string declarations = R"(
      rule swap: ?a + ?b ~> ?b + ?a
      strategy forever = id ; forever
      strategy swapForever = topDown(swap) ; swapForever)";
  CHECK_THAT(failureOf("let gray = map(f, xs) in reverse(gray)", strategy, declarations), ContainsSubstring(message));
}

TEST_CASE("the observer sees the whole body after each step", "[rewrite][strategies]") {
  const Module module = moduleWith("zip(map(f, xs), a |> map2D(neg))");
  const Program program = module.entry("main");
  std::vector<Term> bodies;
  const Program result = applyStrategy(module, program, "mapSeq @ everywhere", {},
                                       [&](const RewriteStep& step) { bodies.push_back(step.body); });
  REQUIRE(bodies.size() == 3);
  CHECK(bodies[0].contains(Primitive::Map));
  CHECK((bodies[2] == result.body));
}

TEST_CASE("the observer sees no step that was given up", "[rewrite][strategies]") {
  const auto steps = [](const std::string& strategy) { return rewrite("xs |> map(f) |> map(neg)", strategy).steps; };
  using Names = std::vector<std::string>;
  CHECK(steps("(mapFusion ; fail) <+ mapPar") == Names{"mapPar"});
  CHECK(steps("mapSeq ; try(argument(mapPar) ; fail)") == Names{"mapSeq"});
  CHECK(steps("mapPar @ outermost(mapFusion)") == Names{"mapPar"});
  CHECK(steps("mapSeq @ match(2)") == Names{"mapSeq"});
}

TEST_CASE("each listed match is the one that its number selects", "[rewrite][strategies]") {
  const Module module = moduleWith("let ys = map(f, xs) in zip(zip(ys, map(neg, ys)), a |> map2D(neg))");
  const Program program = module.entry("main");
  const auto matches = matchesOf(module, program, "id", "mapSeq", {});
  REQUIRE(matches.size() == 4);
  for (std::size_t number = 1; number <= matches.size(); ++number) {
    const Program result = applyStrategy(module, program, fmt::format("mapSeq @ match({})", number), {});
    CHECK((result.body == matches[number - 1].body));
  }
  CHECK(matchesOf(module, program, "mapSeq @ match(1)", "isMap", {}).size() == 3);
  CHECK_THAT(failureOf("map(f, xs)", "mapSeq @ match(2)"), ContainsSubstring("the last match is number 1"));
}

TEST_CASE("sharing survives rewriting", "[rewrite][strategies]") {
  std::string body = "let s0 = xs in\n";
  for (int stage = 1; stage <= 30; ++stage) {
    body +=
        fmt::format("let s{0} = zip(s{1}, reverse(s{1})) |> map(fun (x, y) => x - y) |> map(f) in\n", stage, stage - 1);
  }
  const Rewritten rewritten = rewrite(body + "s30", "normalize(mapFusion) ; splitJoin(4) @ everywhere");
  CHECK(rewritten.steps.size() == 60);
  CHECK(rewritten.result.body.nodeCount() < 10 * rewritten.source.body.nodeCount());
  checkSameMeaning(rewritten);
}

TEST_CASE("a long pipeline is fused within the step limit", "[rewrite][strategies]") {
  std::string body = "xs";
  for (int stage = 0; stage < 200; ++stage) body += " |> map(neg)";
  CHECK(rewrite(body, "normalize(mapFusion)").steps.size() == 199);
}

}  // namespace rise::test
