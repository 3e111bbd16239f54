// The code of one entry for the sizes that it is called with.
#pragma once

#include <mutex>

#include "executor/job.hpp"

namespace rise {

/// As `Job::schedule`, with these values in place of the tuning file's.
Program scheduleTuned(const Job& job, const ParameterValues& tuned, const SizeValues& sizes);

/// Code that knows its sizes is the fastest, but a program that is called with ever new ones must not compile for
/// ever. So the first few sets of sizes get their own code, and the rest share generic code.
class Variants {
 public:
  /// It holds `contextMutex` only while it builds.
  Variants(const Job& job, ParameterValues tuned, std::mutex& contextMutex)
      : job_(job), tuned_(std::move(tuned)), contextMutex_(contextMutex) {}

  /// Compiles now if the code will not depend on the inputs. Call both inside `onLargeStack`.
  void compileAhead();
  /// Lives as long as this.
  const Executable& executableFor(const SizeValues& sizes);

 private:
  bool usesGenericCode();
  Compiled compile(const SizeValues& sizes) const { return job_.compile(scheduleTuned(job_, tuned_, sizes), sizes); }
  Executable build(const Compiled& compiled) const;

  const Job& job_;
  ParameterValues tuned_;
  std::mutex& contextMutex_;
  std::map<SizeValues, Executable> specialised_;
  std::optional<Compiled> generic_;
  /// A strategy may need to know the sizes.
  bool hasNoGenericCode_ = false;
  std::map<loops::IndexWidth, Executable> genericByWidth_;
};

}  // namespace rise
