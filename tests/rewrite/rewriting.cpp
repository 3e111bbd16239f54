#include "rewriting.hpp"

#include <algorithm>
#include <array>
#include <random>

#include "core/support.hpp"
#include "interpreter/interpreter.hpp"
#include "rewrite/normal_form.hpp"
#include "support/catch.hpp"
#include "syntax/printer.hpp"

namespace rise::test {
namespace {

const std::string definitions =
    "def f(x) = 3 * x + 1 def last(p, q) = if q % 3 == 0 then p else q "
    "def wide(v) = v |> padCst(2, 2, 7) "
    "def wide2(p) = p |> padCst2D(2, 2, 7) "
    "def diff(v) = v |> slide(3, 1) |> map(fun w => w[0] - 2 * w[1] + 5 * w[2]) "
    "def box(p) = p |> slide2D(3, 1) |> map2D(join >> sum) "
    "def skew(p) = p |> slide2D(3, 1) |> map2D(fun w => w[0][1] - 3 * w[1][2] + 5 * w[2][0] + w[1][1]) "
    "def cube(p) = p |> slide3D(3, 1) |> map3D(fun w => w[0][1][1] - 2 * w[2][0][1] + 3 * w[1][2][0] + w[1][1][2]) "
    "def crop(p) = p |> drop(1) |> dropLast(1) |> map(drop(1) >> dropLast(1)) "
    "def plus(p, q) = zip(p, q) |> map(fun (x, y) => x + y) "
    "def plus2(p, q) = zip(p, q) |> map(fun (x, y) => plus(x, y)) "
    "def affine(p, q) = (fst(p) * fst(q), snd(p) * fst(q) + snd(q)) ";

using Sizes = std::map<std::string, std::int64_t>;

SizeValues valuesFor(const Program& program, const Shape& shape) {
  const Sizes sizes = {{"n", shape[0]}, {"m", shape[1]}, {"k", shape[2]}};
  SizeValues values;
  for (const Symbol& size : program.sizes) values[size] = sizes.at(size.name());
  return values;
}

std::vector<Tensor> randomInputs(const Program& program, const SizeValues& values, std::mt19937& random) {
  return mapped(program.parameters, [&](const Parameter& parameter) {
    const Leaf leaf = leavesOf(parameter.type).front();
    Tensor tensor =
        Tensor::zeros(leaf.type, mapped(leaf.shape, [&](const Size& size) { return evaluate(size, values); }));
    for (std::size_t position = 0; position < tensor.count(); ++position) {
      tensor.set(position, Scalar::ofInteger(leaf.type, static_cast<std::int64_t>(random() % 41) - 20));
    }
    return tensor;
  });
}

/// Compares the results at each shape that the source accepts, and counts those.
int checkAccepted(const Rewritten& rewritten, const std::vector<Shape>& shapes) {
  const std::string text = print(rewritten.result);
  INFO(text);
  const Program reread = Module::fromSource({"rewritten.rise", text}).entry("main");
  std::mt19937 random(1);
  int accepted = 0;
  for (const Shape& shape : shapes) {
    CAPTURE(shape);
    const SizeValues values = valuesFor(rewritten.source, shape);
    const auto inputs = randomInputs(rewritten.source, values, random);
    std::vector<Tensor> expected;
    try {
      expected = interpret(rewritten.source, values, inputs);
    } catch (const Diagnostic&) {
      continue;
    }
    ++accepted;
    const auto actual = interpret(reread, valuesFor(reread, shape), inputs);
    CHECK(std::ranges::equal(actual, expected, [](const Tensor& left, const Tensor& right) {
      return left.shape == right.shape && left.bytes == right.bytes;
    }));
  }
  return accepted;
}

}  // namespace

Module moduleWith(const std::string& body, const std::string& declarations) {
  return Module::fromSource(
      {"test.rise", definitions + "\ndef main(xs: n.i32, ys: n.i32, a: n.m.i32, b: k.m.i32, c: n.m.k.i32) =\n" + body +
                        "\n" + declarations});
}

Rewritten rewrite(const std::string& body, const std::string& strategy, const std::string& declarations,
                  const Target& target) {
  const Module module = moduleWith(body, declarations);
  Rewritten rewritten{module.entry("main")};
  rewritten.result = applyStrategy(module, rewritten.source, strategy, target, [&](const RewriteStep& step) {
    rewritten.steps.push_back(step.rule.substr(0, step.rule.find('(')));
  });
  return rewritten;
}

void checkSameMeaning(const Rewritten& rewritten, const std::vector<Shape>& shapes) {
  CHECK(checkAccepted(rewritten, shapes) > 0);
}

void checkSpecialised(const std::string& body, const std::string& strategy, const Target& target, const Shape& shape) {
  const Module module = moduleWith(body);
  Program source = module.entry("main");
  try {
    source = specialise(source, valuesFor(source, shape));
  } catch (const Diagnostic&) {
    return;
  }
  checkAccepted({source, applyStrategy(module, source, strategy, target)}, {shape});
}

void checkBecomes(const Rewritten& rewritten, const std::string& body) {
  const Program expected = moduleWith(body).entry("main");
  TypeSubstitution sizes;
  for (std::size_t position = 0; position < expected.sizes.size(); ++position) {
    sizes.sizes[expected.sizes[position]] = Size(rewritten.result.sizes[position]);
  }
  std::map<Symbol, Term> parameters;
  for (std::size_t position = 0; position < expected.parameters.size(); ++position) {
    const Parameter& parameter = rewritten.result.parameters[position];
    parameters[expected.parameters[position].symbol] = Term::variable(parameter.symbol, parameter.type);
  }
  const Term wanted = normalise(substitute(substitute(expected.body, sizes), parameters));
  const Term actual = normalise(rewritten.result.body);
  INFO("got " << toString(actual) << "\nwanted " << toString(wanted));
  CHECK((actual == wanted));
}

std::string failureOf(const std::string& body, const std::string& strategy, const std::string& declarations,
                      const Target& target) {
  try {
    rewrite(body, strategy, declarations, target);
  } catch (const Diagnostic& diagnostic) {
    CHECK(diagnostic.fault == Fault::User);
    return diagnostic.render();
  }
  return "no failure";
}

}  // namespace rise::test
