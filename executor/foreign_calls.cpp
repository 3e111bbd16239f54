#include "executor/foreign_calls.hpp"

#include <fmt/core.h>

#include "core/support.hpp"
#include "executor/execution.hpp"
#include "loops/walk.hpp"
#include "lower/lower.hpp"

namespace rise {
namespace {

/// One kernel that does nothing but call the function.
std::shared_ptr<const Executable> buildAlone(const ForeignPointer& function, const Target& target,
                                             rise_context* context) {
  Program program{.name = "call"};
  std::vector<Term> arguments;
  for (const auto& [name, type] : function->parameters) {
    program.parameters.push_back({Symbol::fresh(name), type});
    arguments.push_back(Term::variable(program.parameters.back().symbol, type));
  }
  program.body = applyAll(Term::foreignFunction(function), arguments);
  const loops::Plan plan = lower(program, target);
  const KernelSource source = emitKernels(plan, loops::IndexWidth::Bits32);
  try {
    return std::make_shared<const Executable>(context, plan, source);
  } catch (const Diagnostic&) {
    // Only the runtime's own status tells the user's C from a compiler that is missing.
    rise_program* built = nullptr;
    Owned<rise_error, rise_error_free> error(
        rise_program_build(context, source.text.c_str(), source.buildOptions.c_str(), &built));
    rise_program_free(built);
    if (error && rise_error_status(error.get()) == RISE_BUILD_FAILED) {
      userError(function->span, fmt::format("the C of '{}' does not compile", function->symbol.name()),
                {rise_error_message(error.get())});
    }
    throwIfFailed(error.release(), function->span);
    throw;
  }
}

}  // namespace

ForeignLinker foreignLinker(Devices& devices) {
  return [&devices](const ForeignPointer& function) -> ForeignCall {
    // Strict, so that the reference does not depend on where this processor's compiler fuses.
    const Target target{.floatMode = FloatMode::Strict, .language = Language::C};
    const auto executable = buildAlone(function, target, devices.open(RISE_C, ""));
    const loops::Plan& plan = executable->plan();
    // A scalar for each parameter, and last for the result.
    auto cells = std::make_shared<std::vector<Tensor>>();
    std::map<Symbol, std::int64_t> addresses;
    cells->reserve(plan.inputs.size() + 1);
    for (const auto* buffers : {&plan.inputs, &plan.outputs}) {
      for (const loops::Buffer& buffer : *buffers) {
        const Tensor& cell = cells->emplace_back(Tensor::zeros(buffer.type, {}));
        addresses[buffer.symbol] = reinterpret_cast<std::intptr_t>(cell.bytes.data());
      }
    }
    const auto arguments = mapped(plan.kernels.at(0).buffers, [&](const Symbol& buffer) {
      return rise_argument{RISE_ADDRESS, nullptr, addresses.at(buffer)};
    });
    return [=](std::span<const Scalar> operands) {
      for (std::size_t at = 0; at < operands.size(); ++at) (*cells)[at].set(0, operands[at]);
      const rise_range once{{1, 1, 1}, {1, 1, 1}};
      throwIfFailed(rise_kernel_launch(executable->kernel(0), arguments.data(), arguments.size(), &once, nullptr));
      return cells->back().at(0);
    };
  };
}

void blameForeignFunctions(const loops::Plan& plan, rise_context* context) {
  std::set<ForeignPointer> tried;
  for (const loops::Kernel& kernel : plan.kernels) {
    loops::visitStatements(kernel.body, [&](const loops::Statement& statement) {
      const auto* compute = statement.as<loops::Compute>();
      if (compute != nullptr && compute->foreign && tried.insert(compute->foreign).second)
        buildAlone(compute->foreign, plan.target, context);
    });
  }
}

}  // namespace rise
