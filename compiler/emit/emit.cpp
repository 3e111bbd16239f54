#include "emit/emit.hpp"

#include "emit/printer.hpp"

namespace rise {

KernelSource emitKernels(const loops::Plan& plan, loops::IndexWidth width) {
  const Target& target = plan.target;
  const std::unique_ptr<emit::Dialect> dialect = target.language == Language::C      ? emit::cDialect(target)
                                                 : target.language == Language::Cuda ? emit::cudaDialect(target)
                                                                                     : emit::openClDialect(target);
  emit::Buffers buffers;
  for (const auto* list : {&plan.inputs, &plan.outputs, &plan.temporaries}) {
    for (const loops::Buffer& buffer : *list) buffers.emplace(buffer.symbol, &buffer);
  }
  std::string kernels;
  for (const loops::Kernel& kernel : plan.kernels) {
    kernels += (kernels.empty() ? "" : "\n") + emit::KernelPrinter(*dialect, kernel, width, buffers).print();
  }
  return {dialect->heading() + dialect->preamble() + kernels, dialect->buildOptions()};
}

}  // namespace rise
