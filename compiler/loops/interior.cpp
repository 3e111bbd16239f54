// Guards and clamps matter only near the edges of arrays. Each becomes a wish, that the guard holds or the clamp does
// nothing, and then a condition outside the loop under which the wish comes true for every inner iteration. The
// innermost loops get a copy for that case, and run the original only where it fails.
#include <algorithm>

#include "loops/passes.hpp"
#include "loops/walk.hpp"
#include "loops/work_items.hpp"

namespace rise::loops {
namespace {

bool isSequential(const Loop& loop) { return loop.kind == LoopKind::Sequential; }

/// Finds sizes over variables from outside a block whose being non-negative clears the block's guards and clamps.
class WishFinder {
 public:
  /// With a lane, only the wishes that differ between lanes count.
  WishFinder(const Plan& plan, std::set<Symbol> inner, Symbol lane)
      : plan_(plan), inner_(std::move(inner)), lane_(std::move(lane)) {}

  /// Those that can come true together under the facts `outside`.
  std::vector<Condition> find(const Block& block, const Facts& inside, Facts outside) {
    visit(block, inside);
    std::vector<Condition> possible;
    for (const auto& [base, offsets] : wishes_) {
      for (const std::int64_t offset : offsets) {
        const Condition wish = atLeast(base.withOffset(offset), 0);
        if (outside.proves(!wish)) continue;
        outside = outside.assuming(wish);
        possible.push_back(wish);
        break;
      }
    }
    return possible;
  }

 private:
  bool mentionsIndex(const Size& size) const {
    return anyVariable(size, [&](const Symbol& variable) { return std::ranges::count(plan_.sizes, variable) == 0; });
  }

  void wish(const Size& size, const Facts& facts) {
    if (lane_ && !mentions(size, lane_)) return;
    if (anyVariable(size, [&](const Symbol& variable) { return computed_.contains(variable); })) return;
    const auto least = facts.lowerBound(size, inner_);
    if (!least || !mentionsIndex(*least)) return;
    const Size normal = atLeast(*least, 0).size();
    auto same = std::ranges::find(wishes_, normal.withOffset(0), &decltype(wishes_)::value_type::first);
    if (same == wishes_.end()) same = wishes_.insert(same, {normal.withOffset(0), {}});
    same->second.insert(normal.offset());
  }

  /// The size as it is once its clamps do nothing.
  Size unclamped(const Size& size, const Facts& facts) {
    return replaceAtoms(size, [&](const AtomPointer& atom) {
      if (atom->kind == AtomKind::Variable) return Size(atom);
      Size index = unclamped(atom->left, facts);
      Size limit = unclamped(atom->right, facts);
      const bool isClamp =
          (atom->kind == AtomKind::Min || atom->kind == AtomKind::Max) && mentionsIndex(index) != mentionsIndex(limit);
      if (!isClamp) return combine(atom->kind, index, limit);
      if (mentionsIndex(limit)) std::swap(index, limit);
      wish(atom->kind == AtomKind::Min ? limit - index : index - limit, facts);
      return index;
    });
  }

  void wishFor(const Operand& operand, const Facts& facts) {
    const auto condition = conditionOf(operand);
    if (!condition) return;
    // An edge is a disjunction of cases, and the interior a conjunction of bounds.
    const Condition all = condition->kind() == Condition::Kind::Any ? !*condition : *condition;
    for (const Condition& part : all.isComparison() ? std::vector{all} : all.parts()) {
      if (part.kind() == Condition::Kind::NonNegative) wish(unclamped(part.size(), facts), facts);
    }
  }

  void visit(const Block& block, const Facts& facts) {
    for (const Statement& statement : block) {
      forEachSize(statement, [&](const Size& size) { unclamped(size, facts); });
      if (const auto* branch = statement.as<Branch>()) wishFor(branch->condition, facts);
      if (const auto* select = statement.as<Select>()) wishFor(select->condition, facts);
      if (const auto* bind = statement.as<BindIndex>()) computed_.insert(bind->index);
      const auto* loop = statement.as<Loop>();
      if (loop != nullptr) inner_.insert(loop->index);
      // A guard is no reason to think that it holds, so branches add no facts.
      for (const Block* inner : blocksOf(statement))
        visit(*inner, loop != nullptr ? factsInside(statement, *inner, facts) : facts);
    }
  }

