#include "lower/storage.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "loops/walk.hpp"
#include "lower/layouts.hpp"
#include "lower/streams.hpp"

namespace rise::lowering {
namespace {

using loops::LoopKind;

std::int64_t constantScalarCount(const Type& type) {
  constexpr std::int64_t many = 1 << 20;
  std::int64_t count = 0;
  for (const Leaf& leaf : leavesOf(type)) count += std::min(product(leaf.shape).constant().value_or(many), many);
  return count;
}

/// Writes an array that has no loop of its own.
void copy(Code& code, const Place& place, const Value& array) {
  constexpr std::int64_t mostUnrolled = 128;
  Schedule schedule;
  const bool isSmall = constantScalarCount(array.type) <= mostUnrolled;
  if (array.owner && !code.point().onHost) {
    schedule = *array.owner;
  } else if (array.type.is(TypeKind::Vector)) {
    schedule.kind = LoopKind::Vector;
  } else if (array.isView && isSmall) {
    schedule.kind = LoopKind::Unrolled;
  } else if (code.point().onHost && !isSmall && array.taps.empty()) {
    if (array.isView && array.type.element().is(TypeKind::Array)) {
      const Type flat = Type::array(array.length() * array.type.element().length(), array.type.element().element());
      const Place whole = placeBefore(code, Primitive::Split, {array.type.element().length()}, flat, array.type, place);
      return copy(code, whole, rearranged(code, Primitive::Join, {}, array, flat));
    }
    schedule.kind = LoopKind::Parallel;
  }
  writeEach(code, place, array, schedule, {});
}

/// A value that is stored when it is first read, at the point where it was made.
class Deferred {
 public:
  Deferred(Code& code, Type type, std::optional<AddressSpace> space, std::string name, Span span,
           std::function<void(const Place&)> push)
      : code_(code),
        point_(code.mark()),
        type_(std::move(type)),
        space_(space),
        name_(std::move(name)),
        span_(std::move(span)),
        push_(std::move(push)) {}

  /// Inside a later loop it would be computed again and again, and perhaps across the same work-items twice over.
  bool tryPush(const Place& place) {
    if (value_ || code_.point().loops.size() != point_.loops.size()) return false;
    const auto restore = [&](Code::Point& point) {
      if (point_.workGroupSize) point.workGroupSize = point_.workGroupSize;
    };
    code_.with(restore, [&] { push_(place); });
    return true;
  }

  const Value& value() {
    const auto fill = [&](const Storage& storage) { push_(storage.place()); };
    if (!value_) code_.at(point_, [&] { value_ = filled(code_, type_, space_, name_, span_, fill).value(); });
    return *value_;
  }

