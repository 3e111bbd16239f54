#include "lower/primitives.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "lower/chain.hpp"
#include "lower/folds.hpp"
#include "lower/layouts.hpp"
#include "lower/storage.hpp"
#include "lower/streams.hpp"

namespace rise::lowering {
namespace {

using loops::LoopKind;
using enum Primitive;

bool containsAny(const Term& term, std::initializer_list<Primitive> wanted) {
  return term && std::ranges::any_of(wanted, [&](Primitive primitive) { return term.contains(primitive); });
}

std::int64_t constantSize(const Term& primitive, std::size_t position) {
  if (const auto constant = primitive.sizes()[position].constant()) return *constant;
  userError(primitive.span(),
            std::string(infoOf(primitive.primitive()).name) + " needs a constant here, not " +
                toString(primitive.sizes()[position]),
            {"fix the size with --size"});
}

Schedule scheduleOf(const Term& map) {
  const auto across = [&](LoopKind kind) { return Schedule{kind, static_cast<int>(constantSize(map, 0))}; };
  switch (map.primitive()) {
    case MapSeqUnroll: return {LoopKind::Unrolled};
    case MapPar: return {LoopKind::Parallel};
    case MapGlobal: return across(LoopKind::Global);
    case MapWorkGroup: return across(LoopKind::WorkGroup);
    case MapLocal: return across(LoopKind::Local);
    default: return {};
  }
}

Value inLoop(Code& code, const Value& array, Schedule schedule, const Span& span) {
  return scheduled(code, array.type, span,
                   [=, &code](const Place& place) { writeEach(code, place, array, schedule, span); });
}

Value indices(const Size& length) {
  return compound(Type::array(length, ScalarType::I64), [](const Size& index) { return scalarValue(index); });
}

Value fused(const Value& function, const Value& source, const Type& type) {
  Value result = compound(type, [function, source](const Size& index) { return function(source.at(index)); });
  result.taps = source.taps;
  return result;
}

/// A `map` with no schedule of its own. Writes still pass through it to the loops before it or inside it.
Value plainMap(Code& code, const Value& function, const Value& source, const Type& type, const Span& span) {
  Value result = fused(function, source, type);
  if (passesWrites(function.term)) {
    result.isView = source.isView;
    if (!source.push) return result;
    return withPush(result, [function, source](const Place& place) {
      (*source.push)(placeBeforeMap(function, source.type, place));
    });
  }
  if (!hasLoops(function.term)) return result;
  return withPush(result, [&code, result, span](const Place& place) { writeEach(code, place, result, {}, span); });
}

/// A tuple of vectors as one of its lanes, and the types the other way round.
Value laneOf(const Value& vectors, const Size& lane) {
  if (vectors.type.is(TypeKind::Vector)) return vectors.at(lane);
  std::vector<Value> parts;
  parts.reserve(vectors.type.children().size());
  for (std::int64_t part = 0; part < std::ssize(vectors.type.children()); ++part)
    parts.push_back(laneOf(vectors.at(part), lane));
  const Type type = Type::tuple(mapped(parts, [](const Value& part) { return part.type; }));
  return listed(type, std::move(parts));
}

Place laneOf(const Place& vectors, const Type& type, const Size& lane) {
  if (type.is(TypeKind::Vector)) return descend(vectors, std::array{lane});
  Place tuple =
      derivedPlace(vectors, [=](const Size& part) { return laneOf(vectors.at(part), partType(type, part), lane); });
  tuple.guard = vectors.guard;
  return tuple;
}

/// A vector, or a tuple of vectors, from a function of the lane.
Value laneWise(Code& code, const Type& type, const Span& span, const std::function<Value(const Size&)>& lane) {
  return scheduled(code, type, span, [=, &code](const Place& place) {
    code.loop(leavesOf(type)[0].shape[0], {LoopKind::Vector}, loops::Iterations::Independent, span,
              [&](const Size& index) { write(code, laneOf(place, type, index), [&] { return lane(index); }); });
  });
}

Value scalarPrimitive(Code& code, const Term& primitive, const std::vector<Value>& operands, const Type& type) {
  if (type.is(TypeKind::Scalar))
    return code.compute(primitive.primitive(), operands, type.scalar(), primitive.foreign());
  return laneWise(code, type, primitive.span(), [=, &code](const Size& lane) {
    const auto scalars = mapped(operands, [&](const Value& operand) { return operand.at(lane); });
    return scalarPrimitive(code, primitive, scalars, type.element());
  });
}

Value padded(Code& code, const Size& left, const Value& padding, const Value& source, const Type& type) {
  return compound(type, [=, &code](const Size& index) {
    return chosen(
        code, scalarValue(within(index - left, source.length())), type.element(),
        [source, inside = index - left] { return source.at(inside); }, [padding] { return padding; });
  });
}

Value functionOf(std::function<Value(const Value&)> function, const Term& term) {
  return {.function = shared<Value(const Value&)>(std::move(function)), .term = term};
}

Value iterated(Code& code, const Size& count, const Value& function, const Value& init, const Span& span) {
  const auto step = [&](const Value& state) {
    return functionOf([function, state](const Value& /*index*/) { return function(state); }, {});
  };
  return fold(code, functionOf(step, function.term), init, indices(count), LoopKind::Sequential, span);
}

}  // namespace

bool hasLoops(const Term& term) {
  return containsAny(term, {MapSeq, MapSeqUnroll, MapPar, MapGlobal, MapWorkGroup, MapLocal, IterateStream, MapLanes,
                            AsVector, VectorFromScalar, Scan, ScanSeq, ScanTiles});
}

bool hasFolds(const Term& term) {
  return containsAny(term, {Reduce, ReduceSeq, ReduceSeqUnroll, Reduce1, ReduceByIndex, UpdateByIndex, Scatter, Iterate,
                            ToGlobal, ToLocal, ToPrivate, CircularBuffer, RotateValues});
}

Value withLocalSize(Code& code, const Term& primitive, const Lazy& value) {
  const loops::WorkGroupSize size = {constantSize(primitive, 0), constantSize(primitive, 1),
                                     constantSize(primitive, 2)};
  const auto request = [size](Code::Point& point) { point.workGroupSize = size; };
  Value result;
  code.with(request, [&] { result = value(); });
  if (!result.push) return result;
  return withPush(result,
                  [&code, request, result](const Place& place) { code.with(request, [&] { (*result.push)(place); }); });
}

Value applyPrimitive(Code& code, const Term& primitive, const std::vector<Value>& arguments, const Type& type,
                     const std::string& name) {
  const Primitive which = primitive.primitive();
  const std::vector<Size>& sizes = primitive.sizes();
  const Span& span = primitive.span();
  const Value& first = arguments.front();
  const Value& last = arguments.back();
  switch (which) {
    case Split:
    case Join:
    case Transpose:
    case Reverse:
    case Slide:
    case Take:
    case Drop:
    case PadClamp:
    case AsVector:
    case AsScalar: return rearranged(code, which, sizes, last, type);
    case PadCst: return padded(code, sizes[0], first, last, type);
    case PadEmpty: {
      Value result =
          compound(type, [&code, last](const Size& index) { return peekedElement(code, last, scalarValue(index)); });
      result.taps = last.taps;
      // The padding is left unwritten, which is undefined enough unless a check may read its flags.
      result.push = last.push;
      if (last.push && code.tracksUndefined()) {
        result.push = concatenated(code, last, undefinedValue(code, Type::array(sizes[0], type.element())), type).push;
      }
      code.noteUndefined();
      return result;
    }
    case Zip: return zipped(code, first, last, type);
    case Unzip: return unzipped(last, type);
    case Concat: return concatenated(code, first, last, type);
    case Index: return checkedElement(code, first, last, span);
    case Peek: return peekedElement(code, first, last);
    case Gather:
      return compound(type,
                      [=, &code](const Size& index) { return checkedElement(code, last, first.at(index), span); });
    case Scatter: return scattered(code, first, arguments[1], last, span);
    case Generate: return plainMap(code, first, indices(sizes[0]), type, span);
    case Map:
    case MapStream: return plainMap(code, first, last, type, span);
    case MapSeq:
    case MapSeqUnroll:
    case MapPar:
    case MapGlobal:
    case MapWorkGroup:
    case MapLocal:
    case IterateStream: return inLoop(code, fused(first, last, type), scheduleOf(primitive), span);
    case Reduce:
    case ReduceSeq: return fold(code, first, arguments[1], last, LoopKind::Sequential, span);
    case ReduceSeqUnroll: return fold(code, first, arguments[1], last, LoopKind::Unrolled, span);
    case Reduce1: {
      const Value rest = rearranged(code, Drop, {1}, last, Type::array(last.length() - 1, last.type.element()));
      return fold(code, first, last.at(0), rest, LoopKind::Sequential, span);
    }
    case Scan:
    case ScanSeq:
      return scheduled(code, type, span, [=, &code](const Place& place) {
        fold(code, first, arguments[1], last, LoopKind::Sequential, span,
             [&](const Size& index, const Value& state) { write(code, descend(place, std::array{index}), state); });
      });
    case ReduceByIndex:
      return updatedByIndex(code, first, compound(type, [init = arguments[1]](const Size& /*bin*/) { return init; }),
                            compound(last.type, *last.element), span);
    case UpdateByIndex: return updatedByIndex(code, first, arguments[1], last, span);
    case ScanTiles: return scannedTiles(code, arguments, type, span);
    case Iterate: return iterated(code, sizes[0], first, last, span);
    case WithLocalSize: return withLocalSize(code, primitive, [&] { return last; });
    case ToGlobal:
    case ToLocal:
    case ToPrivate: return stored(code, last, *storedSpace(which), name, span);
    case VectorFromScalar: return compound(type, [last](const Size& /*lane*/) { return last; });
    case MapLanes:
      return laneWise(code, type, span, [first, last](const Size& lane) { return first(laneOf(last, lane)); });
    case CircularBuffer:
    case RotateValues: {
      const Value loaded = fused(first, last, Type::array(last.length(), type.element().element()));
      return which == RotateValues ? ringOf(code, RingKind::Rotating, AddressSpace::Private, loaded, type, name, span)
                                   : ringOf(code, RingKind::Circular, primitive.space(), loaded, type, name, span);
    }
    default: return scalarPrimitive(code, primitive, arguments, type);
  }
}

}  // namespace rise::lowering
