// An OpenCL driver in front of PoCL, with one platform for each of the models that RISE_TEST_PLATFORMS lists. It
// refuses what a model lacks, fails as its traits say, and complains of objects that are left at exit.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <sstream>

#include "model.hpp"

namespace {

const cl_icd_dispatch& dispatchTable();

/// What every handle points to. The loader reads the first member.
struct Object {
  const cl_icd_dispatch* dispatch = &dispatchTable();
  const Model* model;
  void* inner;
};

struct Platform {
  Platform(const std::string& description, cl_device_id poclDevice)
      : model(description), device{.model = &model, .inner = poclDevice}, self{.model = &model, .inner = &device} {}

  Model model;
  Object device;
  Object self;
};

/// As CUDA's loader does. Where the list is cut already, it would have lost a driver.
void cutListOfDrivers() {
  char* colon = std::strchr(std::getenv("OCL_ICD_FILENAMES"), ':');
  if (colon == nullptr) std::abort();
  *colon = '\0';
}

struct Driver {
  Driver() {
    using Find = void* (*)(const char*);
    void* library = dlopen("libpocl.so.2", RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) return;
    const auto find = reinterpret_cast<Find>(dlsym(library, "clGetExtensionFunctionAddress"));
    cl_platform_id platform = nullptr;
    reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(find("clIcdGetPlatformIDsKHR"))(1, &platform, nullptr);
    pocl = *reinterpret_cast<const cl_icd_dispatch**>(platform);
    cl_device_id device = nullptr;
    pocl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
    const char* models = std::getenv("RISE_TEST_PLATFORMS");
    std::istringstream words(models != nullptr ? models : "");
    for (std::string word; words >> word;) platforms.emplace_back(word, device);
    if (!platforms.empty() && platforms.front().model.is("cutting")) cutListOfDrivers();
  }
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() {
    if (liveObjects != 0) complain(std::to_string(liveObjects) + " objects were not released");
  }

