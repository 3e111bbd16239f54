#include "types/requirements.hpp"

#include "interpreter/interpreter.hpp"
#include "support/catch.hpp"
#include "support/source.hpp"

using namespace rise;

// Each program has one size. Where its requirements hold, the interpreter confirms that they were enough.
TEST_CASE("A program accepts exactly the sizes at which it has a meaning", "[types][requirements]") {
  using Accepts = bool (*)(int);
  const auto [body, accepts] = GENERATE(table<std::string, Accepts>({
      {"split(4, xs)", +[](int n) { return n % 4 == 0; }},
      {"split(n / 3, xs)", +[](int n) { return n >= 3 && n % (n / 3) == 0; }},
      {"slide(5, 3, xs)", +[](int n) { return n >= 5 && (n - 5) % 3 == 0; }},
      {"xs |> drop(2) |> padClamp(1, 1)", +[](int n) { return n >= 3; }},
      {"take(10 - n, xs)", +[](int n) { return n >= 5 && n <= 10; }},
      {"takeLast(3, xs)", +[](int n) { return n >= 3; }},
      {"take(n * (n - 2) / (n - 2), xs)", +[](int n) { return n >= 3; }},
      {"zip(xs, [1, 2, 3])", +[](int n) { return n == 3; }},
      {"zip(xs, xs |> split(2) |> join)", +[](int n) { return n % 2 == 0; }},
      {"(fun (ys: (3*m+1).f32) => iota(m))(xs)", +[](int n) { return n % 3 == 1; }},
      {"(fun (f: 3.f32 -> f32) => f(xs))(sum)", +[](int n) { return n == 3; }},
      {"(fun a b => a)(xs, take(5, xs))", +[](int n) { return n >= 5; }},
      {"require(n != 7 && n < 12, xs)", +[](int n) { return n != 7 && n < 12; }},
      {"if n > 8 then sum(map(sum, split(4, xs))) else 0", +[](int n) { return n <= 8 || n % 4 == 0; }},
      {"let big = n >= 4 in if big then sum(take(4, xs)) else 0", +[](int) { return true; }},
      {"n < 6 || sum(take(6, xs)) > 0", +[](int) { return true; }},
      {"if n > 3 then require(n % 2 == 0, 1) else 0", +[](int n) { return n <= 3 || n % 2 == 0; }},
      {"if sum(xs) > 0 then sum(take(4, xs)) else 0", +[](int n) { return n >= 4; }},
      {"let ys = drop(2, xs) in if (n - 2) % 4 == 0 then sum(join(split(4, ys))) else 0",
       +[](int n) { return n >= 2; }},
      {"if n % 4 == 0 then join(split(4, xs)) else xs", +[](int) { return true; }},
      {"if n > 4 then take(4, xs) else xs", +[](int n) { return n >= 4; }},
      {"iterate(n, drop(1), xs)", nullptr},
  }));
  INFO(body);
  const std::string text = "def main(xs: n.f32) = " + body;
  if (accepts == nullptr) {
    CHECK_THROWS_AS(programOf(text), Diagnostic);
    return;
  }
  const Program program = programOf(text);
  for (int n = 0; n <= 16; ++n) {
    INFO("n = " << n);
    const SizeValues sizes = {{program.sizes[0], n}};
    if (accepts(n)) {
      CHECK_NOTHROW(interpret(program, sizes, std::array{Tensor::zeros(ScalarType::F32, {n})}, FloatMode::Default));
    } else {
      CHECK_THROWS_AS(checkRequirements(program.requirements, sizes), Diagnostic);
    }
  }
}

TEST_CASE("Requirements that the facts prove are left out", "[types][requirements]") {
  const Program program = programOf("def main(xs: n.f32) = xs |> drop(4) |> split(2)");
  const Size n(program.sizes[0]);
  CHECK(requirementsOf(program.body, {}).size() == 2);
  CHECK(requirementsOf(program.body, Facts().assuming(atLeast(n, 9))).size() == 1);
  CHECK(requirementsOf(program.body, program.facts()).empty());
  CHECK(programOf("def main(xs: (2*n+4).f32) = xs |> drop(4) |> split(2)").requirements.empty());
}
