// Runs a plan on an OpenCL device.
#pragma once

#include "emit/opencl.hpp"
#include "executor/arguments.hpp"
#include "executor/device.hpp"

namespace rise {

/// A plan with its kernels built for one device.
class Executable {
 public:
  Executable(rise_context* context, loops::Plan plan, const OpenClSource& source);

  rise_context* context() const { return context_; }
  const loops::Plan& plan() const { return plan_; }
  rise_kernel* kernel(std::size_t index) const { return kernels_[index].get(); }
  bool wasCached() const { return program_ && rise_program_was_cached(program_.get()) != 0; }

 private:
  rise_context* context_;
  loops::Plan plan_;
  Owned<rise_program, rise_program_free> program_;
  std::vector<Owned<rise_kernel, rise_kernel_free>> kernels_;
};

/// A launch that had something to do.
struct LaunchRecord {
  std::size_t kernel;
  rise_range range;
  /// Of all the buffers that it was given.
  std::uint64_t bufferBytes;
  Owned<rise_event, rise_event_free> event;
};

/// An executable with its inputs on the device. It can run many times; temporaries stay there in between.
class Execution {
 public:
  using Observer = std::function<void(LaunchRecord)>;

  Execution(const Executable& executable, const Arguments& arguments);

  /// Queues every launch of one run and does not wait.
  void start(const Observer& observer = {});
  /// Waits, and throws where an index check has failed.
  void finish() const;
  /// Reads the outputs after `finish`, in the shapes of the program's results.
  std::vector<Tensor> results(std::span<const Leaf> leaves) const;

 private:
  struct Slot {
    const loops::Buffer* buffer;
    std::uint64_t bytes = 0;
    Owned<rise_buffer, rise_buffer_free> memory;
  };

  std::int64_t bytesFor(const loops::Buffer& buffer) const;
  /// Takes device memory at the first use, so the side of a branch that does not run takes none.
  Slot& allocated(const Symbol& buffer);
  void run(const loops::Block& block, const Observer& observer);
  void launch(std::size_t index, const Observer& observer);

  const Executable& executable_;
  /// The program's sizes, and the indices of the host loops that are running.
  SizeValues values_;
  std::map<Symbol, Slot> slots_;
  Owned<rise_buffer, rise_buffer_free> errorRecord_;
};

}  // namespace rise