  const Plan& plan_;
  std::set<Symbol> inner_;
  std::set<Symbol> computed_;
  Symbol lane_;
  /// For each size without its constant, the constants, strongest first.
  std::vector<std::pair<Size, std::set<std::int64_t>>> wishes_;
};

Condition allOf(const std::vector<Condition>& conditions) { return Condition::join(Condition::Kind::All, conditions); }

Block simplified(const Block& block, const Facts& facts) {
  Block copy = cloned(block);
  simplify(copy, facts);
  return copy;
}

class InteriorSeparator {
 public:
  InteriorSeparator(const Plan& plan, const Kernel& kernel)
      : plan_(plan), divergent_(divergentIndices(kernel)), across_(idOf(kernel, LoopKind::Global, 0).variable()) {}

  void run(Block& block, const Facts& facts) {
    rebuild(block, [&](Statement& statement, Block& out) {
      const bool mayCopy = plan_.target.takesBarriersInBranches() || !contains<Barrier>(alone(statement));
      const auto* loop = mayCopy ? statement.as<Loop>() : nullptr;
      if (loop != nullptr && !anyLoop(loop->body, isSequential) && isSequential(*loop))
        return append(out, split(statement, facts));
      if (loop != nullptr && loop->kind == LoopKind::Vector) return addVector(statement, facts, Edge::Common, out);
      for (Block* inner : blocksOf(statement)) run(*inner, factsInside(statement, *inner, facts));
      out.push_back(std::move(statement));
    });
  }

 private:
  /// A common edge tests each vector for itself; a rare one just goes lane by lane.
  enum class Edge { Common, Rare };

  /// Work-items that meet at a barrier must agree on which copy they run.
  std::set<Symbol> unusable(const Block& block) const {
    return contains<Barrier>(block) ? divergent_ : std::set<Symbol>();
  }

  void addVector(Statement& statement, const Facts& facts, Edge edge, Block& out) const {
    auto& loop = *statement.as<Loop>();
    std::set<Symbol> inner = unusable(loop.body);
    inner.insert(loop.index);
    const Facts inside = factsInside(statement, loop.body, facts);
    const Condition clear = allOf(WishFinder(plan_, inner, loop.index).find(loop.body, inside, facts));
    if (clear.isTrue()) return out.push_back(std::move(statement));
    Block whole = edge == Edge::Common ? simplified({statement}, facts.assuming(clear)) : Block();
    loop.kind = LoopKind::Unrolled;
    if (edge == Edge::Rare) return out.push_back(std::move(statement));
    out.emplace_back(Branch{clear, std::move(whole), {std::move(statement)}});
  }

  void separateVectors(Block& block, const Facts& facts, Edge edge) const {
    rebuild(block, [&](Statement& statement, Block& out) {
      const auto* loop = statement.as<Loop>();
      if (loop != nullptr && loop->kind == LoopKind::Vector) return addVector(statement, facts, edge, out);
      for (Block* inner : blocksOf(statement)) separateVectors(*inner, factsInside(statement, *inner, facts), edge);
      out.push_back(std::move(statement));
    });
  }

