// What terms evaluate to while loops are being written. An array that is read is a function of its index, and an
// array that is written is a place; neither holds any element. This follows the functional-to-imperative translation
// of DPIA (Atkey et al., 2017), but as one staged evaluator with no imperative copy of the primitives.
#pragma once

#include "core/term.hpp"
#include "loops/statement.hpp"

namespace rise::lowering {

using loops::Operand;

/// The kind of a loop, with its dimension where it has one.
struct Schedule {
  loops::LoopKind kind = loops::LoopKind::Sequential;
  int dimension = 0;
};

struct Value;
struct Ring;

/// Where a value is to be written.
struct Place {
  /// Where this is false the value is cut off, and need not be computed.
  Condition guard;
  /// Takes a scalar or, where the place is `indivisible`, a whole element.
  std::function<void(const Value&)> put;
  /// The place of an element or, by a constant index, of a component.
  std::function<Place(const Size&)> at;
  std::optional<AddressSpace> space;
  /// Its tuples cannot be written one component at a time.
  bool indivisible = false;
};

/// Element `i` of a stream needs window `i + offset` of the ring.
struct Tap {
  std::shared_ptr<Ring> ring;
  std::int64_t offset;
};

struct Value {
  Type type;

  /// A scalar, and whether it is free of undefined elements.
  Operand operand = Size(0);
  Operand defined = Condition();

  /// Writes the code for an element or, by a constant index, a component, at the point where it is called.
  std::shared_ptr<const std::function<Value(const Size&)>> element;
  /// Set where the value has loops of its own: writes it with those.
  std::shared_ptr<const std::function<void(const Place&)>> push;
  std::vector<Tap> taps;
  /// Reading it only moves data.
  bool isView = false;
  /// The loop that a copy of it must use, since that loop left each element with its work-item.
  std::optional<Schedule> owner;

  /// Where `toGlobal` or the like asked for it to be. `writeStored` skips the store for a place in that same space;
  /// unlike `push`, no layout passes it on.
  std::optional<AddressSpace> space;
  std::shared_ptr<const std::function<void(const Place&)>> writeStored;

  /// A function, and the term that it came from.
  std::shared_ptr<const std::function<Value(const Value&)>> function;
  Term term;

  Value at(const Size& index) const { return (*element)(index); }
  Value operator()(const Value& argument) const { return (*function)(argument); }
  const Size& length() const { return type.length(); }
};

/// Closures nest as deep as the pipeline is long, so values share them instead of copying them.
template <class Signature, class Callable>
std::shared_ptr<const std::function<Signature>> shared(Callable callable) {
  return std::make_shared<const std::function<Signature>>(std::move(callable));
}

Value scalarValue(const Operand& operand, const Operand& defined = Condition());
/// A sequence or a tuple.
Value compound(const Type& type, std::function<Value(const Size&)> element);
Value listed(const Type& type, std::vector<Value> parts);
Value withPush(Value value, std::function<void(const Place&)> push);

/// The type of `value.at(index)`.
const Type& partType(const Type& type, const Size& index);
/// A scalar that is an `i64` known in terms of sizes and indices, or any integer literal.
std::optional<Size> indexOf(const Value& value);

/// The scalars of a scalar tuple, and back.
std::vector<Value> scalarsOf(const Value& value);
Value fromScalars(const Type& type, std::span<const Value> scalars);

/// A place like `base`, with other parts and no guard.
Place derivedPlace(const Place& base, std::function<Place(const Size&)> at);
/// A part of a place, under the guards of both.
Place descend(const Place& place, std::span<const Size> index);

}  // namespace rise::lowering
