// On random programs: whatever a search extracts, and every step on the way, means what the source means.
#include <fmt/format.h>

#include <algorithm>

#include "rewrite/saturation/proof.hpp"
#include "rewriting.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace rise::test {
namespace {

const std::vector<Shape> shapes = {{0, 0, 0}, {0, 3, 1}, {2, 0, 1}, {1, 1, 1}, {5, 4, 2}, {4, 6, 0}};

const std::string ownRules =
    "rule swap: ?a + ?b ~> ?b + ?a  rule timesZero: ?a * 0 ~> 0  rule undo: ?a - ?a ~> 0 "
    "rule twice: ?a * 2 ~> ?a + ?a  rule pairs: map(?f) ~> split(2) >> map(map(?f)) >> join ";

const std::vector<std::string> laws = {"mapFusion",
                                       "mapFission",
                                       "mapInterchange",
                                       "mapReduceInterchange",
                                       "fuseReduceMap",
                                       "splitJoin(2)",
                                       "splitReduceSeq(3)",
                                       "cancelLayouts",
                                       "reverseBeforeMap",
                                       "reverseAfterMap",
                                       "transposeBeforeMap",
                                       "transposeAfterMap",
                                       "mapOutOfZipLeft",
                                       "zipSwap",
                                       "mapOutOfWindows",
                                       "takeBeforeMap",
                                       "vectorize(2)",
                                       "tile(2, 3)",
                                       "letOut",
                                       "hoistStore",
                                       "toGlobal",
                                       "mapSeq",
                                       "swap",
                                       "timesZero",
                                       "undo",
                                       "twice",
                                       "pairs",
                                       "reduceMapFission"};

/// Nested functions whose variables have the same types, and so compete for the same names in the e-graph.
class Programs {
 public:
  explicit Programs(Random& random) : random_(random) {}

  /// Of type `n.m.i32`.
  std::string matrix(int depth) {
    if (depth == 0) return "a";
    const std::string inner = matrix(depth - 1);
    switch (random_.between(0, 4)) {
      case 0: return inner + " |> reverse";
      case 1: return fmt::format("{} |> transpose |> map2D({}) |> transpose", inner, function());
      case 2: return fmt::format("(if n % 2 == 0 then {} |> map2D({}) else a)", inner, function());
      case 3:
        return fmt::format("{} |> map(padCst(1, 0, 4) >> padCst(0, 1, 2) >> slide(3, 1) >> map(map({}) >> sum))", inner,
                           function());
      default: return fmt::format("{} |> map(fun p => p |> map({}) |> reverse)", inner, function());
    }
  }

 private:
  std::string function(int depth = 2) {
    variables_.push_back(fmt::format("x{}", variables_.size()));
    const std::string text = fmt::format("fun {} => ", variables_.back());
    const std::string body = scalar(depth);
    variables_.pop_back();
    return text + body;
  }

  std::string scalar(int depth) {
    if (depth == 0) return random_.oneIn(4) ? random_.pick({"0", "2"}) : random_.pick(variables_);
    const std::string first = scalar(depth - 1);
    switch (random_.between(0, 5)) {
      case 0: return fmt::format("(xs |> map({}) |> reduce(last, {}))", function(depth - 1), first);
      case 1: return fmt::format("(let y = {} in y * y - y)", first);
      case 2: return fmt::format("({0} - {0})", first);
      default: {
        const std::string second = scalar(depth - 1);
        return fmt::format("({} {} {})", first, random_.pick({"+", "-", "*"}), second);
      }
    }
  }

  Random& random_;
  std::vector<std::string> variables_;
};

std::vector<std::string> someLaws(Random& random, int count) {
  std::vector<std::string> chosen;
  while (std::ssize(chosen) < count) chosen.push_back(random.pick(laws));
  return chosen;
}

/// A step may pass through a term with a variable that is bound nowhere, as from `0` to `x * 0`.
void checkMeans(const Program& source, const Term& body) {
  const auto isParameter = [&](const Symbol& variable) {
    return std::ranges::count(source.parameters, variable, &Parameter::symbol) > 0;
  };
  if (!std::ranges::all_of(body.freeVariables(), isParameter)) return;
  Program result = source;
  result.body = body;
  checkSameMeaning({source, result}, shapes);
}

}  // namespace

