// Sketches, searches and their limits, and the corners of binders and sizes.
#include "rewriting.hpp"
#include "support/catch.hpp"
#include "syntax/printer.hpp"

namespace rise::test {
namespace {

const std::string algebra =
    "rule swap: ?a + ?b ~> ?b + ?a  rule regroup: (?a + ?b) + ?c ~> ?a + (?b + ?c) "
    "rule factor: ?a * ?b + ?a * ?c ~> ?a * (?b + ?c)  rule timesZero: ?a * 0 ~> 0  rule plusZero: ?a + 0 ~> ?a "
    "rule halve: ?a * 2 ~> ?a + ?a  rule undo: ?a - ?a ~> 0  rule cancel: ?a - ?b + ?b ~> ?a "
    "rule pairs: map(?f) ~> split(2) >> map(map(?f)) >> join  rule grow: neg(?a) ~> neg(?a + 1) + 1 "
    "strategy sums = swap <+ regroup <+ factor ";

}  // namespace

TEST_CASE("a sketch fits the terms of its shape", "[rewrite][saturation]") {
  const auto [sketch, body, fits] = GENERATE(table<std::string, std::string, bool>({
      {"_", "xs", true},
      {"xs", "xs", true},
      {"contains(ys)", "zip(xs, map(f, ys))", true},
      {"zip(ys, _)", "zip(xs, ys)", false},
      {"map", "xs |> map(f)", true},
      {"map(_) >> reverse", "xs |> map(f) |> reverse", true},
      {"reverse >> map(_)", "xs |> map(f) |> reverse", false},
      {"map(f)", "xs |> map(fun x => 3 * x + 1)", true},
      {"map(f)", "xs |> map(fun x => 3 * x + 2)", false},
      {"map(map(_ + 1))", "a |> map2D(f)", true},
      {"map(dot)", "a |> map(fun p => dot(p, p))", true},
      {"map(fun x => x)", "xs |> map(f)", false},
      {"map(fun (x, y) => x * y)", "zip(xs, ys) |> map(fun p => fst(p) * snd(p))", true},
      {"contains(_ * _)", "a |> map2D(f)", true},
      {"map(_ * _)", "a |> map2D(f)", false},
      {"map(_ * _)", "xs |> map(fun x => let y = f(x) in y * y)", true},
      {"let y = sum(_) in map(_)", "let s = sum(xs) in map(add(s), ys)", true},
      {"let y = sum(_) in map(_)", "map(f, ys)", false},
      {"let y = reverse(xs) in map(_, y)", "map(f, reverse(xs))", true},
      {"sum || product", "product(xs)", true},
      {"sum || maximum", "product(xs)", false},
      {"slide(3, _)", "xs |> slide(3, 2)", true},
      {"slide(2 + 2, _)", "xs |> slide(3, 2)", false},
      {"take(n / 2)", "xs |> take(n / 2)", true},
      {"dropLast(1)", "xs |> take(n - 1)", true},
      {"(_: m.n.i32)", "transpose(a)", true},
      {"(_: n._._)", "transpose(a)", false},
      {"(_: _.(i32, _))", "zip(xs, a)", true},
      {"(_: n.i32)", "xs |> split(4) |> join", true},
      {"contains((_: vec[_, 4]))", "xs |> asVector(4) |> map(neg) |> asScalar", true},
      {"map(f32)", "xs |> map(f64)", false},
      {"(if _ then [1, _] else _, _[0])", "(if n > 2 then [1, 2] else [3, 4], xs[0])", true},
      {"containsMap(n, containsReduce(m, _))", "a |> map(sum) |> reverse", true},
      {"containsMap(m, _)", "a |> map(sum)", false},
      {"contains(circularBuffer(global))", "xs |> circularBuffer(private, 2, f) |> iterateStream(sum)", false},
  }));
  CAPTURE(sketch, body);
  CHECK_THAT(failureOf(body, "fits(goal)", "sketch goal = " + sketch),
             ContainsSubstring(fits ? "no failure" : "does not hold"));
}

TEST_CASE("a search tells foreign functions apart", "[rewrite][saturation]") {
  const Module module = Module::fromSource({"test.rise",
                                            "foreign up(x: i32): i32 { return x + 1; } "
                                            "foreign down(x: i32): i32 { return x - 1; } "
                                            "def main(xs: n.i32) = xs |> map(up) |> map(down)"});
  const auto search = [&](const std::string& sketch) {
    return applyStrategy(module, module.entry("main"), "saturateTo(" + sketch + ", mapFusion)", {});
  };
  CHECK_THAT(print(search("map(down(up(_)))")), ContainsSubstring("down(up(x))"));
  CHECK_THROWS_WITH(search("map(up(down(_)))"), ContainsSubstring("no term fits"));
}

TEST_CASE("a search finds the term that is asked for", "[rewrite][saturation]") {
  const auto [strategy, body, result] = GENERATE(table<std::string, std::string, std::string>({
      {"smallest(sums)", "sum(xs) * 3 + 5 + sum(xs) * 4", "5 + sum(xs) * (3 + 4)"},
      {"smallest(transposeBeforeMap <+ cancelLayouts)", "a |> transpose |> map2D(f) |> transpose", "a |> map2D(f)"},
      {"cheapest(slideAfterMap <+ slideBeforeMap)", "xs |> slide(3, 1) |> map2D(f)", "xs |> map(f) |> slide(3, 1)"},
      {"cheapest(takeBeforeMap <+ takeAfterMap)", "xs |> map(f) |> take(2)", "xs |> take(2) |> map(f)"},
      {"saturateTo(map(_, map(_, xs)), mapFission)", "xs |> map(fun x => -abs(x))", "xs |> map(abs) |> map(neg)"},
      {"saturateTo(mapSeq(mapPar), mapSeq <+ mapPar)", "a |> map2D(f)", "a |> mapSeq(mapPar(f))"},
      {"saturateTo(mapPar(_, xs), (mapFusion ; mapPar) <+ mapSeq)", "xs |> map(f) |> map(neg)",
       "xs |> mapPar(f >> neg)"},
      {"towards(mapped(mapSeq), lower)", "a |> map2D(f)", "a |> map(mapSeq(f))"},
      {"body(saturateTo(mapSeq, mapSeq))", "a |> map2D(f)", "a |> map(mapSeq(f))"},
      {"mapSeq @ outermost(fits(map(add)))", "a |> map2D(f)", "a |> map(mapSeq(f))"},
      // The two variables have one type, and each is the first of it that is free.
      {"saturateTo(transpose, mapInterchange)", "xs |> map(fun x => ys |> map(fun y => x - y))",
       "ys |> map(fun y => xs |> map(fun x => x - y)) |> transpose"},
      {"saturateTo(transpose, mapInterchange)", "xs |> map(fun x => ys |> map(fun y => f(y)))",
       "ys |> map(fun y => xs |> map(fun x => f(y))) |> transpose"},
      {"smallest(timesZero <+ plusZero)", "xs |> map(fun x => ys |> map(fun y => x + y * 0))",
       "xs |> map(fun x => ys |> map(fun y => x))"},
      {"smallest(undo <+ plusZero)", "xs |> map(fun x => ys |> map(fun y => y + (x - y) + (x - x)))",
       "xs |> map(fun x => ys |> map(fun y => y + (x - y)))"},
      // `x * 0` is still there to be asked for where `x` is bound.
      {"saturateTo(mapSeq(mul), timesZero <+ mapSeq)", "xs |> map(fun x => x * 0)", "xs |> mapSeq(fun x => x * 0)"},
      {"saturateTo(contains(add), halve)", "sum(xs) * 2", "sum(xs) * 2"},
      {"saturateTo(add, halve)", "product(xs) * 2", "let p = product(xs) in p + p"},
      {"saturateTo(join, pairs)", "xs |> take(n / 2 * 2) |> map(f)",
       "xs |> take(n / 2 * 2) |> split(2) |> map2D(f) |> join"},
  }));
  CAPTURE(strategy, body);
  const Rewritten rewritten = rewrite(body, strategy,
                                      algebra +
                                          "sketch mapped(inner) = map(inner)  strategy lower = mapPar <+ mapSeq "
                                          "strategy towards(goal, rules) = saturateTo(goal, rules)");
  checkBecomes(rewritten, result);
  checkSameMeaning(rewritten);
}

TEST_CASE("a search uses the test of an if on sizes only on its own side", "[rewrite][saturation]") {
  const std::string body = "if n % 2 == 0 then map(f, xs) else map(f, xs)";
  const std::string sketches = algebra + "sketch first = if _ then join else _  sketch second = if _ then _ else join";
  checkSameMeaning(rewrite(body, "saturateTo(first, pairs)", sketches));
  CHECK_THAT(failureOf(body, "saturateTo(second, pairs, 200)", sketches), ContainsSubstring("no term fits"));
}

TEST_CASE("a search finds no term that would change the program", "[rewrite][saturation]") {
  const auto [sketch, rules, body, reason] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"contains(split)", "pairs", "xs |> map(f)", "would add the requirement n % 2 == 0"},
      {"contains(reduce)", "reduceSeqToReduce", "xs |> reduceSeq(sub, 5)", "isAssociative"},
      {"transpose", "mapInterchange", "a |> map2D(f)", "nothing matched `mapInterchange`"},
      // What is equal under an `if` on sizes, or where a variable is bound, is not on offer elsewhere.
      {"(_, join)", "joinAfterSplit", "(if n % 4 == 0 then xs |> split(4) |> join else ys, xs)", "left to add"},
      {"if contains(toGlobal) then _ else _", "toGlobal", "if n % 4 == 0 then xs |> split(4) |> join else xs",
       "left to add"},
      {"(_, _ * _)", "timesZero", "(xs |> map(fun x => x * 0), 0)", "left to add"},
      {"(_, map(_ * _))", "timesZero", "(xs |> map(fun x => x * 0), a |> map(fun p => 0))", "left to add"},
      {"(_, take)", "takeBeforeMap",
       "let g = fun i => ys[i] in (if sum(xs) == 1000 then take(1, map(g, xs)) else [0], map(g, take(1, xs)))",
       "could add a failing index"},
  }));
  CAPTURE(sketch, rules, body);
  CHECK_THAT(failureOf(body, "saturateTo(goal, " + rules + ")", algebra + "sketch goal = " + sketch),
             ContainsSubstring(reason));
}

