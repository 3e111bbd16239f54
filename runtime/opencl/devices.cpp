// Finds the OpenCL devices.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "runtime/opencl/installation.hpp"
#include "runtime/opencl/objects.hpp"

namespace rise::runtime::opencl {
namespace {

/// The ids that `clGetPlatformIDs` or `clGetDeviceIDs` lists. Both report that there is none as an error.
template <class Id, class List, class... Subject>
std::vector<Id> listIds(std::string_view call, List list, Subject... subject) {
  cl_uint count = 0;
  const cl_int status = list(subject..., 0, nullptr, &count);
  if (status == CL_PLATFORM_NOT_FOUND_KHR || status == CL_DEVICE_NOT_FOUND) return {};
  check(status, call);
  std::vector<Id> ids(count);
  if (count != 0) check(list(subject..., count, ids.data(), nullptr), call);
  return ids;
}

/// Drivers set themselves up in the first of these calls, and PoCL shows no device to a thread that comes meanwhile.
std::unique_lock<std::mutex> takeTurn() {
  static std::mutex turn;
  return std::unique_lock(turn);
}

/// Mends a variable of the environment when it goes. CUDA's loader cuts its lists at the first colon, in place, so
/// that a child process would lose every driver but one.
class KeptVariable {
 public:
  explicit KeptVariable(const char* name)
      : name_(name), place_(std::getenv(name)), value_(place_ != nullptr ? place_ : "") {}
  KeptVariable(const KeptVariable&) = delete;
  KeptVariable& operator=(const KeptVariable&) = delete;
  ~KeptVariable() {
    if (place_ != nullptr && place_ == std::getenv(name_) && value_ != place_) value_.copy(place_, value_.size());
  }

 private:
  const char* name_;
  char* place_;
  std::string value_;
};

Standing standingOf(const OpenClDevice& device) {
  if (device.platform == "Oclgrind") return Standing::LastResort;
  const bool isPocl = device.platform == poclName;
  const bool isMesa = device.platform == "Clover" || device.platform == "rusticl";
  if (device.info.kind == RISE_CPU)
    return isMesa ? Standing::LastResort : isPocl ? Standing::GenericCpu : Standing::Cpu;
  // Most accelerators that can be found are emulators of an FPGA.
  if (device.info.kind != RISE_GPU) return Standing::LastResort;
  if (isPocl || isMesa) return Standing::GenericGpu;
  // The query is deprecated, so a failure says nothing.
  cl_bool isIntegrated = CL_FALSE;
  api().clGetDeviceInfo(device.id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof isIntegrated, &isIntegrated, nullptr);
  return isIntegrated == CL_TRUE ? Standing::IntegratedGpu : Standing::Gpu;
}

void addDevices(rise_devices& devices, cl_platform_id platform, std::uint32_t platformIndex) {
  std::string subject = "platform " + std::to_string(platformIndex);
  // One broken platform or device must not hide the others.
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const rise_error& error) {
      devices.troubles.push_back(subject + " cannot be used: " + error.message);
    }
  };
  std::vector<cl_device_id> ids;
  attempt([&] {
    const std::string name = queryText(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    subject += " (" + name + ")";
    ids = listDevices(platform);
    if (!ids.empty()) return;
    const char* cause = "; PoCL does so where it cannot write its cache, for which POCL_CACHE_DIR names another folder";
    devices.troubles.push_back(subject + " offers no device" + (name == poclName ? cause : ""));
  });
  for (std::uint32_t index = 0; index < ids.size(); ++index) {
    subject = "device " + std::to_string(platformIndex) + ":" + std::to_string(index);
    attempt([&] {
      devices.all.push_back(std::make_shared<const OpenClDevice>(platform, ids[index], platformIndex, index));
    });
  }
}

}  // namespace

std::vector<cl_platform_id> listPlatforms() {
  const auto turn = takeTurn();
  const KeptVariable drivers("OCL_ICD_FILENAMES");
  const KeptVariable layers("OPENCL_LAYERS");
  return listIds<cl_platform_id>("clGetPlatformIDs", api().clGetPlatformIDs);
}

std::vector<cl_device_id> listDevices(cl_platform_id platform) {
  const auto turn = takeTurn();
  return listIds<cl_device_id>("clGetDeviceIDs", api().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
}

rise_devices findDevices() {
  rise_devices devices;
  const auto platforms = listPlatforms();
  for (std::uint32_t index = 0; index < platforms.size(); ++index) addDevices(devices, platforms[index], index);
  if (!devices.all.empty()) return devices;
  std::string message = platforms.empty() ? "no OpenCL platform is installed" : "OpenCL has no working device";
  message += "; `sudo apt install pocl-opencl-icd` adds PoCL, which runs on the CPU";
  fail(RISE_NO_DEVICES, message + indented(devices.troubles) + indented(installationFaults()));
}

OpenClDevice::OpenClDevice(cl_platform_id platformId, cl_device_id deviceId, std::uint32_t platformIndex,
                           std::uint32_t deviceIndex)
    : Device(RISE_OPENCL, queryText(api().clGetPlatformInfo, platformId, CL_PLATFORM_NAME),
             queryText(api().clGetDeviceInfo, deviceId, CL_DEVICE_NAME),
             queryText(api().clGetDeviceInfo, deviceId, CL_DEVICE_VERSION),
             queryText(api().clGetDeviceInfo, deviceId, CL_DRIVER_VERSION)),
      platformId(platformId),
      id(deviceId),
      support(platformId, deviceId) {
  support.checkUsable(id);
  info.platform_index = platformIndex;
  info.device_index = deviceIndex;
  const auto type = queryValue<cl_device_type>(api().clGetDeviceInfo, id, CL_DEVICE_TYPE);
  info.kind = (type & CL_DEVICE_TYPE_GPU) != 0   ? RISE_GPU
              : (type & CL_DEVICE_TYPE_CPU) != 0 ? RISE_CPU
                                                 : RISE_OTHER_DEVICE;
  info.shares_host_memory = info.kind == RISE_CPU ? 1 : 0;
  info.capabilities = support.capabilities;
  info.vendor = (info.capabilities & RISE_INLINE_PTX) != 0 ? RISE_NVIDIA : RISE_OTHER_VENDOR;
  standing = standingOf(*this);
  info.compute_units = queryValue<cl_uint>(api().clGetDeviceInfo, id, CL_DEVICE_MAX_COMPUTE_UNITS);
  info.work_group_size = queryValue<std::size_t>(api().clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  auto extents = queryList<std::size_t>(api().clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  extents.resize(std::size(info.work_item_sizes), 1);
  std::ranges::copy(extents, info.work_item_sizes);
  info.local_memory_bytes = queryValue<cl_ulong>(api().clGetDeviceInfo, id, CL_DEVICE_LOCAL_MEM_SIZE);
  info.global_memory_bytes = queryValue<cl_ulong>(api().clGetDeviceInfo, id, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.buffer_bytes = queryValue<cl_ulong>(api().clGetDeviceInfo, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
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
