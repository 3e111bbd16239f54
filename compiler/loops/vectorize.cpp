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
  /// Elements of the `racy` buffers may be another work-item's to write, so no load takes more of them than it needs.
  Widener(Symbol lane, int lanes, DeviceKind device, const std::set<Symbol>& racy)
      : lane_(std::move(lane)), lanes_(lanes), device_(device), racy_(racy) {}

  /// Leaves the block in pieces where it fails.
  bool run(Block& block) {
    bool widened = true;
    rebuild(block, [&](Statement& statement, Block& out) { widened = widened && add(statement, out); });
    return widened;
  }

 private:
  Variable fresh(ScalarType type, int lanes) const { return {Symbol::fresh("t"), type, lanes}; }

  /// A size or a condition, with the lane's own copy of each computed index.
  template <class Symbolic>
  Symbolic inLane(const Symbolic& symbolic, int lane, Block& out) const {
    SizeSubstitution indices{{lane_, lane}};
    std::set<Symbol> variables;
    if (!computed_.empty()) collectVariables(symbolic, variables);
    for (const Symbol& variable : variables) {
      if (!computed_.contains(variable)) continue;
      BindIndex one = computed_.at(variable);
      one.index = Symbol::fresh(variable.name());
      one.value = laneOf(one.value, lane, out);
      one.reports = Condition::constant(false);
      indices.emplace(variable, Size(one.index));
      out.emplace_back(std::move(one));
    }
    return substitute(symbolic, indices);
  }

  bool hasComputed(const Size& size) const {
    return anyVariable(size, [&](const Symbol& variable) { return computed_.contains(variable); });
  }
  bool isVarying(const Symbol& index) const { return index == lane_ || computed_.contains(index); }
  bool varies(const Size& size) const {
    return anyVariable(size, [&](const Symbol& variable) { return isVarying(variable); });
  }

  bool isAdjacent(const Size& index) const { return !varies(index - Size(lane_)); }

  /// Makes the operand a vector where it depends on the lane, and says whether it does.
  bool widen(Operand& operand, Block& out) {
    if (auto* variable = std::get_if<Variable>(&operand)) {
      if (varying_.contains(variable->symbol)) variable->lanes = lanes_;
    } else if (!std::holds_alternative<Scalar>(operand) &&
               std::ranges::any_of(freeSymbols(alone(Branch{operand})),
                                   [&](const Symbol& index) { return isVarying(index); })) {
      Pack pack{fresh(typeOf(operand), lanes_)};
      for (int lane = 0; lane < lanes_; ++lane) {
        const auto* size = std::get_if<Size>(&operand);
        pack.lanes.push_back(size != nullptr ? Operand(inLane(*size, lane, out))
                                             : inLane(std::get<Condition>(operand), lane, out));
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
    bool isWide = false;
    for (Operand* operand : parts.operands) isWide = widen(*operand, out) || isWide;
    if (parts.address != nullptr && perLane_.contains(parts.address->buffer)) {
      parts.address->index = parts.address->index * lanes_ + Size(lane_);
    }
    const auto keep = [&] {
      out.push_back(std::move(statement));
      return true;
    };
    const auto visitor =
        Overloaded{[&](Load& load) { return !varies(load.address.index) ? keep() : addLoad(load, out); },
                   [&](Store& store) { return varies(store.address.index) && addStore(store, out); },
                   [&](BindIndex& bind) { return !varies(bind.length) && (isWide ? addIndices(bind, out) : keep()); },
                   [&](Allocate& allocate) {
                     constexpr std::int64_t longest = 256;
                     if (allocate.buffer.length.offset() > longest) return false;
                     perLane_.insert(allocate.buffer.symbol);
                     allocate.buffer.length = allocate.buffer.length * lanes_;
                     return keep();
                   },
                   [&](Loop& loop) { return !varies(loop.begin) && !varies(loop.end) && run(loop.body) && keep(); },
                   [&]<class Other>(Other& other) {
                     if constexpr (std::is_same_v<Other, Compute> || std::is_same_v<Other, Select>) {
                       if (isWide) vary(other.result);
                       return keep();
                     }
                     return false;
                   }};
    return std::visit(visitor, static_cast<StatementKinds&>(statement));
  }

  /// The index becomes a vector of indices, with one check for them all.
  bool addIndices(BindIndex& bind, Block& out) {
    if (lanesOf(bind.value) == 1) {
      const Pack copies{fresh(typeOf(bind.value), lanes_), std::vector(lanes_, bind.value)};
      bind.value = copies.result;
      out.emplace_back(copies);
    }
    computed_.emplace(bind.index, bind);
    out.emplace_back(bind);
    return true;
  }

  /// Whether the size is a polynomial in the computed indices, and has the lane in other monomials only.
  bool isGathered(const Size& index) const {
    const auto isOwnFactor = [&](const AtomPointer& atom) { return computed_.contains(atom->variable); };
    return hasComputed(index) && std::ranges::all_of(index.monomials(), [&](const Monomial& monomial) {
             return !hasComputed(Size(monomial)) || std::ranges::all_of(monomial.factors, [&](const AtomPointer& atom) {
               return isOwnFactor(atom) || !varies(Size(atom));
             });
           });
  }

  void addGather(const Load& load, Block& out) {
    Size own = 0;
    for (const Monomial& monomial : load.address.index.monomials()) {
      if (!hasComputed(Size(monomial)) && varies(Size(monomial))) own = own + Size(monomial);
    }
    const Size first = inLane(own, 0, out);
    Pack distances{fresh(ScalarType::I64, lanes_)};
    for (int lane = 0; lane < lanes_; ++lane) distances.lanes.emplace_back(inLane(own, lane, out) - first);
    const BindIndex apart{Symbol::fresh("apart"), distances.result, 1, Condition::constant(false), {}, true};
    append(out, {distances, apart,
                 Load{load.result, {load.address.buffer, load.address.index - own + first + Size(apart.index)}}});
  }

  /// Lanes that lie close together, as with a small stride, are picked from a few vectors that cover them.
  bool addLoad(Load& load, Block& out) {
    constexpr std::int64_t mostVectors = 4;
    vary(load.result);
    const Symbol& buffer = load.address.buffer;
    if (isAdjacent(load.address.index)) {
      out.emplace_back(Load{load.result, {buffer, inLane(load.address.index, 0, out)}});
      return true;
    }
    const bool hasVectors = load.result.type != ScalarType::Bool && load.result.type != ScalarType::F16;
    if (device_ == DeviceKind::Cpu && hasVectors && isGathered(load.address.index)) {
      addGather(load, out);
      return true;
    }
    std::vector<Size> indices;
    indices.reserve(lanes_);
    for (int lane = 0; lane < lanes_; ++lane) indices.push_back(inLane(load.address.index, lane, out));
    const auto [low, high] = std::ranges::minmax(mapped(indices, std::mem_fn(&Size::offset)));
    const bool isClose =
        !racy_.contains(buffer) && high - low < mostVectors * lanes_ &&
        std::ranges::all_of(
            indices, [&](const Size& index) { return index.withOffset(0) == indices[0].withOffset(0); });
    const int width = isClose ? std::min(lanes_, static_cast<int>(std::bit_floor<std::uint64_t>(high - low + 1))) : 1;
    std::map<std::int64_t, Variable> covering;
    Pack pack{load.result};
    for (const Size& index : indices) {
      const std::int64_t start = std::min(low + (index.offset() - low) / width * width, high + 1 - width);
      if (!isClose || !covering.contains(start)) {
        out.emplace_back(Load{covering[start] = fresh(load.result.type, width), {buffer, index.withOffset(start)}});
      }
      pack.lanes.push_back(laneOf(covering[start], static_cast<int>(index.offset() - start), out));
    }
    out.emplace_back(std::move(pack));
    return true;
  }

  bool addStore(const Store& store, Block& out) const {
    if (isAdjacent(store.address.index)) {
      out.emplace_back(Store{{store.address.buffer, inLane(store.address.index, 0, out)}, store.value, lanes_});
      return true;
    }
    for (int lane = 0; lane < lanes_; ++lane) {
      const Operand value = laneOf(store.value, lane, out);
      out.emplace_back(Store{{store.address.buffer, inLane(store.address.index, lane, out)}, value});
    }
    return true;
  }

  /// Lets the checks in a side of a branch report only where that side is taken.
  void restrictChecks(Block& block, const Branch& branch, const Block& side) {
    rebuild(block, [&](Statement& statement, Block& out) {
      for (Block* inner : blocksOf(statement)) restrictChecks(*inner, branch, side);
      const Operand never = Condition::constant(false);
      if (auto* bind = statement.as<BindIndex>(); bind != nullptr && conditionOf(bind->reports) != conditionOf(never)) {
        Select reports{fresh(ScalarType::Bool, 1), branch.condition, bind->reports, never};
        if (&side == &branch.whenFalse) std::swap(reports.whenTrue, reports.whenFalse);
        bind->reports = reports.result;
        out.emplace_back(std::move(reports));
      }
      out.push_back(std::move(statement));
    });
  }

  bool addBranch(Branch& branch, Block& out) {
    // Only a condition on indices can be what keeps a load inside its buffer.
    const bool guardsLoads = conditionOf(branch.condition).has_value();
    const auto hasEffect = [&](const Statement& inner) {
      return inner.as<Compute>() == nullptr && inner.as<Select>() == nullptr && inner.as<Branch>() == nullptr &&
             (guardsLoads || (inner.as<Load>() == nullptr && inner.as<BindIndex>() == nullptr));
    };
    if (widen(branch.condition, out)) {
      for (Block* side : {&branch.whenTrue, &branch.whenFalse}) restrictChecks(*side, branch, *side);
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
  DeviceKind device_;
  const std::set<Symbol>& racy_;
  /// The indices that are computed from data and differ between lanes.
  std::map<Symbol, BindIndex> computed_;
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
  Vectorizer(const Target& target, const Block& body)
      : target_(target), racy_(writtenBuffers(body)), private_(privateBuffers(body)) {
    for (const Symbol& buffer : private_) racy_.erase(buffer);
  }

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
    if (target_.kind == DeviceKind::Gpu) return true;
    // A CPU loses little by the stack, and a long body would take the driver seconds to build.
    constexpr int longestBody = 48;
    int statements = 0;
    visitStatements(loop.body, [&](const Statement& /*statement*/) { ++statements; });
    const auto isStrided = [&](const Statement& statement) {
      const auto* store = statement.as<Store>();
      return store != nullptr && !private_.contains(store->address.buffer) &&
             coefficientOf(store->address.index, loop.index).value_or(0).constant() > 1;
    };
    // The guarded tails of interleaved vectors come many at a time.
    if (contains<Branch>(loop.body) && anyStatement(loop.body, isStrided)) return false;
    return statements <= longestBody && std::ranges::any_of(accessesOf(loop.body), [&](const Access& access) {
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
      if (width > 1 && !Widener(loop.index, static_cast<int>(width), target_.kind, racy_).run(part)) return false;
      vectors.push_back(std::move(part));
    }
    append(out, jammed(vectors));
    return true;
  }

  const Target& target_;
  std::set<Symbol> racy_;
  std::set<Symbol> private_;
};

}  // namespace

void vectorize(Plan& plan, Kernel& kernel) { Vectorizer(plan.target, kernel.body).run(kernel.body); }

}  // namespace rise::loops
