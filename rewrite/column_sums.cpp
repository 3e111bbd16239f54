// The rotation of "Towards a Domain-Extensible Compiler" (Koehler and Steuwer, CGO 2021), for loops that read their
// rows by index, as the stencil strategies leave them. A filter is found as a sum of reads with constant weights,
// however it is spelled.
#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/support.hpp"
#include "rewrite/conditions.hpp"
#include "rewrite/properties.hpp"
#include "rewrite/separation.hpp"
#include "types/builder.hpp"

namespace rise {
namespace {

/// `array[position + offset]`, where the position moves with the loop's index.
struct Row {
  Term array;
  Term position;

  bool operator==(const Row& other) const = default;
};

/// A sum of reads: the weight of each row, by its number, at each offset.
struct Filter {
  std::vector<Row> rows;
  std::map<std::pair<std::size_t, std::int64_t>, Scalar> weights;
};

Scalar times(const Scalar& left, const Scalar& right) {
  return compute(Primitive::Mul, std::array{left, right}, left.type());
}

Term weightedSum(const std::vector<Scalar>& weights, const std::function<Term(std::size_t)>& value, const Span& span) {
  Term sum;
  for (std::size_t at = 0; at < weights.size(); ++at) {
    const bool subtracts = sum && weights[at] == Scalar::ofInteger(weights[at].type(), -1);
    const bool isUnit = subtracts || weights[at] == Scalar::ofInteger(weights[at].type(), 1);
    const Term part =
        isUnit ? value(at) : build::call(Primitive::Mul, {Term::literal(weights[at], span), value(at)}, span);
    sum = sum ? build::call(subtracts ? Primitive::Sub : Primitive::Add, {sum, part}, span) : part;
  }
  return sum;
}

/// Replaces each separable filter in a loop's body by a weighted sum of the sums of its columns.
class Separator {
 public:
  /// A variable that stands for the sum of one filter's column, this far past its first.
  struct Use {
    Symbol variable;
    int filter;
    std::int64_t distance;
  };

  Separator(const Term& function, const Size& length, const Facts& facts)
      : index_(function.symbol()), length_(length), facts_(facts) {}

  Term separated(const Term& term) {
    if (!term.uses(index_) && std::ranges::none_of(lets_, [&](const auto& let) { return term.uses(let.first); }))
      return term;
    if (term.is(TermKind::Let)) {
      inner_.insert(term.symbol());
      const Term bound = separated(term.bound());
      if (bound.identity() == term.bound().identity()) lets_[term.symbol()] = bound;
      return term.withChildren({bound, separated(term.body())});
    }
    if (term.is(TermKind::Lambda) || term.is(TermKind::If)) return term;
    if (Filter filter;
        term.type().is(TypeKind::Scalar) && read(term, Scalar::ofInteger(term.type().scalar(), 1), filter)) {
      if (Term sum = fromColumns(filter, term.span())) return sum;
    }
    return term.withChildren(mapped(term.children(), [&](const Term& child) { return separated(child); }));
  }

  /// For each filter, the sum of its first column.
  std::vector<Term> sums;
  std::vector<Use> uses;

 private:
  const Term& resolved(const Term& term) const {
    const auto let = term.is(TermKind::Variable) ? lets_.find(term.symbol()) : lets_.end();
    return let != lets_.end() ? resolved(let->second) : term;
  }

  bool isInvariant(const Term& term) const {
    return !term.uses(index_) && std::ranges::none_of(inner_, [&](const Symbol& each) { return term.uses(each); });
  }

  bool movesWithIndex(const Term& position) const {
    if (position.is(TermKind::Variable)) return position.symbol() == index_;
    if (calledPrimitive(position) != Primitive::Add) return false;
    const std::vector<Term> sides = partsOf(position);
    return (isInvariant(sides[0]) && movesWithIndex(sides[1])) || (movesWithIndex(sides[0]) && isInvariant(sides[1]));
  }

