// Barriers go between a write and a read of a buffer that a work-group shares, and between a read and the next write.
// The iterations of a map touch different elements of a buffer from outside it, so for such a buffer the whole loop is
// one access, unless it updates elements that several work-items read.
#include <algorithm>

#include "loops/passes.hpp"
#include "loops/walk.hpp"
#include "loops/work_items.hpp"

namespace rise::loops {
namespace {

/// The accesses since the last barrier.
struct Pending {
  std::set<Symbol> read;
  std::set<Symbol> written;
  std::set<Symbol> updated;
  /// Accumulators that more work-items than the first write.
  std::set<Symbol> spread;

  void include(const Pending& other) {
    read.insert(other.read.begin(), other.read.end());
    written.insert(other.written.begin(), other.written.end());
    updated.insert(other.updated.begin(), other.updated.end());
    spread.insert(other.spread.begin(), other.spread.end());
  }
};

bool overlap(const std::set<Symbol>& left, const std::set<Symbol>& right) {
  return std::ranges::any_of(left, [&](const Symbol& buffer) { return right.contains(buffer); });
}

class BarrierInserter {
 public:
  explicit BarrierInserter(const Kernel& kernel) : kernel_(kernel) {}

  void run(Block& block, std::set<Symbol> watched, const Coverage& coverage, Pending& pending) {
    rebuild(block, [&](Statement& statement, Block& out) {
      if (const auto* allocate = statement.as<Allocate>();
          allocate != nullptr && isShared(allocate->buffer, coverage)) {
        watched.insert(allocate->buffer.symbol);
        buffers_[allocate->buffer.symbol] = allocate->buffer;
      }
      if (auto* barrier = statement.as<Barrier>()) fence(*barrier, pending);

      const Pending own = accessesTo(watched, statement);
      auto* loop = statement.as<Loop>();
      const bool conflicts = overlap(own.read, pending.written) || overlap(own.read, pending.updated) ||
                             overlap(own.written, pending.read) || overlap(own.written, pending.updated) ||
                             overlap(own.updated, pending.read) || overlap(own.updated, pending.written) ||
                             overlap(own.spread, pending.written) || overlap(own.written, pending.spread);
      if (conflicts) fence(*out.emplace_back(Barrier{}).as<Barrier>(), pending);

      const bool isOneAccess =
          loop != nullptr && loop->iterations == Iterations::Independent && !updatesForOthers(statement, own, coverage);
      const bool repeats = loop != nullptr && (!isParallel(loop->kind) || roundsOf(kernel_, *loop) != 1);
      const Pending before = pending;
      for (Block* inner : blocksOf(statement)) {
        Pending inside = before;
        for (int pass = 0; pass < (repeats ? 2 : 1); ++pass) {
          run(*inner, isOneAccess ? std::set<Symbol>() : watched, coverage.inside(statement), inside);
        }
        pending.include(inside);
      }
      if (isOneAccess || addressOf(statement) != nullptr) pending.include(own);
      out.push_back(std::move(statement));
    });
  }

 private:
  bool isShared(const Buffer& buffer, const Coverage& coverage) const {
    for (int dimension = 0; dimension < 3 && buffer.space != AddressSpace::Private; ++dimension) {
      if (!coverage.items[dimension] && kernel_.workGroupSize[dimension] > 1) return true;
    }
    return false;
  }

  static Coverage coverageOf(const Access& access, Coverage coverage) {
    for (const Loop* loop : access.loops) coverage = coverage.inside(*loop);
    return coverage;
  }

  /// Whether the statement reads and writes one buffer in code that several work-items run alike.
  bool updatesForOthers(const Statement& statement, const Pending& own, const Coverage& coverage) const {
    return overlap(own.read, own.written) &&
           std::ranges::any_of(accessesOf(alone(statement)), [&](const Access& access) {
             const Symbol& buffer = access.address.buffer;
             return own.read.contains(buffer) && own.written.contains(buffer) &&
                    isShared(buffers_.at(buffer), coverageOf(access, coverage));
           });
  }

  Pending accessesTo(const std::set<Symbol>& watched, const Statement& statement) const {
    Pending found;
    if (watched.empty()) return found;
    for (const Access& access : accessesOf(alone(statement))) {
      if (!watched.contains(access.address.buffer)) continue;
      (access.isAtomic ? found.updated : access.writes ? found.written : found.read).insert(access.address.buffer);
      const bool overwrites = access.writes && !access.isAtomic && buffers_.at(access.address.buffer).isOverwritten;
      if (overwrites && coverageOf(access, {}).items.any()) found.spread.insert(access.address.buffer);
    }
    return found;
  }

  void fence(Barrier& barrier, Pending& pending) const {
    for (const auto* buffers : {&pending.read, &pending.written, &pending.updated}) {
      for (const Symbol& buffer : *buffers)
        (buffers_.at(buffer).space == AddressSpace::Local ? barrier.local : barrier.global) = true;
    }
    pending = {};
  }

  const Kernel& kernel_;
  std::map<Symbol, Buffer> buffers_;
};

/// Runs the statements round a barrier under a guard each, so that the barrier itself is under none.
class Converger {
 public:
  Converger(const Target& target, const Kernel& kernel) : target_(target), divergent_(divergentIndices(kernel)) {}

