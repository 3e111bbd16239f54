#include "api/pool.hpp"

#include <algorithm>

namespace rise {
namespace {

constexpr std::size_t mostIdleBuffers = 16;
constexpr std::uint64_t mostIdleBytes = std::uint64_t{1} << 30;

}  // namespace

OwnedBuffer Pool::take(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(idle_.rbegin(), idle_.rend(), bytes, &Idle::bytes);
  if (found != idle_.rend()) {
    OwnedBuffer buffer = std::move(found->buffer);
    idle_.erase(std::next(found).base());
    idleBytes_ -= bytes;
    return buffer;
  }
  try {
    return make<OwnedBuffer>(rise_buffer_create, context_, bytes);
  } catch (const Diagnostic&) {
    idle_.clear();
    idleBytes_ = 0;
    return make<OwnedBuffer>(rise_buffer_create, context_, bytes);
  }
}

void Pool::giveBack(OwnedBuffer buffer, std::uint64_t bytes) {
  if (bytes > mostIdleBytes) return;
  const std::lock_guard lock(mutex_);
  while (idle_.size() >= mostIdleBuffers || idleBytes_ + bytes > mostIdleBytes) {
    idleBytes_ -= idle_.front().bytes;
    idle_.erase(idle_.begin());
  }
  idle_.push_back({std::move(buffer), bytes});
  idleBytes_ += bytes;
}

}  // namespace rise
