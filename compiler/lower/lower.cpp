#include "lower/lower.hpp"

#include "core/support.hpp"
#include "loops/passes.hpp"
#include "loops/walk.hpp"
#include "lower/evaluator.hpp"
#include "lower/storage.hpp"

namespace rise {
namespace {

using lowering::Code;
using lowering::Storage;

std::vector<loops::Buffer> buffersFor(const Type& type, const std::string& name, const Span& span) {
  return mapped(leavesOf(type), [&](const Leaf& leaf) {
    return loops::Buffer{Symbol::fresh(name), leaf.type, product(leaf.shape), AddressSpace::Global, span};
  });
}

/// Either kind of schedule runs in any language, but C has only a CPU's vectors and threads, and CUDA only a GPU's.
Target executing(Target target) {
  if (target.language == Language::Cuda) target.kind = DeviceKind::Gpu;
  if (target.language == Language::C) {
    target.kind = DeviceKind::Cpu;
    target.workGroupSize = 1;
  }
  return target;
}

/// The whole program as one block on the host, which the passes then cut into kernels.
loops::Plan writeLoops(const Program& program, const Target& target, Code& code) {
  loops::Plan plan{.name = program.name,
                   .target = executing(target),
                   .sizes = program.sizes,
                   .requirements = program.requirements,
                   .facts = code.facts()};
  plan.outputs = buffersFor(program.body.type(), "output", program.body.span());
  lowering::Evaluator evaluator(code);
  plan.host = code.block([&] {
    lowering::Environment environment;
    for (const Parameter& parameter : program.parameters) {
      if (!parameter.type) continue;
      plan.inputs.push_back(buffersFor(parameter.type, parameter.symbol.name(), parameter.span).at(0));
      environment = environment.with(parameter.symbol, Storage(code, parameter.type, {plan.inputs.back()}).value());
    }
    write(code, Storage(code, program.body.type(), plan.outputs).place(),
          evaluator.evaluate(program.body, environment));
  });
  plan.temporaries = evaluator.tables();
  plan.host = loops::cloned(plan.host, {}, code.names());
  return plan;
}

}  // namespace

loops::Plan lower(const Program& program, const Target& target) {
  Code code(program.facts(), lowering::Undefined::Ignored);
  loops::Plan plan = writeLoops(program, target, code);
  if (code.mayCheckUndefined()) {
    Code tracking(program.facts(), lowering::Undefined::Tracked);
    plan = writeLoops(program, target, tracking);
  }
  loops::runPasses(plan);
  return plan;
}

loops::Plan lowerToLoops(const Program& program, const Target& target) {
  Code code(program.facts(), lowering::Undefined::Ignored, lowering::Unrolling::Marked);
  loops::Plan plan = writeLoops(program, target, code);
  loops::removeDeadCode(plan.host);
  return plan;
}

}  // namespace rise
