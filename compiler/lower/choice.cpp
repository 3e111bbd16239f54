#include "lower/choice.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "lower/storage.hpp"

namespace rise::lowering {
namespace {

/// `value()`, all of which is undefined unless `defined` holds.
Value definedOnlyIf(Code& code, const Operand& defined, const Lazy& value) {
  if (!code.tracksUndefined() || defined == Operand(Condition())) return value();
  Value result;
  const Operand control = code.both(code.point().defined, defined);
  code.with([&](Code::Point& point) { point.defined = control; }, [&] { result = value(); });
  if (result.type.is(TypeKind::Scalar)) return scalarValue(result.operand, code.both(result.defined, defined));
  if (result.function) return result;
  return compound(result.type, [&code, defined, result](const Size& index) {
    return definedOnlyIf(code, defined, [&] { return result.at(index); });
  });
}

Value elementIf(Code& code, const Condition& inside, const Value& array, const Size& index) {
  const Type& type = array.type.element();
  return chosen(
      code, scalarValue(inside), type, [array, index] { return array.at(index); },
      [&code, type] { return undefinedValue(code, type); });
}

/// Where the index runs along the lanes of a vector that lies wholly inside or outside, the vector moves as one.
Size clamped(const Code& code, const Size& index, const Size& length) {
  for (const auto& [lane, schedule] : code.point().loops) {
    if (schedule.kind != loops::LoopKind::Vector || coefficientOf(index, lane) != Size(1)) continue;
    const std::int64_t lanes = code.facts().highest(Size(lane)).value_or(0) + 1;
    const Size first = index - Size(lane);
    if (code.facts().proves(divides(lanes, first) && divides(lanes, length))) {
      return min(max(first / lanes, 0), length / lanes - 1) * lanes + Size(lane);
    }
  }
  return min(max(index, 0), length - 1);
}

Value chain(Code& code, const Value& list, const Size& index, std::int64_t first) {
  if (list.length() == first + 1) return list.at(first);
  return chosen(
      code, scalarValue(atMost(index, first)), list.type.element(), [list, first] { return list.at(first); },
      [&code, list, index, first] { return chain(code, list, index, first + 1); });
}

void flatten(const Term& literal, std::vector<Scalar>& scalars) {
  if (literal.is(TermKind::Literal)) scalars.push_back(literal.value());
  for (const Term& element : literal.children()) flatten(element, scalars);
}

/// The part of a table that is `literal`, and that `stored` reads from memory.
Value tablePart(const Term& literal, const Lazy& stored) {
  if (literal.is(TermKind::Literal)) return scalarValue(literal.value());
  Value part = compound(literal.type(), [literal, stored](const Size& index) {
    const bool isKnown = index.constant() >= 0 && index.offset() < std::ssize(literal.children());
    if (!isKnown) return stored().at(index);
    return tablePart(literal.children()[index.offset()], [stored, index] { return stored().at(index); });
  });
  part.isView = true;
  return part;
}

}  // namespace

Value undefinedValue(Code& code, const Type& type) {
  if (type.is(TypeKind::Scalar)) {
    return scalarValue(Scalar::ofInteger(type.scalar(), 0), Condition::constant(!code.tracksUndefined()));
  }
  return compound(type, [&code, type](const Size& index) { return undefinedValue(code, partType(type, index)); });
}

Value chosen(Code& code, const Value& condition, const Type& type, const Lazy& whenTrue, const Lazy& whenFalse) {
  if (isScalarTuple(type)) {
    return fromScalars(
        type, code.branch(condition, [&] { return scalarsOf(whenTrue()); }, [&] { return scalarsOf(whenFalse()); }));
  }
  if (const auto known = loops::conditionOf(condition.operand)) {
    const Condition left = code.facts().simplify(*known);
    if (left.isTrue() || left.isFalse())
      return definedOnlyIf(code, condition.defined, left.isTrue() ? whenTrue : whenFalse);
  }
  if (type.is(TypeKind::Function)) {
    return {.type = type, .function = shared<Value(const Value&)>([=, &code](const Value& argument) {
                            return chosen(
                                code, condition, type.result(), [=] { return whenTrue()(argument); },
                                [=] { return whenFalse()(argument); });
                          })};
  }
  return compound(type, [=, &code](const Size& index) {
    return chosen(
        code, condition, partType(type, index), [=] { return whenTrue().at(index); },
        [=] { return whenFalse().at(index); });
  });
}

Value checkedElement(Code& code, const Value& array, const Value& index, const Span& span) {
  return definedOnlyIf(code, index.defined, [&] {
    const auto known = indexOf(index);
    if (known && code.facts().proves(within(*known, array.length())))
      return array.at(code.shorten(*known, array.length()));
    return elementIf(code, atLeast(array.length(), 1), array, code.bindIndex(index, array.length(), span));
  });
}

Value peekedElement(Code& code, const Value& array, const Value& index) {
  const Size& length = array.length();
  const Operand inside = code.isWithin(index, length);
  const auto known = indexOf(index);
  if (inside != Operand(Condition())) code.noteUndefined();
  return definedOnlyIf(code, code.both(inside, index.defined), [&] {
    if (!known) return elementIf(code, atLeast(length, 1), array, code.bindIndex(index, length, std::nullopt));
    if (inside == Operand(Condition())) return array.at(code.shorten(*known, length));
    // Any real element will do for an undefined one, and a clamp is cheaper than a branch. A stream has only the
    // elements of the moment.
    if (array.taps.empty() && code.facts().proves(atLeast(length, 1))) {
      return array.at(code.shorten(clamped(code, *known, length), length));
    }
    return elementIf(code, within(*known, length), array, *known);
  });
}

void withIndex(Code& code, const Value& index, const Size& length, const std::optional<Span>& checkedAt,
               const std::function<void(const Size&)>& action) {
  const Size bound = code.bindIndex(index, length, checkedAt);
  code.when(code.isWithin(index, length), [&] { action(bound); });
}

Value arrayOf(Code& code, const Type& type, const std::vector<Value>& elements, const Span& span) {
  constexpr std::size_t longestChain = 8;
  const Value list = listed(type, elements);
  const auto push = [&code, elements](const Place& place) {
    for (std::int64_t index = 0; index < std::ssize(elements); ++index) {
      write(code, descend(place, std::array{Size(index)}), elements[index]);
    }
  };
  const bool isLong = elements.size() > longestChain && isData(type);
  const Value inMemory = isLong ? scheduled(code, type, span, push) : Value();
  return withPush(compound(type,
                           [&code, list, inMemory](const Size& index) {
                             if (list.length() == 0) return undefinedValue(code, list.type.element());
                             return inMemory.type && !index.constant() ? inMemory.at(index)
                                    : index.constant() ? list.at(std::clamp<std::int64_t>(index.offset(), 0,
                                                                                          list.length().offset() - 1))
                                                       : chain(code, list, index, 0);
                           }),
                  push);
}

Value tableOf(Code& code, const Term& literal, std::vector<loops::Buffer>& tables) {
  const auto whole = std::make_shared<std::optional<Value>>();
  return tablePart(literal, [&code, &tables, literal, whole] {
    if (*whole) return **whole;
    std::vector<Scalar> scalars;
    flatten(literal, scalars);
    auto table = std::ranges::find_if(tables, [&](const loops::Buffer& buffer) { return *buffer.contents == scalars; });
    if (table == tables.end()) {
      loops::Buffer made{Symbol::fresh("table"), leavesOf(literal.type())[0].type, std::ssize(scalars)};
      made.contents = std::make_shared<const std::vector<Scalar>>(std::move(scalars));
      table = tables.insert(table, std::move(made));
    }
    return whole->emplace(Storage(code, literal.type(), {*table}).value());
  });
}

}  // namespace rise::lowering
