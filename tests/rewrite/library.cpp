// Every rule of the library, against the interpreter at empty, tiny and non-dividing sizes.

#include "rewrite/catalogue.hpp"
#include "rewriting.hpp"
#include "support/catch.hpp"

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
    {"mapFusion", "xs |> map(f) |> map(neg)"},
    {"mapFission", "a |> map(fun row => row |> map(f) |> sum)"},
    {"mapIdentity", "xs |> map(id)"},
    {"indexFusion", "map(f, xs)[2]"},
    {"generateFusion", "generate(n, f) |> map(neg)"},
    {"fuseMapIntoReduce", "xs |> map(f) |> reduce(last, 5)"},
    {"fuseMapIntoReduceSeq", "xs |> map(f) |> reduceSeq(sub, 5)"},
    {"fuseScanMap", "xs |> map(f) |> scan(last, 5)"},
    {"reduceMapFission", "xs |> reduceSeq(fun s x => s - f(x), 5)"},
    {"reduceSeqToReduce", "xs |> reduceSeq(fun s x => x + s, 5)"},
    {"splitJoin(4)", "a |> map(sum)"},
    {"splitJoin(4)", "xs |> map(fun x => [1, 2, 3][abs(x) % 3])"},
    {"splitReduce(4)", "xs |> reduce(last, 5)"},
    {"splitReduce(3)", "xs |> reduce(add, 5)"},
    {"splitReduceSeq(4)", "xs |> reduceSeq(fun s x => 2 * s - x, 5)"},
    {"splitScan(4)", "xs |> scan(last, 5)"},
    {"splitScan(3)", "xs |> scan(add, 5)"},
    {"interleaveReduce(4)", "xs |> reduce(add, 5)"},
    {"mapInterchange", "xs |> map(fun x => b |> map(fun row => x - sum(row)))"},
    {"mapReduceInterchange", "a |> map(reduceSeq(sub, 5))"},
    {"mapReduceInterchange", "zip(xs, a) |> map(fun (x, row) => reverse(row) |> reduceSeq(fun s y => x * s + y, x))"},
    {"outerProducts", product},
    {"tile(4, 6) ; productInWorkGroup(3, 2, 2) @ innermost(mapNest(2))", product},
    {"storeTransposed", "c"},
    {"reduceJoin", "a |> join |> sum"},
    {"reduceJoinByColumns", "a |> join |> maximum"},

    {"transposeTwice", "a |> transpose |> transpose"},
    {"reverseTwice", "xs |> reverse |> reverse"},
    {"joinAfterSplit", "xs |> split(3) |> join"},
    {"splitAfterJoin", "xs |> slide(3, 1) |> join |> split(3)"},
    {"unzipAfterZip", "unzip(zip(xs, ys))"},
    {"asScalarAfterAsVector", "xs |> asVector(3) |> asScalar"},
    {"argument(asVectorAfterAsScalar)", "xs |> asVector(3) |> asScalar |> asVector(3) |> asScalar"},
    {"takeTwice", "xs |> take(5) |> take(2)"},
    {"dropTwice", "xs |> drop(1) |> drop(2)"},
    {"addTransposes", "a"},
    {"splitAfterMap", "xs |> split(3) |> map2D(f)"},
    {"splitBeforeMap", "xs |> map(f) |> split(3)"},
    {"slideAfterMap", "xs |> slide(3, 2) |> map2D(f)"},
    {"slideBeforeMap", "xs |> map(f) |> slide(1, 2)"},
    {"joinAfterMap", "a |> join |> map(f)"},
    {"joinBeforeMap", "a |> map2D(f) |> join"},
    {"transposeAfterMap", "a |> transpose |> map2D(f)"},
    {"transposeBeforeMap", "a |> map2D(f) |> transpose"},
    {"takeAfterMap", "xs |> take(2) |> map(f)"},
    {"takeBeforeMap", "xs |> map(f) |> take(2)"},
    {"dropAfterMap", "xs |> drop(2) |> map(f)"},
    {"dropBeforeMap", "xs |> map(f) |> drop(2)"},
    {"reverseAfterMap", "xs |> reverse |> map(f)"},
    {"reverseBeforeMap", "xs |> map(f) |> reverse"},
    {"padClampAfterMap", "xs |> padClamp(1, 2) |> map(f)"},
    {"padClampBeforeMap", "xs |> map(f) |> padClamp(1, 2)"},
    {"splitBeforeTranspose", "a |> transpose |> split(2)"},
    {"slideBeforeTranspose", "a |> transpose |> slide(3, 2)"},
    {"transposeBeforeMapSplit", "a |> map(split(2)) |> transpose"},
    {"transposeBeforeMapSlide", "a |> map(slide(3, 2)) |> transpose"},
    {"transposeBeforeJoin", "c |> join |> transpose"},
    {"transposeBeforeMapJoin", "c |> map(join) |> transpose"},
    {"joinInnerFirst", "c |> join |> join"},
    {"joinOuterFirst", "c |> map(join) |> join"},
    {"splitBeforeSlide", "xs |> slide(3, 1) |> split(2)"},
    {"tileWindows(4)", windowed},
    {"tileWindows(3)", "xs |> slide(3, 2) |> map(sum)"},
    {"mapOutOfWindows", "xs |> slide(3, 2) |> map(map(f) >> reduce(last, 1))"},
    {"slideBeforeSlide", "xs |> slide(3, 1) |> slide(3, 2)"},
    {"dropInWindows", "xs |> take(7) |> slide(3, 1) |> drop(2)"},
    {"takeInWindows", "xs |> slide(3, 1) |> take(2)"},
    {"dropBeforeSlide", "xs |> take(9) |> slide(3, 2) |> drop(1)"},
    {"mapOutOfZipLeft", "zip(map(f, xs), ys)"},
    {"mapOutOfZipRight", "zip(xs, map(f, ys))"},
    {"zipSame", "zip(xs, xs)"},
    {"zipSwap", "zip(xs, a)"},
    {"zipRotateLeft", "zip(xs, zip(ys, a))"},
    {"zipRotateRight", "zip(zip(xs, ys), a)"},
    {"takeBeforeZip", "zip(xs, a) |> take(2)"},
    {"dropBeforeZip", "zip(xs, a) |> drop(2)"},
    {"splitBeforeZip", "zip(xs, a) |> split(3)"},
    {"slideBeforeZip", "zip(xs, a) |> slide(3, 2)"},
    {"mapsOutOfPair", "[map(f, xs), map(neg, xs)]"},

    {"mapSeq", "xs |> map(f)"},
    {"parallel", "xs |> map(f)"},
    {"mapGlobal(1)", "xs |> map(f)"},
    {"body(mapLocal(0)) ; mapWorkGroup(0) ; withLocalSize(4, 1, 1)", "a |> map2D(f)"},
    {"reduceSeq", "xs |> reduce(last, 5)"},
    {"scanSeq", "xs |> scan(last, 5)"},
    {"generateAsMap", "generate(n, f)"},
    {"unroll @ everywhere", "xs |> take(3) |> map(f) |> mapSeq(neg) |> reduce(last, 5)"},
    {"unroll", "xs |> take(3) |> reduceSeq(sub, 5)"},
    {"storeInMemory(parallel) @ named(\"p\")", "let p = map(f, xs) in zip(p, reverse(p))"},
    {"body(argument(toLocal) ; toPrivate)", "a |> map(map(f) >> reverse)"},
    {"body(argument(toGlobal)) ; hoistStore", "xs |> map(fun x => map(f, ys) |> reduce(add, x))"},
    {"circularBufferInGlobal", windowed},
    {"circularBufferInLocal", windowed},
    {"circularBufferInPrivate", windowed},
    {"rotateValues", windowed},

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
      {"vectorize(4)", "a |> map2D(f)", "not scalars"},
      {"unroll", "xs |> map(f)", "hasConstantLength"},
  }));
  CAPTURE(strategy, body);
  CHECK_THAT(failureOf(body, strategy), ContainsSubstring(reason));
}

TEST_CASE("strict floats are not regrouped", "[rewrite][library]") {
  const Target strict{.floatMode = FloatMode::Strict};
  CHECK_THAT(failureOf("xs |> map(f32) |> sum", "splitReduce(4)", {}, strict), ContainsSubstring("mayRegroup"));
  CHECK(rewrite("xs |> sum", "splitReduce(4)", {}, strict).steps.size() == 1);
}

}  // namespace rise::test
