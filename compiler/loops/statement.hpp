// The loop IR. Each value is defined once, by one statement with one operation; all state lives in buffers.
// Indices are `Size`s over size variables and loop variables, so the range analysis applies to them as they are.
#pragma once

#include <array>
#include <utility>
#include <variant>

#include "core/condition.hpp"
#include "core/diagnostic.hpp"
#include "core/foreign.hpp"
#include "core/primitive.hpp"
#include "core/scalar.hpp"

namespace rise::loops {

/// A value that a statement defines.
struct Variable {
  Symbol symbol;
  ScalarType type = ScalarType::Bool;
  int lanes = 1;

  bool operator==(const Variable& other) const { return symbol == other.symbol; }
};

/// A `Size` is an `i64` and a `Condition` is a `bool`. A scalar beside a vector stands for each of its lanes.
using Operand = std::variant<Variable, Scalar, Size, Condition>;

ScalarType typeOf(const Operand& operand);
int lanesOf(const Operand& operand);
/// The operand as an index or as a condition on indices, where it is one or is a literal.
std::optional<Size> sizeOf(const Operand& operand);
std::optional<Condition> conditionOf(const Operand& operand);

/// A flat array of scalars.
struct Buffer {
  Symbol symbol;
  ScalarType type = ScalarType::Bool;
  Size length;
  AddressSpace space = AddressSpace::Global;
  /// The term that asked for it.
  Span span;
  /// For a table of constants, what the host fills it with before any kernel runs.
  std::shared_ptr<const std::vector<Scalar>> contents;
  /// An accumulator's elements are written again and again.
  bool isOverwritten = false;
};

/// One element of a buffer or, for a vector, the first of adjacent ones.
struct Address {
  Symbol buffer;
  Size index;
  /// Whether a vector here is known to start at a multiple of its own size.
  bool isAligned = false;
};

struct Statement;
using Block = std::vector<Statement>;

/// A scalar primitive, lane by lane.
struct Compute {
  Variable result;
  Primitive primitive;
  std::vector<Operand> operands;
  /// What `Primitive::Foreign` calls.
  ForeignPointer foreign;
};

/// The result, where all the operands are constants.
std::optional<Scalar> folded(const Compute& compute);

/// `condition ? whenTrue : whenFalse`, lane by lane.
struct Select {
  Variable result;
  Operand condition;
  Operand whenTrue;
  Operand whenFalse;
};

/// A vector from scalars.
struct Pack {
  Variable result;
  std::vector<Operand> lanes;
};

/// A scalar from a vector.
struct Extract {
  Variable result;
  Operand vector;
  int lane;
};

/// The value that another work-item of the same warp has: the one whose number is `item`, modulo 32.
struct Shuffle {
  Variable result;
  Operand value;
  Size item;
};

struct Load {
  Variable result;
  Address address;
};

struct Store {
  Address address;
  Operand value;
  int lanes = 1;
  bool bypassesCache = false;
};

enum class Atomic {
  Update,  ///< `body` computes `updated` from `old`, and may run many times
  Count,   ///< Adds one, and runs `body` with what was there as `old`
  Send,    ///< Leaves `updated` in words that were zero
  Await,   ///< Waits until something has been sent there, and runs `body` with it as `old`
};

/// How many 32-bit words a sent scalar takes.
inline int wordsToSend(ScalarType type) { return bytesOf(type) / 2; }

/// An access that may meet those of other work-items, as one step.
struct AtomicUpdate {
  Address address;
  Variable old;
  Block body;
  Operand updated;
  Atomic kind = Atomic::Update;
};

/// Makes an integer that the program computed into an index variable: itself where it lies in `0 .. length - 1`,
/// else 0. Where it lies outside and `reports` holds, the run fails with an error at `span`.
/// A vector makes a vector of indices. Only a `Load` may use that, as a polynomial in it, and then gathers its lanes.
struct BindIndex {
  Symbol index;
  Operand value;
  Size length;
  Operand reports;
  Span span;
  /// Whether the value is known to lie in range.
  bool isInside = false;
  /// What `ErrorRecord::check` says of it, once the checks are numbered.
  int check = 0;
};

/// A buffer that lives until the end of the block.
struct Allocate {
  Buffer buffer;
};

enum class LoopKind {
  Sequential,
  Unrolled,
  Vector,     ///< Over the lanes of a vector
  Parallel,   ///< Across threads, in whichever way is free
  Global,     ///< Across the work-items of one dimension
  WorkGroup,  ///< Across the work-groups of one dimension
  Local,      ///< Across the work-items of one dimension of a work-group
};

inline bool isParallel(LoopKind kind) { return kind >= LoopKind::Parallel; }

/// Whether an iteration may read what an earlier one wrote.
enum class Iterations { Independent, Dependent };

using WorkGroupSize = std::array<std::int64_t, 3>;

/// `for (index = begin; index < end; ++index) body`
struct Loop {
  Symbol index;
  Size begin;
  Size end;
  LoopKind kind = LoopKind::Sequential;
  Iterations iterations = Iterations::Independent;
  int dimension = 0;
  /// How many iterations of a sequential loop to lay out in a row.
  int unrolling = 1;
  /// What the program asks of the kernel that holds this loop.
  std::optional<WorkGroupSize> workGroupSize;
  Span span;
  Block body;
};

/// A value that comes from whichever side of a branch ran.
struct Merge {
  Variable result;
  Operand whenTrue;
  Operand whenFalse;
};

struct Branch {
  Operand condition;
  Block whenTrue;
  Block whenFalse;
  std::vector<Merge> merges;
};

/// Waits for the work-group, and makes its writes to these spaces visible to it.
struct Barrier {
  bool local = false;
  bool global = false;
};

/// Exchanges the contents of two buffers of one type and length. Only the host does so.
struct Swap {
  Symbol first;
  Symbol second;
};

/// Runs `Plan::kernels[kernel]`. Only the host does so.
struct Launch {
  std::size_t kernel;
};

using StatementKinds = std::variant<Compute, Select, Pack, Extract, Shuffle, Load, Store, AtomicUpdate, BindIndex,
                                    Allocate, Loop, Branch, Barrier, Swap, Launch>;

struct Statement : StatementKinds {
  using StatementKinds::variant;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(this);
  }
  template <class Kind>
  Kind* as() {
    return std::get_if<Kind>(this);
  }
};

}  // namespace rise::loops
