// A GPU moves 16 aligned bytes for the price of 4. Scalar accesses to adjacent elements become one vector access: loads
// where the first of them was, and stores where the last was. On a CPU this makes whole vectors again of
// the lanes that several vectors interleave.
#include <algorithm>

#include "core/support.hpp"
#include "loops/passes.hpp"
#include "loops/walk.hpp"

namespace rise::loops {
namespace {

constexpr int widestBytes = 16;
constexpr int mostLanes = 16;

/// Loads, or stores, of one buffer at indices that differ by constants, with nothing between them that could interfere.
struct Run {
  bool writes = false;
  Size base;
  /// For each constant, the place in the block.
  std::map<std::int64_t, std::size_t> members;
};

class AccessMerger {
 public:
  AccessMerger(Block& block, const Facts& facts, DeviceKind device) : block_(block), facts_(facts), device_(device) {}

  void run(const std::set<Symbol>& registers) {
    for (std::size_t place = 0; place < block_.size(); ++place) {
      const Statement& statement = block_[place];
      if (!blocksOf(statement).empty() || statement.as<Barrier>() != nullptr) {
        closeAll();
      } else if (const Address* address = addressOf(statement);
                 address != nullptr && !registers.contains(address->buffer)) {
        add(place, *address);
      }
    }
    closeAll();
    std::size_t place = 0;
    rebuild(block_, [&](Statement& statement, Block& out) {
      const auto found = replacements_.find(place++);
      if (found == replacements_.end()) return out.push_back(std::move(statement));
      append(out, std::move(found->second));
    });
  }

 private:
  void add(std::size_t place, const Address& address) {
    const auto* store = block_[place].as<Store>();
    const bool writes = store != nullptr;
    const bool isScalar = (writes ? store->lanes : block_[place].as<Load>()->result.lanes) == 1;
    const Size base = address.index.withOffset(0);
    std::vector<Run>& runs = runs_[address.buffer];
    const auto interferes = [&](const Run& run) {
      return run.writes != writes ||
             (writes && (!isScalar || run.base != base || run.members.contains(address.index.offset())));
    };
    // The runs of a buffer are either all of loads, or one of stores.
    if (!runs.empty() && interferes(runs[0])) {
      for (const Run& run : std::exchange(runs, {})) close(run);
    }
    if (!isScalar) return;
    auto run = std::ranges::find(runs, base, &Run::base);
    if (run == runs.end()) run = runs.insert(run, {writes, base});
    run->members.emplace(address.index.offset(), place);
  }

  void closeAll() {
    for (const auto& [buffer, runs] : std::exchange(runs_, {})) {
      for (const Run& run : runs) close(run);
    }
  }

  void close(Run run) {
    const Statement& any = block_[run.members.begin()->second];
    const ScalarType type = run.writes ? typeOf(any.as<Store>()->value) : any.as<Load>()->result.type;
    const bool isGpu = device_ == DeviceKind::Gpu;
    if (type == ScalarType::Bool || type == ScalarType::F16 || (!isGpu && !run.writes)) return;
    for (int lanes = isGpu ? widestBytes / bytesOf(type) : mostLanes; lanes > (isGpu ? 1 : mostLanes - 1); lanes /= 2) {
      if (std::ssize(run.members) < lanes || (isGpu && !isMultiple(run.base, lanes, facts_))) continue;
      for (auto first = run.members.begin(); first != run.members.end();) {
        const auto end = run.members.lower_bound(first->first + lanes);
        if ((isGpu && first->first % lanes != 0) || std::distance(first, end) != lanes) {
          ++first;
          continue;
        }
        std::vector<std::size_t> places;
        for (; first != end; first = run.members.erase(first)) places.push_back(first->second);
        merge(places, {Symbol::fresh("t"), type, lanes});
      }
    }
  }

  void merge(const std::vector<std::size_t>& places, const Variable& vector) {
    Address address = *addressOf(block_[places[0]]);
    address.isAligned = device_ == DeviceKind::Gpu;
    for (const std::size_t place : places) replacements_[place];
    if (block_[places[0]].as<Store>() != nullptr) {
      const auto values = mapped(places, [&](std::size_t place) { return block_[place].as<Store>()->value; });
      replacements_[std::ranges::max(places)] = {Pack{vector, values}, Store{address, vector, vector.lanes}};
      return;
    }
    Block& loads = replacements_[std::ranges::min(places)] = {Load{vector, address}};
    for (int lane = 0; lane < vector.lanes; ++lane) {
      loads.emplace_back(Extract{block_[places[lane]].as<Load>()->result, vector, lane});
    }
  }

  Block& block_;
  const Facts& facts_;
  DeviceKind device_;
  std::map<Symbol, std::vector<Run>> runs_;
  std::map<std::size_t, Block> replacements_;
};

void mergeIn(Block& block, const Facts& facts, DeviceKind device, const std::set<Symbol>& registers) {
  for (Statement& statement : block) {
    // In an unrolled stream some merged lanes turn out to be unused. NVIDIA's assembler (CUDA 13.0) narrows such a
    // load, and can then issue it before it has computed the address.
    const auto* loop = statement.as<Loop>();
    if (device == DeviceKind::Gpu && loop != nullptr && loop->unrolling > 1) continue;
    for (Block* inner : blocksOf(statement)) mergeIn(*inner, factsInside(statement, *inner, facts), device, registers);
  }
  AccessMerger(block, facts, device).run(registers);
}

}  // namespace

void mergeAccesses(Plan& plan, Kernel& kernel) {
  const DeviceKind device = plan.target.kind;
  mergeIn(kernel.body, kernel.facts, device,
          device == DeviceKind::Gpu ? privateBuffers(kernel.body) : std::set<Symbol>());
}

}  // namespace rise::loops