  void run(Block& block, const Operand& guard) {
    rebuild(block, [&](Statement& statement, Block& out) {
      if (!contains<Barrier>(alone(statement))) return addGuarded(std::move(statement), guard, out);
      auto* branch = statement.as<Branch>();
      if (branch == nullptr || (target_.takesBarriersInBranches() && isUniform(branch->condition))) {
        for (Block* inner : blocksOf(statement)) run(*inner, guard);
        if (auto* loop = statement.as<Loop>(); loop != nullptr && !target_.takesBarriersInBranches()) {
          // The test that ends a loop is a branch too, and unrolling would make more of them.
          loop->unrolling = 1;
          if (loop->body.back().as<Barrier>() == nullptr) loop->body.emplace_back(Barrier{.local = true});
        }
        return out.push_back(std::move(statement));
      }
      const Operand never = Condition::constant(false);
      for (Block* side : {&branch->whenTrue, &branch->whenFalse}) {
        const bool isFirst = side == &branch->whenTrue;
        run(*side, select(branch->condition, isFirst ? guard : never, isFirst ? never : guard, out));
        append(out, std::move(*side));
      }
      for (const Merge& merge : branch->merges)
        out.emplace_back(Select{merge.result, branch->condition, merge.whenTrue, merge.whenFalse});
    });
  }

 private:
  bool isUniform(const Operand& operand) const {
    return conditionOf(operand) && !overlap(freeSymbols(alone(Branch{operand})), divergent_);
  }

  static Operand select(const Operand& test, const Operand& whenTrue, const Operand& whenFalse, Block& out) {
    if (conditionOf(test) && conditionOf(whenTrue) && conditionOf(whenFalse)) {
      return choose(*conditionOf(test), *conditionOf(whenTrue), *conditionOf(whenFalse));
    }
    Variable result{Symbol::fresh("active"), ScalarType::Bool};
    out.emplace_back(Select{result, test, whenTrue, whenFalse});
    return result;
  }

  static void addGuarded(Statement statement, const Operand& guard, Block& out) {
    if (auto* bind = statement.as<BindIndex>())
      bind->reports = select(guard, bind->reports, Condition::constant(false), out);
    if (guard == Operand(Condition()) || (addressOf(statement) == nullptr && blocksOf(statement).empty())) {
      return out.push_back(std::move(statement));
    }
    Branch guarded{guard};
    const auto pass = [&](Variable& result) {
      const Variable outer = std::exchange(result, {Symbol::fresh(result.symbol.name()), result.type});
      guarded.merges.push_back({outer, result, Scalar::ofInteger(result.type, 0)});
    };
    if (auto* load = statement.as<Load>()) pass(load->result);
    if (auto* branch = statement.as<Branch>()) {
      for (Merge& merge : branch->merges) pass(merge.result);
    }
    guarded.whenTrue.push_back(std::move(statement));
    out.emplace_back(std::move(guarded));
  }

  const Target& target_;
  std::set<Symbol> divergent_;
};

/// Whether both stretches of code touch one shared buffer, and one of them writes it.
bool interfere(std::span<const Statement> first, std::span<const Statement> second, const std::set<Symbol>& own) {
  const auto touches = [&](std::span<const Statement> writer, std::span<const Statement> other) {
    std::set<Symbol> written = writtenBuffers(writer);
    std::erase_if(written, [&](const Symbol& buffer) { return own.contains(buffer); });
    return overlap(written, freeSymbols(other));
  };
  return touches(first, second) || touches(second, first);
}

void removeNeedlessBarriers(Block& block, const std::set<Symbol>& own) {
  const auto hasBarrier = [](const Statement& statement) { return contains<Barrier>(alone(statement)); };
  for (Statement& statement : block) {
    for (Block* inner : blocksOf(statement)) removeNeedlessBarriers(*inner, own);
  }
  auto before = std::ranges::find_if(block, hasBarrier);
  while (before != block.end()) {
    const auto middle = std::find_if(before + 1, block.end(), hasBarrier);
    const auto after = middle == block.end() ? middle : std::find_if(middle + 1, block.end(), hasBarrier);
    if (after == block.end()) return;
    const bool areBarriers =
        before->as<Barrier>() != nullptr && middle->as<Barrier>() != nullptr && after->as<Barrier>() != nullptr;
    if (!areBarriers || interfere({before + 1, middle}, {middle + 1, after}, own)) {
      before = middle;
      continue;
    }
    for (Barrier* kept : {before->as<Barrier>(), after->as<Barrier>()}) {
      *kept = {kept->local || middle->as<Barrier>()->local, kept->global || middle->as<Barrier>()->global};
    }
    block.erase(middle);
  }
}

}  // namespace

void removeNeedlessBarriers(Plan& /*plan*/, Kernel& kernel) {
  if (contains<Barrier>(kernel.body)) removeNeedlessBarriers(kernel.body, privateBuffers(kernel.body));
}

void insertBarriers(Plan& /*plan*/, Kernel& kernel) {
  if (kernel.workGroupSize == WorkGroupSize{1, 1, 1}) return;
  Pending pending;
  BarrierInserter(kernel).run(kernel.body, {}, {}, pending);
}

void convergeAtBarriers(Plan& plan, Kernel& kernel) {
  if (!contains<Barrier>(kernel.body)) return;
  // Most guards of mapped loops always hold, or hold for the whole work-group.
  simplify(kernel.body, kernel.facts);
  Converger(plan.target, kernel).run(kernel.body, Condition());
}

}  // namespace rise::loops
