// A GPU spends an issue slot on each loop test and waits for each load in turn, so the driver is asked to unroll the
// innermost loops that only accumulate.
#include <algorithm>
#include <bit>

#include "loops/passes.hpp"
#include "loops/walk.hpp"

namespace rise::loops {

void unrollFolds(Plan& plan, Kernel& kernel) {
  // In operations: the most for a loop that is laid out whole, and for a few rounds of a longer one.
  constexpr std::int64_t largestWhole = 4096;
  constexpr std::int64_t largestRounds = 2048;
  constexpr std::int64_t longestWhole = 32;
  // A light loop mostly waits for its loads, and a few rounds keep enough of them in flight.
  constexpr std::int64_t fewestOfHeavy = 48;
  constexpr std::int64_t mostLightRounds = 8;
  if (plan.target.kind != DeviceKind::Gpu) return;
  const std::set<Symbol> registers = privateBuffers(kernel.body);
  forEachStatement(kernel.body, [&](Statement& statement) {
    auto* loop = statement.as<Loop>();
    if (loop == nullptr || loop->iterations != Iterations::Dependent || loop->unrolling > 1 ||
        contains<Loop>(loop->body) || !std::ranges::includes(registers, writtenBuffers(loop->body))) {
      return;
    }
    // What is left of a loop after its interior is a round or two.
    if (!loop->begin.constant() && contains<Branch>(loop->body)) return;
    std::int64_t operations = 1;
    visitStatements(loop->body, [&](const Statement& inner) {
      const auto* compute = inner.as<Compute>();
      constexpr std::int64_t perFunction = 64;
      if (compute == nullptr) return;
      const bool isFunction = compute->primitive >= Primitive::Exp && compute->primitive <= Primitive::Tanh;
      operations += compute->result.lanes * (isFunction ? perFunction : 1);
    });
    const auto count = (loop->end - loop->begin).constant();
    const bool isWhole = count && *count <= longestWhole && *count * operations <= largestWhole + *count;
    const std::int64_t mostRounds = count && operations >= fewestOfHeavy ? longestWhole : mostLightRounds;
    const std::uint64_t rounds = std::clamp<std::int64_t>(largestRounds / operations, 1, mostRounds);
    loop->unrolling = isWhole ? static_cast<int>(*count) : static_cast<int>(std::bit_floor(rounds));
  });
}

}  // namespace rise::loops
