#include "runtime/call.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "runtime/backend.hpp"

using namespace rise::runtime;

namespace {

enum class Role { Input, Output };

/// An array of the call under way.
struct Binding {
  rise_array array;
  Role role;
  /// What the kernels get, unless they get the array's own address.
  rise_buffer* buffer = nullptr;
  /// Whether that is a copy.
  bool isStaged = false;
  /// The caller's memory as a buffer.
  std::unique_ptr<rise_buffer> wrapper;
};

/// Memory that is kept between calls.
struct Slot {
  std::unique_ptr<rise_buffer> buffer;
  /// The constants, or the value of a scalar, that it is known to hold.
  const void* constants = nullptr;
  std::optional<std::uint64_t> scalar;
};

const rise_buffer* bufferOf(const rise_array& array) { return static_cast<const rise_buffer*>(array.memory); }

/// 0 for a buffer of OpenCL.
std::uintptr_t addressOf(const rise_array& array) {
  return reinterpret_cast<std::uintptr_t>(array.place == RISE_IN_BUFFER ? bufferOf(array)->address : array.memory);
}

bool overlap(const rise_array& left, const rise_array& right) {
  if (left.bytes == 0 || right.bytes == 0) return false;
  const std::uintptr_t first = addressOf(left);
  const std::uintptr_t second = addressOf(right);
  if (first == 0 || second == 0) return left.memory == right.memory;
  return first < second + right.bytes && second < first + left.bytes;
}

rise_argument argumentFor(const rise_buffer* buffer) { return {RISE_BUFFER, buffer, 0}; }

[[noreturn]] void refuse(const rise_array& array, const std::string& reason) {
  fail(RISE_BAD_ARGUMENT, array.name + (" " + reason));
}

}  // namespace

struct rise_call {
  explicit rise_call(rise_context& context) : context(context), device(context.device->info) {}

  /// Keeps the first error.
  template <class Work>
  rise_argument attempt(const Work& work) noexcept {
    rise_argument argument{};
    if (error == nullptr) error = guarded([&] { argument = work(); });
    return argument;
  }

  rise_argument bind(const rise_array& array, Role role) {
    check(array);
    bool isAliased = false;
    for (const Binding& other : bindings) {
      if (!overlap(array, other.array)) continue;
      if (other.role == Role::Output) refuse(array, std::string("overlaps ") + other.array.name);
      // OpenCL leaves two buffers over the same memory undefined.
      if (role == Role::Input && other.wrapper && array.memory == other.array.memory &&
          array.bytes == other.array.bytes && isAligned(array)) {
        return argumentFor(other.buffer);
      }
      // PoCL's buffer is that very memory, so reading it through two does no harm.
      isAliased = isAliased || role == Role::Output ||
                  (other.wrapper && device.target == RISE_OPENCL && context.device->platform != poclName);
    }
    Binding& binding = bindings.emplace_back(Binding{array, role});
    const bool isReachable = array.place != RISE_ON_HOST || device.shares_host_memory != 0;
    if (array.bytes == 0 || isAliased || !isReachable || !isAligned(array)) return stage(binding);

    mustWait |= array.place == RISE_ON_HOST;
    if (array.place != RISE_IN_BUFFER && device.target != RISE_OPENCL) {
      return {RISE_ADDRESS, nullptr, static_cast<std::int64_t>(addressOf(array))};
    }
    binding.buffer = &inPlace(binding);
    return argumentFor(binding.buffer);
  }

  void check(const rise_array& array) const {
    if (array.bytes == 0) return;
    if (array.memory == nullptr) refuse(array, "is null");
    if (array.place == RISE_ON_DEVICE && device.target != RISE_CUDA) {
      refuse(array, "is in CUDA's memory, which only the CUDA target can use");
    }
    if (array.place != RISE_IN_BUFFER) return;
    const rise_buffer& buffer = *bufferOf(array);
    if (buffer.owner != nullptr && buffer.owner != &context) refuse(array, "belongs to another context");
    if (buffer.bytes != array.bytes) {
      refuse(array, "has " + describeBytes(buffer.bytes) + ", and these sizes call for " + describeBytes(array.bytes));
    }
  }

  static bool isAligned(const rise_array& array) {
    const bool isOwn = array.place == RISE_IN_BUFFER && bufferOf(array)->owner != nullptr;
    return isOwn || addressOf(array) % array.alignment == 0;
  }

  rise_buffer& inPlace(Binding& binding) {
    const rise_array& array = binding.array;
    if (array.place == RISE_IN_BUFFER) return *const_cast<rise_buffer*>(bufferOf(array));
    binding.wrapper = context.wrap(const_cast<void*>(array.memory), array.bytes);
    binding.wrapper->bytes = array.bytes;
    return *binding.wrapper;
  }