  /// Adds the term times `weight` to the filter, where it is a sum of reads. A read that comes twice ends the search.
  bool read(const Term& written, const Scalar& weight, Filter& filter) const {
    using enum Primitive;
    const Term& term = resolved(written);
    const auto primitive = calledPrimitive(term);
    const std::vector<Term> parts = primitive ? partsOf(term) : std::vector<Term>();
    const Scalar negated = times(weight, Scalar::ofInteger(weight.type(), -1));
    if (primitive == Add || primitive == Sub) {
      return read(parts[0], weight, filter) && read(parts[1], primitive == Add ? weight : negated, filter);
    }
    if (primitive == Neg) return read(parts[0], negated, filter);
    if (primitive == Mul) {
      const std::size_t constant = parts[0].is(TermKind::Literal) ? 0 : 1;
      return parts[constant].is(TermKind::Literal) &&
             read(parts[1 - constant], times(weight, parts[constant].value()), filter);
    }
    return (primitive == Index || primitive == Peek) && readElement(*primitive, parts, weight, filter);
  }

  bool readElement(Primitive primitive, const std::vector<Term>& parts, const Scalar& weight, Filter& filter) const {
    constexpr std::int64_t farthest = 64;
    Row row{parts[0], resolved(parts[1])};
    std::int64_t offset = 0;
    if (calledPrimitive(row.position) == Primitive::Add && row.position.argument().is(TermKind::Literal)) {
      offset = row.position.argument().value().integer();
      row.position = Term(resolved(row.position.function().argument()));
    }
    if (offset < 0 || offset > farthest || !isInvariant(row.array) || !movesWithIndex(row.position)) return false;
    if (!cannotFail(row.array) && !facts_.proves(atLeast(length_, 1))) return false;
    // The sums are read with `peek`, which must not take the place of a check that could fail.
    const bool staysInside =
        row.position.is(TermKind::Variable) && facts_.proves(atMost(length_ + offset, row.array.type().length()));
    if (primitive == Primitive::Index && !staysInside) return false;
    auto known = std::ranges::find(filter.rows, row);
    if (known == filter.rows.end()) known = filter.rows.insert(known, row);
    return filter.weights.emplace(std::pair(known - filter.rows.begin(), offset), weight).second;
  }

  /// No term where the filter is no outer product of two rows or more and two columns or more.
  Term fromColumns(const Filter& filter, const Span& span) {
    std::set<std::int64_t> distinct;
    for (const auto& entry : filter.weights) distinct.insert(entry.first.second);
    const std::vector<std::int64_t> offsets(distinct.begin(), distinct.end());
    if (filter.rows.size() < 2 || offsets.size() < 2 || filter.weights.size() != filter.rows.size() * offsets.size())
      return {};
    const auto factors =
        outerFactors(mapped(filter.weights, [](const auto& entry) { return entry.second; }), offsets.size());
    if (!factors) return {};

    const auto shifted = [&](const Term& position, std::int64_t offset) {
      return offset == 0 ? position : build::call(Primitive::Add, {position, build::integer(offset, span)}, span);
    };
    const auto element = [&](std::size_t row) {
      return build::call(Primitive::Peek, {filter.rows[row].array, shifted(filter.rows[row].position, offsets.front())},
                         span);
    };
    sums.push_back(weightedSum(factors->vertical, element, span));
    const auto column = [&](std::size_t at) {
      uses.push_back({Symbol::fresh("column"), static_cast<int>(sums.size()) - 1, offsets[at] - offsets.front()});
      return Term::variable(uses.back().variable, sums.back().type(), span);
    };
    return weightedSum(factors->horizontal, column, span);
  }