 private:
  Code& code_;
  Code::Point point_;
  Type type_;
  std::optional<AddressSpace> space_;
  std::string name_;
  Span span_;
  std::function<void(const Place&)> push_;
  std::optional<Value> value_;
};

}  // namespace

Storage::Storage(Code& code, Type type, std::vector<loops::Buffer> buffers) {
  const std::size_t leaves = buffers.size();
  state_ = std::make_shared<State>(State{&code, std::move(type), std::move(buffers), leaves, {}});
}

Storage::Storage(Code& code, const Type& type, AddressSpace space, const std::string& name, const Span& span)
    : Storage(code, type, mapped(leavesOf(type), [&](const Leaf& leaf) {
                return loops::Buffer{Symbol::fresh(name), leaf.type, code.facts().simplify(product(leaf.shape)), space,
                                     span};
              })) {
  for (std::size_t leaf = 0; code.tracksUndefined() && leaf < state_->leaves; ++leaf) {
    buffers().push_back({Symbol::fresh(name + "_defined"), ScalarType::Bool, buffers()[leaf].length, space, span});
  }
}

void Storage::allocate() const {
  for (const loops::Buffer& buffer : buffers()) state_->code->add(loops::Allocate{buffer});
}

Storage::Part Storage::Part::at(const Size& position) const {
  if (type.isSequence()) return {type.element(), leaf, index * type.length() + position, depth + 1};
  Part component{partType(type, position), leaf, index, depth};
  for (const Type& earlier : std::span(type.children()).first(position.offset()))
    component.leaf += leavesOf(earlier).size();
  return component;
}

Value Storage::value() const { return value({state_->type}); }

Place Storage::place() const { return place({state_->type}); }

Value Storage::value(const Part& part) const {
  Code& code = *state_->code;
  if (part.type.is(TypeKind::Scalar)) {
    const Size index = code.facts().simplify(part.index);
    const auto load = [&](std::size_t leaf) -> Operand {
      if (leaf >= buffers().size()) return Condition();
      loops::Variable result{Symbol::fresh("t"), buffers()[leaf].type};
      code.add(loops::Load{result, {buffers()[leaf].symbol, index}});
      return result;
    };
    const Operand loaded = load(part.leaf);
    return scalarValue(loaded, load(part.leaf + state_->leaves));
  }
  Value view = compound(part.type, [*this, part](const Size& position) { return value(part.at(position)); });
  // Scalars are read at once, since an accumulator changes.
  if (isScalarTuple(part.type)) return fromScalars(part.type, scalarsOf(view));
  view.isView = true;
  const auto owner = state_->owners.find(part.depth);
  if (owner != state_->owners.end() && buffers()[0].space == AddressSpace::Private) view.owner = owner->second;
  return view;
}

Place Storage::place(const Part& part) const {
  Place made;
  if (!buffers().empty()) made.space = buffers()[0].space;
  if (part.type.is(TypeKind::Scalar)) {
    made.put = [*this, part](const Value& scalar) {
      Code& code = *state_->code;
      const Size index = code.facts().simplify(part.index);
      code.add(loops::Store{{buffers()[part.leaf].symbol, index}, scalar.operand});
      if (const std::size_t flags = part.leaf + state_->leaves; flags < buffers().size()) {
        code.add(loops::Store{{buffers()[flags].symbol, index}, code.both(scalar.defined, code.point().defined)});
      }
    };
    return made;
  }
  made.at = [*this, part](const Size& position) {
    for (const auto& [index, schedule] : state_->code->point().loops) {
      if (schedule.kind == LoopKind::Local && position.variable() == index) state_->owners[part.depth] = schedule;
    }
    return place(part.at(position));
  };
  return made;
}

Storage filled(Code& code, const Type& type, std::optional<AddressSpace> space, const std::string& name,
               const Span& span, const std::function<void(const Storage&)>& fill) {
  Storage storage(code, type, space.value_or(AddressSpace::Private), name, span);
  loops::Block filling = code.block([&] { fill(storage); });
  if (!space && loops::anyLoop(filling, [](const loops::Loop& loop) { return loop.kind == LoopKind::Local; })) {
    for (loops::Buffer& buffer : storage.buffers()) {
      buffer.space = buffer.length.constant() ? AddressSpace::Local : AddressSpace::Global;
    }
  }
  storage.allocate();
  for (loops::Statement& statement : filling) code.add(std::move(statement));
  return storage;
}

void write(Code& code, const Place& place, const std::function<Value()>& value) {
  if (place.guard.isTrue()) return write(code, place, value());
  Place unguarded = place;
  unguarded.guard = {};
  code.when(place.guard, [&] { write(code, unguarded, value()); });
}

void write(Code& code, const Place& place, const Value& value) {
  if (!place.guard.isTrue()) return write(code, place, [&] { return value; });
  if (place.put) return place.put(value);
  if (value.writeStored) return (*value.writeStored)(place);
  if (value.push) return (*value.push)(place);
  if (value.type.isSequence()) return copy(code, place, value);
  for (std::int64_t component = 0; component < std::ssize(value.type.children()); ++component) {
    write(code, place.at(component), [&] { return value.at(component); });
  }
}

void writeEach(Code& code, const Place& place, const Value& array, Schedule schedule, const Span& span) {
  traverse(code, array, schedule, loops::Iterations::Independent, span,
           [&](const Size& index) { write(code, descend(place, std::array{index}), [&] { return array.at(index); }); });
}

Value scheduled(Code& code, const Type& type, const Span& span, std::function<void(const Place&)> push) {
  const auto deferred = std::make_shared<Deferred>(code, type, std::nullopt, "values", span, std::move(push));
  return withPush(compound(type, [deferred](const Size& index) { return deferred->value().at(index); }),
                  [&code, deferred](const Place& place) {
                    if (!deferred->tryPush(place)) write(code, place, deferred->value());
                  });
}

Value stored(Code& code, const Value& value, AddressSpace space, const std::string& name, const Span& span) {
  const auto deferred = std::make_shared<Deferred>(code, value.type, space, name, span,
                                                   [&code, value](const Place& place) { write(code, place, value); });
  Value result = value;
  if (!isScalarTuple(value.type)) {
    result = compound(value.type, [deferred](const Size& index) { return deferred->value().at(index); });
    result.isView = true;
    result.writeStored = shared<void(const Place&)>([&code, deferred, space](const Place& place) {
      if (place.space != space || !deferred->tryPush(place)) write(code, place, deferred->value());
    });
  } else if (space != AddressSpace::Private) {
    result = deferred->value();
  }
  result.space = space;
  return result;
}

}  // namespace rise::lowering
