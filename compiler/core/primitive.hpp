// The one table of primitives: name, signature, requirement and, for a layout, its index map.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/size.hpp"

namespace rise {

// clang-format off
enum class Primitive {
  Add, Sub, Mul, Div, Rem, Neg, Min, Max, Abs,
  Sqrt, Rsqrt, Exp, Log, Pow, Sin, Cos, Tan, Tanh, Floor, Ceil, Round, Fma, IsNaN,
  BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, Not, Cast, Foreign,

  Split, Join, Transpose, Reverse, Slide, Take, Drop, PadClamp, PadCst,
  Zip, Unzip, Concat, Index, Gather, Scatter, Generate,
  Map, Reduce, Scan, ReduceSeq, ScanSeq, ReduceByIndex, Iterate,

  MapSeq, MapSeqUnroll, MapPar, MapGlobal, MapWorkGroup, MapLocal, ReduceSeqUnroll, Reduce1, UpdateByIndex,
  ScanTiles, WithLocalSize, ToGlobal, ToLocal, ToPrivate,
  AsVector, AsScalar, VectorFromScalar, MapLanes, PadEmpty, Peek,
  CircularBuffer, RotateValues, MapStream, IterateStream,
};
// clang-format on

enum class AddressSpace { Global, Local, Private };
std::string_view nameOf(AddressSpace space);

enum class Level {
  Scalar,  ///< On scalars, and lane by lane on vectors
  High,    ///< Says what to compute
  Low,     ///< Also says how
};

/// The scalar types that a scalar primitive's `t` may be, or be a vector of.
enum class Operands { Any, Number, Float, Integer, Bool };

/// Where the elements of a layout primitive's result lie in its last argument.
struct Layout {
  /// How many outer dimensions of the result, and of the source, take part.
  int resultRank;
  int sourceRank;
  /// The source's index for the result's `index`, given the primitive's sizes and the source's outer lengths.
  /// For `padCst` and `padEmpty` it lies outside the source where the element is padding.
  using Map = std::vector<Size> (*)(std::span<const Size> sizes, std::span<const Size> lengths,
                                    std::span<const Size> index);
  Map source;
  /// The other way round, where no element is repeated or made up, and null otherwise.
  /// For `take` and `drop` it lies outside the result where the element is cut off.
  Map result;
};

struct PrimitiveInfo {
  Primitive primitive;
  /// What users call it. Operators, indexing and casts have syntax instead, and a name that is no identifier.
  std::string_view name;
  Level level;
  /// As after `def NAME`. Each parameter's sizes are plain variables, so a result's type follows from the arguments'.
  /// The `space` and `nat` parameters come first and are part of the primitive's term, not arguments of it.
  std::string_view signature;
  /// A condition on the signature's sizes, or nothing.
  std::string_view requirement = {};
  Operands operands = Operands::Any;
  std::optional<Layout> layout = {};
};

std::span<const PrimitiveInfo> primitives();
const PrimitiveInfo& infoOf(Primitive primitive);
/// How many arguments it takes, its space and sizes not counted.
int arityOf(Primitive primitive);
/// `map` or one of its low-level forms over an array: `(f, xs)`.
bool isMap(Primitive primitive);
/// `mapPar`, `mapGlobal`, `mapWorkGroup` or `mapLocal`.
bool isParallelMap(Primitive primitive);
/// The space that `toGlobal`, `toLocal` or `toPrivate` stores in.
std::optional<AddressSpace> storedSpace(Primitive primitive);

}  // namespace rise
