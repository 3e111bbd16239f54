// The ways to make a value from the low-level primitives.
#include <algorithm>

#include "styles.hpp"

namespace rise::fuzz {
namespace {

using enum ScalarType;

bool maySpreadOverGroups(const Scope& scope) { return scope.onHost || (scope.isWritten && !scope.isSequential); }
bool maySpreadOverItems(const Scope& scope) { return scope.inWorkGroup && !scope.isSequential; }

struct Loop {
  /// Up to its function.
  std::string head;
  Scope inside;
};

Loop someLoop(Generator& make, const Scope& scope) {
  Scope inside = scope.deeper();
  inside.isWritten = scope.onHost || scope.isWritten;
  const std::size_t dimension = make.random.pick({0, 0, 0, 1, 1, 2});
  const auto across = [&](const char* name) {
    inside.onHost = false;
    return Loop{fill("$($, ", {name, std::to_string(dimension)}), inside};
  };
  if ((maySpreadOverItems(scope) || (scope.inWorkGroup && make.dares())) && !scope.items[dimension] &&
      !make.random.oneIn(5)) {
    inside.items.set(dimension);
    inside.isWritten = false;
    return across("mapLocal");
  }
  if ((maySpreadOverGroups(scope) || make.dares()) && !scope.groups[dimension] && !scope.items[dimension] &&
      !make.random.oneIn(5)) {
    if (make.random.oneIn(8)) return {"mapPar(", scope.sequential()};
    inside.groups.set(dimension);
    const bool isGlobal = make.random.oneIn(3);
    inside.items.set(dimension, isGlobal);
    inside.inWorkGroup = scope.inWorkGroup || !isGlobal;
    if (!isGlobal) ++inside.depth;
    return across(isGlobal ? "mapGlobal" : "mapWorkGroup");
  }
  if (make.random.oneIn(3)) return {make.random.pick({"mapSeqUnroll(", "iterateStream("}), scope.sequential()};
  return {"mapSeq(", inside};
}

/// In a space that whoever may read it can reach.
std::string stored(Generator& make, const Type& type, const Scope& scope) {
  if (make.dares())
    return fill("$($)",
                {make.random.pick({"toPrivate", "toLocal", "toGlobal", "id"}), make.produce(type, scope.deeper())});
  if (scope.onHost) return fill("toGlobal($)", {make.produce(type, scope.deeper())});
  if (!maySpreadOverItems(scope)) {
    const char* space =
        make.random.pick({"toPrivate", "toPrivate", "toGlobal", scope.inWorkGroup ? "toLocal" : "toPrivate"});
    return fill("$($)", {space, make.produce(type, scope.operand())});
  }
  return fill("$($)", {make.random.pick({"toLocal", "toLocal", "toGlobal"}), make.produce(type, scope.operand())});
}

/// The last step works in whole chunks, and what it made of the padding is cut off.
std::string inChunks(const Size& length, std::int64_t chunk, const std::string& steps, const std::string& source) {
  return fill("($ |> padEmpty($) |> $ |> take($))",
              {source, toString(roundUp(length, chunk) - length), steps, toString(length)});
}

std::string vectorised(Generator& make, const Type& type, const Scope& scope) {
  const std::int64_t lanes = make.random.pick({1, 2, 3, 4, 4, 4, 8, 16, 19});
  const Type lane = make.random.oneIn(2) ? I64 : make.someScalar();
  const Size& length = type.length();
  const std::string steps = fill("asVector($) |> $mapLanes($)) |> asScalar",
                                 {std::to_string(lanes), someLoop(make, scope).head,
                                  make.function({lane}, type.element(), scope.sequential(), length)});
  return inChunks(
      length, lanes, steps,
      lane == I64 ? fill("iota($)", {toString(length)}) : make.produce(Type::array(length, lane), scope.operand()));
}

std::string tiled(Generator& make, const Type& type, const Scope& scope) {
  const std::int64_t chunk = make.random.pick({2, 3, 4, 8});
  const Type source = make.someType(type, scope);
  const Loop outer = someLoop(make, scope);
  const Loop inner = someLoop(make, outer.inside);
  const std::string steps = fill("split($) |> $fun chunk => $$, chunk)) |> join",
                                 {std::to_string(chunk), outer.head, inner.head,
                                  make.function({source}, type.element(), inner.inside, type.length())});
  return inChunks(type.length(), chunk, steps, make.produce(Type::array(type.length(), source), scope.operand()));
}

/// A fold of rows into an accumulator of vectors, with arithmetic on whole vectors.
std::string vectorFold(Generator& make, const Type& type, const Scope& scope) {
  const std::int64_t lanes = make.random.pick({2, 4, 4, 7, 16, 32, 64});
  const Size whole = roundUp(type.length(), lanes);
  const std::string vectors =
      fill("(padEmpty($) >> asVector($))", {toString(whole - type.length()), std::to_string(lanes)});
  const std::string spread =
      fill("vectorFromScalar($, $)", {std::to_string(lanes), make.produce(type.element(), scope.shallow())});
  return fill(
      "(reduceSeq(fun sums row => zip(sums, $(row)) |> $(fun (p, q) => $), $($), $) |> asScalar |> take($))",
      {vectors, make.random.pick({"map", "mapSeq", "mapSeqUnroll"}),
       fill(make.random.pick({"p + q - $", "max(q, $) - p"}), {spread}), vectors,
       make.produce(type, scope.shallow().sequential()),
       make.produce(Type::array(make.someLength(type, scope), type), scope.operand()), toString(type.length())});
}

/// The indices made from the padding lie outside, and must fail no check.
std::string paddedGather(Generator& make, const Type& type, const Scope& scope) {
  const Size length = max(make.someLength(type.element(), scope), 1);
  const std::string source = make.produce(Type::array(length, type.element()), scope.operand());
  const std::string steps =
      fill("$ |> $fun i => source[i - 1000])",
           {make.random.pick({"id", "toGlobal", "reverse >> toGlobal >> reverse"}), someLoop(make, scope).head});
  return fill("(let source = $ in $)",
              {source, inChunks(type.length(), 4, steps,
                                fill("$ |> $(fun i => i64(i) + 1000)", {indices(make, type.length(), length, scope),
                                                                        make.random.pick({"map", "mapSeq"})}))});
}

/// A stream with `length` windows, which may be fed by another.
Expression stream(Generator& make, const Size& length, const Scope& scope) {
  const std::int64_t window = make.random.between(1, 4);
  const Size longer = length + window - 1;
  const Type element = make.someType(Type::array(longer, I32), scope);
  const Type plain = Type::array(longer, make.someScalar());
  const Expression source = scope.depth > 1 && make.random.oneIn(2)
                                ? stream(make, longer, scope.deeper())
                                : Expression{make.produce(plain, scope.operand()), plain};
  const bool isShared = maySpreadOverItems(scope) && make.random.oneIn(2);
  const char* head = isShared
                         ? "circularBuffer(local, "
                         : make.random.pick({"rotateValues(", "circularBuffer(private, ", "circularBuffer(global, "});
  const std::string load =
      make.function({source.type.element()}, element, isShared ? scope.operand() : scope.sequential(), longer);
  return {fill("$$, $, $)", {head, std::to_string(window), load, source.text}),
          Type::array(length, Type::array(window, element))};
}

std::string streamed(Generator& make, const Type& type, const Scope& scope) {
  const Size& length = type.length();
  const std::int64_t skew = make.random.between(0, 2);
  const Expression windows = stream(make, length + skew, scope);
  const Type pair = Type::tuple({windows.type.element(), windows.type.element()});
  return make.let(windows, scope, [&](const std::string& name, const Scope& inner) {
    const std::string head = make.random.pick({"iterateStream", "mapSeq", "mapStream"});
    const std::string consumer =
        make.function({pair}, type.element(), head == "mapStream" ? inner.sequential() : inner.operand(), length);
    return fill("take($, $($, padEmpty($, zip(take($, $), drop($, $)))))",
                {toString(length), head, consumer, make.random.pick({"0", "0", "2"}), toString(length), name,
                 std::to_string(skew), name});
  });
}

/// An accumulator of which each work-item keeps its own elements.
std::string spreadFold(Generator& make, const Type& type, const Scope& scope) {
  const Size steps = make.someLength(type, scope);
  const Type& element = type.element();
  const Type rows = Type::array(steps, type);
  return fill(
      "mapLocal(0, id, reduceSeq(fun own row => mapLocal(0, $, zip(own, toLocal(row))), toPrivate(mapLocal(0, id, $)), "
      "$))",
      {make.function({Type::tuple({element, element})}, element, scope.sequential(), steps * type.length()),
       make.produce(type, scope.shallow()), make.produce(rows, scope.operand())});
}

/// An array at hand, element by element with another: how accumulators are usually updated.
Text updated(Generator& make, const Type& type, const Scope& scope) {
  const auto variables = scope.variables | std::views::reverse;
  const auto old = std::ranges::find(variables, type, &Expression::type);
  if (old == variables.end()) return std::nullopt;
  const Loop loop = someLoop(make, scope);
  const Type& element = type.element();
  return fill("$fun (p, q) => $(p, q), zip($($), $))",
              {loop.head, make.function({element, element}, element, loop.inside, type.length()),
               make.random.pick({"id", "id", "reverse"}), old->text, make.produce(type, scope.shallow())});
}

Text lowLevelArray(Generator& make, const Type& type, const Scope& scope) {
  const Size& length = type.length();
  const Type& element = type.element();
  if (const Text text = make.random.oneIn(2) ? updated(make, type, scope) : std::nullopt) return text;
  switch (make.random.between(0, 11)) {
    case 0: return element.is(TypeKind::Scalar) ? Text(vectorised(make, type, scope)) : std::nullopt;
    case 1: return tiled(make, type, scope);
    case 2: return make.valueOf(length) > 0 ? Text(streamed(make, type, scope)) : std::nullopt;
    case 3: return maySpreadOverItems(scope) && !scope.items[0] ? Text(spreadFold(make, type, scope)) : std::nullopt;
    case 4: {
      if (!element.is(TypeKind::Scalar) || bytesOf(element.scalar()) < 4 || make.random.oneIn(2)) return std::nullopt;
      Scope operand = scope.operand();
      const Type pair = Type::tuple({make.someInteger(), element});
      return fill(
          "updateByIndex($, $, $id, $))",
          {make.associativeOperator(element, Generator::Commutes::Always), stored(make, type, scope),
           someLoop(make, operand).head, make.produce(Type::array(make.someLength(pair, scope), pair), operand)});
    }
    case 5: return element.is(TypeKind::Scalar) && element != Bool ? Text(vectorFold(make, type, scope)) : std::nullopt;
    case 6: return paddedGather(make, type, scope);
    default: {
      const Type source = make.someType(Type::array(length, I32), scope);
      const Loop loop = someLoop(make, scope);
      std::string text = fill("$$, $)", {loop.head, make.function({source}, element, loop.inside, length),
                                         make.produce(Type::array(length, source), scope.operand())});
      if (!scope.onHost || make.random.oneIn(3)) return text;
      return fill("withLocalSize($, $)",
                  {make.random.pick({"1, 1, 1", "2, 2, 1", "3, 1, 2", "4, 3, 1", "8, 1, 1"}), text});
    }
  }
}

}  // namespace

Text lowLevelForm(Generator& make, const Type& type, const Scope& scope) {
  if (type.is(TypeKind::Array) && !make.random.oneIn(4)) return lowLevelArray(make, type, scope);
  if (!type.is(TypeKind::Array) && make.random.oneIn(2)) return std::nullopt;
  const Size length = make.someLength(type, scope);
  const Type several = Type::array(length, type);
  const Scope operand = scope.operand();
  switch (make.random.between(0, 4)) {
    case 0: return stored(make, type, scope);
    case 1:
      if (make.valueOf(length) == 0) return std::nullopt;
      return fill("reduce1($, $)",
                  {make.associativeOperator(type, Generator::Commutes::Mostly), stored(make, several, scope)});
    case 2:
      return fill("iterate($, $, $)", {make.random.pick({"1", "2", "3"}), make.function({type}, type, operand, 3),
                                       stored(make, type, scope.shallow())});
    case 3:
      if (make.valueOf(length) == 0) return std::nullopt;
      return fill("peek($, $)", {stored(make, several, scope), make.index(length, scope.shallow())});
    default: {
      const Type element = make.someType(several, scope);
      const bool isUnrolled = length.constant() && length.offset() < 6 && make.random.oneIn(2);
      return fill("$($, $, $)",
                  {isUnrolled ? "reduceSeqUnroll" : "reduceSeq", make.function({type, element}, type, operand, length),
                   stored(make, type, scope.shallow()), make.produce(Type::array(length, element), operand)});
    }
  }
}

}  // namespace rise::fuzz
