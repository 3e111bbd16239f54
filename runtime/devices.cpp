// Finds the OpenCL devices, and chooses one by a selector.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <optional>

#include "runtime/objects.hpp"

namespace rise::runtime {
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

std::string lowerCase(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::string addressOf(const Device& device) {
  return std::to_string(device.info.platform_index) + ":" + std::to_string(device.info.device_index);
}

bool fits(const Device& device, const std::string& selector) {
  if (selector == "gpu") return (device.type & CL_DEVICE_TYPE_GPU) != 0;
  if (selector == "cpu") return (device.type & CL_DEVICE_TYPE_CPU) != 0;
  if (selector.find(':') != std::string::npos && selector.find_first_not_of("0123456789:") == std::string::npos) {
    return selector == addressOf(device);
  }
  if (selector == "pocl" && device.platform == "Portable Computing Language") return true;
  return lowerCase(device.name + "\n" + device.platform).find(selector) != std::string::npos;
}

std::optional<std::size_t> firstFit(const rise_devices& devices, const std::string& selector) {
  const auto found = std::ranges::find_if(devices.all, [&](const auto& device) { return fits(*device, selector); });
  if (found == devices.all.end()) return std::nullopt;
  return found - devices.all.begin();
}

std::size_t choose(const rise_devices& devices, const char* selector) {
  if (selector == nullptr || *selector == '\0') selector = std::getenv("RISE_DEVICE");
  if (selector == nullptr || *selector == '\0') return firstFit(devices, "gpu").value_or(0);
  if (const auto index = firstFit(devices, lowerCase(selector))) return *index;
  std::string message = "no OpenCL device fits '" + std::string(selector) + "'; these exist:";
  for (const auto& device : devices.all) {
    message += "\n  " + addressOf(*device) + "  " + device->name + " (" + device->platform + ")";
  }
  fail(RISE_NO_SUCH_DEVICE, message);
}

rise_devices findDevices() {
  rise_devices devices;
  std::string troubles;
  const auto platforms = listIds<cl_platform_id>(clGetPlatformIDs);
  for (std::uint32_t platform = 0; platform < platforms.size(); ++platform) {
    const auto ids = listIds<cl_device_id>(clGetDeviceIDs, platforms[platform], CL_DEVICE_TYPE_ALL);
    if (ids.empty()) troubles += "\n  platform " + std::to_string(platform) + " offers no device";
    for (std::uint32_t device = 0; device < ids.size(); ++device) {
      try {
        devices.all.push_back(std::make_shared<const Device>(platforms[platform], ids[device], platform, device));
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

}  // namespace

Device::Device(cl_platform_id platformId, cl_device_id deviceId, std::uint32_t platformIndex, std::uint32_t deviceIndex)
    : platformId(platformId),
      id(deviceId),
      type(queryValue<cl_device_type>(clGetDeviceInfo, id, CL_DEVICE_TYPE)),
      platform(queryText(clGetPlatformInfo, platformId, CL_PLATFORM_NAME)),
      name(queryText(clGetDeviceInfo, id, CL_DEVICE_NAME)),
      version(queryText(clGetDeviceInfo, id, CL_DEVICE_VERSION)),
      driver(queryText(clGetDeviceInfo, id, CL_DRIVER_VERSION)) {
  info.platform_index = platformIndex;
  info.device_index = deviceIndex;
  info.platform = platform.c_str();
  info.name = name.c_str();
  info.version = version.c_str();
  info.driver = driver.c_str();
  info.kind = fits(*this, "gpu") ? RISE_GPU : fits(*this, "cpu") ? RISE_CPU : RISE_OTHER_DEVICE;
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

}  // namespace rise::runtime

using namespace rise::runtime;

void rise_configure_drivers(void) {
  // PoCL pins its thread i to core i, which would leave the cores that the process has been confined to,
  // and aborts if it is told to start more threads than there are cores.
  if (getenv("POCL_MAX_PTHREAD_COUNT") != nullptr || getenv("POCL_PTHREAD_MIN_THREADS") != nullptr) return;
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == sysconf(_SC_NPROCESSORS_ONLN)) {
    setenv("POCL_AFFINITY", "1", 0);
  }
}

rise_error* rise_devices_find(rise_devices** devices) {
  return guarded([&] { *devices = new rise_devices(findDevices()); });
}

size_t rise_devices_count(const rise_devices* devices) { return devices->all.size(); }

const rise_device_info* rise_devices_info(const rise_devices* devices, size_t index) {
  return &devices->all[index]->info;
}

rise_error* rise_devices_choose(const rise_devices* devices, const char* selector, size_t* index) {
  return guarded([&] { *index = choose(*devices, selector); });
}

void rise_devices_free(rise_devices* devices) { delete devices; }
