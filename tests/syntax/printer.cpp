#include "syntax/printer.hpp"

#include <algorithm>
#include <random>

#include "support/catch.hpp"
#include "support/source.hpp"
#include "syntax/parser.hpp"
#include "types/builder.hpp"
#include "types/requirements.hpp"

using namespace rise;

namespace {

std::string printed(const Program& program) { return print(program, unimpliedRequirements(program)); }

/// The printed program has the same body, and accepts the same sizes.
void checkRoundTrip(const Program& program) {
  const std::string text = printed(program);
  INFO(text);
  const Program again = programOf(text);
  SizeSubstitution sizes;
  for (const Symbol& size : again.sizes) {
    for (const Symbol& original : program.sizes) {
      if (original.name() == size.name()) sizes.emplace(size, Size(original));
    }
  }
  std::map<Symbol, Term> parameters;
  for (std::size_t at = 0; at < program.parameters.size(); ++at) {
    const Parameter& original = program.parameters[at];
    if (original.type)
      parameters.emplace(again.parameters.at(at).symbol, Term::variable(original.symbol, original.type));
  }
  CHECK(substitute(substitute(again.body, TypeSubstitution{sizes, {}}), parameters) == program.body);

  Program back = program;
  back.requirements = again.requirements;
  for (Requirement& requirement : back.requirements) requirement.condition = substitute(requirement.condition, sizes);
  for (const Requirement& each : program.requirements) CHECK(back.facts().proves(each.condition));
  for (const Requirement& each : back.requirements) CHECK(program.facts().proves(each.condition));
}

/// Makes terms over `flag: bool` with many literals and names that clash, but nothing that expansion would fold.
class RandomTerms {
 public:
  RandomTerms(unsigned seed, const Term& flag) : random_(seed), flag_(flag) {}

  ScalarType numberType() { return scalarTypes[1 + below(scalarTypes.size() - 1)]; }

  Term number(ScalarType type, int depth) {
    if (depth == 0) return leaf(type);
    const auto part = [&] { return number(type, static_cast<int>(below(depth))); };
    const auto other = [&] { return number(numberType(), depth - 1); };
    using enum Primitive;
    switch (below(8)) {
      case 0: return build::cast(type, other());
      case 1: return build::call(Neg, {part()});
      case 2: return Term::ifThenElse(test(depth - 1), part(), part());
      case 3: return build::snd(Term::tuple({build::call(Abs, {other()}), part()}));
      case 4: {
        const Term position = Term::ifThenElse(flag_, leaf(ScalarType::I32), leaf(ScalarType::I32));
        return build::index(Term::array(type, {part(), part()}), position);
      }
      case 5: {
        const Term bound = other();
        return build::let(std::array{"x", "x2", "abs", "if", "f32", "_"}[below(6)],
                          Term::ifThenElse(flag_, bound, bound), [&](const Term& variable) {
                            scope_.push_back(variable);
                            const Term body = part();
                            scope_.pop_back();
                            return body;
                          });
      }
      default: return build::call(std::array{Add, Sub, Mul, Div, Rem, Min}[below(6)], {part(), part()});
    }
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  Term leaf(ScalarType type) {
    if (!scope_.empty() && below(2) == 0) return build::cast(type, scope_[below(scope_.size())]);
    return Term::literal(std::array{Scalar::lowest(type), Scalar::highest(type), Scalar::ofFloat(type, -0.0),
                                    Scalar::ofFloat(type, 1.1), Scalar::ofFloat(type, -3e-5)}[below(5)]);
  }

  Term test(int depth) {
    const ScalarType type = numberType();
    const Term comparison = build::call(Primitive::Less, {number(type, depth), number(type, 0)});
    return build::call(Primitive::Not, {build::call(Primitive::Equal, {comparison, flag_})});
  }

  std::mt19937 random_;
  Term flag_;
  std::vector<Term> scope_;
};

}  // namespace

TEST_CASE("Every workload prints as itself", "[syntax][printer]") {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(RISE_SOURCE_DIR "/benchmarks/workloads")) {
    if (file.path().extension() != ".rise") continue;
    checkRoundTrip(Module::load(file.path()).entry("main"));
    ++count;
  }
  CHECK(count > 10);
}

