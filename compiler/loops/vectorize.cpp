// A loop over lanes becomes straight code on vectors. Where that fails, the lanes run one after another instead.
#include <algorithm>
#include <bit>
#include <unordered_map>

#include "core/support.hpp"
#include "loops/passes.hpp"
#include "loops/walk.hpp"
#include "loops/widen.hpp"

namespace rise::loops {
namespace {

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
    if (!loop.end.constant() || loop.end.offset() > widestVector * mostVectors || anyLoop(loop.body, isVector))
      return false;
    std::vector<Block> vectors;
    for (std::int64_t first = 0, width = 0; first < loop.end.offset(); first += width) {
      width = std::min<std::int64_t>(widestVector, std::bit_floor<std::uint64_t>(loop.end.offset() - first));
      Block part = cloned(loop.body, {{loop.index, width == 1 ? Size(first) : Size(loop.index) + first}});
      if (width > 1 && !widen(part, loop.index, static_cast<int>(width), target_.kind, racy_)) return false;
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
