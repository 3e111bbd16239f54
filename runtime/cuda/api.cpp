#include "runtime/cuda/api.hpp"

#include <array>
#include <cstdlib>
#include <vector>

#include "runtime/shared_library.hpp"

namespace rise::runtime::cuda {
namespace {

constexpr int outOfMemory = 2;

std::string describe(const Driver& api, int status) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (api.getErrorName(status, &name) != 0 || api.getErrorString(status, &text) != 0)
    return "CUDA error " + std::to_string(status);
  return std::string(name) + ": " + text;
}

Driver loadDriver() {
  const SharedLibrary library(std::array<std::string, 1>{"libcuda.so.1"}, RISE_NO_DEVICES,
                              "the CUDA target needs NVIDIA's driver, which is not installed:");
  Driver api{};
  library.bind(api.init, "cuInit");
  library.bind(api.getErrorName, "cuGetErrorName");
  library.bind(api.getErrorString, "cuGetErrorString");
  library.bind(api.driverGetVersion, "cuDriverGetVersion");
  library.bind(api.deviceGetCount, "cuDeviceGetCount");
  library.bind(api.deviceGet, "cuDeviceGet");
  library.bind(api.deviceGetName, "cuDeviceGetName");
  library.bind(api.deviceGetAttribute, "cuDeviceGetAttribute");
  library.bind(api.deviceTotalMem, "cuDeviceTotalMem_v2");
  library.bind(api.primaryContextRetain, "cuDevicePrimaryCtxRetain");
  library.bind(api.primaryContextRelease, "cuDevicePrimaryCtxRelease_v2");
  library.bind(api.contextPush, "cuCtxPushCurrent_v2");
  library.bind(api.contextPop, "cuCtxPopCurrent_v2");
  library.bind(api.memAlloc, "cuMemAlloc_v2");
  library.bind(api.memFree, "cuMemFree_v2");
  library.bind(api.copyToDevice, "cuMemcpyHtoDAsync_v2");
  library.bind(api.copyToHost, "cuMemcpyDtoHAsync_v2");
  library.bind(api.copyOnDevice, "cuMemcpyDtoDAsync_v2");
  library.bind(api.streamSynchronize, "cuStreamSynchronize");
  library.bind(api.streamWaitEvent, "cuStreamWaitEvent");
  library.bind(api.moduleLoadData, "cuModuleLoadData");
  library.bind(api.moduleUnload, "cuModuleUnload");
  library.bind(api.moduleGetFunction, "cuModuleGetFunction");
  library.bind(api.moduleGetGlobal, "cuModuleGetGlobal_v2");
  library.bind(api.functionGetAttribute, "cuFuncGetAttribute");
  library.bind(api.functionSetAttribute, "cuFuncSetAttribute");
  library.bind(api.launchKernel, "cuLaunchKernel");
  library.bind(api.eventCreate, "cuEventCreate");
  library.bind(api.eventRecord, "cuEventRecord");
  library.bind(api.eventSynchronize, "cuEventSynchronize");
  library.bind(api.eventElapsedTime, "cuEventElapsedTime");
  library.bind(api.eventDestroy, "cuEventDestroy_v2");
  if (const int status = api.init(0); status != 0)
    fail(RISE_NO_DEVICES, "NVIDIA's driver does not start: " + describe(api, status));
  return api;
}

Nvrtc loadNvrtc() {
  const char* home = std::getenv("CUDA_HOME");
  const std::string toolkit = std::string(home != nullptr ? home : "/usr/local/cuda") + "/lib64/libnvrtc.so";
  const SharedLibrary library(std::array<std::string, 3>{"libnvrtc.so.13", "libnvrtc.so.12", toolkit}, RISE_NO_DEVICES,
                              "the CUDA target needs NVRTC 12 or later, on the library path or below CUDA_HOME:");
  Nvrtc api{};
  library.bind(api.getErrorString, "nvrtcGetErrorString");
  library.bind(api.createProgram, "nvrtcCreateProgram");
  library.bind(api.destroyProgram, "nvrtcDestroyProgram");
  library.bind(api.compileProgram, "nvrtcCompileProgram");
  library.bind(api.getProgramLogSize, "nvrtcGetProgramLogSize");
  library.bind(api.getProgramLog, "nvrtcGetProgramLog");
  library.bind(api.getCubinSize, "nvrtcGetCUBINSize");
  library.bind(api.getCubin, "nvrtcGetCUBIN");
  library.bind(api.getPtxSize, "nvrtcGetPTXSize");
  library.bind(api.getPtx, "nvrtcGetPTX");
  int (*version)(int* major, int* minor) = nullptr;
  library.bind(version, "nvrtcVersion");
  int major = 0;
  int minor = 0;
  api.check(version(&major, &minor));
  api.version = std::to_string(major) + "." + std::to_string(minor);
  return api;
}

}  // namespace

void Driver::check(int status, std::string_view call) const {
  if (status == 0) return;
  fail(status == outOfMemory ? RISE_TOO_LARGE : RISE_DRIVER_FAILED,
       std::string(call) + " failed with " + describe(*this, status));
}

void Nvrtc::check(int status) const {
  if (status != 0) fail(RISE_DRIVER_FAILED, std::string("NVRTC failed with ") + getErrorString(status));
}

const Driver& driver() {
  static const Driver api = loadDriver();
  return api;
}

const Nvrtc& nvrtc() {
  static const Nvrtc api = loadNvrtc();
  return api;
}

}  // namespace rise::runtime::cuda
