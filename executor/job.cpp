#include "executor/job.hpp"

#include <algorithm>

#include "core/log.hpp"
#include "executor/foreign_calls.hpp"
#include "executor/search/parameters.hpp"
#include "executor/search/tuning_file.hpp"
#include "lower/lower.hpp"
#include "rewrite/finish/finish.hpp"
#include "syntax/printer.hpp"
#include "types/requirements.hpp"

namespace rise {
namespace {

/// A GPU's schedule is tested on CPUs, whose far higher limits would make it one that no GPU gets.
constexpr std::int64_t usualGpuWorkGroupSize = 1024;
constexpr std::int64_t usualGpuLocalBytes = 48 * std::int64_t{1024};

/// For code that is compiled where there is no device.
constexpr std::int64_t usualGpuUnits = 100;
constexpr std::int64_t usualCpuUnits = 8;

/// Regrouped sums and the device's own `exp` differ from the interpreter by a few roundings.
double toleranceFor(ScalarType type, FloatMode mode) {
  if (type == ScalarType::F16) return 1e-2;
  return mode == FloatMode::Fast ? 1e-3 : 1e-4;
}

}  // namespace

rise_target runtimeTargetOf(Backend backend) {
  return backend == Backend::C ? RISE_C : backend == Backend::Cuda ? RISE_CUDA : RISE_OPENCL;
}

Job::Job(Module module, Options options, Devices& devices)
    : module_(std::move(module)),
      options_(std::move(options)),
      devices_(devices),
      entry_(module_.entry(options_.entry)),
      fixedSizes_(sizesNamed(entry_, options_.sizes)) {}

const rise_device_info* Job::device() const {
  if (options_.backend == Backend::Interpreter) return nullptr;
  return devices_.limits(runtimeTargetOf(options_.backend), options_.device);
}

const rise_device_info& Job::chosenDevice() const {
  return devices_.choose(runtimeTargetOf(options_.backend), options_.device);
}

rise_context* Job::context() const { return devices_.open(runtimeTargetOf(options_.backend), options_.device); }

Target Job::target() const {
  Target target;
  target.floatMode = options_.floatMode;
  if (options_.backend == Backend::C) target.language = Language::C;
  if (options_.backend == Backend::Cuda) target.language = Language::Cuda;
  const rise_device_info* info = device();
  const bool isCpu = info != nullptr ? info->kind == RISE_CPU : options_.device == "cpu";
  if (target.language == Language::Cuda) target.capabilities.add(Capability::InlinePtx);
  target.kind = options_.optimiseFor.value_or(isCpu ? DeviceKind::Cpu : DeviceKind::Gpu);
  target.computeUnits = target.kind == DeviceKind::Gpu ? usualGpuUnits : usualCpuUnits;
  if (info == nullptr) return target;
  // On the C target one thread runs all that a work-group would, whatever its size.
  if (target.language != Language::C) target.workGroupSize = static_cast<std::int64_t>(info->work_group_size);
  target.localMemoryBytes = static_cast<std::int64_t>(info->local_memory_bytes);
  target.computeUnits = static_cast<std::int64_t>(info->compute_units);
  target.capabilities = capabilitiesOf(*info);
  target.runsOnHost = isCpu;
  if (isCpu && target.kind == DeviceKind::Gpu) {
    target.workGroupSize = std::min(target.workGroupSize, usualGpuWorkGroupSize);
    target.localMemoryBytes = std::min(target.localMemoryBytes, usualGpuLocalBytes);
  }
  return target;
}

Program Job::schedule(const SizeValues& sizes, const RewriteObserver& observer) const {
  return scheduleAs(chosenCandidate(sizes), sizes, observer).program;
}

Candidate Job::chosenCandidate(const SizeValues& sizes) const {
  Candidate candidate{options_.strategy.value_or("auto"), options_.parameters};
  candidate.values.merge(tunedValues(*this, sizes));
  return candidate;
}

CandidateProgram Job::scheduleAs(const Candidate& candidate, const SizeValues& sizes,
                                 const RewriteObserver& observer) const {
  Target tuned = target();
  tuned.tunables = std::make_shared<Tunables>(Tunables{candidate.values, {}});
  Program program = applyStrategy(module_, specialise(entry_, knownSizes(sizes)),
                                  withValues(module_, candidate.strategy, candidate.values), tuned, observer);
  checkParameters(module_, candidate.strategy, rangesOf(options_.parameters), tuned.tunables->asked);
  return {std::move(program), std::move(tuned.tunables->asked)};
}

Compiled Job::compile(const Program& scheduled, const SizeValues& sizes) const {
  Compiled compiled{finish(scheduled, target()), {}, {}};
  if (logs(LogLevel::Debug)) log(LogLevel::Debug, "low-level program:\n{}", print(compiled.program));
  compiled.plan = lower(compiled.program, target());
  compiled.source = emit(compiled.plan, sizes);
  log(LogLevel::Debug, "kernel source:\n{}", compiled.source.text);
  return compiled;
}

KernelSource Job::emit(const loops::Plan& plan, const SizeValues& sizes) const {
  return emitKernels(plan, loops::indexWidthFor(plan, sizes));
}

Executable Job::build(const Compiled& compiled) const {
  rise_context* device = context();
  try {
    return {device, compiled.plan, compiled.source};
  } catch (const Diagnostic&) {
    blameForeignFunctions(compiled.plan, device);
    throw;
  }
}

std::string Job::translate(const Compiled& compiled, rise_form form) const {
  Target target = compiled.plan.target;
  KernelSource source = compiled.source;
  if (target.language == Language::OpenCl && target.capabilities.has(Capability::InlinePtx)) {
    // Clang compiles for the host, which has no use for NVIDIA's assembly.
    target.capabilities.remove(Capability::InlinePtx);
    source = emit(lower(compiled.program, target), fixedSizes_);
  }
  const rise_device_info* info = target.language == Language::Cuda ? device() : nullptr;
  if (info != nullptr) source.buildOptions += fmt::format(" --gpu-architecture={}", info->version);
  return makeText(rise_translate, runtimeTargetOf(options_.backend), source.text.c_str(), source.buildOptions.c_str(),
                  form);
}

std::vector<Tensor> Job::run(const Arguments& arguments) const {
  if (options_.backend != Backend::Interpreter) return runOnDevice(compile(arguments.sizes), arguments);
  const Program program = options_.strategy ? schedule(arguments.sizes) : entry_;
  // The lowering is what finds races, and a program that would race is refused on every target.
  if (program.body.contains(Level::Low)) lower(finish(specialise(program, arguments.sizes), target()), target());
  return interpret(program, arguments);
}

std::vector<Tensor> Job::runOnDevice(const Compiled& compiled, const Arguments& arguments) const {
  const Executable executable = build(compiled);
  Execution execution(executable, arguments);
  execution.start();
  execution.finish();
  return execution.results(resultLeaves());
}

std::vector<Tensor> Job::interpret(const Program& program, const Arguments& arguments) const {
  return rise::interpret(program, arguments.sizes, arguments.inputs, options_.floatMode, foreignLinker(devices_));
}

std::optional<std::string> Job::disagreement(std::span<const Tensor> results, std::span<const Tensor> expected,
                                             std::optional<double> tolerance) const {
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const auto found = difference(results[index], expected[index],
                                  tolerance.value_or(toleranceFor(expected[index].type, options_.floatMode)));
    if (found) return expected.size() == 1 ? *found : fmt::format("in result {}, {}", index + 1, *found);
  }
  return std::nullopt;
}

std::string toSource(const Program& program) { return print(program, unimpliedRequirements(program)); }

}  // namespace rise
