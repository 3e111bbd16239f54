// Sizes, conditions and facts against plain evaluation, on random expressions and all small assignments.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/facts.hpp"
#include "interpreter/interpreter.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/source.hpp"

using namespace rise;

namespace {

/// A symbolic form, and its value under each assignment as plain arithmetic gives it.
template <class Form>
struct Sample {
  Form form;
  std::vector<std::int64_t> values;
};

using Plain = std::function<std::int64_t(std::int64_t, std::int64_t)>;

std::int64_t floored(std::int64_t x, std::int64_t y) {
  return std::llround(std::floor(static_cast<double>(x) / static_cast<double>(y)));
}

/// Three natural numbers, and whatever is assumed of them and of the indices added since.
class World {
 public:
  explicit World(std::uint64_t seed) : random(seed) {
    for (const char* name : {"a", "b", "c"}) addVariable(name, constant(0), constant(5));
  }

  Sample<Size> size(int depth) {
    if (depth == 0 || random.oneIn(6)) return random.oneIn(4) ? constant(random.between(-4, 9)) : variable();
    const Sample<Size> left = size(depth - 1);
    switch (random.between(0, 9)) {
      case 0:
      case 1: return both(left, size(depth - 1), std::plus(), std::plus());
      case 2: return both(left, size(depth - 1), std::minus(), std::minus());
      case 3: return times(left, random.oneIn(3) ? variable() : divisor());
      case 4: return quotient(left, divisor());
      case 5: return remainder(left, divisor());
      case 6: return both(left, size(depth - 1), rise::min, [](auto x, auto y) { return std::min(x, y); });
      case 7: return both(left, size(depth - 1), rise::max, [](auto x, auto y) { return std::max(x, y); });
      case 8: return both(times(left, divisor()), variable(), std::plus(), std::plus());
      default: {
        // What a split after a join makes of an index.
        const Sample<Size> chunk = divisor();
        return both(times(quotient(left, chunk), random.oneIn(3) ? divisor() : chunk), remainder(left, chunk),
                    std::plus(), std::plus());
      }
    }
  }

  Sample<Condition> condition(int depth) {
    if (depth == 0) {
      const Sample<Size> left = size(2);
      switch (random.between(0, 4)) {
        case 0: return both<Condition>(left, size(1), rise::equal, std::equal_to());
        case 1: return both<Condition>(divisor(), left, rise::divides, [](auto x, auto y) { return y % x == 0; });
        case 2: return both<Condition>(left, size(1), within, [](auto x, auto y) { return 0 <= x && x < y; });
        case 3: return both<Condition>(left, size(2), rise::less, std::less());
        default: return both<Condition>(left, size(1), atLeast, std::greater_equal());
      }
    }
    Sample<Condition> left = condition(depth - 1);
    switch (random.between(0, 3)) {
      case 0: return both<Condition>(left, condition(depth - 1), std::logical_and(), std::logical_and());
      case 1: return both<Condition>(left, condition(depth - 1), std::logical_or(), std::logical_or());
      case 2:
        return both<Condition>(
            left, left, [](const auto& x, const auto&) { return !x; }, [](auto x, auto) { return x == 0; });
      default: return left;
    }
  }

  /// Adds loops and assumptions, and keeps the assignments that agree with them.
  void narrow() {
    for (const char* name : {"i", "j"}) {
      if (random.oneIn(2)) assume(condition(random.oneIn(3) ? 1 : 0));
      const Sample<Size> low = random.oneIn(4) ? size(1) : constant(0);
      const Sample<Size> high = size(2);
      addVariable(name, low, high);
      facts = facts.withRange(variables.back(), low.form, high.form);
      story += fmt::format("{} <= {} <= {}; ", toString(low.form), name, toString(high.form));
    }
    if (random.oneIn(2)) assume(condition(0));
  }

  template <class Form>
  bool agrees(const Form& form, const std::vector<std::int64_t>& values) const {
    return std::ranges::equal(assignments, values, {},
                              [&](const SizeValues& each) -> std::int64_t { return evaluate(form, each); });
  }

  Random random;
  std::vector<Symbol> variables;
  std::vector<SizeValues> assignments = {{}};
  Facts facts;
  std::string story;

 private:
  template <class Result = Size, class Form, class Symbolic>
  static Sample<Result> both(const Sample<Form>& left, const Sample<Form>& right, const Symbolic& symbolic,
                             const Plain& plain) {
    Sample<Result> result{symbolic(left.form, right.form), {}};
    std::ranges::transform(left.values, right.values, std::back_inserter(result.values), plain);
    return result;
  }

