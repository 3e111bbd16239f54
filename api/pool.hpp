// Memory for results. A device's allocator waits for its queue, and the host's pays for every fresh page, so the
// buffers of results that were dropped lately serve again.
#pragma once

#include <mutex>

#include "executor/device.hpp"

namespace rise {

using OwnedBuffer = Owned<rise_buffer, rise_buffer_free>;

/// Any thread may use it. The one queue of the context orders a buffer's new uses after its old ones.
class Pool {
 public:
  explicit Pool(rise_context* context) : context_(context) {}

  OwnedBuffer take(std::uint64_t bytes);
  void giveBack(OwnedBuffer buffer, std::uint64_t bytes);

 private:
  struct Idle {
    OwnedBuffer buffer;
    std::uint64_t bytes;
  };

  rise_context* context_;
  std::mutex mutex_;
  /// The oldest first.
  std::vector<Idle> idle_;
  std::uint64_t idleBytes_ = 0;
};

}  // namespace rise
