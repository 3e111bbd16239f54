// Contexts and their buffers.
#include <algorithm>
#include <array>

#include "runtime/objects.hpp"

using namespace rise::runtime;

namespace {

/// OpenCL has no empty buffer, and a kernel whose index check fails goes on with element 0, even of an empty array.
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

rise_error* rise_context_create(const rise_devices* devices, size_t index, rise_context** context) {
  return guarded([&] {
    auto made = std::make_unique<rise_context>();
    made->device = devices->all[index];
    const Device& device = *made->device;
    const std::array<cl_context_properties, 3> properties = {
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platformId), 0};
    made->handle.reset(create("clCreateContext", clCreateContext, properties.data(), 1, &device.id, nullptr, nullptr));
    made->queue.reset(
        create("clCreateCommandQueue", clCreateCommandQueue, made->handle.get(), device.id, CL_QUEUE_PROFILING_ENABLE));
    *context = made.release();
  });
}

rise_error* rise_context_finish(rise_context* context) {
  return guarded([&] { check(clFinish(context->queue.get()), "clFinish"); });
}

void rise_context_free(rise_context* context) {
  if (context != nullptr) clFinish(context->queue.get());
  delete context;
}

rise_error* rise_buffer_create(rise_context* context, uint64_t bytes, rise_buffer** buffer) {
  return guarded([&] {
    checkRoom(*context, bytes);
    auto made = std::make_unique<rise_buffer>(rise_buffer{context, bytes, nullptr});
    made->handle.reset(create("clCreateBuffer", clCreateBuffer, context->handle.get(), CL_MEM_READ_WRITE,
                              bytes == 0 ? emptyBufferBytes : bytes, nullptr));
    context->allocatedBytes += bytes;
    *buffer = made.release();
  });
}

rise_error* rise_buffer_write(rise_buffer* buffer, const void* from) {
  return guarded([&] {
    if (buffer->bytes == 0) return;
    check(clEnqueueWriteBuffer(buffer->context->queue.get(), buffer->handle.get(), CL_TRUE, 0, buffer->bytes, from, 0,
                               nullptr, nullptr),
          "clEnqueueWriteBuffer");
  });
}

rise_error* rise_buffer_read(const rise_buffer* buffer, void* to) {
  return guarded([&] {
    if (buffer->bytes == 0) return;
    check(clEnqueueReadBuffer(buffer->context->queue.get(), buffer->handle.get(), CL_TRUE, 0, buffer->bytes, to, 0,
                              nullptr, nullptr),
          "clEnqueueReadBuffer");
  });
}

void rise_buffer_free(rise_buffer* buffer) {
  if (buffer != nullptr) buffer->context->allocatedBytes -= buffer->bytes;
  delete buffer;
}