  static Sample<Size> times(const Sample<Size>& left, const Sample<Size>& right) {
    return both(left, right, std::multiplies(), std::multiplies());
  }
  static Sample<Size> quotient(const Sample<Size>& left, const Sample<Size>& right) {
    return both(left, right, std::divides(), floored);
  }
  static Sample<Size> remainder(const Sample<Size>& left, const Sample<Size>& right) {
    return both(left, right, std::modulus(), [](auto x, auto y) { return x - floored(x, y) * y; });
  }

  Sample<Size> constant(std::int64_t value) const { return {value, std::vector(assignments.size(), value)}; }

  Sample<Size> valueOf(const Symbol& symbol) const {
    Sample<Size> result{Size(symbol), {}};
    for (const SizeValues& each : assignments) result.values.push_back(each.at(symbol));
    return result;
  }
  Sample<Size> variable() { return valueOf(random.pick(variables)); }

  Sample<Size> divisor() {
    if (!random.oneIn(4)) return constant(random.pick({1, 2, 2, 3, 4, 4, 6, 8}));
    const Sample<Size> natural = valueOf(variables[random.between(0, 2)]);
    return both(natural, constant(random.between(1, 2)), std::plus(), std::plus());
  }

  /// Of a long range, only the ends and one value between them are kept.
  void addVariable(const char* name, const Sample<Size>& low, const Sample<Size>& high) {
    const bool isNatural = variables.size() < 3;
    variables.push_back(Symbol::fresh(name));
    std::vector<SizeValues> extended;
    for (std::size_t position = 0; position < assignments.size(); ++position) {
      const std::int64_t first = low.values[position];
      const std::int64_t last = high.values[position];
      if (first > last) continue;
      std::set values = {first, last, random.between(first, last)};
      if (isNatural) values.insert({1, 2, random.between(6, 17)});
      for (const std::int64_t value : values) extended.emplace_back(assignments[position])[variables.back()] = value;
    }
    assignments = std::move(extended);
  }

  void assume(const Sample<Condition>& assumption) {
    auto holds = assumption.values.begin();
    std::vector<SizeValues> kept;
    std::ranges::copy_if(assignments, std::back_inserter(kept), [&](const auto& /*each*/) { return *holds++ != 0; });
    assignments = std::move(kept);
    facts = facts.assuming(assumption.form);
    story += toString(assumption.form) + "; ";
  }
};

/// Whether `low <= high` under each assignment.
bool isOrdered(const World& world, const Size& low, const Size& high) {
  return std::ranges::all_of(world.assignments,
                             [&](const SizeValues& each) { return evaluate(low, each) <= evaluate(high, each); });
}

}  // namespace

TEST_CASE("the canonical form of a size keeps its value", "[core][sizes]") {
  for (const std::uint64_t seed : seeds(300)) {
    World world(seed);
    const auto [size, values] = world.size(4);
    INFO("seed " << seed << ": " << toString(size));
    REQUIRE(world.agrees(size, values));

    const Symbol& variable = world.variables[0];
    const Size replacement = max(world.size(2).form, 0);
    const Size replaced = substitute(size, {{variable, replacement}});
    SizeValues assignment = world.random.pick(world.assignments);
    const std::int64_t expected = evaluate(replaced, assignment);
    assignment[variable] = evaluate(replacement, assignment);
    REQUIRE(evaluate(size, assignment) == expected);

    if (const auto slope = coefficientOf(size, variable)) REQUIRE(!mentions(size - *slope * Size(variable), variable));
    const auto [quotient, rest] = separateMultiples(size, replacement);
    REQUIRE(world.agrees(quotient * replacement + rest, values));
  }
}

TEST_CASE("the canonical form of a condition keeps its value", "[core][sizes]") {
  for (const std::uint64_t seed : seeds(150)) {
    World world(seed);
    const auto test = world.condition(2);
    const auto first = world.condition(1);
    auto chosen = world.condition(1);
    INFO("seed " << seed << ": " << toString(test.form));
    REQUIRE(world.agrees(test.form, test.values));
    for (std::size_t at = 0; at < test.values.size(); ++at) {
      if (test.values[at] != 0) chosen.values[at] = first.values[at];
    }
    REQUIRE(world.agrees(choose(test.form, first.form, chosen.form), chosen.values));
  }
}

