// On NVIDIA's GPUs the 32 work-items of a warp can read each other's registers. A local buffer through which values
// pass only within warps becomes registers and shuffles, and the barriers that served it go.
#include <algorithm>

#include "core/tunables.hpp"
#include "loops/passes.hpp"
#include "loops/walk.hpp"
#include "loops/work_items.hpp"

namespace rise::loops {
namespace {

constexpr std::int64_t warpSize = 32;
/// A shuffle costs as much as a load from local memory, but loads can be vectors.
constexpr std::size_t mostLoadsPerStore = 8;

/// Sees a buffer as rows with one element for each work-item of the group, in the order that makes warps.
class Rows {
 public:
  explicit Rows(const Kernel& kernel)
      : kernel_(kernel), items_(kernel.workGroupSize[0] * kernel.workGroupSize[1] * kernel.workGroupSize[2]) {}

  std::int64_t items() const { return items_; }

  /// The one row in which the index lies, for every work-item, among the `reach` elements that hold its own.
  std::optional<std::int64_t> rowOf(const Size& index, std::int64_t reach) const {
    SizeValues ids;
    std::optional<std::int64_t> row;
    for (std::int64_t item = 0; item < items_; ++item) {
      for (std::int64_t dimension = 0, rest = item; dimension < 3; rest /= kernel_.workGroupSize[dimension++]) {
        if (const auto id = idOf(kernel_, LoopKind::Local, static_cast<int>(dimension)).variable())
          ids[*id] = rest % kernel_.workGroupSize[dimension];
      }
      if (item == 0 && anyVariable(index, [&](const Symbol& variable) { return !ids.contains(variable); })) return {};
      const std::int64_t element = evaluate(index, ids);
      if (item == 0) row = element / items_;
      if (element < 0 || element / items_ != row || element % items_ / reach != item / reach) return {};
    }
    return row;
  }

 private:
  const Kernel& kernel_;
  std::int64_t items_;
};

/// The buffers that are read where some work-items of the group may not go.
void findDivergentReads(const Block& block, const std::set<Symbol>& divergent, std::set<Symbol>& found) {
  for (const Statement& statement : block) {
    if (blocksOf(statement).empty()) continue;
    const auto* branch = statement.as<Branch>();
    bool diverges = branch != nullptr ? !conditionOf(branch->condition) : statement.as<Loop>() == nullptr;
    forEachSize(statement, [&](const Size& size) {
      diverges = diverges || anyVariable(size, [&](const Symbol& variable) { return divergent.contains(variable); });
    });
    for (const Block* inner : blocksOf(statement)) {
      if (!diverges) findDivergentReads(*inner, divergent, found);
      for (const Access& access : diverges ? accessesOf(*inner) : std::vector<Access>()) {
        if (!access.writes) found.insert(access.address.buffer);
      }
    }
  }
}

bool staysInWarps(const Buffer& buffer, const Kernel& kernel, const Rows& rows) {
  std::size_t loads = 0;
  std::size_t stores = 0;
  const auto leavesWarp = [&](const Statement& statement) {
    const Address* address = addressOf(statement);
    if (address == nullptr || address->buffer != buffer.symbol) return false;
    const auto* load = statement.as<Load>();
    const auto* store = statement.as<Store>();
    ++(load != nullptr ? loads : stores);
    if (load != nullptr) return load->result.lanes > 1 || !rows.rowOf(address->index, warpSize);
    return store == nullptr || store->lanes > 1 || !rows.rowOf(address->index, 1);
  };
  return bytesOf(buffer.type) == 4 && !anyStatement(kernel.body, leavesWarp) && loads <= mostLoadsPerStore * stores;
}

void replace(Block& block, const std::set<Symbol>& buffers, const Rows& rows, bool keepsLocalBarriers) {
  rebuild(block, [&](Statement& statement, Block& out) {
    for (Block* inner : blocksOf(statement)) replace(*inner, buffers, rows, keepsLocalBarriers);
    const auto* barrier = statement.as<Barrier>();
    if (barrier != nullptr && !barrier->global && !keepsLocalBarriers) return;
    Address* address = partsOf(statement).address;
    if (address == nullptr || !buffers.contains(address->buffer)) return out.push_back(std::move(statement));
    const Size element = std::exchange(address->index, rows.rowOf(address->index, warpSize).value());
    const auto* load = statement.as<Load>();
    if (load == nullptr) return out.push_back(std::move(statement));
    const Variable own{Symbol::fresh("own"), load->result.type};
    append(out, {Load{own, *address}, Shuffle{load->result, own, element - address->index * rows.items()}});
  });
}

}  // namespace

void shuffleWithinWarps(Plan& plan, Kernel& kernel) {
  const Rows rows(kernel);
  if (!plan.target.capabilities.has(Capability::InlinePtx) || kernel.localMemoryBytes == 0 ||
      rows.items() % warpSize != 0) {
    return;
  }
  std::set<Symbol> divergentReads;
  findDivergentReads(kernel.body, divergentIndices(kernel), divergentReads);
  std::set<Symbol> shuffled;
  bool keepsLocal = false;
  // Local buffers stand at the top of the kernel.
  for (Statement& statement : kernel.body) {
    auto* allocate = statement.as<Allocate>();
    if (allocate == nullptr || allocate->buffer.space != AddressSpace::Local) continue;
    Buffer& buffer = allocate->buffer;
    if (divergentReads.contains(buffer.symbol) || !staysInWarps(buffer, kernel, rows) ||
        tunable(plan.target, "warp.shuffles", 1, {0, 1}) == 0) {
      keepsLocal = true;
      continue;
    }
    shuffled.insert(buffer.symbol);
    buffer.space = AddressSpace::Private;
    buffer.length = divideUp(buffer.length, rows.items());
  }
  if (shuffled.empty()) return;
  replace(kernel.body, shuffled, rows, keepsLocal);
  if (!keepsLocal) kernel.localMemoryBytes = 0;
}

}  // namespace rise::loops
