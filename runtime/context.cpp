// The C interface to contexts and buffers, with the checks that every back end shares.
#include "runtime/backend.hpp"

using namespace rise::runtime;

namespace {

/// Drivers have no empty buffer, and a kernel whose index check fails goes on with element 0, even of an empty array.
constexpr std::uint64_t emptyBufferBytes = 128;

void checkRoom(const rise_context& context, std::uint64_t bytes) {
  const Device& device = *context.device;
  if (bytes > device.info.buffer_bytes) {
    fail(RISE_TOO_LARGE, "a buffer of " + describeBytes(bytes) + " is too large: the limit of " + device.name + " is " +
                             describeBytes(device.info.buffer_bytes));
  }
  if (context.allocatedBytes + bytes > device.info.global_memory_bytes) {
    fail(RISE_TOO_LARGE, "the buffers need " + describeBytes(context.allocatedBytes + bytes) + " of memory, and " +
                             device.name + " has " + describeBytes(device.info.global_memory_bytes));
  }
}

}  // namespace

std::unique_ptr<rise_buffer> rise::runtime::createBuffer(rise_context& context, std::uint64_t bytes) {
  checkRoom(context, bytes);
  auto made = context.allocate(bytes == 0 ? emptyBufferBytes : bytes);
  made->bytes = bytes;
  made->owner = &context;
  context.allocatedBytes += bytes;
  return made;
}

rise_buffer::~rise_buffer() {
  if (owner != nullptr) owner->allocatedBytes -= bytes;
}

void rise_context::setStream(void* /*stream*/) { fail(RISE_DRIVER_FAILED, "only the CUDA target has streams"); }

void rise_context::precede(void* stream) { rise_context::setStream(stream); }

rise_error* rise_context_create(const rise_devices* devices, size_t index, rise_context** context) {
  return guarded([&] {
    auto made = devices->all[index]->open();
    made->device = devices->all[index];
    *context = made.release();
  });
}

rise_error* rise_context_set_stream(rise_context* context, void* stream) {
  return guarded([&] { context->setStream(stream); });
}

rise_error* rise_context_precede(rise_context* context, void* stream) {
  return guarded([&] { context->precede(stream); });
}

rise_error* rise_context_finish(rise_context* context) {
  return guarded([&] { context->finish(); });
}

void rise_context_free(rise_context* context) { delete context; }

rise_error* rise_buffer_create(rise_context* context, uint64_t bytes, rise_buffer** buffer) {
  return guarded([&] { *buffer = createBuffer(*context, bytes).release(); });
}

rise_error* rise_buffer_wrap(rise_context* context, void* memory, uint64_t bytes, rise_buffer** buffer) {
  return guarded([&] {
    const Device& device = *context->device;
    if (bytes != 0 && reinterpret_cast<std::uintptr_t>(memory) % device.info.alignment != 0) {
      fail(RISE_DRIVER_FAILED,
           device.name + " needs memory whose address is a multiple of " + std::to_string(device.info.alignment));
    }
    auto made = bytes == 0 ? createBuffer(*context, 0) : context->wrap(memory, bytes);
    made->bytes = bytes;
    *buffer = made.release();
  });
}

void* rise_buffer_address(const rise_buffer* buffer) { return buffer->address; }

rise_error* rise_buffer_write(rise_buffer* buffer, const void* from) {
  return guarded([&] {
    if (buffer->bytes != 0) buffer->write(from, Wait::Yes);
  });
}

rise_error* rise_buffer_read(const rise_buffer* buffer, void* to) {
  return guarded([&] {
    if (buffer->bytes != 0) buffer->read(to, Wait::Yes);
  });
}

void rise_buffer_free(rise_buffer* buffer) { delete buffer; }