  const cl_icd_dispatch* pocl = nullptr;
  std::deque<Platform> platforms;
  std::atomic<int> liveObjects = 0;
  /// Only a model with the trait `lost` loses its device, at its first launch.
  std::atomic<bool> isLost = false;
};

Driver& driver() {
  static Driver instance;
  return instance;
}

const cl_icd_dispatch& pocl() { return *driver().pocl; }

const Model& modelOf(const void* handle) { return *static_cast<const Object*>(handle)->model; }

/// A handle of ours as PoCL's, and anything else as it is.
template <class Value>
Value unwrapped(Value value) {
  constexpr bool isHandle = std::is_same_v<Value, cl_device_id> || std::is_same_v<Value, cl_context> ||
                            std::is_same_v<Value, cl_command_queue> || std::is_same_v<Value, cl_mem> ||
                            std::is_same_v<Value, cl_program> || std::is_same_v<Value, cl_kernel> ||
                            std::is_same_v<Value, cl_event>;
  if constexpr (isHandle) return static_cast<Value>(reinterpret_cast<Object*>(value)->inner);
  return value;
}

template <class Handle>
Handle wrapped(const void* parent, Handle inner) {
  if (inner == nullptr) return nullptr;
  ++driver().liveObjects;
  return reinterpret_cast<Handle>(new Object{.model = &modelOf(parent), .inner = inner});
}

template <auto entry, class Result, class Subject, class... Arguments>
Result forward(Subject subject, Arguments... arguments) {
  const Result result = (pocl().*entry)(unwrapped(subject), unwrapped(arguments)...);
  if constexpr (std::is_pointer_v<Result>) return wrapped(subject, result);
  return result;
}

template <auto entry, class... Arguments>
cl_int enqueue(cl_command_queue queue, Arguments... arguments) {
  return driver().isLost ? CL_OUT_OF_RESOURCES : forward<entry, cl_int>(queue, arguments...);
}

/// Nothing can be retained, so this is the end of the object.
template <auto entry, class Handle>
cl_int release(Handle handle) {
  const cl_int status = forward<entry, cl_int>(handle);
  delete reinterpret_cast<Object*>(handle);
  --driver().liveObjects;
  return status;
}

cl_int refuse(const std::string& what, cl_int status) {
  complain("refused " + what);
  return status;
}

cl_int answer(const std::string& bytes, std::size_t room, void* value, std::size_t* size) {
  if (size != nullptr) *size = bytes.size();
  if (value == nullptr) return CL_SUCCESS;
  if (room < bytes.size()) return refuse("to answer into too little room", CL_INVALID_VALUE);
  bytes.copy(static_cast<char*>(value), bytes.size());
  return CL_SUCCESS;
}

cl_int getPlatformIds(cl_uint room, cl_platform_id* ids, cl_uint* count) {
  auto& platforms = driver().platforms;
  if (count != nullptr) *count = platforms.size();
  for (cl_uint index = 0; ids != nullptr && index < room && index < platforms.size(); ++index)
    ids[index] = reinterpret_cast<cl_platform_id>(&platforms[index].self);
  return platforms.empty() ? CL_PLATFORM_NOT_FOUND_KHR : CL_SUCCESS;
}

cl_int getPlatformInfo(cl_platform_id platform, cl_platform_info property, std::size_t room, void* value,
                       std::size_t* size) {
  if (!modelOf(platform).platformKnows(property))
    return refuse("platform query " + std::to_string(property), CL_INVALID_VALUE);
  return answer(modelOf(platform).platformAnswer(property), room, value, size);
}

cl_int getDeviceIds(cl_platform_id platform, cl_device_type /*type*/, cl_uint /*room*/, cl_device_id* ids,
                    cl_uint* count) {
  if (modelOf(platform).is("empty")) return CL_DEVICE_NOT_FOUND;
  if (modelOf(platform).is("broken")) return CL_OUT_OF_HOST_MEMORY;
  if (count != nullptr) *count = 1;
  if (ids != nullptr) *ids = static_cast<cl_device_id>(reinterpret_cast<Object*>(platform)->inner);
  return CL_SUCCESS;
}

cl_int getDeviceInfo(cl_device_id device, cl_device_info property, std::size_t room, void* value, std::size_t* size) {
  const Model& model = modelOf(device);
  if (model.is("mute")) return CL_INVALID_DEVICE;
  if (!model.deviceKnows(property)) return refuse("device query " + std::to_string(property), CL_INVALID_VALUE);
  const auto bytes = model.deviceAnswer(property);
  return bytes ? answer(*bytes, room, value, size)
               : pocl().clGetDeviceInfo(unwrapped(device), property, room, value, size);
}

cl_context createContext(const cl_context_properties* /*properties*/, cl_uint /*count*/, const cl_device_id* devices,
                         void (*notify)(const char*, const void*, std::size_t, void*), void* data, cl_int* status) {
  cl_device_id device = unwrapped(*devices);
  return wrapped(*devices, pocl().clCreateContext(nullptr, 1, &device, notify, data, status));
}

cl_mem createBuffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* memory, cl_int* status) {
  constexpr std::size_t freeBytes = 1000;
  if (!modelOf(context).is("full") || bytes <= freeBytes)
    return forward<&cl_icd_dispatch::clCreateBuffer, cl_mem>(context, flags, bytes, memory, status);
  if (status != nullptr) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

cl_program createProgram(cl_context context, cl_uint /*count*/, const char** sources, const std::size_t* /*lengths*/,
                         cl_int* status) {
  const std::string source = modelOf(context).restricted(*sources);
  const char* text = source.c_str();
  return wrapped(context, pocl().clCreateProgramWithSource(unwrapped(context), 1, &text, nullptr, status));
}

cl_program loadProgram(cl_context context, cl_uint /*count*/, const cl_device_id* devices, const std::size_t* lengths,
                       const unsigned char** binaries, cl_int* statuses, cl_int* status) {
  cl_device_id device = unwrapped(*devices);
  return wrapped(context,
                 pocl().clCreateProgramWithBinary(unwrapped(context), 1, &device, lengths, binaries, statuses, status));
}

cl_int buildProgram(cl_program program, cl_uint /*count*/, const cl_device_id* /*devices*/, const char* options,
                    void (* /*notify*/)(cl_program, void*), void* /*data*/) {
  const auto accepted = modelOf(program).optionsForPocl(options);
  if (!accepted) return refuse(std::string("the options ") + options, CL_INVALID_BUILD_OPTIONS);
  return pocl().clBuildProgram(unwrapped(program), 0, nullptr, accepted->c_str(), nullptr, nullptr);
}

cl_int setArgument(cl_kernel kernel, cl_uint position, std::size_t bytes, const void* value) {
  cl_kernel_arg_address_qualifier space = 0;
  pocl().clGetKernelArgInfo(unwrapped(kernel), position, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                            nullptr);
  if (space != CL_KERNEL_ARG_ADDRESS_GLOBAL) return pocl().clSetKernelArg(unwrapped(kernel), position, bytes, value);
  cl_mem memory = unwrapped(*static_cast<const cl_mem*>(value));
  return pocl().clSetKernelArg(unwrapped(kernel), position, bytes, static_cast<const void*>(&memory));
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
              const std::size_t* global, const std::size_t* local, cl_uint /*waits*/, const cl_event* /*list*/,
              cl_event* event) {
  if (modelOf(queue).is("crashing")) std::abort();
  if (driver().isLost) return CL_OUT_OF_RESOURCES;
  const cl_int status = pocl().clEnqueueNDRangeKernel(unwrapped(queue), unwrapped(kernel), dimensions, offset, global,
                                                      local, 0, nullptr, event);
  if (status == CL_SUCCESS && event != nullptr) *event = wrapped(queue, *event);
  if (modelOf(queue).is("lost")) {
    pocl().clFinish(unwrapped(queue));
    driver().isLost = true;
  }
  return status;
}

cl_int waitForEvents(cl_uint count, const cl_event* events) {
  if (driver().isLost) return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  for (cl_uint index = 0; index < count; ++index) {
    cl_event event = unwrapped(events[index]);
    pocl().clWaitForEvents(1, &event);
  }
  return CL_SUCCESS;
}

void refuseFunction() {
  complain("refused a function beyond those of OpenCL 1.1 that it has");
  std::abort();
}

const cl_icd_dispatch& dispatchTable() {
  static const cl_icd_dispatch table = [] {
    std::array<void (*)(), sizeof(cl_icd_dispatch) / sizeof(void*)> refusals{};
    refusals.fill(refuseFunction);
    auto made = std::bit_cast<cl_icd_dispatch>(refusals);
    made.clGetPlatformInfo = getPlatformInfo;
    made.clGetDeviceIDs = getDeviceIds;
    made.clGetDeviceInfo = getDeviceInfo;
    made.clCreateContext = createContext;
    made.clCreateBuffer = createBuffer;
    made.clCreateProgramWithSource = createProgram;
    made.clCreateProgramWithBinary = loadProgram;
    made.clBuildProgram = buildProgram;
    made.clSetKernelArg = setArgument;
    made.clEnqueueNDRangeKernel = launch;
    made.clWaitForEvents = waitForEvents;
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define PASS(way, name) made.name = way<&cl_icd_dispatch::name>
    PASS(forward, clCreateCommandQueue);
    PASS(forward, clCreateKernel);
    PASS(forward, clGetProgramInfo);
    PASS(forward, clGetProgramBuildInfo);
    PASS(forward, clGetKernelWorkGroupInfo);
    PASS(forward, clGetEventProfilingInfo);
    PASS(enqueue, clFinish);
    PASS(enqueue, clEnqueueReadBuffer);
    PASS(enqueue, clEnqueueWriteBuffer);
    PASS(enqueue, clEnqueueCopyBuffer);
    PASS(release, clReleaseContext);
    PASS(release, clReleaseCommandQueue);
    PASS(release, clReleaseMemObject);
    PASS(release, clReleaseProgram);
    PASS(release, clReleaseKernel);
    PASS(release, clReleaseEvent);
#undef PASS
    return made;
  }();
  return table;
}

}  // namespace

/// The one function that a loader looks for by name.
extern "C" __attribute__((visibility("default"))) void* clGetExtensionFunctionAddress(const char* name) {
  if (std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return reinterpret_cast<void*>(getPlatformIds);
  return std::strcmp(name, "clGetPlatformInfo") == 0 ? reinterpret_cast<void*>(getPlatformInfo) : nullptr;
}
