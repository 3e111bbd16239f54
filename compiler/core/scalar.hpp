// The scalar types, and one value of any of them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rise {

enum class ScalarType { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64 };

inline constexpr std::array scalarTypes = {ScalarType::Bool, ScalarType::I8,  ScalarType::I16, ScalarType::I32,
                                           ScalarType::I64,  ScalarType::U8,  ScalarType::U16, ScalarType::U32,
                                           ScalarType::U64,  ScalarType::F16, ScalarType::F32, ScalarType::F64};

std::string_view nameOf(ScalarType type);
std::optional<ScalarType> scalarTypeNamed(std::string_view name);
/// In memory; a `bool` is one byte, 0 or 1.
int bytesOf(ScalarType type);
inline bool isFloat(ScalarType type) { return type >= ScalarType::F16; }
inline bool isInteger(ScalarType type) { return type != ScalarType::Bool && !isFloat(type); }
inline bool isSigned(ScalarType type) { return type >= ScalarType::I8 && type <= ScalarType::I64; }
/// Atomic operations need at least 32 bits: the type itself, or a 32-bit one that holds all its values.
ScalarType atomicType(ScalarType type);

class Scalar {
 public:
  /// Converts as RISE's casts do: integers wrap, and a float saturates into an integer, NaN giving 0.
  static Scalar ofInteger(ScalarType type, std::int64_t value);
  static Scalar ofFloat(ScalarType type, double value);
  static Scalar ofBool(bool value) { return ofInteger(ScalarType::Bool, value ? 1 : 0); }
  /// Minus infinity and infinity for floats.
  static Scalar lowest(ScalarType type);
  static Scalar highest(ScalarType type);
  /// From and to `bytesOf(type)` bytes in the host's order.
  static Scalar load(ScalarType type, const std::byte* from);
  void store(std::byte* to) const;

  ScalarType type() const { return type_; }
  /// Of an integer or a `bool`. A `u64` from 2^63 up comes out negative.
  std::int64_t integer() const { return static_cast<std::int64_t>(bits_); }
  /// Of any type.
  double real() const;
  Scalar castTo(ScalarType type) const;

  /// The same type and the same bits, so NaN equals itself and the zeros differ.
  bool operator==(const Scalar& other) const = default;
  std::size_t hash() const { return bits_ + static_cast<std::size_t>(type_); }

 private:
  Scalar(ScalarType type, std::uint64_t bits) : type_(type), bits_(bits) {}

  ScalarType type_;
  /// An integer extended to 64 bits, or a float's value as the bits of a double.
  std::uint64_t bits_;
};

/// The shortest text that reads back to the same value, with no suffix: `-3`, `2.0`, `1e-07`, `inf`, `nan`, `true`.
std::string toString(const Scalar& value);

}  // namespace rise
