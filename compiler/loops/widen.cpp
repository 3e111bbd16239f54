#include "loops/widen.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/support.hpp"
#include "loops/walk.hpp"

namespace rise::loops {
namespace {

class Widener {
 public:
  Widener(Symbol lane, int lanes, DeviceKind device, const std::set<Symbol>& racy)
      : lane_(std::move(lane)), lanes_(lanes), lastLane_(lanes - 1), device_(device), racy_(racy) {}

  bool run(Block& block) {
    const Records outer = std::exchange(records_, device_ == DeviceKind::Cpu ? recordsIn(block) : Records());
    bool widened = true;
    rebuild(block, [&](Statement& statement, Block& out) { widened = widened && add(statement, out); });
    records_ = outer;
    return widened;
  }

 private:
  /// Loads whose lanes lie a stride apart, and that differ by less than it: the fields of one record for each lane.
  struct Record {
    Symbol buffer;
    Size base;
    std::set<std::int64_t> offsets;
  };
  using Records = std::vector<Record>;

  Records recordsIn(const Block& block) const {
    std::vector<const Address*> strided;
    const auto strideOf = [&](const Address& address) {
      return coefficientOf(address.index, lane_).value_or(0).constant().value_or(0);
    };
    for (const Statement& statement : block) {
      const auto* load = statement.as<Load>();
      if (load != nullptr && strideOf(load->address) > 1) strided.push_back(&load->address);
    }
    // The addresses lie in one block, so their own order breaks ties in the same way on every run.
    std::ranges::sort(strided, {}, [](const Address* address) { return std::pair{address->index.offset(), address}; });
    Records records;
    for (const Address* address : strided) {
      const Size base = address->index.withOffset(0);
      auto record = std::ranges::find_if(records, [&](const Record& it) {
        return it.buffer == address->buffer && it.base == base &&
               address->index.offset() - *it.offsets.begin() < strideOf(*address);
      });
      if (record == records.end()) record = records.insert(record, {address->buffer, base});
      record->offsets.insert(address->index.offset());
    }
    return records;
  }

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
    auto [low, high] = std::ranges::minmax(mapped(indices, std::mem_fn(&Size::offset)));
    std::int64_t vectors = mostVectors;
    // The fields of a record take their lanes from the same vectors.
    const Size& own = load.address.index;
    for (const auto& [array, base, offsets] : records_) {
      if (array != buffer || base != own.withOffset(0) || !offsets.contains(own.offset())) continue;
      low -= own.offset() - *offsets.begin();
      high += *offsets.rbegin() - own.offset();
      vectors = std::clamp<std::int64_t>(2 * std::ssize(offsets), mostVectors, widestVector);
    }
    const bool isClose =
        !racy_.contains(buffer) && high - low < vectors * lanes_ &&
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
    const bool repeats = lastLane_ + 1 < lanes_;
    if (!repeats && isAdjacent(store.address.index)) {
      out.emplace_back(Store{{store.address.buffer, inLane(store.address.index, 0, out)}, store.value, lanes_});
      return true;
    }
    for (int lane = 0, width = 1; lane <= lastLane_; lane += width) {
      const Size first = inLane(store.address.index, lane, out);
      width = repeats ? static_cast<int>(std::bit_floor<unsigned>(lastLane_ + 1 - lane)) : 1;
      for (int next = 1; next < width; ++next) {
        if (inLane(store.address.index, lane + next, out) != first + next) width = 1;
      }
      Pack part{fresh(typeOf(store.value), width)};
      for (int next = 0; next < width; ++next) part.lanes.push_back(laneOf(store.value, lane + next, out));
      if (width > 1) out.emplace_back(part);
      out.emplace_back(Store{{store.address.buffer, first}, width > 1 ? part.result : part.lanes[0], width});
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

  /// The last lane for which a branch with no other side is taken, where it is taken for just the first few.
  std::optional<int> lastLaneOf(const Branch& branch) const {
    const auto condition = conditionOf(branch.condition);
    if (!condition || condition->kind() != Condition::Kind::NonNegative || !branch.whenFalse.empty() ||
        !branch.merges.empty()) {
      return std::nullopt;
    }
    const auto last = (condition->size() + Size(lane_)).constant();
    return last >= 0 && last < lanes_ - 1 ? std::optional(static_cast<int>(*last)) : std::nullopt;
  }

  bool addBranch(Branch& branch, Block& out) {
    // In a tail the lanes beyond the end repeat the last one's work, and store nothing.
    if (const auto last = device_ == DeviceKind::Cpu ? lastLaneOf(branch) : std::nullopt) {
      Block tail = cloned(branch.whenTrue, {{lane_, min(Size(lane_), *last)}});
      const int outer = std::exchange(lastLane_, std::min(lastLane_, *last));
      const bool widened = !contains<Allocate>(tail) && run(tail);
      lastLane_ = outer;
      append(out, std::move(tail));
      return widened;
    }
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
  /// The last whose stores count.
  int lastLane_;
  DeviceKind device_;
  const std::set<Symbol>& racy_;
  /// The indices that are computed from data and differ between lanes.
  std::map<Symbol, BindIndex> computed_;
  Records records_;
  std::set<Symbol> varying_;
  /// Buffers allocated inside the loop, which now hold each lane's element side by side.
  std::set<Symbol> perLane_;
};

}  // namespace

bool widen(Block& block, const Symbol& lane, int lanes, DeviceKind device, const std::set<Symbol>& racy) {
  return Widener(lane, lanes, device, racy).run(block);
}

}  // namespace rise::loops