  Symbol index_;
  Size length_;
  const Facts& facts_;
  std::map<Symbol, Term> lets_;
  std::set<Symbol> inner_;
};

Term iotaVectors(const Size& length, const Size& lanes, const Span& span) {
  return build::call(Primitive::AsVector, {lanes}, {build::generate(length, std::identity(), span)}, span);
}

/// The vector that begins this many lanes into a window of vectors.
Term shiftedVector(const Term& window, std::int64_t distance, const Span& span) {
  using enum Primitive;
  const Size& lanes = window.type().element().length();
  if (distance % lanes == 0) return build::index(window, build::integer(distance / lanes, span), span);
  const Term rest = build::call(Drop, {distance}, {build::call(AsScalar, {window}, span)}, span);
  // Lane by lane it becomes a shuffle of registers. Read as a whole, it would wait for both vectors to reach memory.
  const Term copy = build::map(build::call(Take, {lanes}, {rest}, span), std::identity(), MapSeqUnroll);
  const Term vectors = build::call(AsVector, {lanes}, {build::call(ToPrivate, {copy}, span)}, span);
  return build::index(vectors, build::integer(0, span), span);
}

/// The `f` of `iota(n) |> asVector(k) |> mapSeq(mapLanes(f))`, or no term.
Term laneFunctionOf(const Term& term, const Place& place) {
  using enum Primitive;
  if (calledPrimitive(term) != Map && calledPrimitive(term) != MapSeq) return {};
  const Term indices = seenThrough(term.argument(), place);
  const Term& perVector = term.function().argument();
  const Term& lanes = perVector.body();
  const bool fits = calledPrimitive(indices) == AsVector && isIota(seenThrough(indices.argument(), place)) &&
                    indices.type().element().length().constant() && calledPrimitive(lanes) == MapLanes &&
                    lanes.argument() == Term::variable(perVector.symbol(), indices.type().element()) &&
                    !lanes.function().uses(perVector.symbol());
  return fits ? lanes.function().argument() : Term();
}

}  // namespace

Outcome rotateColumnSums(const Term& term, const Place& place, const KeptNames& kept, const Target& target) {
  using enum Primitive;
  using enum Failure::Closeness;
  const Term function = laneFunctionOf(term, place);
  if (!function) return refusal(Mismatch, term, "it needs the form `iota(n) |> asVector(k) |> mapSeq(mapLanes(f))`");
  const Span& span = term.span();
  const Term& indices = term.argument();
  const Size& lanes = indices.type().element().length();
  const Size length = indices.type().length() * lanes;
  Separator separator(function, length, place.facts());
  const Term body = separator.separated(function.body());
  const std::vector<Term>& sums = separator.sums;
  if (sums.empty()) return refusal(Blocked, term, "its function has no filter whose weights are an outer product");
  const Term column = sums.size() == 1 ? sums.front() : Term::tuple(sums, span);
  if (!mayRegroup(column.type(), target)) return refusal(Blocked, term, "it would regroup a sum of floats");

  const Size ahead = divideUp(std::ranges::max(separator.uses, {}, &Separator::Use::distance).distance, lanes);
  const auto load = [&](const Term& xs) {
    return build::call(MapLanes, {Term::lambda(function.symbol(), ScalarType::I64, column, span), xs}, span);
  };
  // A stream has one window at least.
  const Size streamed = place.facts().simplify(max(length, lanes));
  Term stream = build::call(
      RotateValues, {ahead + 1},
      {build::lambda("xs", indices.type().element(), load, span), iotaVectors(streamed + ahead * lanes, lanes, span)},
      span);
  if (streamed != length) stream = build::call(Take, {indices.type().length()}, {stream}, span);
  const auto step = [&](const Term& pair) {
    std::vector<Term> vectors = mapped(separator.uses, [&](const Separator::Use& use) {
      const auto own = [&](const Term& all) { return Term::project(use.filter, all, span); };
      return shiftedVector(sums.size() == 1 ? build::fst(pair) : build::map(build::fst(pair), own), use.distance, span);
    });
    vectors.push_back(build::snd(pair));
    const Term operands = Term::tuple(std::move(vectors), span);
    const auto inLane = [&](const Term& scalars) {
      std::map<Symbol, Term> values;
      const auto take = [&](const Symbol& variable) {
        values.emplace(variable, Term::project(static_cast<int>(values.size()), scalars, span));
      };
      for (const Separator::Use& use : separator.uses) take(use.variable);
      take(function.symbol());
      return substitute(body, values);
    };
    return build::call(MapLanes, {build::lambda("sum", build::laneType(operands.type()), inLane, span), operands},
                       span);
  };
  const Term steps = build::call(Zip, {stream, indices}, span);
  return {normalise(
      build::call(IterateStream, {build::lambda("step", steps.type().element(), step, span), steps}, span), kept)};
}

}  // namespace rise