TEST_CASE("Awkward programs print as themselves", "[syntax][printer]") {
  checkRoundTrip(programOf(GENERATE(
      as<std::string>{}, "def main(k: f32) = [k, 1e-7, -0.0, 3.4028235e38, inf, -inf, nan]",
      "def main = ((inf: f64), (-inf: f16), 0.1f64, -128i8, -9223372036854775808i64, 18446744073709551615u64)",
      "def main(x: u8) = (neg(1u8) - x, -(-x), x - (x - 1), x * (x + 1) / (x % 3), 1u8 + 2)",
      "def main(xs: n.f32) = (f64(0.1f32), f64(0.1), xs[if n > 1 then 1i32 else 0], i64(2147483647i32 + 1))",
      "def main(a: bool, b: bool) = ((a || b) && !(a && b), (a == b) == a, a || (b || a))",
      "def main(n: nat) = (([]: 0.n.3.u8), concat([], [1, 2]), nat((n - 3) / 2), n - 1)",
      "def main(map: i32, a: n.m.i32, id: i32, zip: i32) = a |> map2D(fun x => x + map) |> mapSeq(fun x => x)",
      "def main(xs: n.f32) = let t = zip3(xs, xs, xs) |> unzip in let (_, b, _) = t in (t, b)",
      "def main(xs: n.f32) = zip(xs, zip(xs, xs)) |> map(fun (a, p) => (p, fst(p) + a))",
      "def main(xs: (n+2).f32, k: nat) = require(k % 2 == 0 || k < n, take(n, xs))",
      "def main(xs: n.f32) = if n % 4 == 0 then xs |> split(4) |> map(reverse) |> join else xs",
      "def main(xs: n.i32, local: i32) = xs |> circularBuffer(private, 3, add(local)) |> iterateStream(reduceSeq(add, "
      "0))",
      "def main(xs: n.f32) = xs |> asVector(4) |> mapPar(fun v => f32(v > 0 && 2 * v < 1)) |> asScalar",
      "def main(a: n.m.f32) = a |> map(fun r => let s = sum(r) in r |> padCst(1, 1, s * 2) |> map(fun s => s))",
      "def main(a: n.m.f32, k: nat) = withLocalSize(8, 1, 1, a |> iterate(k, mapGlobal(1, mapGlobal(0, sqrt))))")));
}

TEST_CASE("The printed program reads as a person would write it", "[syntax][printer]") {
  CHECK(printed(programOf("def main(a: n.m.f32, x: m.f32) = map(dot(x), a)")) ==
        "def main(a: n.m.f32, x: m.f32) =\n"
        "  a |> map(fun b => zip(x, b) |> map(fun (x2, y) => x2 * y) |> reduce(add, 0.0))\n");
  CHECK(toString(programOf("def main(a: n.m.i32) = map(fun r => reverse(take(2, r)), a)").body) ==
        "a |> map(take(2) >> reverse)");
}

TEST_CASE("Requirements that the body no longer implies are stated", "[syntax][printer][requirements]") {
  Program program = programOf("def main(xs: n.f32) = xs |> split(4) |> join");
  CHECK_THAT(printed(program), !ContainsSubstring("require"));
  program.body = Term::variable(program.parameters[0].symbol, program.parameters[0].type);
  CHECK_THAT(printed(program), ContainsSubstring("require(n % 4 == 0,"));
  checkRoundTrip(program);
}

TEST_CASE("A fixed nat stays a parameter, and takes only its value", "[syntax][printer][requirements]") {
  const Program program = programOf("def main(k: nat, xs: n.f32) = take(k, xs)");
  const Program again = programOf(printed(specialise(program, {{program.sizes[0], 2}, {program.sizes[1], 5}})));
  CHECK(toString(again.parameters[1].type) == "5.f32");
  CHECK_NOTHROW(specialise(again, {{again.sizes[0], 2}}));
  CHECK_THROWS_AS(specialise(again, {{again.sizes[0], 3}}), Diagnostic);
}

TEST_CASE("Terms that only rewriting builds print as programs of their type", "[syntax][printer]") {
  Program program = programOf("def main(xs: n.u8) = xs");
  const Term one = Term::literal(Scalar::ofInteger(ScalarType::U8, 1));
  const Term remainderOfOne = build::call(Primitive::Rem, {one, one}).function();
  const Term triple = Term::tuple({one, program.body, one});
  const auto use = [&](const Term& function) {
    return build::call(Primitive::Map, {function, Term::project(1, triple)});
  };
  program.body = build::let("if 2", remainderOfOne, use);
  const std::string text = printed(program);
  INFO(text);
  CHECK(toString(programOf(text).body.type()) == "n.u8");
}

TEST_CASE("A term deeper than the parser reads is printed in named parts", "[syntax][printer][limits]") {
  Program program = programOf("def main(x: f32) = x");
  const Term x = program.body;
  for (int level = 0; level <= nestingLimit; ++level) program.body = build::call(Primitive::Sub, {x, program.body});
  const std::string text = printed(program);
  CHECK(std::ranges::count(text, '-') == nestingLimit + 1);
  checkRoundTrip(programOf(text));
}

TEST_CASE("Random arithmetic prints as itself", "[syntax][printer]") {
  const Program start = programOf("def main(flag: bool) = flag");
  for (unsigned seed = 0; seed < 500; ++seed) {
    INFO("seed " << seed);
    RandomTerms terms(seed, start.body);
    Program program = start;
    program.body = terms.number(terms.numberType(), 5);
    checkRoundTrip(program);
  }
}
