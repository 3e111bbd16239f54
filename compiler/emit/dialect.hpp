// What OpenCL C, C and CUDA spell differently. Where a function has a body here, that is the plain C for it, with the
// vector extension of GCC and Clang. A vector of `bool` is a vector of `int` masks, and an `f16` is a `float` that has
// been rounded.
#pragma once

#include <bit>
#include <functional>
#include <memory>
#include <set>

#include "emit/text.hpp"
#include "loops/plan.hpp"

namespace rise::emit {

class Indices;

/// Of the two words in which a device without 64-bit integers gets one of the host's.
inline constexpr const char* lowWord = std::endian::native == std::endian::little ? ".x" : ".y";

enum class Inlining { Free, Always, Never };

struct KernelParameter {
  enum class Kind { Buffer, Size, ErrorRecord };

  Kind kind;
  std::string type;
  std::string name;
};

/// What a dialect needs to put a kernel's head and end round its body.
struct KernelFrame {
  const loops::Kernel& kernel;
  std::vector<KernelParameter> parameters;
  Indices& indices;
  Lines& lines;
  /// Declares those of the kernel's sizes that are among the given symbols, in the type of indices.
  std::function<void(const std::set<Symbol>&)> printSizes;
  std::function<void()> printBody;
};

/// One dialect prints one program, and collects what its kernels turn out to need.
class Dialect {
 public:
  explicit Dialect(const Target& target) : target_(target) {}
  Dialect(const Dialect&) = delete;
  Dialect& operator=(const Dialect&) = delete;
  virtual ~Dialect() = default;

  const Target& target() const { return target_; }
  virtual std::string buildOptions() const = 0;
  /// What stands before the preamble, once the kernels are printed.
  virtual std::string heading() const { return ""; }
  /// Whether the kernels may rely on NVIDIA's hardware. The caller then does so, and the heading says that.
  virtual bool takePtx() { return target_.capabilities.has(Capability::InlinePtx); }

  /// Adds a pragma, type or function to the preamble unless it is there, and returns its name.
  std::string need(const std::string& name, const std::string& definition);
  /// The same for `RESULT NAME(PARAMETERS) BODY`.
  std::string function(const std::string& result, const std::string& name, const std::string& parameters,
                       const std::string& body, Inlining inlining = Inlining::Free);
  const std::string& preamble() const { return preamble_; }

  /// The type of a value, and of an element in memory.
  virtual std::string valueType(ScalarType type, int lanes = 1);
  bool has64Bits() const { return target_.capabilities.has(Capability::Integers64); }
  /// What holds the host's 64-bit integers: two words on a device without them.
  std::string hostIntegerType() { return has64Bits() ? valueType(ScalarType::I64) : valueType(ScalarType::I32, 2); }
  std::string memoryType(ScalarType type);
  /// A vector that need only be aligned as its elements are.
  std::string unalignedType(ScalarType type, int lanes);
  virtual std::string pointerType(AddressSpace space, const std::string& element);
  /// `NAN` or `INFINITY`, as a `float`.
  virtual Text notANumber();
  virtual Text infinity();

  /// Vectors. The lanes of a mask are 0 or -1.
  virtual Text pack(ScalarType type, std::span<const Text> lanes);
  virtual Text spread(ScalarType type, int lanes, const Text& scalar);
  virtual Text lane(const Text& vector, int lane);
  /// The mask's lanes are as wide as the values'.
  virtual Text choose(ScalarType type, int lanes, const Text& mask, const Text& whenTrue, const Text& whenFalse);
  virtual Text any(int lanes, const Text& mask);
  /// As a cast of each lane would.
  virtual Text convert(ScalarType to, int lanes, const Text& vector);

  /// Scalars and vectors. `reinterpret` keeps the bits.
  virtual Text reinterpret(ScalarType from, ScalarType to, int lanes, const Text& value);
  /// The language's function, if any, that rounds floats toward zero and saturates. It need not take NaN.
  virtual std::optional<std::string> saturation(ScalarType to, int lanes);
  /// `min` and `max` of any type; and of floats `%`, `isNaN` and every function.
  virtual Text builtin(Primitive primitive, ScalarType type, int lanes, std::span<const Text> operands);
  /// The name of the function that C's library calls `stem` for a `double`, for this type.
  virtual std::string libraryFunction(const std::string& stem, ScalarType type) const;
  /// Whether ours for `exp`, `sin` and `cos` of `f32` are faster than its own.
  virtual bool prefersOwnFunctions() const { return target_.floatMode != FloatMode::Fast; }

  /// `address` points to a `ushort`. `storeHalf` rounds a `float` or a `double`, and gives a statement.
  virtual Text loadHalf(AddressSpace space, const Text& address) = 0;
  virtual std::string storeHalf(ScalarType from, AddressSpace space, const Text& address, const Text& value) = 0;

  /// Relaxed atomic operations, which give the old value. `Add`, `Min`, `Max` and the bit operators on 32-bit integers
  /// are there, and `updateFloat` gives a statement, only where the device has them as one instruction.
  virtual std::optional<Text> update(Primitive primitive, ScalarType type, const Text& pointer, const Text& value) = 0;
  virtual std::optional<std::string> addToFloat(AddressSpace space, const Text& pointer, const Text& value);
  virtual Text compareAndSwap(ScalarType type, const Text& pointer, const Text& expected, const Text& desired) = 0;
  /// Of a `volatile uint` in global memory. `storeAtomically` gives a statement.
  virtual Text loadAtomically(const Text& pointer) = 0;
  virtual std::string storeAtomically(const Text& pointer, const Text& value) = 0;

  /// Of a `uint`, on NVIDIA's GPUs.
  virtual Text shuffle(const Text& word, const Text& item);
  virtual std::string barrier(const loops::Barrier& barrier) = 0;
  virtual std::string unrollPragma(int count);
  /// `name` is an array of the buffer's elements, local or private.
  virtual std::string declaration(const loops::Buffer& buffer, const std::string& name);
  virtual void print(const KernelFrame& frame) = 0;

 protected:
  virtual std::string qualifiers(Inlining inlining) const = 0;
  /// The name of a vector type, without defining it.
  static std::string nameOfType(ScalarType type, int lanes);
  /// What C's library calls the function, for a `double`.
  static std::string stemOf(Primitive primitive);
  /// The name of a function of `arity` vectors, with `body` over its parameters `x`, `y` and `z`.
  std::string vectorFunction(const std::string& stem, ScalarType type, int lanes, std::size_t arity,
                             const std::string& body);
  /// `HEAD(PARAMETERS)`, a parameter a line.
  static std::string signature(const std::string& head, std::span<const KernelParameter> parameters,
                               std::string_view restrict);

 private:
  const Target& target_;
  std::set<std::string> needed_;
  std::string preamble_;
};

std::unique_ptr<Dialect> openClDialect(const Target& target);
std::unique_ptr<Dialect> cDialect(const Target& target);
std::unique_ptr<Dialect> cudaDialect(const Target& target);

/// `pattern` for each of the first of `x`, `y` and `z`, with commas between.
std::string listOfParameters(std::string_view pattern, std::size_t count);

/// The signed, and the unsigned, integer as wide as a value of this type.
ScalarType maskTypeOf(ScalarType type);
ScalarType bitsTypeOf(ScalarType type);

}  // namespace rise::emit
