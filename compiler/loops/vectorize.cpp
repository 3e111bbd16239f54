// A loop over lanes becomes straight code on vectors: a value that depends on the lane is widened, and any other stays
// a scalar. Where control flow depends on the lane and has effects, the lanes run one after another instead.
#include <algorithm>
#include <bit>
#include <unordered_map>

#include "core/support.hpp"
#include "loops/passes.hpp"
#include "loops/walk.hpp"

namespace rise::loops {
namespace {

constexpr std::int64_t widest = 16;

class Widener {
 public:
  Widener(Symbol lane, int lanes) : lane_(std::move(lane)), lanes_(lanes) {}

  /// Leaves the block in pieces where it fails.
  bool run(Block& block) {
    bool widened = true;
    rebuild(block, [&](Statement& statement, Block& out) { widened = widened && add(statement, out); });
    return widened;
  }

 private:
  Variable fresh(ScalarType type, int lanes) const { return {Symbol::fresh("t"), type, lanes}; }

  template <class Symbolic>
  Symbolic inLane(const Symbolic& symbolic, int lane) const {
    return substitute(symbolic, SizeSubstitution{{lane_, lane}});
  }

  /// Makes the operand a vector where it depends on the lane, and says whether it does.
  bool widen(Operand& operand, Block& out) {
    if (auto* variable = std::get_if<Variable>(&operand)) {
      if (varying_.contains(variable->symbol)) variable->lanes = lanes_;
    } else if (freeSymbols(alone(Branch{operand})).contains(lane_)) {
      Pack pack{fresh(typeOf(operand), lanes_)};
      for (int lane = 0; lane < lanes_; ++lane) {
        const auto* size = std::get_if<Size>(&operand);
        pack.lanes.push_back(size != nullptr ? Operand(inLane(*size, lane))
                                             : inLane(std::get<Condition>(operand), lane));
      }
      operand = pack.result;
      out.emplace_back(std::move(pack));
    }
    return lanesOf(operand) > 1;
  }

  void vary(Variable& result) {
    result.lanes = lanes_;
    varying_.insert(result.symbol);
  }

  bool add(Statement& statement, Block& out) {
    if (auto* branch = statement.as<Branch>()) return addBranch(*branch, out);
    if (statement.as<AtomicUpdate>() != nullptr) return false;
    const Parts parts = partsOf(statement);
    bool varies = false;
    for (Operand* operand : parts.operands) varies = widen(*operand, out) || varies;
    if (parts.address != nullptr && perLane_.contains(parts.address->buffer)) {
      parts.address->index = parts.address->index * lanes_ + Size(lane_);
    }
    const auto keep = [&] {
      out.push_back(std::move(statement));
      return true;
    };
    const auto visitor =
        Overloaded{[&](Load& load) { return !mentions(load.address.index, lane_) ? keep() : addLoad(load, out); },
                   [&](Store& store) { return mentions(store.address.index, lane_) && addStore(store, out); },
                   [&](BindIndex& /*bind*/) { return !varies && keep(); },
                   [&](Allocate& allocate) {
                     constexpr std::int64_t longest = 256;
                     if (allocate.buffer.length.offset() > longest) return false;
                     perLane_.insert(allocate.buffer.symbol);
                     allocate.buffer.length = allocate.buffer.length * lanes_;
                     return keep();
                   },
                   [&](Loop& loop) {
                     return !mentions(loop.begin, lane_) && !mentions(loop.end, lane_) && run(loop.body) && keep();
                   },
                   [&]<class Other>(Other& other) {
                     if constexpr (std::is_same_v<Other, Compute> || std::is_same_v<Other, Select>) {
                       if (varies) vary(other.result);
                       return keep();
                     }
                     return false;
                   }};
    return std::visit(visitor, static_cast<StatementKinds&>(statement));
  }

  bool addLoad(Load& load, Block& out) {
    vary(load.result);
    if (coefficientOf(load.address.index, lane_) == Size(1)) {
      out.emplace_back(Load{load.result, {load.address.buffer, inLane(load.address.index, 0)}});
      return true;
    }
    Pack pack{load.result};
    for (int lane = 0; lane < lanes_; ++lane) {
      const Variable scalar = fresh(load.result.type, 1);
      out.emplace_back(Load{scalar, {load.address.buffer, inLane(load.address.index, lane)}});
      pack.lanes.emplace_back(scalar);
    }
    out.emplace_back(std::move(pack));
    return true;
  }

  bool addStore(const Store& store, Block& out) const {
    if (coefficientOf(store.address.index, lane_) == Size(1)) {
      out.emplace_back(Store{{store.address.buffer, inLane(store.address.index, 0)}, store.value, lanes_});
      return true;
    }
    for (int lane = 0; lane < lanes_; ++lane) {
      const Operand value = laneOf(store.value, lane, out);
      out.emplace_back(Store{{store.address.buffer, inLane(store.address.index, lane)}, value});
    }
    return true;
  }

