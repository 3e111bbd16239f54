// The statements being written, the point at which the next one goes, and what is known there.
#pragma once

#include <list>

#include "core/facts.hpp"
#include "lower/ranges.hpp"
#include "lower/value.hpp"

namespace rise::lowering {

/// Whether scalars and buffers carry a flag for undefined elements. Only index checks read it.
enum class Undefined { Ignored, Tracked };

/// Whether an unrolled loop is written out, or stays a loop of that kind for someone to read.
enum class Unrolling { WrittenOut, Marked };

class Code {
 public:
  struct EnclosingLoop {
    Symbol index;
    Schedule schedule;
  };

  /// A point in a block that is still open. A lazy value keeps the point where it was made, to be stored there.
  struct Point {
    using Draft = std::list<std::optional<loops::Statement>>;
    std::shared_ptr<Draft> draft;
    Draft::iterator before;
    Facts facts;
    std::vector<EnclosingLoop> loops;
    /// Whether control got here by defined conditions alone.
    Operand defined = Condition();
    std::optional<loops::WorkGroupSize> workGroupSize;
    /// A parallel loop here would be a kernel of its own.
    bool onHost = true;
    /// How many times unrolling writes this point.
    std::int64_t copies = 1;
  };

  using Action = std::function<void()>;

  Code(const Facts& facts, Undefined undefined, Unrolling unrolling = Unrolling::WrittenOut);

  const Point& point() const { return point_; }
  const Facts& facts() const { return point_.facts; }
  bool tracksUndefined() const { return undefined_ == Undefined::Tracked; }
  /// Whether an index check, and an element that may be undefined, have both been written.
  bool mayCheckUndefined() const { return hasCheck_ && hasUndefined_; }

  void add(loops::Statement statement);
  /// The current point, such that what is added there later comes before what is added here later.
  Point mark();
  void at(const Point& point, const Action& action);
  /// Runs `action` here with changes to what is known.
  void with(const std::function<void(Point&)>& change, const Action& action);
  /// What `action` adds, kept apart.
  loops::Block block(const Action& action);

  /// Unrolls at once where the schedule asks for it and the length allows.
  void loop(const Size& length, Schedule schedule, loops::Iterations iterations, const Span& span,
            const std::function<void(const Size&)>& body, int unrolling = 1);
  bool canUnroll(const Size& length) const;
  void when(const Operand& condition, const Action& action);
  /// Each side gives the same number of scalars, and so does the branch.
  using Side = std::function<std::vector<Value>()>;
  std::vector<Value> branch(const Value& condition, const Side& whenTrue, const Side& whenFalse);

  /// Follows index arithmetic symbolically where it can.
  Value compute(Primitive primitive, std::span<const Value> operands, ScalarType result, ForeignPointer foreign = {});
  Operand both(const Operand& left, const Operand& right);
  /// Whether the integer lies in `0 .. length - 1`.
  Operand isWithin(const Value& index, const Size& length);
  /// The integer as an index, 0 where it lies outside. With a place, that is an error there.
  Size bindIndex(const Value& index, const Size& length, const std::optional<Span>& checkedAt);
  /// An index in `0 .. length - 1`, simplified, and given a name if it is still long.
  Size shorten(const Size& index, const Size& length);
  void noteUndefined() { hasUndefined_ = true; }

  /// Passes a user's name for a value on to the generated code.
  void suggestName(const Operand& operand, const std::string& name);
  const std::map<Symbol, std::string>& names() const { return names_; }

 private:
  Operand simplified(const Operand& condition) const;

  Point point_;
  Undefined undefined_;
  Unrolling unrolling_;
  Ranges ranges_;
  /// The length that each was bound for. The facts forget it at the end of a branch, even of one that was decided.
  std::unordered_map<Symbol, Size> boundIndices_;
  bool hasCheck_ = false;
  bool hasUndefined_ = false;
  std::size_t statements_ = 0;
  std::map<Symbol, std::string> names_;
};

}  // namespace rise::lowering
