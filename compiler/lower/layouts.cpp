#include "lower/layouts.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "lower/choice.hpp"
#include "lower/storage.hpp"

namespace rise::lowering {
namespace {

std::vector<Size> outerLengths(Type type, int rank) {
  std::vector<Size> lengths;
  for (; std::ssize(lengths) < rank; type = Type(type.element())) lengths.push_back(type.length());
  return lengths;
}

Place componentsOf(const Place& place, std::int64_t component) {
  return derivedPlace(
      place, [place, component](const Size& index) { return descend(place, std::array{index, Size(component)}); });
}

Place shiftedBy(const Place& place, const Size& offset) {
  return derivedPlace(place, [place, offset](const Size& index) { return descend(place, std::array{index + offset}); });
}

bool isChainOn(const Term& term, const Symbol& variable) {
  if (term.is(TermKind::Variable)) return term.symbol() == variable;
  if (term.is(TermKind::Let)) return isChainOn(term.bound(), variable) && isChainOn(term.body(), term.symbol());
  const Call call = callOf(term);
  const auto primitive = call.saturated();
  if (!primitive) return false;
  const auto& layout = infoOf(*primitive).layout;
  const bool passes = (layout && layout->result != nullptr) || primitive == Primitive::Unzip ||
                      (primitive == Primitive::Map && passesWrites(call.arguments[0]));
  return passes && isChainOn(call.arguments.back(), variable);
}

}  // namespace

Value rearranged(Code& code, Primitive primitive, const std::vector<Size>& sizes, const Value& source,
                 const Type& type) {
  const Layout layout = *infoOf(primitive).layout;
  const std::vector<Size> lengths = outerLengths(source.type, layout.sourceRank);
  const auto read = [&code, layout, sizes, lengths, source](std::span<const Size> index) {
    const std::vector<Size> position = layout.source(sizes, lengths, index);
    Value part = source.at(code.shorten(position[0], lengths[0]));
    return position.size() == 1 ? part : part.at(code.shorten(position[1], lengths[1]));
  };
  Value result = compound(type, [read, type, layout, isView = source.isView](const Size& outer) {
    if (layout.resultRank == 1) return read(std::array{outer});
    Value row = compound(type.element(), [read, outer](const Size& inner) { return read(std::array{outer, inner}); });
    row.isView = isView;
    return row;
  });
  result.isView = source.isView;
  if (primitive == Primitive::Take || (primitive == Primitive::Drop && sizes[0].constant())) {
    result.taps = source.taps;
    for (Tap& tap : result.taps) tap.offset += primitive == Primitive::Drop ? sizes[0].offset() : 0;
  }
  if (!source.push || layout.result == nullptr) return result;
  return withPush(result, [&code, primitive, sizes, source, type](const Place& place) {
    (*source.push)(placeBefore(code, primitive, sizes, source.type, type, place));
  });
}

Place placeBefore(Code& code, Primitive primitive, const std::vector<Size>& sizes, const Type& source,
                  const Type& result, const Place& place) {
  const Layout layout = *infoOf(primitive).layout;
  const std::vector<Size> lengths = outerLengths(source, layout.sourceRank);
  const bool cuts = primitive == Primitive::Take || primitive == Primitive::Drop;
  const auto locate = [&code, layout, sizes, lengths, result, place, cuts](std::span<const Size> index) {
    const auto position =
        mapped(layout.result(sizes, lengths, index), [&](const Size& size) { return code.facts().simplify(size); });
    const Condition kept = cuts ? within(position[0], result.length()) : Condition();
    Place part = descend(place, position);
    part.guard = code.facts().simplify(kept) && part.guard;
    return part;
  };
  return derivedPlace(place, [locate, layout, place](const Size& outer) {
    if (layout.sourceRank == 1) return locate(std::array{outer});
    return derivedPlace(place, [locate, outer](const Size& inner) { return locate(std::array{outer, inner}); });
  });
}

Value zipped(Code& code, const Value& first, const Value& second, const Type& type) {
  Value result = compound(type, [first, second, pair = type.element()](const Size& index) {
    Value left = first.at(index);
    return listed(pair, {std::move(left), second.at(index)});
  });
  result.isView = first.isView && second.isView;
  result.taps = first.taps;
  for (const Tap& tap : second.taps) {
    const auto isSame = [&](const Tap& other) { return other.ring == tap.ring && other.offset == tap.offset; };
    if (std::ranges::none_of(result.taps, isSame)) result.taps.push_back(tap);
  }
  if (!first.push && !second.push) return result;
  return withPush(result, [&code, first, second, result](const Place& place) {
    if (place.indivisible) return write(code, place, result);
    write(code, componentsOf(place, 0), first);
    write(code, componentsOf(place, 1), second);
  });
}

Value unzipped(const Value& source, const Type& type) {
  Value result = compound(type, [source, type](const Size& component) {
    Value sequence = compound(partType(type, component),
                              [source, component](const Size& index) { return source.at(index).at(component); });
    sequence.isView = source.isView;
    sequence.taps = source.taps;
    return sequence;
  });
  if (!source.push) return result;
  return withPush(result, [source, width = std::ssize(type.children())](const Place& place) {
    (*source.push)(derivedPlace(place, [place, width](const Size& index) {
      Place tuple = derivedPlace(
          place, [place, index](const Size& component) { return descend(place, std::array{component, index}); });
      // What cuts off every component cuts off the computation too.
      tuple.guard = Condition::constant(false);
      for (std::int64_t component = 0; component < width; ++component)
        tuple.guard = tuple.guard || tuple.at(component).guard;
      return tuple;
    }));
  });
}

Value concatenated(Code& code, const Value& first, const Value& second, const Type& type) {
  Value result = compound(type, [&code, first, second, type](const Size& index) {
    return chosen(
        code, scalarValue(less(index, first.length())), type.element(), [first, index] { return first.at(index); },
        [second, later = index - first.length()] { return second.at(later); });
  });
  result.isView = first.isView && second.isView;
  if (!first.push && !second.push) return result;
  return withPush(result, [&code, first, second](const Place& place) {
    write(code, shiftedBy(place, 0), first);
    write(code, shiftedBy(place, first.length()), second);
  });
}

bool passesWrites(const Term& function) {
  return function && function.is(TermKind::Lambda) && isChainOn(function.body(), function.symbol());
}

Place placeBeforeMap(const Value& function, const Type& source, const Place& place) {
  return derivedPlace(place, [function, source, place](const Size& index) {
    Place after = descend(place, std::array{index});
    const Condition guard = std::exchange(after.guard, {});
    // The function is given an element that, when written, only tells where it would go.
    Place before;
    const Value probe = withPush({.type = source.element()}, [&](const Place& found) { before = found; });
    (*function(probe).push)(after);
    before.guard = guard && before.guard;
    return before;
  });
}

}  // namespace rise::lowering
