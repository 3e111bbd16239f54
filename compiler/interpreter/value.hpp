// The interpreter's values. They are immutable and shared; an array is either stored or a view of other arrays.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <functional>

#include "core/type.hpp"

namespace rise::interpreter {

/// A tuple, an array, a vector or a function.
class Object : public boost::intrusive_ref_counter<Object, boost::thread_unsafe_counter> {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  /// An estimate of how many views a read passes through.
  int indirection = 0;
};

/// Every part of an undefined value is undefined, and so is what it gives when it is called.
class Value {
 public:
  /// Undefined.
  Value() = default;
  Value(const Scalar& scalar) : scalar_(scalar) {}  // NOLINT(*-explicit-*): a scalar is a value

  template <class Kind, class... Arguments>
  static Value make(Arguments&&... arguments) {
    Value value;
    value.object_ = new Kind(std::forward<Arguments>(arguments)...);  // NOLINT(*-owning-memory): counted from here on
    return value;
  }
  static Value tuple(std::span<const Value> components);

  bool isDefined() const { return scalar_ || object_; }
  /// Nothing where it is undefined.
  const std::optional<Scalar>& scalar() const { return scalar_; }
  Value component(std::size_t position) const;
  /// An element of an array or a lane of a vector.
  Value operator[](std::int64_t index) const;
  Value call(std::span<const Value> arguments) const;
  Value operator()(const Value& argument) const { return call({&argument, 1}); }
  Value operator()(Value first, Value second) const { return call(std::array{std::move(first), std::move(second)}); }

  int indirection() const { return object_ ? object_->indirection : 0; }
  /// The same scalar or the very same object.
  bool operator==(const Value& other) const = default;

 private:
  std::optional<Scalar> scalar_;
  boost::intrusive_ptr<const Object> object_;
};

/// A few values, kept off the heap.
using Values = boost::container::small_vector<Value, 6>;
inline std::span<const Value> spanOf(const Values& values) { return {values.data(), values.size()}; }

class Array : public Object {
 public:
  explicit Array(std::int64_t count) : length(count) {}
  virtual Value at(std::int64_t index) const = 0;

  const std::int64_t length;
};

class Function : public Object {
 public:
  explicit Function(std::size_t parameters) : arity(parameters) {}
  /// On exactly `arity` arguments.
  virtual Value invoke(std::span<const Value> arguments) const = 0;

  const std::size_t arity;
};

/// The array whose elements `element` finds, each time they are read, in sources of that indirection in all.
template <class Element>
Value view(std::int64_t length, int sources, Element element) {
  class View : public Array {
   public:
    View(std::int64_t count, int sources, Element element) : Array(count), element_(std::move(element)) {
      indirection = sources + 1;
    }
    Value at(std::int64_t index) const override { return element_(index); }

   private:
    Element element_;
  };
  return Value::make<View>(length, sources, std::move(element));
}

/// A type with real numbers for its sizes.
struct Shape {
  Shape(const Type& type, const SizeValues& sizes);
  bool isSequence() const { return kind == TypeKind::Array || kind == TypeKind::Vector; }
  const Shape& element() const { return children[0]; }

  TypeKind kind;
  ScalarType scalar = ScalarType::Bool;
  std::int64_t length = 0;
  bool hasFloats = false;
  /// As in `Type`, but none for a function.
  std::vector<Shape> children;
};

/// Throws a `Fault::Limit` diagnostic where a loop of this length would not end in any useful time.
void checkLoopLength(std::int64_t length);

/// Makes stored arrays, and refuses one that would not fit beside those that are alive. It outlives them all.
class Memory {
 public:
  Memory();

  /// The array or vector of this shape; `element` is called for each index in order.
  Value store(const Shape& shape, const std::function<Value(std::int64_t)>& element);
  /// The value, copied where it has become a tower of views: reads stay quick however many layouts follow each other.
  Value settled(Value value, const Shape& shape);

 private:
  class Claim;
  class Packed;
  class Boxed;

  void checkRoom(double bytes) const;
  Value copied(const Value& value, const Shape& shape);

  double capacity_;
  double used_ = 0;
};

}  // namespace rise::interpreter
