// A CPU reads a cache line before it writes to it. A result too large to stay in the cache is better written past it,
// whole lines at a time.
#include <algorithm>

#include "loops/passes.hpp"
#include "loops/walk.hpp"

namespace rise::loops {
namespace {

constexpr std::int64_t lineBytes = 64;
constexpr std::int64_t largeBytes = 8 << 20;

void streamStores(const Plan& plan, Block& block, const Facts& facts) {
  rebuild(block, [&](Statement& statement, Block& out) {
    for (Block* inner : blocksOf(statement)) streamStores(plan, *inner, factsInside(statement, *inner, facts));
    const auto* store = statement.as<Store>();
    const auto output =
        store != nullptr ? std::ranges::find(plan.outputs, store->address.buffer, &Buffer::symbol) : plan.outputs.end();
    if (output == plan.outputs.end() || store->lanes * bytesOf(output->type) < lineBytes)
      return out.push_back(std::move(statement));
    Store streamed = *store;
    streamed.address.isAligned = streamed.bypassesCache = true;
    const Condition suits = facts.simplify(divides(store->lanes, store->address.index) &&
                                           atLeast(output->length * bytesOf(output->type), largeBytes));
    out.emplace_back(Branch{suits, {streamed}, {std::move(statement)}});
  });
}

}  // namespace

void streamStores(Plan& plan, Kernel& kernel) {
  if (plan.target.kind == DeviceKind::Cpu) streamStores(plan, kernel.body, kernel.facts);
}

}  // namespace rise::loops
