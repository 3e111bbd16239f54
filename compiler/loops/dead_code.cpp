// Marks from the effects backwards, so that an accumulator which only feeds itself goes too.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "loops/passes.hpp"
#include "loops/walk.hpp"

namespace rise::loops {
namespace {

class Liveness {
 public:
  explicit Liveness(const Block& block) {
    index(block, nullptr);
    for (const auto& [symbol, sources] : sources_) {
      if (!defined_.contains(symbol)) symbols_.push_back(symbol);
    }
    while (!symbols_.empty()) {
      const Symbol symbol = std::move(symbols_.back());
      symbols_.pop_back();
      if (!live_.insert(symbol).second) continue;
      for (const Statement* source : sources_[symbol]) keep(source, symbol);
    }
  }

  void sweep(Block& block) const {
    for (Statement& statement : block) {
      for (Block* inner : blocksOf(statement)) sweep(*inner);
      if (auto* branch = statement.as<Branch>()) {
        std::erase_if(branch->merges, [&](const Merge& merge) { return !live_.contains(merge.result.symbol); });
      }
    }
    rebuild(block, [&](Statement& statement, Block& out) {
      if (kept_.contains(&statement)) out.push_back(std::move(statement));
    });
  }

 private:
  void index(const Block& block, const Statement* parent) {
    for (const Statement& statement : block) {
      parents_.emplace(&statement, parent);
      forEachDefinition(statement, [&](const Symbol& symbol) {
        defined_.insert(symbol);
        sources_[symbol].push_back(&statement);
      });
      if (statement.as<Loop>() == nullptr && statement.as<Branch>() == nullptr) {
        for (const Symbol& buffer : writtenBuffers(alone(statement))) sources_[buffer].push_back(&statement);
      }
      const auto* bind = statement.as<BindIndex>();
      const bool canFail = bind != nullptr && conditionOf(bind->reports) != Condition::constant(false);
      if (canFail || statement.as<Barrier>() != nullptr) keep(&statement, {});
      for (const Block* inner : blocksOf(statement)) index(*inner, &statement);
    }
  }

  /// Of a branch's merges, only the one that defines `wanted` is needed.
  void keep(const Statement* statement, const Symbol& wanted) {
    if (statement == nullptr) return;
    const auto use = [&](const Symbol& symbol) { symbols_.push_back(symbol); };
    if (const auto* branch = statement->as<Branch>()) {
      const auto merge = std::ranges::find(branch->merges, wanted, [](const Merge& it) { return it.result.symbol; });
      if (merge != branch->merges.end()) forEachUse(Pack{{}, {merge->whenTrue, merge->whenFalse}}, use);
      if (!kept_.insert(statement).second) return;
      forEachUse(Pack{{}, {branch->condition}}, use);
    } else {
      if (!kept_.insert(statement).second) return;
      forEachUse(*statement, use);
    }
    keep(parents_.at(statement), {});
  }

  std::unordered_map<const Statement*, const Statement*> parents_;
  /// The statements that define a value or write a buffer.
  std::unordered_map<Symbol, std::vector<const Statement*>> sources_;
  std::unordered_set<Symbol> defined_;
  std::unordered_set<Symbol> live_;
  std::unordered_set<const Statement*> kept_;
  std::vector<Symbol> symbols_;
};

}  // namespace

void removeDeadCode(Block& block) { Liveness(block).sweep(block); }

}  // namespace rise::loops
