// One entry of a module under one set of options, from its source to its results:
//
//   entry -> specialise -> strategy -> finish -> lower -> emit -> build -> run
//
// The steps recurse over terms: call them inside `onLargeStack`.
#pragma once

#include "core/tunables.hpp"
#include "executor/execution.hpp"
#include "rewrite/rewrite.hpp"
#include "types/module.hpp"

namespace rise {

enum class Backend { OpenCl, C, Cuda, Interpreter };

/// The runtime's name for it. The interpreter checks programs as for OpenCL.
rise_target runtimeTargetOf(Backend backend);

enum class Specialisation {
  ToInputs,  ///< The code knows every size of the run
  Generic,   ///< It knows only those of `Options::sizes`
};

struct Options {
  std::string entry = "main";
  /// Without one, `auto`; but the interpreter then runs the source.
  std::optional<std::string> strategy;
  Backend backend = Backend::OpenCl;
  /// A selector; empty for the default device.
  std::string device;
  /// By default, the device's kind.
  std::optional<DeviceKind> optimiseFor;
  FloatMode floatMode = FloatMode::Default;
  NamedSizes sizes;
  Specialisation specialisation = Specialisation::ToInputs;
  /// Values for the strategy's parameters. They go before those of the tuning file, which is empty for none.
  ParameterValues parameters;
  std::filesystem::path tuningFile;
};

/// A strategy with values for its parameters, `auto`'s among them.
struct Candidate {
  std::string strategy;
  ParameterValues values;

  bool operator==(const Candidate&) const = default;
};

struct CandidateProgram {
  Program program;
  /// The parameters that `auto` had on the way.
  std::vector<Tunable> tunables;
};

/// What the compiler makes of a program.
struct Compiled {
  /// Low-level throughout.
  Program program;
  loops::Plan plan;
  KernelSource source;
};

/// Only running on a device needs one. Where there is none, the other steps assume the limits that any GPU has.
class Job {
 public:
  Job(Module module, Options options, Devices& devices);

  const Module& module() const { return module_; }
  const Options& options() const { return options_; }
  /// Generic in all its sizes.
  const Program& entry() const { return entry_; }
  const SizeValues& fixedSizes() const { return fixedSizes_; }
  std::vector<Leaf> resultLeaves() const { return leavesOf(entry_.body.type()); }
  Target target() const;
  /// Those of a run's sizes that its code knows.
  SizeValues knownSizes(const SizeValues& sizes) const {
    return options_.specialisation == Specialisation::Generic ? fixedSizes_ : sizes;
  }
  /// Null where there is none.
  const rise_device_info* device() const;
  /// Throws where there is none.
  const rise_device_info& chosenDevice() const;
  rise_context* context() const;

  /// The entry after the strategy. `sizes` are those of the run that it is for or, without one, `fixedSizes()`.
  Program schedule(const SizeValues& sizes, const RewriteObserver& observer = {}) const;
  /// What `schedule` applies: the options' strategy, with their values and the tuning file's.
  Candidate chosenCandidate(const SizeValues& sizes) const;
  CandidateProgram scheduleAs(const Candidate& candidate, const SizeValues& sizes,
                              const RewriteObserver& observer = {}) const;
  /// A scheduled program after the plain lowering, with its kernels.
  Compiled compile(const Program& scheduled, const SizeValues& sizes) const;
  Compiled compile(const SizeValues& sizes) const { return compile(schedule(sizes), sizes); }
  /// The kernels of a plan, with indices that are wide enough for these sizes.
  KernelSource emit(const loops::Plan& plan, const SizeValues& sizes) const;
  Executable build(const Compiled& compiled) const;
  /// What Clang or, for CUDA, NVRTC makes of the kernels, with no driver.
  std::string translate(const Compiled& compiled, rise_form form) const;

  /// On the backend that the options name.
  std::vector<Tensor> run(const Arguments& arguments) const;
  std::vector<Tensor> runOnDevice(const Compiled& compiled, const Arguments& arguments) const;
  /// The source in the interpreter, whatever the options name: what the results should be.
  std::vector<Tensor> reference(const Arguments& arguments) const { return interpret(entry_, arguments); }
  /// The entry, or what has been made of it, in the interpreter.
  std::vector<Tensor> interpret(const Program& program, const Arguments& arguments) const;
  /// Says which result departs from the expected one, by more than `tolerance` or else than its type's rounding
  /// explains.
  std::optional<std::string> disagreement(std::span<const Tensor> results, std::span<const Tensor> expected,
                                          std::optional<double> tolerance = {}) const;

 private:
  Module module_;
  Options options_;
  Devices& devices_;
  Program entry_;
  SizeValues fixedSizes_;
};

/// As a file that runs as it is.
std::string toSource(const Program& program);

}  // namespace rise
