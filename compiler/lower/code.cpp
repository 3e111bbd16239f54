#include "lower/code.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/index_arithmetic.hpp"
#include "core/support.hpp"

namespace rise::lowering {
namespace {

using loops::LoopKind;
using loops::Variable;

Variable temporary(ScalarType type) { return {Symbol::fresh("t"), type}; }

/// Whether `i64` arithmetic gives this value without wrapping. Where sizes are not yet known it is taken on trust if it
/// looks like an index; `indexWidthFor` refuses sizes that prove that wrong.
bool cannotWrap(const Size& size, const Facts& facts) {
  constexpr std::int64_t small = 1 << 24;
  const auto monomials = size.monomials();
  const auto isLinear = [](const Monomial& part) {
    return std::abs(part.coefficient) < small && part.factors.size() < 2;
  };
  if (std::ranges::all_of(monomials, isLinear) || (facts.lowest(size) && facts.highest(size))) return true;
  return std::ranges::all_of(monomials, [](const Monomial& part) {
    const bool hasPower = std::ranges::adjacent_find(part.factors, {}, [](const AtomPointer& atom) {
                            return Size(atom);
                          }) != part.factors.end();
    return std::abs(part.coefficient) < small && !hasPower;
  });
}

const char* indexName(std::size_t depth, LoopKind kind) {
  constexpr std::array names = {"i", "j", "k", "l"};
  return kind == LoopKind::Vector ? "lane" : names[depth % names.size()];
}

}  // namespace

Code::Code(const Facts& facts, Undefined undefined, Unrolling unrolling)
    : undefined_(undefined), unrolling_(unrolling) {
  point_.facts = facts;
}

void Code::add(loops::Statement statement) {
  constexpr std::size_t mostStatements = 2'000'000;
  if (++statements_ > mostStatements) {
    throw Diagnostic(Fault::Limit, {},
                     fmt::format("the kernels are too large: the limit is {} statements", mostStatements),
                     {"unroll less, or store arrays that are read more than once"});
  }
  point_.draft->insert(point_.before, std::move(statement));
}

Code::Point Code::mark() {
  Point marked = point_;
  marked.before = point_.draft->insert(point_.before, std::nullopt);
  return marked;
}

void Code::at(const Point& point, const Action& action) {
  Point saved = std::exchange(point_, point);
  action();
  point_ = std::move(saved);
}

void Code::with(const std::function<void(Point&)>& change, const Action& action) {
  Point changed = point_;
  change(changed);
  at(changed, action);
}

loops::Block Code::block(const Action& action) {
  const auto draft = std::make_shared<Point::Draft>();
  const auto enter = [&](Point& point) {
    point.draft = draft;
    point.before = draft->end();
  };
  with(enter, action);
  loops::Block statements;
  for (auto& statement : *draft) {
    if (statement) statements.push_back(std::move(*statement));
  }
  return statements;
}

bool Code::canUnroll(const Size& length) const {
  constexpr std::int64_t mostCopies = 4096;
  return unrolling_ == Unrolling::WrittenOut && length.constant() && length.offset() <= mostCopies / point_.copies;
}

void Code::loop(const Size& length, Schedule schedule, loops::Iterations iterations, const Span& span,
                const std::function<void(const Size&)>& body, int unrolling) {
  const Size end = facts().simplify(length);
  if (facts().proves(atMost(end, 0))) return;
  if (schedule.kind == LoopKind::Unrolled && canUnroll(end)) {
    const auto enter = [&](Point& point) {
      point.copies *= end.offset();
      point.loops.push_back({{}, schedule});
    };
    for (std::int64_t index = 0; index < end.offset(); ++index) with(enter, [&] { body(index); });
    return;
  }
  if (schedule.kind == LoopKind::Unrolled && unrolling_ == Unrolling::WrittenOut) schedule.kind = LoopKind::Sequential;
  loops::Loop made{.index = Symbol::fresh(indexName(point_.loops.size(), schedule.kind)),
                   .end = end,
                   .kind = schedule.kind,
                   .iterations = iterations,
                   .dimension = schedule.dimension,
                   .unrolling = unrolling,
                   .workGroupSize = point_.workGroupSize,
                   .span = span};
  const auto enter = [&](Point& point) {
    point.facts = point.facts.withIndex(made.index, end);
    point.loops.push_back({made.index, schedule});
    point.onHost = false;
  };
  with(enter, [&] { made.body = block([&] { body(Size(made.index)); }); });
  add(std::move(made));
}

Operand Code::simplified(const Operand& condition) const {
  const auto known = loops::conditionOf(condition);
  return known ? facts().simplify(*known) : condition;
}

void Code::when(const Operand& condition, const Action& action) {
  const auto side = [&] {
    action();
    return std::vector<Value>();
  };
  branch(scalarValue(condition), side, [] { return std::vector<Value>(); });
}

std::vector<Value> Code::branch(const Value& condition, const Side& whenTrue, const Side& whenFalse) {
  loops::Branch made{.condition = simplified(condition.operand)};
  const auto known = loops::conditionOf(made.condition);
  const Operand defined = both(point_.defined, condition.defined);
  const auto run = [&](const Side& side, const Condition& holding) {
    std::vector<Value> results;
    const auto enter = [&](Point& point) {
      point.facts = point.facts.assuming(holding);
      point.defined = defined;
    };
    with(enter, [&] { results = side(); });
    for (Value& result : results) result.defined = both(result.defined, condition.defined);
    return results;
  };
  if (known && (known->isTrue() || known->isFalse())) return run(known->isTrue() ? whenTrue : whenFalse, {});

  std::vector<Value> results;
  std::vector<Value> others;
  made.whenTrue = block([&] { results = run(whenTrue, known.value_or(Condition())); });
  made.whenFalse = block([&] { others = run(whenFalse, known ? !*known : Condition()); });
  // An index bound inside a side is not in scope after it.
  const bool isFlat = made.whenTrue.empty() && made.whenFalse.empty();
  const auto merge = [&](const Operand& first, const Operand& second) -> Operand {
    if (first == second) return first;
    const auto firstKnown = loops::conditionOf(first);
    const auto secondKnown = loops::conditionOf(second);
    if (known && firstKnown && secondKnown && isFlat) return choose(*known, *firstKnown, *secondKnown);
    made.merges.push_back({temporary(loops::typeOf(first)), first, second});
    ranges_.note(made.merges.back());
    return made.merges.back().result;
  };
  for (std::size_t position = 0; position < results.size(); ++position) {
    const Operand operand = merge(results[position].operand, others[position].operand);
    results[position] = scalarValue(operand, merge(results[position].defined, others[position].defined));
  }
  if (!isFlat || !made.merges.empty()) add(std::move(made));
  return results;
}

Value Code::compute(Primitive primitive, std::span<const Value> operands, ScalarType result, ForeignPointer foreign) {
  Operand defined = Condition();
  for (const Value& operand : operands) defined = both(defined, operand.defined);
  const Value& first = operands.front();
  if (primitive == Primitive::Cast && first.type == result) return first;
  if (const auto known = loops::conditionOf(first.operand); known && primitive == Primitive::Not) {
    return scalarValue(!*known, defined);
  }
  const auto left = indexOf(first);
  const auto right = indexOf(operands.back());
  if (left && right && first.type == ScalarType::I64) {
    if (const auto condition = indexComparison(primitive, *left, *right)) return scalarValue(*condition, defined);
    const auto size = indexArithmetic(primitive, std::array{*left, *right}, facts());
    if (size && cannotWrap(*size, facts())) return scalarValue(*size, defined);
  }
  loops::Compute statement{temporary(result), primitive,
                           mapped(operands, [](const Value& value) { return value.operand; }), std::move(foreign)};
  if (const auto constant = loops::folded(statement)) return scalarValue(*constant, defined);
  Value value = scalarValue(statement.result, defined);
  ranges_.note(statement);
  add(std::move(statement));
  return value;
}

Operand Code::both(const Operand& left, const Operand& right) {
  const auto first = loops::conditionOf(left);
  const auto second = loops::conditionOf(right);
  if (first && first->isTrue()) return right;
  if ((second && second->isTrue()) || left == right) return left;
  if (first && second) return *first && *second;
  Variable result = temporary(ScalarType::Bool);
  add(loops::Select{result, left, right, Scalar::ofBool(false)});
  return result;
}

Operand Code::isWithin(const Value& index, const Size& length) {
  if (const auto known = indexOf(index)) {
    const auto bound = known->variable() ? boundIndices_.find(*known->variable()) : boundIndices_.end();
    return facts().simplify(bound != boundIndices_.end() && bound->second == length ? atLeast(length, 1)
                                                                                    : within(*known, length));
  }
  if (ranges_.provesWithin(index.operand, length, facts())) return Condition();
  // A negative index becomes a huge one.
  const bool isNarrow = bytesOf(loops::typeOf(index.operand)) <= 4 && facts().proves(atMost(length, INT32_MAX));
  const ScalarType bits = isNarrow ? ScalarType::U32 : ScalarType::U64;
  const auto widened = [&](const Value& value) { return compute(Primitive::Cast, std::array{value}, bits); };
  return compute(Primitive::Less, std::array{widened(index), widened(scalarValue(length))}, ScalarType::Bool).operand;
}

Size Code::bindIndex(const Value& index, const Size& length, const std::optional<Span>& checkedAt) {
  const bool isInside = !indexOf(index) && ranges_.provesWithin(index.operand, length, facts());
  const bool isChecked = checkedAt && !isInside;
  hasCheck_ = hasCheck_ || isChecked;
  const Symbol symbol = Symbol::fresh("index");
  const Operand reports = isChecked ? both(point_.defined, index.defined) : Condition::constant(false);
  add(loops::BindIndex{symbol, index.operand, length, reports, checkedAt.value_or(Span()), isInside});
  boundIndices_.emplace(symbol, length);
  if (facts().proves(atLeast(length, 1))) point_.facts = facts().withIndex(symbol, length);
  return Size(symbol);
}

void Code::suggestName(const Operand& operand, const std::string& name) {
  if (const auto* variable = std::get_if<Variable>(&operand)) names_.emplace(variable->symbol, name);
}

Size Code::shorten(const Size& index, const Size& length) {
  constexpr std::size_t longest = 40;
  const Size simple = facts().simplify(index);
  return atomCount(simple) <= longest ? simple : bindIndex(scalarValue(simple), length, std::nullopt);
}

}  // namespace rise::lowering