  Block split(const Statement& statement, const Facts& facts) const {
    const auto& loop = *statement.as<Loop>();
    const Facts inside = factsInside(statement, loop.body, facts);
    std::vector<Condition> invariant;
    std::vector<Condition> bounding;
    std::set<Symbol> inner = unusable(loop.body);
    // A warp with one work-item at the edge would run both copies of a whole stream.
    if (loop.unrolling > 1 && across_) inner.insert(*across_);
    for (const Condition& wish : WishFinder(plan_, inner, {}).find(loop.body, inside, inside)) {
      const auto slope = coefficientOf(wish.size(), loop.index);
      // An unrolled stream is faster with its constant length and one guard than with a remainder loop.
      if (slope && slope->constant() && slope->offset() < 0 && loop.unrolling > 1) continue;
      if (slope && slope->constant()) (*slope == 0 ? invariant : bounding).push_back(wish);
    }
    Block interior = inRanges(statement, facts.assuming(allOf(invariant)), bounding, Edge::Common);
    if (invariant.empty()) return interior;
    // The tiles at an edge hold up a GPU's last wave, so a stream is unrolled there too.
    Block edge = loop.unrolling > 1 ? inRanges(statement, facts, bounding, Edge::Rare)
                                    : part(statement, loop.begin, loop.end, facts, {}, Edge::Common);
    return {Branch{allOf(invariant), std::move(interior), std::move(edge)}};
  }

  /// The loop as three: before the wishes hold, while they do, and after.
  Block inRanges(const Statement& statement, const Facts& facts, const std::vector<Condition>& wishes,
                 Edge edge) const {
    const auto& loop = *statement.as<Loop>();
    Size first = loop.begin;
    Size last = loop.end;
    for (const Condition& wish : wishes) {
      const auto [slope, rest] = separateMultiples(wish.size(), Size(loop.index));
      if (slope.offset() > 0) first = max(first, divideUp(-rest, slope));
      if (slope.offset() < 0) last = min(last, rest / -slope + 1);
    }
    first = facts.simplify(min(first, loop.end));
    last = facts.simplify(max(first, last));

    Block ranges = part(statement, loop.begin, first, facts, {}, Edge::Rare);
    // A stream's prologue, laid out in full, has no guards either.
    constexpr std::int64_t longestPrologue = 32;
    const std::int64_t prologue = (first - loop.begin).constant().value_or(1);
    for (Statement& head : ranges)
      head.as<Loop>()->unrolling = loop.unrolling > 1 && prologue <= longestPrologue ? static_cast<int>(prologue) : 1;
    append(ranges, part(statement, first, last, facts, allOf(wishes), edge));
    for (Statement& tail : part(statement, last, loop.end, facts, {}, Edge::Rare)) {
      tail.as<Loop>()->unrolling = 1;
      ranges.push_back(std::move(tail));
    }
    return ranges;
  }

  /// A copy of the loop over part of its range, in which `holding` is true; nothing where that part is empty.
  Block part(const Statement& statement, const Size& begin, const Size& end, const Facts& facts,
             const Condition& holding, Edge edge) const {
    if (facts.proves(atLeast(begin, end))) return {};
    // With its index known, what each lane of a last vector does is known too.
    if (plan_.target.kind == DeviceKind::Cpu && begin.constant() && end - begin == 1 && holding.isTrue()) {
      const auto& whole = *statement.as<Loop>();
      Block once = cloned(whole.body, {{whole.index, begin}});
      simplify(once, facts);
      separateVectors(once, facts, edge);
      return {Loop{.index = Symbol::fresh(whole.index.name()), .end = 1, .body = std::move(once)}};
    }
    Block copy = cloned({statement});
    auto& loop = *copy[0].as<Loop>();
    loop.begin = begin;
    loop.end = end;
    const Condition own = substitute(holding, {{statement.as<Loop>()->index, Size(loop.index)}});
    const Facts inside = factsInside(copy[0], loop.body, facts).assuming(own);
    simplify(loop.body, inside);
    separateVectors(loop.body, inside, edge);
    return copy;
  }

  const Plan& plan_;
  std::set<Symbol> divergent_;
  /// The index that tells the work-items of a warp apart.
  std::optional<Symbol> across_;
};

}  // namespace

void separateInteriors(Plan& plan, Kernel& kernel) {
  // A CPU renames registers for nothing, and its driver can take a minute over an unrolled stream.
  forEachStatement(kernel.body, [&](Statement& statement) {
    if (auto* loop = statement.as<Loop>(); loop != nullptr && plan.target.kind == DeviceKind::Cpu) loop->unrolling = 1;
  });
  InteriorSeparator(plan, kernel).run(kernel.body, kernel.facts);
}

}  // namespace rise::loops
