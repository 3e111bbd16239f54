#include "interpreter/value.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "core/diagnostic.hpp"

namespace rise::interpreter {
namespace {

constexpr std::int64_t longestLoop = std::int64_t{1} << 36;
constexpr int mostIndirection = 100;
/// Shorter arrays of scalars are not worth packing.
constexpr std::int64_t shortestPacked = 32;

class Tuple : public Object {
 public:
  explicit Tuple(std::span<const Value> values) : components(values.begin(), values.end()) {
    for (const Value& value : values) indirection = std::max(indirection, value.indirection());
  }

  const boost::container::small_vector<Value, 2> components;
};

/// A function that has some of its arguments.
class Partial : public Function {
 public:
  Partial(Value function, std::size_t missing, std::span<const Value> given)
      : Function(missing), function_(std::move(function)), given_(given.begin(), given.end()) {}

  Value invoke(std::span<const Value> arguments) const override {
    Values all = given_;
    for (const Value& argument : arguments) all.push_back(argument);
    return function_.call(spanOf(all));
  }

 private:
  Value function_;
  Values given_;
};

}  // namespace

Value Value::tuple(std::span<const Value> components) { return make<Tuple>(components); }

Value Value::component(std::size_t position) const {
  return object_ ? static_cast<const Tuple&>(*object_).components[position] : Value();
}

Value Value::operator[](std::int64_t index) const {
  if (!object_) return {};
  const auto& array = static_cast<const Array&>(*object_);
  if (index < 0 || index >= array.length) {
    compilerFault(fmt::format("the interpreter read element {} of {}: a size in a type is wrong", index, array.length));
  }
  return array.at(index);
}

Value Value::call(std::span<const Value> arguments) const {
  if (!object_) return {};
  const auto& function = static_cast<const Function&>(*object_);
  if (arguments.size() == function.arity) return function.invoke(arguments);
  if (arguments.size() < function.arity) return make<Partial>(*this, function.arity - arguments.size(), arguments);
  return function.invoke(arguments.first(function.arity)).call(arguments.subspan(function.arity));
}

Shape::Shape(const Type& type, const SizeValues& sizes) : kind(type.kind()) {
  if (kind == TypeKind::Function) return;
  if (kind == TypeKind::Scalar) {
    scalar = type.scalar();
    hasFloats = isFloat(scalar);
    return;
  }
  if (isSequence()) length = evaluate(type.length(), sizes);
  for (const Type& child : type.children()) hasFloats |= children.emplace_back(child, sizes).hasFloats;
}

void checkLoopLength(std::int64_t length) {
  if (length <= longestLoop) return;
  throw Diagnostic(Fault::Limit, {},
                   fmt::format("a length of {} is too large: the interpreter's limit is {}", length, longestLoop));
}

/// Counts some bytes as used for as long as it lives.
class Memory::Claim {
 public:
  Claim(Memory& memory, double bytes) : memory_(memory), bytes_(bytes) {
    memory.checkRoom(bytes);
    memory.used_ += bytes;
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { memory_.used_ -= bytes_; }

 private:
  Memory& memory_;
  double bytes_;
};

/// Scalars at their own width.
class Memory::Packed : public Array {
 public:
  Packed(Memory& memory, const Shape& shape, const std::function<Value(std::int64_t)>& element)
      : Array(shape.length),
        type_(shape.element().scalar),
        width_(bytesOf(type_)),
        claim_(memory, static_cast<double>(length * width_)),
        bytes_(length * width_),
        defined_(length) {
    for (std::int64_t index = 0; index < length; ++index) {
      const Value value = element(index);
      if (const auto& scalar = value.scalar()) {
        scalar->store(&bytes_[index * width_]);
        defined_[index] = true;
      }
    }
  }

  Value at(std::int64_t index) const override {
    return defined_[index] ? Scalar::load(type_, &bytes_[index * width_]) : Value();
  }

 private:
  ScalarType type_;
  std::int64_t width_;
  Claim claim_;
  std::vector<std::byte> bytes_;
  std::vector<bool> defined_;
};

/// Any values.
class Memory::Boxed : public Array {
 public:
  Boxed(Memory& memory, const Shape& shape, const std::function<Value(std::int64_t)>& element)
      : Array(shape.length), claim_(memory, static_cast<double>(length) * (sizeof(Value) + sizeof(Tuple))) {
    elements_.reserve(length);
    for (std::int64_t index = 0; index < length; ++index) {
      const double before = memory.used_;
      indirection = std::max(indirection, elements_.emplace_back(element(index)).indirection());
      // The first element may have left behind what all of them share. The second shows what each one adds.
      if (index == 1) memory.checkRoom((memory.used_ - before) * static_cast<double>(length - 2));
    }
  }

  Value at(std::int64_t index) const override { return elements_[index]; }

 private:
  Claim claim_;
  std::vector<Value> elements_;
};

Memory::Memory() : capacity_(static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))) {}

void Memory::checkRoom(double bytes) const {
  if (used_ + bytes <= capacity_) return;
  constexpr double gibibyte = 1 << 30;
  throw Diagnostic(Fault::Limit, {},
                   fmt::format("the interpreter would need {:.1f} GiB of memory, and there are {:.1f} GiB",
                               (used_ + bytes) / gibibyte, capacity_ / gibibyte));
}

Value Memory::store(const Shape& shape, const std::function<Value(std::int64_t)>& element) {
  checkLoopLength(shape.length);
  if (shape.element().kind == TypeKind::Scalar && shape.length >= shortestPacked) {
    return Value::make<Packed>(*this, shape, element);
  }
  return Value::make<Boxed>(*this, shape, element);
}

Value Memory::settled(Value value, const Shape& shape) {
  if (value.indirection() > mostIndirection) return copied(value, shape);
  return value;
}

Value Memory::copied(const Value& value, const Shape& shape) {
  if (value.indirection() == 0) return value;
  if (shape.isSequence()) return store(shape, [&](std::int64_t i) { return copied(value[i], shape.element()); });
  Values components;
  for (const Shape& child : shape.children) components.push_back(copied(value.component(components.size()), child));
  return Value::tuple(spanOf(components));
}

}  // namespace rise::interpreter
