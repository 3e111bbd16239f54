// NVRTC fuses a product into a sum only where few sums use it. A stencil's weighted points go into many, and each of
// those is better as one fused operation than as an addition that keeps the product in a register.
#include <unordered_map>

#include "loops/passes.hpp"
#include "loops/walk.hpp"

namespace rise::loops {

void fuseSharedProducts(Plan& plan, Kernel& kernel) {
  if (plan.target.language != Language::Cuda || plan.target.floatMode == FloatMode::Strict) return;
  std::unordered_map<Symbol, int> uses;
  visitStatements(kernel.body, [&](const Statement& statement) {
    forEachUse(statement, [&](const Symbol& symbol) { ++uses[symbol]; });
  });
  std::unordered_map<Symbol, std::vector<Operand>> factors;
  forEachStatement(kernel.body, [&](Statement& statement) {
    auto* compute = statement.as<Compute>();
    if (compute == nullptr || !isFloat(compute->result.type) || compute->result.type == ScalarType::F16) return;
    if (compute->primitive == Primitive::Mul) factors.emplace(compute->result.symbol, compute->operands);
    if (compute->primitive != Primitive::Add) return;
    std::optional<std::size_t> shared;
    for (std::size_t side = 0; side < 2; ++side) {
      const auto* term = std::get_if<Variable>(&compute->operands[side]);
      if (term == nullptr || !factors.contains(term->symbol)) continue;
      if (uses.at(term->symbol) == 1) return;
      shared = side;
    }
    if (!shared) return;
    std::vector<Operand> fused = factors.at(std::get<Variable>(compute->operands[*shared]).symbol);
    fused.push_back(compute->operands[1 - *shared]);
    *compute = {compute->result, Primitive::Fma, std::move(fused)};
  });
  removeDeadCode(kernel.body);
}

}  // namespace rise::loops
