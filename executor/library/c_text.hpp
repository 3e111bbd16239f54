// Names, strings and sizes as the host's C.
#pragma once

#include <string>
#include <string_view>

#include "core/condition.hpp"
#include "core/scalar.hpp"

namespace rise::library {

/// A string literal with any bytes in it.
std::string stringLiteral(std::string_view text);

/// An `f16` is its bits.
std::string_view cType(ScalarType type);
/// An element of an initialiser of `bitsType`, which keeps every NaN and zero as it is.
std::string bitsLiteral(const Scalar& value);
std::string bitsType(ScalarType type);

/// In `int64_t`, with the functions of `runtime/library.h`.
std::string cText(const Size& size, const Namer& namer);
std::string cText(const Condition& condition, const Namer& namer);

/// Gathers the sizes that some code computes, to tell beforehand whether any step of that could overflow.
class Magnitude {
 public:
  void include(const Size& size);
  void include(const Condition& condition);
  /// An expression in `double` that none of them exceeds where no variable is negative; empty if they are constants.
  std::string text(const Namer& namer) const;

 private:
  /// The largest coefficient of each product of variables.
  std::map<std::multiset<Symbol>, std::int64_t> terms_;
};

}  // namespace rise::library
