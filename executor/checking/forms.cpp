// The ways to make a value from the high-level primitives.
#include "executor/checking/generator.hpp"

namespace rise::checking {
namespace {

using enum ScalarType;
using Commutes = Generator::Commutes;

Text layout(Generator& make, const Type& type, const Scope& scope) {
  const Size& length = type.length();
  const Type& element = type.element();
  const auto source = [&](const Size& size, const Type& of) {
    return make.produce(Type::array(size, of), scope.deeper());
  };
  const auto read = [&](const Size& size, const Type& of) {
    return make.produce(Type::array(size, of), scope.operand());
  };
  const std::int64_t small = make.random.between(1, 3);
  const std::string smallText = std::to_string(small);
  const std::int64_t count = make.valueOf(length);
  if (element.is(TypeKind::Tuple) && make.random.oneIn(2)) {
    return fill("zip($, $)", {source(length, element.children()[0]), source(length, element.children()[1])});
  }
  if (element.is(TypeKind::Array) && make.random.oneIn(2)) {
    const Size& inner = element.length();
    if (make.random.oneIn(2) || make.valueOf(inner) == 0 || count == 0) {
      return fill("transpose($)", {source(inner, Type::array(length, element.element()))});
    }
    if (make.random.oneIn(2)) return fill("split($, $)", {toString(inner), source(length * inner, element.element())});
    return fill("slide($, $, $)", {toString(inner), smallText, read(small * (length - 1) + inner, element.element())});
  }
  switch (make.random.between(0, 7)) {
    case 0: return fill("reverse($)", {source(length, element)});
    case 1: return fill("take($, $)", {toString(length), source(length + small, element)});
    case 2: return fill("drop($, $)", {smallText, source(length + small, element)});
    case 3:
      return fill("take($, join($))", {toString(length), source(divideUp(length, small), Type::array(small, element))});
    case 4: {
      const Size first = count >= small && make.random.oneIn(2) ? Size(small) : length / 2;
      return fill("concat($, $)", {source(first, element), source(length - first, element)});
    }
    case 5:
      if (count <= small + 1) return std::nullopt;
      return fill("padClamp($, 1, $)", {smallText, read(length - small - 1, element)});
    case 6:
      if (count <= small) return std::nullopt;
      return fill("padCst(1, $, $, $)",
                  {smallText, make.produce(element, scope.shallow()), read(length - small - 1, element)});
    default: return fill("snd(unzip($))", {read(length, Type::tuple({make.someScalar(), element}))});
  }
}

}  // namespace

std::string indices(Generator& make, const Size& count, const Size& length, const Scope& scope) {
  const Type source = make.someInteger();
  const auto index = [&](const auto& /*names*/, const Scope& inner) { return make.index(length, inner); };
  return fill("map($, $)", {make.function({source}, scope.shallow().sequential(), count, index),
                            make.produce(Type::array(count, source), scope.operand())});
}

Text anyForm(Generator& make, const Type& type, const Scope& scope) {
  const Scope operand = scope.operand();
  const Size length = make.someLength(type, scope);
  const Type several = Type::array(length, type);
  if (type.is(TypeKind::Tuple) && make.random.oneIn(2)) {
    return fill("($, $)",
                {make.produce(type.children()[0], scope.deeper()), make.produce(type.children()[1], scope.deeper())});
  }
  switch (make.random.between(0, 9)) {
    case 0:
    case 1:
    case 2: {
      const Type bound = make.random.oneIn(2) ? type : make.someType(I32, scope);
      return make.let({make.produce(bound, operand), bound}, scope.deeper(),
                      [&](const auto& /*name*/, const Scope& inner) { return make.produce(type, inner); });
    }
    case 3: {
      const std::string test = make.random.oneIn(3)
                                   ? fill("nat($) % 3 < $", {toString(length), make.random.pick({"1", "2"})})
                                   : make.produce(Bool, scope.shallow());
      return fill("(if $ then $ else $)",
                  {test, make.produce(type, scope.deeper()), make.produce(type, scope.deeper())});
    }
    case 4:
    case 5:
      return fill("reduce($, $, $)",
                  {make.associativeOperator(type, Commutes::Mostly), make.produce(type, scope.shallow().sequential()),
                   make.produce(several, operand)});
    case 6: {
      const Type element = make.someType(several, scope);
      return fill("reduceSeq($, $, $)", {make.function({type, element}, type, scope.sequential(), length),
                                         make.produce(type, scope.shallow().sequential()),
                                         make.produce(Type::array(length, element), operand)});
    }
    case 7: {
      const Size count = make.valueOf(length) < 9 ? length : 2;
      return fill("iterate($, $, $)", {toString(count), make.function({type}, type, scope.sequential(), count),
                                       make.produce(type, scope.sequential())});
    }
    case 8:
      if (make.valueOf(length) == 0) return std::nullopt;
      return fill("$[$]", {make.produce(several, operand), make.index(length, scope.shallow())});
    default: {
      // The test alone keeps the index inside.
      const std::string array = make.produce(several, operand);
      return make.let(
          {make.produce(I64, scope.shallow()), I64}, operand, [&](const std::string& index, const Scope& inner) {
            return fill("if $ >= 0 && $ < nat($) then $[$] else $",
                        {index, index, toString(length), array, index, make.produce(type, inner.shallow())});
          });
    }
  }
}

Text scalarForm(Generator& make, const Type& type, const Scope& scope) {
  const Scope operand = scope.operand();
  const ScalarType other = make.someScalar();
  if (make.random.oneIn(5)) return cast(make.produce(other, operand), type.scalar());
  if (type == Bool && other != Bool && !make.random.oneIn(3)) {
    return fill("($ $ $)", {make.produce(other, operand), make.random.pick({"<", "<=", "==", "!=", ">", ">="}),
                            make.produce(other, operand)});
  }
  const std::string left = make.produce(type, operand);
  return make.operation(type.scalar(), left, make.produce(type, scope.shallow()));
}

Text arrayForm(Generator& make, const Type& type, const Scope& scope) {
  if (make.random.oneIn(3)) return layout(make, type, scope);
  const Size& length = type.length();
  const Type& element = type.element();
  const Scope operand = scope.operand();
  const Scope inside = scope.sequential();
  const Type source = make.someType(Type::array(length, I32), scope);
  const Size other = make.someLength(element, scope);
  const auto several = [&](const Size& size, const Type& of) { return make.produce(Type::array(size, of), operand); };
  if (length.constant() > 0 && length.offset() <= 4 && make.random.oneIn(4)) {
    std::string elements;
    for (std::int64_t at = 0; at < length.offset(); ++at) elements += ", " + make.produce(element, scope.shallow());
    return fill("[$]", {elements.substr(2)});
  }
  switch (make.random.between(0, 11)) {
    case 0:
    case 1: return fill("generate($, $)", {toString(length), make.function({I64}, element, inside, length)});
    case 2:
      return fill("scan($, $, $)", {make.associativeOperator(element, Commutes::Mostly),
                                    make.produce(element, inside.shallow()), several(length, element)});
    case 3:
      return fill("scanSeq($, $, $)", {make.function({element, source}, element, inside, length),
                                       make.produce(element, inside.shallow()), several(length, source)});
    case 4:
      if (make.valueOf(other) == 0) return std::nullopt;
      return fill("gather($, $)", {indices(make, length, other, scope), several(other, element)});
    case 5:
      if (make.valueOf(length) == 0) return std::nullopt;
      return fill("scatter($, $, $)",
                  {indices(make, other, length, scope), several(other, element), several(length, element)});
    case 6:
      return fill("reduceByIndex($, $, $, $)", {toString(length), make.associativeOperator(element, Commutes::Always),
                                                make.produce(element, inside.shallow()),
                                                several(other, Type::tuple({make.someInteger(), element}))});
    default: return fill("map($, $)", {make.function({source}, element, inside, length), several(length, source)});
  }
}

}  // namespace rise::checking
