// Contexts and their buffers.
#include <array>

#include "runtime/opencl/objects.hpp"

namespace rise::runtime::opencl {

std::unique_ptr<rise_context> OpenClDevice::open() const { return std::make_unique<Context>(*this); }

Handle<cl_context, &Api::clReleaseContext> createContext(cl_platform_id platform, cl_device_id device) {
  const std::array<cl_context_properties, 3> properties = {CL_CONTEXT_PLATFORM,
                                                           reinterpret_cast<cl_context_properties>(platform), 0};
  return Handle<cl_context, &Api::clReleaseContext>(
      create("clCreateContext", api().clCreateContext, properties.data(), 1, &device, nullptr, nullptr));
}

Context::Context(const OpenClDevice& device)
    : deviceId(device.id), support(device.support), handle(createContext(device.platformId, device.id)) {
  queue.reset(create("clCreateCommandQueue", api().clCreateCommandQueue, handle.get(), deviceId, 0));
}

void Context::startProfiling() {
  if (isProfiling) return;
  finish();
  queue.reset(
      create("clCreateCommandQueue", api().clCreateCommandQueue, handle.get(), deviceId, CL_QUEUE_PROFILING_ENABLE));
  isProfiling = true;
}

Context::~Context() { api().clFinish(queue.get()); }

void Context::finish() { check(api().clFinish(queue.get()), "clFinish"); }

std::unique_ptr<rise_buffer> Context::allocate(std::uint64_t bytes) {
  return std::make_unique<Buffer>(*this, CL_MEM_READ_WRITE, bytes, nullptr);
}

std::unique_ptr<rise_buffer> Context::wrap(void* memory, std::uint64_t bytes) {
  return std::make_unique<Buffer>(*this, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, memory);
}

Buffer::Buffer(Context& context, cl_mem_flags flags, std::uint64_t bytes, void* memory)
    : context(context),
      handle(create("clCreateBuffer", api().clCreateBuffer, context.handle.get(), flags, bytes, memory)) {}

void Buffer::write(const void* from, Wait wait) {
  check(api().clEnqueueWriteBuffer(context.queue.get(), handle.get(), wait == Wait::Yes, 0, bytes, from, 0, nullptr,
                                   nullptr),
        "clEnqueueWriteBuffer");
}

void Buffer::read(void* to, Wait wait) const {
  check(api().clEnqueueReadBuffer(context.queue.get(), handle.get(), wait == Wait::Yes, 0, bytes, to, 0, nullptr,
                                  nullptr),
        "clEnqueueReadBuffer");
}

void Buffer::copy(const rise_buffer& from) {
  check(api().clEnqueueCopyBuffer(context.queue.get(), static_cast<const Buffer&>(from).handle.get(), handle.get(), 0,
                                  0, bytes, 0, nullptr, nullptr),
        "clEnqueueCopyBuffer");
}

}  // namespace rise::runtime::opencl
