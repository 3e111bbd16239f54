#include "loops/passes.hpp"

#include <chrono>
#include <unordered_set>

#include "core/log.hpp"
#include "loops/walk.hpp"

namespace rise::loops {
namespace {

struct Pass {
  std::string_view name;
  void (*run)(Plan&);
};

template <void (*run)(Plan&, Kernel&)>
void eachKernel(Plan& plan) {
  for (Kernel& kernel : plan.kernels) run(plan, kernel);
}

void tidyHost(Plan& plan) {
  simplify(plan.host, plan.facts);
  removeDeadCode(plan.host);
}

void tidy(Plan& /*plan*/, Kernel& kernel) {
  simplify(kernel.body, kernel.facts);
  removeDeadCode(kernel.body);
}

constexpr auto passes = std::to_array<Pass>({
    {"resolveNesting", resolveNesting},
    {"tidy", tidyHost},
    {"splitKernels", splitKernels},
    {"chooseLaunch", eachKernel<chooseLaunch>},
    {"placeBuffers", eachKernel<placeBuffers>},
    {"insertBarriers", eachKernel<insertBarriers>},
    {"separateWorkItems", eachKernel<separateWorkItems>},
    {"mapToWorkItems", eachKernel<mapToWorkItems>},
    {"convergeAtBarriers", eachKernel<convergeAtBarriers>},
    {"tidy", eachKernel<tidy>},
    {"separateInteriors", eachKernel<separateInteriors>},
    {"vectorize", eachKernel<vectorize>},
    {"splitVectors", eachKernel<splitVectors>},
    {"streamStores", eachKernel<streamStores>},
    {"tidy", eachKernel<tidy>},
    {"shuffleWithinWarps", eachKernel<shuffleWithinWarps>},
    {"removeNeedlessBarriers", eachKernel<removeNeedlessBarriers>},
    {"mergeAccesses", eachKernel<mergeAccesses>},
    {"fuseSharedProducts", eachKernel<fuseSharedProducts>},
    {"unrollFolds", eachKernel<unrollFolds>},
    {"reuseTemporaries", reuseTemporaries},
    {"findArguments", findArguments},
});

class Verifier {
 public:
  explicit Verifier(const Plan& plan) : plan_(plan), scope_(plan.sizes.begin(), plan.sizes.end()) {
    for (const auto* buffers : {&plan.inputs, &plan.outputs, &plan.temporaries}) {
      for (const Buffer& buffer : *buffers) scope_.insert(buffer.symbol);
    }
  }

  void check(const Block& block) {
    const std::size_t outer = defined_.size();
    for (const Statement& statement : block) check(statement);
    leave(outer);
  }

 private:
  void define(const Symbol& symbol) {
    if (!scope_.insert(symbol).second) compilerFault(symbol.name() + " is defined twice");
    defined_.push_back(symbol);
  }

  void leave(std::size_t outer) {
    for (; defined_.size() > outer; defined_.pop_back()) scope_.erase(defined_.back());
  }

  void check(const Statement& statement) {
    const std::size_t outer = defined_.size();
    const auto defineOwn = [&] { forEachDefinition(statement, [&](const Symbol& symbol) { define(symbol); }); };
    const bool bindsInside = statement.as<Loop>() != nullptr || statement.as<AtomicUpdate>() != nullptr;
    if (bindsInside) defineOwn();
    if (const auto* launch = statement.as<Launch>()) {
      const Kernel& kernel = plan_.kernels[launch->kernel];
      for (const WorkItemId& id : kernel.ids) define(id.symbol);
      check(kernel.body);
    }
    for (const Block* block : blocksOf(statement)) check(*block);
    // A merge reads what its sides define.
    for (const Block* block : blocksOf(statement)) {
      for (const Statement& inner : *block) forEachDefinition(inner, [&](const Symbol& symbol) { define(symbol); });
    }
    forEachUse(statement, [&](const Symbol& symbol) {
      if (!scope_.contains(symbol)) compilerFault(symbol.name() + " is used outside its scope");
    });
    leave(outer);
    if (!bindsInside) defineOwn();
  }

  const Plan& plan_;
  std::unordered_set<Symbol> scope_;
  std::vector<Symbol> defined_;
};

std::size_t statementCount(const Plan& plan) {
  std::size_t count = 0;
  const auto add = [&](const Block& block) {
    visitStatements(block, [&](const Statement& /*statement*/) { ++count; });
  };
  add(plan.host);
  for (const Kernel& kernel : plan.kernels) add(kernel.body);
  return count;
}

enum class Verification { AtTheEnd, AfterEachPass };

void runEach(Plan& plan, Verification verification) {
  for (const Pass& pass : passes) {
    const auto start = std::chrono::steady_clock::now();
    try {
      pass.run(plan);
      if (verification == Verification::AfterEachPass || &pass == &passes.back()) verify(plan);
    } catch (Diagnostic& diagnostic) {
      if (diagnostic.fault == Fault::Compiler) diagnostic.message += fmt::format(" (in the pass {})", pass.name);
      throw;
    }
    if (!logs(LogLevel::Debug)) continue;
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    log(LogLevel::Debug, "pass {}: {} kernels, {} statements, {:.1f} ms", pass.name, plan.kernels.size(),
        statementCount(plan), time.count());
  }
}

}  // namespace

void verify(const Plan& plan) { Verifier(plan).check(plan.host); }

void runPasses(Plan& plan) {
  Plan original = plan;
  try {
    runEach(plan, Verification::AtTheEnd);
  } catch (const Diagnostic& diagnostic) {
    // Verifying takes as long as a pass, so only a second run finds the one to blame.
    if (diagnostic.fault == Fault::Compiler) runEach(original, Verification::AfterEachPass);
    throw;
  }
}

}  // namespace rise::loops
