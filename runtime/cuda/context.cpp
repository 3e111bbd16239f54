// CUDA's devices, contexts and buffers.
#include <array>

#include "runtime/cuda/objects.hpp"

namespace rise::runtime::cuda {
namespace {

struct Buffer final : rise_buffer {
  Buffer(Context& context, void* place) : context(context) { address = place; }

  void write(const void* from, Wait wait) override { move(driver().copyToDevice, address, from, wait); }
  void read(void* to, Wait wait) const override { move(driver().copyToHost, to, address, wait); }
  void copy(const rise_buffer& from) override { move(driver().copyOnDevice, address, from.address, Wait::No); }

  void move(decltype(Driver::copyToHost) direction, void* to, const void* from, Wait wait) const {
    const Current current(context.handle);
    driver().check(direction(to, from, bytes, context.stream), "a copy");
    if (wait == Wait::Yes) context.finish();
  }

  Context& context;
  Handle memory;
};

int attributeOf(int device, DeviceAttribute attribute) {
  int value = 0;
  driver().check(driver().deviceGetAttribute(&value, attribute, device), "cuDeviceGetAttribute");
  return value;
}

std::string nameOf(int device) {
  std::array<char, 256> name{};
  driver().check(driver().deviceGetName(name.data(), name.size() - 1, device), "cuDeviceGetName");
  return name.data();
}

std::string architectureOf(int device) {
  return "sm_" + std::to_string(attributeOf(device, DeviceAttribute::ComputeCapabilityMajor)) +
         std::to_string(attributeOf(device, DeviceAttribute::ComputeCapabilityMinor));
}

std::string driverVersion() {
  int version = 0;
  driver().check(driver().driverGetVersion(&version), "cuDriverGetVersion");
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

struct CudaDevice final : Device {
  CudaDevice(int device, std::uint32_t ordinal)
      : Device(RISE_CUDA, "NVIDIA CUDA", nameOf(device), architectureOf(device), driverVersion()), id(device) {
    using enum DeviceAttribute;
    info.device_index = ordinal;
    info.kind = RISE_GPU;
    info.vendor = RISE_NVIDIA;
    info.capabilities |= RISE_INLINE_PTX;
    info.compute_units = attributeOf(id, MultiprocessorCount);
    info.work_group_size = attributeOf(id, MaxThreadsPerBlock);
    info.work_item_sizes[0] = attributeOf(id, MaxBlockDimX);
    info.work_item_sizes[1] = attributeOf(id, MaxBlockDimY);
    info.work_item_sizes[2] = attributeOf(id, MaxBlockDimZ);
    info.local_memory_bytes = attributeOf(id, MaxSharedMemoryPerBlockOptIn);
    std::size_t bytes = 0;
    cuda::driver().check(cuda::driver().deviceTotalMem(&bytes, id), "cuDeviceTotalMem");
    info.global_memory_bytes = info.buffer_bytes = bytes;
    // Kernels make accesses of up to 16 bytes, which must be aligned.
    info.alignment = 16;
  }

  std::unique_ptr<rise_context> open() const override { return std::make_unique<Context>(id, version); }

  int id;
};

}  // namespace

rise_devices findDevices() {
  int count = 0;
  driver().check(driver().deviceGetCount(&count), "cuDeviceGetCount");
  if (count == 0) fail(RISE_NO_DEVICES, "NVIDIA's driver offers no device");
  rise_devices devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    driver().check(driver().deviceGet(&device, ordinal), "cuDeviceGet");
    devices.all.push_back(std::make_shared<const CudaDevice>(device, ordinal));
  }
  return devices;
}

Context::Context(int deviceId, std::string architecture) : deviceId(deviceId), architecture(std::move(architecture)) {
  driver().check(driver().primaryContextRetain(&handle, deviceId), "cuDevicePrimaryCtxRetain");
}

Context::~Context() {
  lastRead.reset();
  driver().primaryContextRelease(deviceId);
}

void Context::finish() {
  const Current current(handle);
  driver().check(driver().streamSynchronize(stream), "cuStreamSynchronize");
}

Handle Context::mark(unsigned flags) const {
  const Current current(handle);
  Handle event = create("cuEventCreate", driver().eventCreate, driver().eventDestroy, flags);
  driver().check(driver().eventRecord(event.get(), stream), "cuEventRecord");
  return event;
}

void Context::precede(void* other) {
  if (other == stream) return;
  const Current current(handle);
  driver().check(driver().streamWaitEvent(other, mark(eventDisableTiming).get(), 0), "cuStreamWaitEvent");
}

void Context::setStream(void* next) {
  precede(next);
  stream = next;
}

std::unique_ptr<rise_buffer> Context::allocate(std::uint64_t bytes) {
  Handle memory = create("cuMemAlloc", driver().memAlloc, driver().memFree, bytes);
  auto made = std::make_unique<Buffer>(*this, memory.get());
  made->memory = std::move(memory);
  return made;
}

std::unique_ptr<rise_buffer> Context::wrap(void* memory, std::uint64_t /*bytes*/) {
  return std::make_unique<Buffer>(*this, memory);
}

}  // namespace rise::runtime::cuda
