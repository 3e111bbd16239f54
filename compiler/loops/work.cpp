#include "loops/work.hpp"

#include <algorithm>

#include "loops/walk.hpp"

namespace rise::loops {
namespace {

class Estimate {
 public:
  Estimate(const Kernel& kernel, std::int64_t enough) : kernel_(kernel), enough_(enough) {}

  Size of(const Block& block, const Facts& facts) const {
    Size total = 0;
    for (const Statement& statement : block) {
      Size inner = 0;
      for (const Block* side : blocksOf(statement)) inner = inner + of(*side, factsInside(statement, *side, facts));
      const auto* loop = statement.as<Loop>();
      total = capped(total + 1 + inner * (loop != nullptr ? roundsOf(*loop, facts) : 1));
      if (total.offset() == enough_) return enough_;
    }
    return total;
  }

 private:
  Size roundsOf(const Loop& loop, const Facts& facts) const {
    std::set<Symbol> variables;
    collectVariables(loop.end - loop.begin, variables);
    Size sizes = 1;
    for (const Symbol& size : kernel_.sizes) {
      if (variables.contains(size)) sizes = sizes * Size(size);
    }
    const auto most = facts.highest(loop.end - loop.begin);
    // A few rounds, as of a tail, are so whatever the sizes.
    constexpr std::int64_t few = 4;
    if (sizes != 1 && most.value_or(enough_) > few) return sizes;
    return std::clamp<std::int64_t>(most.value_or(enough_), 0, enough_);
  }

  Size capped(const Size& size) const {
    std::vector<Monomial> monomials(size.monomials().begin(), size.monomials().end());
    for (Monomial& monomial : monomials) monomial.coefficient = std::min(monomial.coefficient, enough_);
    return Size::sum(monomials, std::min(size.offset(), enough_));
  }

  const Kernel& kernel_;
  std::int64_t enough_;
};

}  // namespace

Size workOfGroup(const Kernel& kernel, std::int64_t enough) {
  return Estimate(kernel, enough).of(kernel.body, kernel.facts);
}

}  // namespace rise::loops