TEST_CASE("a search says why it stopped", "[rewrite][saturation]") {
  const auto [strategy, message] = GENERATE(table<std::string, std::string>({
      {"saturateTo(contains(zip), mapFusion)", "no rule had anything left to add after 1 round and 1 step,"},
      {"saturateTo(contains(zip), splitJoin(2), 60)", "its limit on e-nodes"},
      {"saturateTo(contains(zip), splitJoin(2), 1000, 7)", "its limit on steps after 3 rounds and 7 steps"},
      {"saturateTo(contains(zip), grow, 1000, 0)", "its limit on steps after 0 rounds and 0 steps"},
      {"saturateTo(contains(zip), splitJoin(2000000000), 100000, 60)", "its limit on steps"},
      {"saturateTo(contains(zip))", "takes 2 arguments"},
      {"saturateTo(contains(zip), mapFusoin)", "did you mean `mapFusion`?"},
      {"saturateTo(contains(revrese), mapFusion)", "did you mean `reverse`?"},
      {"saturateTo(split(xs), mapFusion)", "a size or `_` is needed"},
      {"saturateTo(reverse(_, _), mapFusion)", "no further argument"},
      {"saturateTo(endless, mapFusion)", "cannot use itself"},
      {"saturateTo(_, circle)", "has itself as an alternative"},
  }));
  CAPTURE(strategy);
  CHECK_THAT(failureOf("xs |> map(neg) |> map(abs)", strategy,
                       algebra + "sketch endless = map(endless)  strategy circle = mapSeq <+ circle"),
             ContainsSubstring(message));
}

