// The access patterns that `auto` has schedules for, in many spellings, over any types and operators.
#include "core/support.hpp"
#include "styles.hpp"

namespace rise::fuzz {
namespace {

using enum ScalarType;
using Commutes = Generator::Commutes;

struct Grid {
  std::vector<Size> lengths;
  Type element;

  explicit Grid(Type type) : element(std::move(type)) {
    for (; element.is(TypeKind::Array); element = Type(element.element())) lengths.push_back(element.length());
  }
  Grid(std::vector<Size> lengths, Type element) : lengths(std::move(lengths)), element(std::move(element)) {}

  Type type() const {
    Type whole = element;
    for (const Size& length : lengths | std::views::reverse) whole = Type::array(length, whole);
    return whole;
  }
};

std::string under(std::size_t levels, const std::string& function) {
  return levels == 0 ? function : fill("map($)", {under(levels - 1, function)});
}

/// A little scalar work, which sees no array from outside.
Scope light(const Scope& scope) {
  Scope inner = scope.shallow().sequential();
  std::erase_if(inner.variables, [](const Expression& variable) { return !isScalarTuple(variable.type); });
  inner.budget = 1;
  return inner;
}

Type elementBeside(Generator& make, const Type& element) { return make.random.oneIn(3) ? make.someScalar() : element; }

std::string combined(Generator& make, const std::vector<Expression>& values, const Type& type, const Scope& scope) {
  if (type.is(TypeKind::Tuple)) {
    return fill("($, $)",
                {combined(make, values, type.children()[0], scope), combined(make, values, type.children()[1], scope)});
  }
  if (!type.is(TypeKind::Scalar)) return make.adapted(values[0], type, scope);
  std::string text = make.adapted(values[0], type, scope);
  for (const Expression& value : std::span(values).subspan(1)) {
    text = make.operation(type.scalar(), make.adapted(value, type, scope), text);
  }
  return text;
}

std::string reduction(Generator& make, const Type& type, const Scope& scope, const char* name = "reduce") {
  const bool isNumber = type.is(TypeKind::Scalar) && type != Bool && type != F16;
  if (isNumber && make.random.oneIn(3)) return fill(make.random.pick({"$(add, 0)", "$(add, 0)", "$(max, 0)"}), {name});
  return fill("$($, $)", {name, make.associativeOperator(type, Commutes::Mostly), make.produce(type, light(scope))});
}

Text pointwise(Generator& make, const Grid& grid, const Scope& scope) {
  const Grid first(grid.lengths, elementBeside(make, grid.element));
  std::string zip = "zip";
  for (std::size_t level = 1; level < grid.lengths.size(); ++level)
    zip = fill("(fun p q => map(fun (u, v) => $(u, v), zip(p, q)))", {zip});
  const std::string body = combined(make, {{"p", first.element}, {"q", grid.element}}, grid.element, light(scope));
  return make.let({make.produce(first.type(), scope.operand()), first.type()}, scope.operand(),
                  [&](const std::string& name, const Scope& inner) {
                    return fill("$($, $) |> $", {zip, name, make.produce(grid.type(), inner),
                                                 under(grid.lengths.size(), fill("fun (p, q) => $", {body}))});
                  });
}

Text stencil(Generator& make, const Grid& grid, const Scope& scope) {
  const std::size_t rank = grid.lengths.size();
  if (rank > 3 || make.valueOf(product(grid.lengths)) == 0) return std::nullopt;
  const std::int64_t window = rank == 3 ? make.random.between(2, 3) : make.random.pick({2, 3, 3, 3, 5});
  const std::int64_t step = make.random.oneIn(6) ? 2 : 1;
  Grid source(mapped(grid.lengths, [&](const Size& length) { return step * (length - 1) + window; }),
              elementBeside(make, grid.element));
  std::string steps;
  const std::int64_t border = make.random.between(0, 3);
  for (std::size_t level = 0; level < rank && border < 2; ++level) {
    const std::string widths = fill("$, $", {std::to_string(window / 2), std::to_string((window - 1) / 2)});
    source.lengths[level] = source.lengths[level] - window + 1;
    const bool isClamped = border == 0 || level + 1 < rank;
    steps +=
        " |> " + under(level, isClamped ? fill("padClamp($)", {widths})
                                        : fill("padCst($, $)", {widths, make.produce(source.element, light(scope))}));
  }
  const std::string padded = make.produce(source.type(), scope.operand()) + steps;
  const bool isIndexed = make.random.oneIn(3);
  std::vector<Expression> taps(make.random.between(2, 5), {isIndexed ? "image" : "w", source.element});
  for (Expression& tap : taps) {
    for (std::size_t level = 0; level < rank; ++level) {
      const std::string base = isIndexed ? fill("$ * i$ + ", {std::to_string(step), std::to_string(level)}) : "";
      tap.text += fill("[$$]", {base, std::to_string(make.random.between(0, window - 1))});
    }
  }
  if (!isIndexed && make.random.oneIn(2)) {
    taps[0].text = fill("(w$ |> $)", {std::array{"", " |> join", " |> join |> join"}[rank - 1],
                                      reduction(make, source.element, scope)});
  }
  std::string body = combined(make, taps, grid.element, light(scope));
  if (!isIndexed) {
    return fill("($ |> $($, $) |> $)",
                {padded, std::array{"slide", "slide2D", "slide3D"}[rank - 1], std::to_string(window),
                 std::to_string(step), under(rank, fill("fun w => $", {body}))});
  }
  for (std::size_t level = rank; level-- > 0;) {
    body = fill("generate($, fun i$ => $)", {toString(grid.lengths[level]), std::to_string(level), body});
  }
  return fill("(let image = $ in $)", {padded, body});
}

/// Along a new axis at any level.
Text reduced(Generator& make, const Grid& grid, const Scope& scope) {
  const auto level = make.random.between(0, std::ssize(grid.lengths));
  Grid source = grid;
  source.lengths.insert(source.lengths.begin() + level, make.someLength(grid.type(), scope));
  std::string text = make.produce(source.type(), scope.operand());
  for (std::size_t at = level; at < grid.lengths.size(); ++at) text += " |> " + under(at, "transpose");
  return fill("($ |> $)", {text, under(grid.lengths.size(), reduction(make, grid.element, scope))});
}

Text scanned(Generator& make, const Grid& grid, const Scope& scope) {
  return fill("($ |> $)", {make.produce(grid.type(), scope.operand()),
                           under(grid.lengths.size() - 1, reduction(make, grid.element, scope, "scan"))});
}

Text transposed(Generator& make, const Grid& grid, const Scope& scope) {
  if (grid.lengths.size() < 2) return std::nullopt;
  const auto level = make.random.between(0, std::ssize(grid.lengths) - 2);
  Grid source = grid;
  std::swap(source.lengths[level], source.lengths[level + 1]);
  return fill("($ |> $)", {make.produce(source.type(), scope.operand()), under(level, "transpose")});
}

/// Like a softmax: passes over a row, each using the total of the one before.
Text rowWise(Generator& make, const Grid& grid, const Scope& scope) {
  const Type& element = grid.element;
  std::string passes;
  for (std::int64_t pass = make.random.between(1, 3); pass > 0; --pass) {
    passes += fill(
        "let total = row |> $ in let row = row |> map(fun x => $) in ",
        {reduction(make, element, scope), combined(make, {{"x", element}, {"total", element}}, element, light(scope))});
  }
  return fill("($ |> $)", {make.produce(grid.type(), scope.operand()),
                           under(grid.lengths.size() - 1, fill("fun row => $row", {passes}))});
}

Text contraction(Generator& make, const Grid& grid, const Scope& scope) {
  const std::size_t rank = grid.lengths.size();
  if (rank > 3) return std::nullopt;
  const Size depth = make.someLength(grid.type(), scope);
  const std::vector<Size> batch(grid.lengths.begin(), grid.lengths.begin() + (rank == 3 ? 1 : 0));
  const auto operand = [&](const Size& length, const Type& element) {
    const bool isTransposed = make.random.oneIn(2);
    Grid matrix(batch, element);
    matrix.lengths.insert(matrix.lengths.end(), {isTransposed ? depth : length, isTransposed ? length : depth});
    const std::string text = make.produce(matrix.type(), make.random.oneIn(3) ? scope.shallow() : Scope());
    return isTransposed ? fill("($ |> $)", {text, under(batch.size(), "transpose")}) : text;
  };
  const Type first = elementBeside(make, grid.element);
  const std::string cell = fill("zip(row, column) |> map(fun (p, q) => $) |> $",
                                {combined(make, {{"p", first}, {"q", grid.element}}, grid.element, light(scope)),
                                 reduction(make, grid.element, scope)});
  if (rank == 1) {
    return fill(
        "(let column = $ in $ |> map(fun row => $))",
        {make.produce(Type::array(depth, grid.element), scope.shallow()), operand(grid.lengths[0], first), cell});
  }
  const std::string product =
      fill("(fun (rows, columns) => rows |> map(fun row => columns |> map(fun column => $)))", {cell});
  return fill(rank == 3 ? "map($, zip($, $))" : "$(($, $))",
              {product, operand(grid.lengths[rank - 2], first), operand(grid.lengths[rank - 1], grid.element)});
}

/// Indexed loops and reductions over operands that each follow some of the axes, as in a convolution layer.
Text indexed(Generator& make, const Grid& grid, const Scope& scope) {
  Grid all = grid;
  for (std::int64_t more = make.random.between(0, 2); more > 0; --more)
    all.lengths.push_back(make.someLength(all.type(), scope));
  const auto someAxis = [&] { return make.random.between(0, std::ssize(all.lengths) - 1); };
  std::string operands;
  std::vector<Expression> reads;
  for (std::int64_t count = make.random.between(1, 3); count > 0; --count) {
    Grid operand({}, elementBeside(make, grid.element));
    const std::string name = fill("operand$", {std::to_string(count)});
    std::string read = name;
    for (std::int64_t rank = make.random.between(1, std::min<std::int64_t>(3, std::ssize(all.lengths))); rank > 0;
         --rank) {
      const std::int64_t axis = someAxis();
      const std::int64_t other = someAxis();
      const bool slides = make.random.oneIn(5);
      const Size length = all.lengths[axis] + (slides ? all.lengths[other] : 0);
      if (make.valueOf(length) * make.countOf(operand.type()) > scope.budget) continue;
      operand.lengths.push_back(length);
      read += fill(slides ? "[i$ + i$]" : "[i$]", {std::to_string(axis), std::to_string(other)});
    }
    operands +=
        fill("let $ = $ in ", {name, make.produce(operand.type(), make.random.oneIn(3) ? scope.shallow() : Scope())});
    reads.push_back({read, operand.element});
  }
  std::string body = combined(make, reads, grid.element, light(scope));
  std::string total = reduction(make, grid.element, scope);
  for (std::size_t axis = all.lengths.size(); axis-- > 0;) {
    body = fill("generate($, fun i$ => $)", {toString(all.lengths[axis]), std::to_string(axis), body});
    if (axis >= grid.lengths.size()) body = fill("($ |> $)", {body, total});
    if (make.random.oneIn(3)) total = reduction(make, grid.element, scope);
  }
  return fill("($$)", {operands, body});
}

Text allPairs(Generator& make, const Grid& grid, const Scope& scope) {
  if (grid.lengths.size() != 1) return std::nullopt;
  const auto point = [&] {
    const Type scalar = make.someScalar();
    return make.random.pick({scalar, Type::array(3, scalar), Type::tuple({scalar, F32})});
  };
  const Type own = point();
  const Type other = point();
  Scope body = light(scope);
  body.budget = 3;
  return fill("(let others = $ in $ |> map(fun p => others |> map(fun q => $) |> $))",
              {make.produce(Type::array(make.someLength(grid.type(), scope), other), scope.shallow()),
               make.produce(Type::array(grid.lengths[0], own), scope.shallow()),
               combined(make, {{"p", own}, {"q", other}, {"q", other}}, grid.element, body),
               reduction(make, grid.element, scope)});
}

Text histogram(Generator& make, const Grid& grid, const Scope& scope) {
  Grid keys(grid.lengths, make.someInteger());
  keys.lengths.pop_back();
  keys.lengths.push_back(make.someLength(keys.type(), scope));
  const std::string count =
      fill("map(fun key => ($, $)) >> reduceByIndex($, $, $)",
           {make.random.pick({"key", "key * key"}), combined(make, {{"key", keys.element}}, grid.element, light(scope)),
            toString(grid.lengths.back()), make.associativeOperator(grid.element, Commutes::Always),
            make.produce(grid.element, light(scope))});
  return fill("($ |> $)", {make.produce(keys.type(), scope.operand()), under(grid.lengths.size() - 1, count)});
}

Text iterated(Generator& make, const Grid& grid, const Scope& scope) {
  return fill("iterate($, $, $)",
              {make.random.pick({"2", "3"}), make.function({grid.type()}, grid.type(), scope.operand(), 3),
               make.produce(grid.type(), scope.shallow())});
}

}  // namespace

Text patternForm(Generator& make, const Type& type, const Scope& scope) {
  const Grid grid(type);
  if (!isScalarTuple(grid.element)) return std::nullopt;
  if (grid.lengths.empty()) return reduced(make, grid, scope);
  return make.random.pick({pointwise, stencil, stencil, stencil, reduced, reduced, scanned, transposed, rowWise,
                           contraction, contraction, indexed, indexed, allPairs, histogram, iterated})(make, grid,
                                                                                                       scope);
}

}  // namespace rise::fuzz
