// Runs a plan on a device.
#pragma once

#include "emit/emit.hpp"
#include "executor/arguments.hpp"
#include "executor/device.hpp"
#include "runtime/call.h"

namespace rise {

/// A plan with its kernels built for one device.
class Executable {
 public:
  Executable(rise_context* context, loops::Plan plan, const KernelSource& source);

  rise_context* context() const { return context_; }
  const loops::Plan& plan() const { return plan_; }
  rise_kernel* kernel(std::size_t index) const { return kernels_[index].get(); }
  /// The constants that the temporary with this number holds, or null.
  const void* table(std::size_t number) const {
    return tables_[number].bytes.empty() ? nullptr : tables_[number].bytes.data();
  }
  /// Of each input, then each output.
  std::uint64_t alignment(std::size_t position) const { return alignments_[position]; }
  bool wasCached() const { return program_ && rise_program_was_cached(program_.get()) != 0; }

 private:
  rise_context* context_;
  loops::Plan plan_;
  Owned<rise_program, rise_program_free> program_;
  std::vector<Owned<rise_kernel, rise_kernel_free>> kernels_;
  std::vector<Tensor> tables_;
  std::vector<std::uint64_t> alignments_;
};

/// The buffer's position among the plan's temporaries; their count for an input or an output.
std::size_t temporaryNumber(const loops::Plan& plan, const Symbol& buffer);
/// What the plan's kernels assume of the address of an input or an output.
std::uint64_t alignmentOf(const loops::Plan& plan, const loops::Buffer& buffer);

/// A launch that had something to do.
struct LaunchRecord {
  std::size_t kernel;
  rise_range range;
  /// Of all the buffers that it was given.
  std::uint64_t bufferBytes;
  Owned<rise_event, rise_event_free> event;
};

using LaunchObserver = std::function<void(LaunchRecord)>;
using OwnedCall = Owned<rise_call, rise_call_free>;

/// The host's part of a plan for one set of sizes, with all that depends only on those worked out.
class Launches {
 public:
  Launches(const Executable& executable, const SizeValues& sizes);
  Launches(const Launches&) = delete;
  Launches& operator=(const Launches&) = delete;
  ~Launches();

  /// Gives the call its next array: each input in order, then each output.
  void bind(rise_call* call, std::size_t position, const char* name, rise_place place, const void* memory);
  std::uint64_t bytesAt(std::size_t position) const { return arrays_[position].bytes; }
  /// Queues every launch of one run. After a failure it ends the call, and throws. It also throws where
  /// `mustStop`, which it asks at each round of a host loop, says so.
  void queue(rise_call* call, const LaunchObserver& observer = {}, const std::function<bool()>& mustStop = {});
  /// Ends the call, and throws where it or an index check has failed.
  void end(rise_call* call, const Span& span = {}) const;

 private:
  struct Array {
    std::uint64_t bytes;
    std::uint64_t alignment;
    rise_argument argument;
  };
  struct Step;
  struct Launch;
  class Watch;

  std::vector<Step> prepare(const loops::Block& block, const SizeSubstitution& sizes) const;
  Launch prepareLaunch(std::size_t index, const SizeSubstitution& sizes) const;
  void run(std::vector<Step>& steps, rise_call* call, const LaunchObserver& observer, Watch& watch);
  void launch(Launch& launch, rise_call* call, const LaunchObserver& observer);

  const Executable& executable_;
  std::vector<Array> arrays_;
  std::vector<Step> steps_;
  /// Of the host loops that are running.
  SizeValues indices_;
};

/// An executable with its inputs on the device. It can run many times; temporaries stay there in between.
class Execution {
 public:
  using Observer = LaunchObserver;

  Execution(const Executable& executable, const Arguments& arguments);

  /// Fills the outputs with NaNs or -1, so that what a run fails to write cannot be right by chance.
  void spoilResults() const;
  /// Queues every launch of one run and does not wait.
  void start(const Observer& observer = {}) { launches_.queue(call_.get(), observer); }
  /// Waits, and throws where an index check has failed.
  void finish() const;
  /// Reads the outputs after `finish`, in the shapes of the program's results.
  std::vector<Tensor> results(std::span<const Leaf> leaves) const;

 private:
  const Executable& executable_;
  SizeValues sizes_;
  Launches launches_;
  OwnedCall call_;
  /// The inputs, then the outputs.
  std::vector<Owned<rise_buffer, rise_buffer_free>> buffers_;
};

}  // namespace rise