TEST_CASE("a search that is cut short gives its best term, the same each time", "[rewrite][saturation]") {
  const auto run = [] {
    return rewrite("xs |> map(fun x => x * 3 + x * 4 + x * 5 + -x)", "smallest(sums <+ grow, 5000, 300)", algebra);
  };
  const Rewritten first = run();
  CHECK(first.result.body.nodeCount() < first.source.body.nodeCount());
  CHECK(print(first.result) == print(run().result));
  checkSameMeaning(first);
}

TEST_CASE("a chain too long to trace is one step", "[rewrite][saturation]") {
  std::string body = "[-xs[0]";
  for (int element = 1; element < 250; ++element) body += ", sum(ys) + 0";
  const Rewritten rewritten = rewrite(body + "]", "smallest(plusZero)", algebra);
  CHECK(rewritten.steps.size() == 2);
  CHECK_THAT(print(rewritten.result), !ContainsSubstring("+ 0"));
  checkSameMeaning(rewritten);
}

TEST_CASE("a search keeps the sharing of a long chain of lets", "[rewrite][saturation]") {
  std::string body = "let p = xs in ";
  for (int stage = 0; stage < 30; ++stage)
    body += stage % 2 == 0 ? "let p = plus(p, reverse(p)) in " : "let p = concat(p, p) |> take(n) in ";
  const Rewritten rewritten = rewrite(body + "p |> reverse |> reverse", "smallest(reverseTwice)");
  CHECK(rewritten.result.body.nodeCount() < 2 * rewritten.source.body.nodeCount());
  checkSameMeaning(rewritten, {{3, 1, 1}});
}

}  // namespace rise::test