TEST_CASE("extraction keeps the meaning of random programs", "[rewrite][saturation]") {
  int changed = 0;
  for (const auto seed : seeds(16)) {
    Random random(seed);
    const std::string body = Programs(random).matrix(static_cast<int>(random.between(1, 3)));
    const std::string rules = fmt::format("{}", fmt::join(someLaws(random, 8), " <+ "));
    // Deep sketches draw terms from all over the e-graph.
    std::string sketch = "_";
    for (int depth = 0; depth < 3; ++depth) {
      const char* form =
          random.pick({"map({})", "map(_, {})", "transpose({})", "reduceSeq({})", "join({})", "mul({})", "add({})"});
      sketch = fmt::format("contains({})", fmt::format(fmt::runtime(form), sketch));
    }
    const std::string strategy = fmt::format("try(saturateTo({}, {}, 3000, 100)) ; {}({}, 3000, 60)", sketch, rules,
                                             random.pick({"smallest", "cheapest"}), rules);
    CAPTURE(seed, body, strategy);

    const Module module = moduleWith(body, ownRules);
    const Program source = module.entry("main");
    const Program result = applyStrategy(module, source, strategy, {}, [&](const RewriteStep& step) {
      CAPTURE(step.rule);
      if (step.before != step.after) checkMeans(source, step.body);
    });
    checkSameMeaning({source, result}, shapes);
    changed += result.body != source.body ? 1 : 0;
  }
  CHECK(changed > 0);
}

TEST_CASE("a proof leads from a random program to its rewritten form", "[rewrite][saturation]") {
  std::size_t steps = 0;
  for (const auto seed : seeds(16)) {
    Random random(seed);
    const std::string body = Programs(random).matrix(static_cast<int>(random.between(1, 3)));
    const auto rules = someLaws(random, 3);
    const std::string strategy =
        fmt::format("try(topDown({})) ; try(topDown({})) ; try(topDown({}))", rules[0], rules[1], rules[2]);
    CAPTURE(seed, body, strategy);

    const Module module = moduleWith(body, ownRules);
    Program source = module.entry("main");
    Program rewritten = applyStrategy(module, source, strategy, {});
    if (random.oneIn(2)) std::swap(source.body, rewritten.body);
    const saturation::ProofRequest request{fmt::format("{}", fmt::join(rules, " <+ ")), {.steps = 2000}};
    const saturation::Proof proof = saturation::prove(module, source, rewritten, request);
    CHECK((proof.report.stop == saturation::Stop::GoalReached || proof.report.steps == request.limits.steps));
    for (const saturation::ProofStep& step : proof.steps) checkMeans(source, step.body);
    steps += proof.steps.size();
  }
  CHECK(steps >= seeds(16).size() / 4);
}

TEST_CASE("programs that differ are not proved equal", "[rewrite][saturation]") {
  const auto [first, second] = GENERATE(table<std::string, std::string>({
      {"xs |> map(f) |> map(neg)", "xs |> map(neg) |> map(f)"},
      {"xs |> map(fun x => ys |> map(fun y => x))", "xs |> map(fun x => ys |> map(fun y => y))"},
      {"xs |> map(fun x => xs |> map(fun y => x - y))", "xs |> map(fun y => xs |> map(fun x => x - y))"},
      {"xs |> reduce(last, 1)", "xs |> reverse |> reduce(last, 1)"},
      {"xs |> padCst(1, 2, 0)", "xs |> padCst(2, 1, 0)"},
      {"a |> join |> reduce(add, 5)", "a |> map(reduce(add, 5)) |> reduce(add, 5)"},
      {"if n > 2 then xs else ys", "if n > 3 then xs else ys"},
  }));
  CAPTURE(first, second);
  const Module module = moduleWith(first, ownRules);
  const auto proof =
      saturation::prove(module, module.entry("main"), moduleWith(second).entry("main"), {.limits = {.steps = 200}});
  CHECK(proof.report.stop != saturation::Stop::GoalReached);
}

}  // namespace rise::test
