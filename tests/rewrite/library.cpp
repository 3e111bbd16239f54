// Rules and their combinations on generic programs, printed and read back, and where they must not apply.
// tests/checking tries each rule by itself on random programs.

#include "rewriting.hpp"
#include "support/catch.hpp"
#include "support/source.hpp"

namespace rise::test {
namespace {

struct Example {
  std::string strategy;
  std::string body;
};

const std::string product =
    "a |> map(fun p => b |> map(fun q => zip(p, q) |> reduceSeq(fun s (x, y) => 2 * s + x * y, 7)))";
const std::string windowed = "xs |> map(f) |> slide(3, 1) |> map(reduce(last, 1))";

const std::vector<Example> examples = {
    {"splitJoin(4)", "xs |> map(fun x => [1, 2, 3][abs(x) % 3])"},
    {"splitReduce(4)", "xs |> reduce(last, 5)"},
    {"splitScan(4)", "xs |> scan(last, 5)"},
    {"interleaveReduce(4)", "xs |> reduce(add, 5)"},
    {"tileWindows(4)", windowed},
    {"rotateValues", windowed},
    {"tile(4, 6) ; productInWorkGroup(3, 2, 2) @ innermost(mapNest(2))", product},
    {"body(mapLocal(0)) ; mapWorkGroup(0) ; withLocalSize(4, 1, 1)", "a |> map2D(f)"},
    {"unroll @ everywhere", "xs |> take(3) |> map(f) |> mapSeq(neg) |> reduce(last, 5)"},
    {"storeInMemory(parallel) @ named(\"p\")", "let p = map(f, xs) in zip(p, reverse(p))"},
    {"body(argument(toLocal) ; toPrivate)", "a |> map(map(f) >> reverse)"},
    {"body(argument(toGlobal)) ; hoistStore", "xs |> map(fun x => map(f, ys) |> reduce(add, x))"},
    {"mapFusion @ everywhere", "xs" + repeated(" |> map(f) |> map(fun x => x * x - 1)", 20)},
    {"fullyFused", "zip(map(f, xs), ys |> map(neg) |> reverse |> reverse) |> map(fun (x, y) => x - y)"},
    {"fullyFissioned", "a |> map(map(f >> abs) >> reverse >> scan(last, 1))"},

    {"tile(4)", "xs |> map(f)"},
    {"tile(4, 3)", "a |> map2D(f)"},
    {"tile(4, 2)", product},
    {"tile(2, 4, 3)", "c |> map3D(f)"},
    {"tile(2, 4, 3)", "a |> map(fun p => b |> map(fun q => zip(p, q) |> map(fun (x, y) => x - y)))"},
    {"tile(2, 3)", "a |> map(fun row => row |> map(fun x => x - sum(row)))"},
    {"tile(2, 3)", "a |> map(fun row => let total = sum(row) in row |> map(fun x => x - total))"},
    {"tile(2, 3)", "a |> map(fun row => let w = map(f, ys) in row |> map(fun x => x * sum(w)))"},
    {"tile(2, 3)", "a |> slide2D(3, 1) |> map2D(join >> sum)"},
    {"tile(2, 3)", "xs |> map(fun x => [ys[0], 2] |> map(fun y => x - y))"},
    {"tile(4, 4) ; tile(3, 2) @ innermost(mapNest(2))", "a |> map2D(f)"},
    {"tile(4, 4) ; vectorize(4) @ innermost(isMap)", "a |> map2D(f)"},
    {"reorder(3, 1, 2)", "c |> map3D(f)"},
    {"reorder(2, 1)", product},
    {"reorder(3, 2, 1) @ outermost(loopNest(3))", product},
    {"splitReduceSeq(2) @ outermost(isReduce) ; reorder(3, 1, 4, 2) ; reorder(2, 4, 1, 3)", product},
    {"tile(max(n / 2, 1), m + 1)", "a |> map2D(f)"},
    {"splitJoin(min(n + 1, 3))", "xs |> map(f)"},
    {"vectorize(4)", "xs |> map(fun x => if x < 0 then 0 else x / 2)"},
    {"vectorize(3)", "zip(xs, ys) |> mapSeq(fun (x, y) => x - y)"},
    {"vectorize(4)", "xs |> slide(3, 1) |> map(reduce(last, 1))"},
    {"vectorize(4)", "generate(n, fun i => xs[n - 1 - i])"},
    {"vectorize(2)", "xs |> mapGlobal(0, fun x => (x, (f(x), x < 0), i64(x)))"},
};

}  // namespace

TEST_CASE("the library's rules keep a program's meaning and its sizes", "[rewrite][library]") {
  for (const auto& [strategy, body] : examples) {
    CAPTURE(strategy, body);
    try {
      const Rewritten rewritten = rewrite(body, strategy);
      CHECK_FALSE(rewritten.steps.empty());
      checkSameMeaning(rewritten);
    } catch (const Diagnostic& diagnostic) {
      FAIL_CHECK(diagnostic.render());
    }
  }
}

TEST_CASE("a rule does not apply where it would change the meaning", "[rewrite][library]") {
  const auto [strategy, body, reason] = GENERATE(table<std::string, std::string, std::string>({
      {"takeAfterMap", "xs |> take(2) |> map(fun i => ys[i])", "cannotFail"},
      {"slideAfterMap", "xs |> slide(1, 2) |> map2D(f)", "?step <= ?size"},
      {"interleaveReduce(4)", "xs |> reduce(last, 5)", "isCommutative"},
      {"reduceSeqToReduce", "xs |> reduceSeq(sub, 5)", "isAssociative"},
      {"reduceJoin", "a |> join |> reduce(add, 5)", "isNeutral"},
      {"mapInterchange", "a |> map2D(f)", "needs the form"},
      {"mapFission", "xs |> map(fun i => if n > 0 then ys[i] else 0)", "needs the form"},
      {"dropBeforeSlide", "xs |> slide(3, 1) |> drop(2)", "would add the requirement"},
      {"splitJoin(0)", "xs |> map(f)", "does not hold"},
      {"mapGlobal(3)", "xs |> map(f)", "mapGlobal(3)"},
      {"tile(0, 2)", "a |> map2D(f)", "1 or more"},
      {"reorder(1, 1)", "a |> map2D(f)", "each number"},
      {"reorder(2, 1)", "a |> reduceSeq(reduceSeq(sub), 1)", "two reductions"},
      {"reorder(2, 1)", "a |> reduceSeq(fun s row => reverse(s) |> map(add(sum(row))), xs)",
       "ranges over the accumulator"},
      {"separateRows", "dot(join([[1, 2], [3, 7]]), a |> take(2) |> map(take(2)) |> join)", "not an outer product"},
      {"tileWindows(2)", "xs |> slide(3, 1) |> map(fun w => ys[w[1]])", "cannotFail"},
      {"letOut", "xs |> map(fun x => x - ys[3])", "cannot fail"},
      {"tile(n)", "xs |> map(f)", "1 or more"},
      {"vectorize(n)", "xs |> map(f)", "expected a constant"},
      {"vectorize(4)", "a |> map2D(f)", "not scalars"},
      {"unroll", "xs |> map(f)", "hasConstantLength"},
  }));
  CAPTURE(strategy, body);
  CHECK_THAT(failureOf(body, strategy), ContainsSubstring(reason));
}

TEST_CASE("weights are an outer product up to their own rounding", "[rewrite][library]") {
  const auto filter = [](const std::string& last) {
    return "dot(join([[0.1, 0.7], [0.3, " + last + "]]), a |> take(2) |> map(take(2) >> map(f32)) |> join)";
  };
  CHECK(rewrite(filter("2.1"), "separateColumns").steps.size() == 1);
  CHECK_THAT(failureOf(filter("2.1001"), "separateColumns"), ContainsSubstring("not an outer product"));
}

TEST_CASE("strict floats are not regrouped", "[rewrite][library]") {
  const Target strict{.floatMode = FloatMode::Strict};
  CHECK_THAT(failureOf("xs |> map(f32) |> sum", "splitReduce(4)", {}, strict), ContainsSubstring("mayRegroup"));
  CHECK(rewrite("xs |> sum", "splitReduce(4)", {}, strict).steps.size() == 1);
}

}  // namespace rise::test