  rise_argument stage(Binding& binding) {
    const rise_array& array = binding.array;
    Slot& slot = slotAt(copies, bindings.size() - 1);
    if (!slot.buffer || slot.buffer->bytes != array.bytes) renew(slot, array.bytes);
    binding.buffer = slot.buffer.get();
    binding.isStaged = array.bytes != 0;
    const std::optional<std::uint64_t> held = std::exchange(slot.scalar, std::nullopt);
    if (binding.role == Role::Output || !binding.isStaged) return argumentFor(binding.buffer);

    if (array.place != RISE_ON_HOST) {
      slot.buffer->copy(inPlace(binding));
    } else if (std::uint64_t scalar = 0; array.bytes <= sizeof scalar) {
      // A scalar beside arrays on the device must not make the call wait. CUDA has read pageable memory on return.
      std::memcpy(&scalar, array.memory, array.bytes);
      if (held != scalar) slot.buffer->write(&scalar, device.target == RISE_CUDA ? Wait::No : Wait::Yes);
      slot.scalar = scalar;
    } else {
      mustWait = true;
      slot.buffer->write(array.memory, Wait::No);
    }
    return argumentFor(binding.buffer);
  }

  static Slot& slotAt(std::vector<Slot>& slots, std::size_t number) {
    if (number >= slots.size()) slots.resize(number + 1);
    return slots[number];
  }

  void renew(Slot& slot, std::uint64_t bytes) {
    slot = {};
    slot.buffer = createBuffer(context, bytes);
  }

  rise_argument temporary(std::size_t number, std::uint64_t bytes, const void* contents) {
    Slot& slot = slotAt(temporaries, number);
    if (!slot.buffer || slot.buffer->bytes < bytes || slot.constants != contents) {
      renew(slot, bytes);
      if (contents != nullptr && bytes != 0) slot.buffer->write(contents, Wait::Yes);
      slot.constants = contents;
    }
    return argumentFor(slot.buffer.get());
  }

  rise_argument errorRecord() {
    if (!record.buffer) {
      static constexpr rise_failed_check clear{};
      renew(record, sizeof clear);
      record.buffer->write(&clear, Wait::Yes);
    }
    checksIndices = true;
    return argumentFor(record.buffer.get());
  }

  void deliver(rise_failed_check& failed) {
    if (checksIndices) {
      record.buffer->read(&failed, Wait::Yes);
      mustWait = false;
    }
    if (failed.check != 0) return;
    for (Binding& binding : bindings) {
      if (binding.role == Role::Input || !(binding.isStaged || binding.wrapper)) continue;
      if (binding.array.place == RISE_ON_HOST) {
        // On NVIDIA's OpenCL a read that is only queued costs 25 microseconds more.
        binding.buffer->read(const_cast<void*>(binding.array.memory), Wait::Yes);
        mustWait = false;
      } else {
        inPlace(binding).copy(*binding.buffer);
      }
    }
  }

  rise_error* end(rise_failed_check& failed) noexcept {
    failed = {};
    if (error == nullptr) error = guarded([&] { deliver(failed); });
    // Also after a failure, since the caller may then free what the queue still reads.
    if (mustWait) {
      rise_error* late = rise_context_finish(&context);
      rise_error_free(error == nullptr ? std::exchange(error, late) : late);
    }
    if (error != nullptr || failed.check != 0) record = {};
    bindings.clear();
    mustWait = checksIndices = false;
    return std::exchange(error, nullptr);
  }

  rise_context& context;
  const rise_device_info& device;
  std::vector<Slot> temporaries;
  std::vector<Slot> copies;
  Slot record;

  std::vector<Binding> bindings;
  rise_error* error = nullptr;
  /// Whether something queued uses the host's memory.
  bool mustWait = false;
  bool checksIndices = false;
};

rise_error* rise_call_create(rise_context* context, rise_call** call) {
  return guarded([&] { *call = new rise_call(*context); });
}

void rise_call_free(rise_call* call) {
  if (call != nullptr) rise_error_free(call->error);
  delete call;
}

rise_argument rise_call_input(rise_call* call, rise_array array) {
  return call->attempt([&] { return call->bind(array, Role::Input); });
}

rise_argument rise_call_output(rise_call* call, rise_array array) {
  return call->attempt([&] { return call->bind(array, Role::Output); });
}

rise_argument rise_call_temporary(rise_call* call, size_t number, uint64_t bytes, const void* contents) {
  return call->attempt([&] { return call->temporary(number, bytes, contents); });
}

void rise_call_swap(rise_call* call, size_t first, size_t second) {
  call->attempt([&] {
    rise_call::slotAt(call->temporaries, std::max(first, second));
    std::swap(call->temporaries[first], call->temporaries[second]);
    return rise_argument{};
  });
}

rise_argument rise_call_error_record(rise_call* call) {
  return call->attempt([&] { return call->errorRecord(); });
}

void rise_call_launch(rise_call* call, rise_kernel* kernel, const rise_argument* arguments, size_t count,
                      const rise_range* range, rise_event** event) {
  if (call->error == nullptr) call->error = rise_kernel_launch(kernel, arguments, count, range, event);
}

int rise_call_has_failed(const rise_call* call) { return call->error != nullptr ? 1 : 0; }

void rise_call_abandon(rise_call* call) {
  if (call->error == nullptr) call->error = guarded([] { fail(RISE_BAD_ARGUMENT, ""); });
  rise_failed_check failed{};
  rise_error_free(call->end(failed));
}

rise_error* rise_call_end(rise_call* call, rise_failed_check* failed) { return call->end(*failed); }