TEST_CASE("what facts prove, simplify and bound is true", "[core][facts]") {
  int proofs = 0;
  for (const std::uint64_t seed : seeds(80)) {
    World world(seed);
    world.narrow();
    const Facts& facts = world.facts;
    const std::set<Symbol> inner(world.variables.end() - world.random.between(1, 2), world.variables.end());
    for (int question = 0; question < 3 && !world.assignments.empty(); ++question) {
      const auto [size, values] = world.size(3);
      const auto claim = world.condition(question == 0 ? 1 : 0);
      INFO("seed " << seed << ": " << world.story << toString(size) << "; " << toString(claim.form));
      REQUIRE(world.agrees(facts.simplify(size), values));
      REQUIRE(world.agrees(facts.simplify(claim.form), claim.values));

      // The tightest false claims are the likeliest to be proved by mistake.
      const auto [least, most] = std::ranges::minmax(values);
      REQUIRE(!facts.proves(atLeast(size, least + 1)));
      REQUIRE(!facts.proves(atMost(size, most - 1)));
      proofs += facts.proves(atLeast(size, least)) ? 1 : 0;
      REQUIRE(facts.lowest(size).value_or(least) <= least);
      REQUIRE(facts.highest(size).value_or(most) >= most);

      const auto low = facts.lowerBound(size, inner);
      const auto high = facts.upperBound(size, inner);
      REQUIRE(isOrdered(world, low.value_or(size), size));
      REQUIRE(isOrdered(world, size, high.value_or(size)));
      for (const Symbol& gone : inner) REQUIRE(!(mentions(low.value_or(0), gone) || mentions(high.value_or(0), gone)));
    }
  }
  CHECK(proofs > 0);
}

TEST_CASE("printed sizes and conditions read back with the same value", "[core][sizes]") {
  // The shift keeps what is read back a natural number.
  constexpr std::int64_t shift = 1 << 20;
  const auto text = [&](const Size& size) { return fmt::format("nat(max({} + {}, 0))", toString(size), shift); };
  for (const std::uint64_t seed : seeds(30)) {
    World world(seed);
    const auto size = world.size(3);
    const auto condition = world.condition(2);
    const std::string source =
        fmt::format("def main(a: nat, b: nat, c: nat) = ({}, {})", text(size.form), toString(condition.form, text));
    INFO("seed " << seed << ": " << source);
    const Program program = programOf(source);
    for (std::size_t at = 0; at < world.assignments.size(); at += 13) {
      SizeValues values;
      for (std::size_t which = 0; which < 3; ++which) {
        values[program.parameters[which].symbol] = world.assignments[at].at(world.variables[which]);
      }
      const auto results = interpret(program, values, {}, FloatMode::Default);
      REQUIRE(results[0].at(0).integer() == size.values[at] + shift);
      REQUIRE(results[1].at(0).integer() == condition.values[at]);
    }
  }
}

TEST_CASE("facts prove the bounds of tiles, windows and rings", "[core][facts]") {
  const Symbol length = Symbol::fresh("n");
  const Symbol tile = Symbol::fresh("t");
  const Symbol offset = Symbol::fresh("j");
  const Size n(length);
  const Size index = 32 * Size(tile) + Size(offset);
  const Facts whole = Facts().withIndex(tile, n / 32).withIndex(offset, 32);
  CHECK(whole.proves(within(index, n)));
  CHECK(whole.proves(within(index % 3, 3)));
  CHECK(whole.simplify(index / 32) == Size(tile));
  CHECK(whole.simplify(min(index, n - 1)) == index);
  const Facts padded = Facts().withIndex(tile, divideUp(n, 32)).withIndex(offset, 32);
  CHECK(!padded.proves(less(index, n)));
  CHECK(padded.proves(less(index, n + 31)));
}

TEST_CASE("a size past 64 bits is refused", "[core][sizes]") {
  const Size huge = Size(INT64_MAX / 2) * Size(Symbol::fresh("n"));
  CHECK_THAT(errorOf([&] { huge * 3; }), ContainsSubstring("too large"));
  CHECK_THAT(errorOf([] { Size(INT64_MAX) + 1; }), ContainsSubstring("too large"));
}

TEST_CASE("the test of an if narrows any number of requirements under it", "[core][facts]") {
  const Size n(Symbol::fresh("n"));
  const Size m(Symbol::fresh("m"));
  const Condition test = atLeast(n, 1) && (atMost(n * m, 100) || atLeast(m, 4096));
  Facts facts;
  Condition all;
  for (int divisor = 2; divisor < 30; ++divisor) {
    facts = facts.assuming(!test || divides(divisor, m + divisor * n + 1));
    all = all && divides(divisor, m + 1);
  }
  CHECK(!facts.proves(all));
  CHECK(facts.assuming(test).proves(all));
}
