// Finds the OpenCL devices.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/opencl/objects.hpp"

namespace rise::runtime::opencl {
namespace {

constexpr cl_uint nvidiaVendorId = 0x10de;

/// The ids that `clGetPlatformIDs` or `clGetDeviceIDs` lists. Both report "none" as an error.
template <class Id, class List, class... Subject>
std::vector<Id> listIds(List list, Subject... subject) {
  cl_uint count = 0;
  if (list(subject..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (list(subject..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

}  // namespace

rise_devices findDevices() {
  rise_devices devices;
  std::string troubles;
  const auto platforms = listIds<cl_platform_id>(clGetPlatformIDs);
  for (std::uint32_t platform = 0; platform < platforms.size(); ++platform) {
    const auto ids = listIds<cl_device_id>(clGetDeviceIDs, platforms[platform], CL_DEVICE_TYPE_ALL);
    if (ids.empty()) troubles += "\n  platform " + std::to_string(platform) + " offers no device";
    for (std::uint32_t device = 0; device < ids.size(); ++device) {
      try {
        devices.all.push_back(std::make_shared<const OpenClDevice>(platforms[platform], ids[device], platform, device));
      } catch (const rise_error& error) {
        // One broken device must not hide the others.
        troubles += "\n  platform " + std::to_string(platform) + ": " + error.message;
      }
    }
  }
  if (platforms.empty()) {
    fail(RISE_NO_DEVICES, "no OpenCL platform is installed; `apt install pocl-opencl-icd` adds one for the CPU");
  }
  if (devices.all.empty()) {
    fail(RISE_NO_DEVICES,
         "OpenCL has no working device:" + troubles +
             "\nPoCL offers none where it cannot write its own cache; POCL_CACHE_DIR names another folder for that");
  }
  return devices;
}

OpenClDevice::OpenClDevice(cl_platform_id platformId, cl_device_id deviceId, std::uint32_t platformIndex,
                           std::uint32_t deviceIndex)
    : Device(RISE_OPENCL, queryText(clGetPlatformInfo, platformId, CL_PLATFORM_NAME),
             queryText(clGetDeviceInfo, deviceId, CL_DEVICE_NAME),
             queryText(clGetDeviceInfo, deviceId, CL_DEVICE_VERSION),
             queryText(clGetDeviceInfo, deviceId, CL_DRIVER_VERSION)),
      platformId(platformId),
      id(deviceId) {
  info.platform_index = platformIndex;
  info.device_index = deviceIndex;
  const auto type = queryValue<cl_device_type>(clGetDeviceInfo, id, CL_DEVICE_TYPE);
  info.kind = (type & CL_DEVICE_TYPE_GPU) != 0   ? RISE_GPU
              : (type & CL_DEVICE_TYPE_CPU) != 0 ? RISE_CPU
                                                 : RISE_OTHER_DEVICE;
  info.shares_host_memory = info.kind == RISE_CPU ? 1 : 0;
  // PoCL reports the hardware's vendor too, but NVIDIA's extensions come only with NVIDIA's own driver.
  const bool isNvidia =
      queryValue<cl_uint>(clGetDeviceInfo, id, CL_DEVICE_VENDOR_ID) == nvidiaVendorId && platform.starts_with("NVIDIA");
  info.vendor = isNvidia ? RISE_NVIDIA : RISE_OTHER_VENDOR;
  info.compute_units = queryValue<cl_uint>(clGetDeviceInfo, id, CL_DEVICE_MAX_COMPUTE_UNITS);
  info.work_group_size = queryValue<std::size_t>(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  auto extents = queryList<std::size_t>(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  extents.resize(std::size(info.work_item_sizes), 1);
  std::ranges::copy(extents, info.work_item_sizes);
  info.local_memory_bytes = queryValue<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_LOCAL_MEM_SIZE);
  info.global_memory_bytes = queryValue<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.buffer_bytes = queryValue<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
}

}  // namespace rise::runtime::opencl

void rise_configure_drivers(void) {
  // PoCL pins its thread i to core i, which would leave the cores that the process has been confined to,
  // and aborts if it is told to start more threads than there are cores.
  if (getenv("POCL_MAX_PTHREAD_COUNT") != nullptr || getenv("POCL_PTHREAD_MIN_THREADS") != nullptr) return;
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == sysconf(_SC_NPROCESSORS_ONLN)) {
    setenv("POCL_AFFINITY", "1", 0);
  }
}
