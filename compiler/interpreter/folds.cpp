#include "interpreter/folds.hpp"

#include <bit>

namespace rise::interpreter {
namespace {

/// So many elements are combined from left to right.
constexpr std::int64_t runLength = 32;

Value leftToRight(const Value& op, Value total, const Value& xs, std::int64_t begin, std::int64_t end) {
  for (auto index = begin; index < end; ++index) total = op(std::move(total), xs[index]);
  return total;
}

Value balanced(const Value& op, const Value& xs, std::int64_t begin, std::int64_t end) {
  if (end - begin <= runLength) return leftToRight(op, xs[begin], xs, begin + 1, end);
  const auto middle = begin + (end - begin) / 2;
  Value left = balanced(op, xs, begin, middle);
  return op(std::move(left), balanced(op, xs, middle, end));
}

/// The runs that a scan has passed, kept as a binary counter keeps its digits: in groups of 2^k runs, longest first.
class PassedRuns {
 public:
  PassedRuns(Value op, Value init) : op_(std::move(op)), init_(std::move(init)) {}

  /// `init` and all of them.
  const Value& total() const { return groups_.empty() ? init_ : groups_.back().withEarlier; }

  void add(Value run) {
    for (int carries = std::countr_one(count_++); carries > 0; --carries) {
      run = op_(groups_.back().alone, run);
      groups_.pop_back();
    }
    groups_.push_back({run, op_(total(), run)});
  }

 private:
  struct Group {
    Value alone;
    Value withEarlier;
  };

  Value op_;
  Value init_;
  std::uint64_t count_ = 0;
  std::vector<Group> groups_;
};

}  // namespace

Value reduced(const Value& op, const Value& init, const Value& xs, std::int64_t begin, std::int64_t end,
              Grouping grouping) {
  checkLoopLength(end - begin);
  if (grouping == Grouping::LeftToRight || end - begin <= runLength) return leftToRight(op, init, xs, begin, end);
  return op(init, balanced(op, xs, begin, end));
}

Value scanned(const Value& op, const Value& init, const Value& xs, const Shape& shape, Grouping grouping,
              Memory& memory) {
  Value running = init;
  if (grouping == Grouping::LeftToRight || shape.length <= runLength) {
    return memory.store(shape, [&](std::int64_t index) { return running = op(running, xs[index]); });
  }
  PassedRuns passed(op, init);
  return memory.store(shape, [&](std::int64_t index) {
    const bool startsRun = index % runLength == 0;
    if (startsRun && index > 0) passed.add(running);
    running = startsRun ? xs[index] : op(running, xs[index]);
    return op(passed.total(), running);
  });
}

}  // namespace rise::interpreter
