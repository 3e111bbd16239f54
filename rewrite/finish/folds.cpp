// Sequential forms of `reduce` and `scan`. The rounding error of a sequential float sum grows with its length, so a
// long one is cut into whole blocks and a remainder, and the blocks' totals are combined in their turn.
#include <algorithm>

#include "rewrite/finish/steps.hpp"
#include "rewrite/finish/traits.hpp"
#include "types/builder.hpp"

namespace rise::plain {
namespace {

using enum Primitive;

/// Up to this many blocks' worth of elements go from left to right.
constexpr std::int64_t fewestBlocks = 4;

/// Nothing where the order of combining makes no difference.
std::optional<std::int64_t> blockLength(const Term& op, const Type& type) {
  if (!op.contains(Add) && !op.contains(Sub) && !op.contains(Mul) && !op.contains(Fma)) return std::nullopt;
  const auto leaves = leavesOf(type);
  if (std::ranges::any_of(leaves, [](const Leaf& leaf) { return leaf.type == ScalarType::F16; })) return 32;
  if (std::ranges::any_of(leaves, [](const Leaf& leaf) { return isFloat(leaf.type); })) return 256;
  return std::nullopt;
}

/// One `reduce` or `scan`. Each takes how many more times its data may be cut into blocks.
struct Fold {
  Term op;
  Span span;
  std::int64_t block;
  Scope scope;
  const Facts& facts;

  Term reduced(const Term& init, const Term& xs, int cuts) const {
    if (!isCut(xs, cuts)) return build::call(ReduceSeq, {op, init, xs}, span);
    return build::let("xs", xs, [&](const Term& all) {
      const Term whole = reduced(init, totals(blocks(all)), cuts - 1);
      return hasRemainder(all) ? reduced(whole, remainder(all), 0) : whole;
    });
  }

  Term scanned(const Term& init, const Term& xs, int cuts) const {
    if (!isCut(xs, cuts)) return build::call(ScanSeq, {op, init, xs}, span);
    return build::let("xs", xs, [&](const Term& all) {
      return build::let("init", init, [&](const Term& first) {
        const Term later = scanned(first, totals(blocks(all)), cuts - 1);
        const Term starts = build::call(Concat, {Term::array(first.type(), {first}, span), later}, span);
        return build::let("starts", starts, [&](const Term& shared) { return scannedFrom(shared, all); });
      });
    });
  }

  /// `starts` holds what precedes each whole block, and then what precedes the remainder.
  Term scannedFrom(const Term& starts, const Term& xs) const {
    const Size count = xs.type().length() / block;
    const Term pairs = build::call(Zip, {build::call(Take, {count}, {starts}, span), blocks(xs)}, span);
    const Term rows =
        build::map(pairs, [&](const Term& pair) { return scanned(build::fst(pair), build::snd(pair), 0); });
    Term whole = build::call(Join, {rows}, span);
    if (!hasRemainder(xs)) return whole;
    const Term rest = scanned(build::index(starts, build::integer(count), span), remainder(xs), 0);
    return build::call(Concat, {whole, rest}, span);
  }

  bool isCut(const Term& xs, int cuts) const {
    return cuts > 0 && !facts.proves(atMost(xs.type().length(), fewestBlocks * block));
  }
  Size wholeLength(const Term& xs) const { return xs.type().length() / block * block; }
  bool hasRemainder(const Term& xs) const { return wholeLength(xs) != xs.type().length(); }
  Term remainder(const Term& xs) const { return build::call(Drop, {wholeLength(xs)}, {xs}, span); }

  Term blocks(const Term& xs) const {
    const Term whole = hasRemainder(xs) ? build::call(Take, {wholeLength(xs)}, {xs}, span) : xs;
    return build::call(Split, {block}, {whole}, span);
  }

  Term totals(const Term& rows) const {
    Term sums = build::map(rows, [&](const Term& row) { return build::call(Reduce1, {op, row}, span); });
    return scope == Scope::Host ? build::call(ToGlobal, {sums}, span) : sums;
  }
};

class Sequencer {
 public:
  Sequencer(const Term& root, const Facts& facts, FloatMode floatMode)
      : survey_(root), facts_(facts), floatMode_(floatMode) {}

  Term visit(const Term& term, Scope scope) {
    if (!term.contains(Reduce) && !term.contains(Scan)) return term;
    Term inner = mapParts(term, scope, [this](const Term& part, Scope own) { return visit(part, own); });
    const Call call = callOf(inner);
    if (call.saturated() != Reduce && call.saturated() != Scan) return inner;

    const Term& op = call.arguments[0];
    const Term& init = call.arguments[1];
    const Term& xs = call.arguments[2];
    const auto block = blockLength(op, init.type());
    // A stream is consumed by one loop, and an operator with parallel maps says where its one accumulator lives.
    const bool regroups =
        block && floatMode_ != FloatMode::Strict && !survey_.of(term.argument()).isStream && !containsParallelMap(op);
    // Each cut copies the code that makes the elements, which multiplies in nested reductions.
    const bool cutsTwice = scope == Scope::Host || xs.type().length().constant();
    const int cuts = regroups ? 1 + static_cast<int>(cutsTwice) : 0;
    const Fold fold{op, term.span(), block.value_or(1), scope, facts_};
    return call.saturated() == Reduce ? fold.reduced(init, xs, cuts) : fold.scanned(init, xs, cuts);
  }

 private:
  Survey survey_;
  const Facts& facts_;
  FloatMode floatMode_;
};

}  // namespace

Term sequenceFolds(const Term& term, const Facts& facts, FloatMode floatMode) {
  return Sequencer(term, facts, floatMode).visit(term, Scope::Host);
}

}  // namespace rise::plain
