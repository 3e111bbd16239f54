// The few functions of CUDA's driver and of NVRTC that the runtime calls. Both libraries are loaded on demand, and
// neither's headers are needed to build: every handle is a pointer, and every status an `int` that is 0 for success.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace rise::runtime::cuda {

/// `CUdevice_attribute`
enum class DeviceAttribute : int {
  MaxThreadsPerBlock = 1,
  MaxBlockDimX = 2,
  MaxBlockDimY = 3,
  MaxBlockDimZ = 4,
  MultiprocessorCount = 16,
  ComputeCapabilityMajor = 75,
  ComputeCapabilityMinor = 76,
  MaxSharedMemoryPerBlockOptIn = 97,
};

/// `CUfunction_attribute`
enum class FunctionAttribute : int { SharedSizeBytes = 1, MaxDynamicSharedSizeBytes = 8 };

constexpr unsigned eventDisableTiming = 2;

struct Driver {
  /// Fails unless `status` is 0.
  void check(int status, std::string_view call) const;

  int (*init)(unsigned flags);
  int (*getErrorName)(int status, const char** name);
  int (*getErrorString)(int status, const char** text);
  int (*driverGetVersion)(int* version);
  int (*deviceGetCount)(int* count);
  int (*deviceGet)(int* device, int ordinal);
  int (*deviceGetName)(char* name, int length, int device);
  int (*deviceGetAttribute)(int* value, DeviceAttribute attribute, int device);
  int (*deviceTotalMem)(std::size_t* bytes, int device);
  int (*primaryContextRetain)(void** context, int device);
  int (*primaryContextRelease)(int device);
  int (*contextPush)(void* context);
  int (*contextPop)(void** context);
  int (*memAlloc)(void** address, std::size_t bytes);
  int (*memFree)(void* address);
  int (*copyToDevice)(void* to, const void* from, std::size_t bytes, void* stream);
  int (*copyToHost)(void* to, const void* from, std::size_t bytes, void* stream);
  int (*copyOnDevice)(void* to, const void* from, std::size_t bytes, void* stream);
  int (*streamSynchronize)(void* stream);
  int (*streamWaitEvent)(void* stream, void* event, unsigned flags);
  int (*moduleLoadData)(void** module, const void* image);
  int (*moduleUnload)(void* module);
  int (*moduleGetFunction)(void** function, void* module, const char* name);
  int (*moduleGetGlobal)(void** address, std::size_t* bytes, void* module, const char* name);
  int (*functionGetAttribute)(int* value, FunctionAttribute attribute, void* function);
  int (*functionSetAttribute)(void* function, FunctionAttribute attribute, int value);
  int (*launchKernel)(void* function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, void* stream, void** arguments, void** extra);
  int (*eventCreate)(void** event, unsigned flags);
  int (*eventRecord)(void* event, void* stream);
  int (*eventSynchronize)(void* event);
  int (*eventElapsedTime)(float* milliseconds, void* start, void* end);
  int (*eventDestroy)(void* event);
};

struct Nvrtc {
  void check(int status) const;

  std::string version;
  const char* (*getErrorString)(int status);
  int (*createProgram)(void** program, const char* source, const char* name, int headerCount,
                       const char* const* headers, const char* const* headerNames);
  int (*destroyProgram)(void** program);
  int (*compileProgram)(void* program, int optionCount, const char* const* options);
  int (*getProgramLogSize)(void* program, std::size_t* bytes);
  int (*getProgramLog)(void* program, char* log);
  int (*getCubinSize)(void* program, std::size_t* bytes);
  int (*getCubin)(void* program, char* cubin);
  int (*getPtxSize)(void* program, std::size_t* bytes);
  int (*getPtx)(void* program, char* ptx);
};

/// These load their library at the first call, or fail with `RISE_NO_DEVICES`.
const Driver& driver();
const Nvrtc& nvrtc();

}  // namespace rise::runtime::cuda