  bool addBranch(Branch& branch, Block& out) {
    // Only a condition on indices can be what keeps a load inside its buffer.
    const bool guardsLoads = conditionOf(branch.condition).has_value();
    const auto hasEffect = [&](const Statement& inner) {
      return inner.as<Compute>() == nullptr && inner.as<Select>() == nullptr && inner.as<Branch>() == nullptr &&
             (guardsLoads || inner.as<Load>() == nullptr);
    };
    if (widen(branch.condition, out)) {
      Block both = std::move(branch.whenTrue);
      append(both, std::move(branch.whenFalse));
      if (anyStatement(both, hasEffect)) return false;
      for (const Merge& merge : branch.merges)
        both.emplace_back(Select{merge.result, branch.condition, merge.whenTrue, merge.whenFalse});
      varying_.insert(std::get<Variable>(branch.condition).symbol);
      return std::ranges::all_of(both, [&](Statement& inner) { return add(inner, out); });
    }
    if (!run(branch.whenTrue) || !run(branch.whenFalse)) return false;
    for (Merge& merge : branch.merges) {
      const bool first = widen(merge.whenTrue, branch.whenTrue);
      if (widen(merge.whenFalse, branch.whenFalse) || first) vary(merge.result);
    }
    out.emplace_back(std::move(branch));
    return true;
  }

  Symbol lane_;
  int lanes_;
  std::set<Symbol> varying_;
  /// Buffers allocated inside the loop, which now hold each lane's element side by side.
  std::set<Symbol> perLane_;
};

/// Independent blocks, in which the loops that run alike have become one, so that their work overlaps.
Block jammed(const std::vector<Block>& blocks) {
  const auto isLoop = [](const Statement& statement) { return statement.as<Loop>() != nullptr; };
  Block all;
  auto rests = mapped(blocks, [](const Block& block) { return std::span<const Statement>(block); });
  while (true) {
    std::vector<const Loop*> loops;
    for (auto& rest : rests) {
      const auto loop = std::ranges::find_if(rest, isLoop);
      all.insert(all.end(), rest.begin(), loop);
      if (loop != rest.end()) loops.push_back(loop->as<Loop>());
      rest = {loop == rest.end() ? loop : loop + 1, rest.end()};
    }
    if (loops.empty()) return all;
    const auto runsAlike = [&](const Loop* loop) {
      return loop->begin == loops[0]->begin && loop->end == loops[0]->end;
    };
    if (!std::ranges::all_of(loops, runsAlike)) {
      for (const Loop* loop : loops) all.emplace_back(*loop);
      continue;
    }
    Loop together = *loops[0];
    together.body = jammed(
        mapped(loops, [&](const Loop* loop) { return cloned(loop->body, {{loop->index, Size(together.index)}}); }));
    all.emplace_back(std::move(together));
  }
}

class Vectorizer {
 public:
  Vectorizer(const Target& target, const Block& body) : target_(target), private_(privateBuffers(body)) {}

  void run(Block& block) {
    rebuild(block, [&](Statement& statement, Block& out) {
      auto* loop = statement.as<Loop>();
      if (loop != nullptr && loop->kind == LoopKind::Vector && addVectors(*loop, out)) return;
      for (Block* inner : blocksOf(statement)) run(*inner);
      if (loop == nullptr || loop->kind == LoopKind::Sequential) return out.push_back(std::move(statement));
      if (!shouldUnroll(*loop)) {
        loop->kind = LoopKind::Sequential;
        return out.push_back(std::move(statement));
      }
      for (std::int64_t lane = 0; lane < loop->end.offset(); ++lane)
        append(out, cloned(loop->body, {{loop->index, lane}}));
    });
  }

 private:
  /// An array that is ever indexed by a variable cannot stay in registers.
  bool shouldUnroll(const Loop& loop) const {
    constexpr std::int64_t most = 64;
    if (!loop.end.constant() || loop.end.offset() > most) return false;
    return target_.kind == DeviceKind::Gpu || std::ranges::any_of(accessesOf(loop.body), [&](const Access& access) {
             return private_.contains(access.address.buffer) && access.address.index.withOffset(0) == Size(loop.index);
           });
  }

  /// Any number of lanes is a row of vectors whose widths are powers of two.
  bool addVectors(const Loop& loop, Block& out) {
    constexpr std::int64_t mostVectors = 16;
    const auto isVector = [](const Loop& inner) { return inner.kind != LoopKind::Sequential; };
    if (!loop.end.constant() || loop.end.offset() > widest * mostVectors || anyLoop(loop.body, isVector)) return false;
    std::vector<Block> vectors;
    for (std::int64_t first = 0, width = 0; first < loop.end.offset(); first += width) {
      width = std::min<std::int64_t>(widest, std::bit_floor<std::uint64_t>(loop.end.offset() - first));
      Block part = cloned(loop.body, {{loop.index, width == 1 ? Size(first) : Size(loop.index) + first}});
      if (width > 1 && !Widener(loop.index, static_cast<int>(width)).run(part)) return false;
      vectors.push_back(std::move(part));
    }
    append(out, jammed(vectors));
    return true;
  }

  const Target& target_;
  std::set<Symbol> private_;
};

}  // namespace

void vectorize(Plan& plan, Kernel& kernel) { Vectorizer(plan.target, kernel.body).run(kernel.body); }

}  // namespace rise::loops
