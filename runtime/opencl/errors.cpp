// OpenCL's error codes, by name and with their likely causes.
#include <algorithm>
#include <array>

#include "runtime/opencl/loader.hpp"

namespace rise::runtime::opencl {
namespace {

struct KnownError {
  cl_int code;
  const char* name;
  const char* cause;
};

constexpr const char* lost =
    "the device may have been reset or lost, as after a kernel that ran too long or went out of bounds";
constexpr const char* stale = "the driver no longer knows the object, as after a reset of the device";
constexpr const char* mismatch = "the arguments do not fit the kernel's parameters";
constexpr const char* badOptions = "the driver does not know one of the options, or that version of OpenCL C";
constexpr const char* badSource = "the source has an error, or the driver's compiler has a fault";
constexpr const char* unused = "this concerns a feature that is not in use, so the driver is at fault";

#define RISE_ERROR(name, cause) \
  KnownError { name, #name, cause }
constexpr std::array knownErrors = {
    RISE_ERROR(CL_DEVICE_NOT_FOUND, "the driver is installed, but its hardware is absent or this user may not open it"),
    RISE_ERROR(CL_DEVICE_NOT_AVAILABLE, "the device has been lost, or another process has it to itself"),
    RISE_ERROR(CL_COMPILER_NOT_AVAILABLE, "the driver has been installed without its compiler"),
    RISE_ERROR(CL_MEM_OBJECT_ALLOCATION_FAILURE, "other programs may be holding some of the device's memory"),
    RISE_ERROR(CL_OUT_OF_RESOURCES,
               "a kernel needs more registers or memory than are free, or the device has been reset or lost"),
    RISE_ERROR(CL_OUT_OF_HOST_MEMORY, "the host's memory, or the limit of this process on it, is used up"),
    RISE_ERROR(CL_PROFILING_INFO_NOT_AVAILABLE, "the launch did not finish, or the driver cannot time it"),
    RISE_ERROR(CL_MEM_COPY_OVERLAP, "the source and the destination of a copy overlap"),
    RISE_ERROR(CL_IMAGE_FORMAT_MISMATCH, unused),
    RISE_ERROR(CL_IMAGE_FORMAT_NOT_SUPPORTED, unused),
    RISE_ERROR(CL_BUILD_PROGRAM_FAILURE, badSource),
    RISE_ERROR(CL_MAP_FAILURE, "the process has no address space left for the buffer"),
    RISE_ERROR(CL_MISALIGNED_SUB_BUFFER_OFFSET, "a buffer is not aligned as the device needs"),
    RISE_ERROR(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, lost),
    RISE_ERROR(CL_COMPILE_PROGRAM_FAILURE, badSource),
    RISE_ERROR(CL_LINKER_NOT_AVAILABLE, "the driver has been installed without its linker"),
    RISE_ERROR(CL_LINK_PROGRAM_FAILURE, "the driver's library lacks a function that the source calls"),
    RISE_ERROR(CL_DEVICE_PARTITION_FAILED, unused),
    RISE_ERROR(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, unused),
    RISE_ERROR(CL_INVALID_VALUE, "the driver does not know a value or a query that its version should have"),
    RISE_ERROR(CL_INVALID_DEVICE_TYPE, "the driver does not know a kind of device that its version should have"),
    RISE_ERROR(CL_INVALID_PLATFORM, "the loader and the driver do not fit each other"),
    RISE_ERROR(CL_INVALID_DEVICE, lost),
    RISE_ERROR(CL_INVALID_CONTEXT, lost),
    RISE_ERROR(CL_INVALID_QUEUE_PROPERTIES, "the device cannot time its launches"),
    RISE_ERROR(CL_INVALID_COMMAND_QUEUE, lost),
    RISE_ERROR(CL_INVALID_HOST_PTR, "the device cannot use the caller's memory in place"),
    RISE_ERROR(CL_INVALID_MEM_OBJECT, "a buffer has been freed, or is given where the kernel takes something else"),
    RISE_ERROR(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, unused),
    RISE_ERROR(CL_INVALID_IMAGE_SIZE, unused),
    RISE_ERROR(CL_INVALID_SAMPLER, mismatch),
    RISE_ERROR(CL_INVALID_BINARY, "the driver's compiler made code that its device does not accept"),
    RISE_ERROR(CL_INVALID_BUILD_OPTIONS, badOptions),
    RISE_ERROR(CL_INVALID_PROGRAM, stale),
    RISE_ERROR(CL_INVALID_PROGRAM_EXECUTABLE, "the driver reported a build as done that was not"),
    RISE_ERROR(CL_INVALID_KERNEL_NAME, "the source has no kernel of that name"),
    RISE_ERROR(CL_INVALID_KERNEL_DEFINITION, "the kernel's parameters differ between devices"),
    RISE_ERROR(CL_INVALID_KERNEL, stale),
    RISE_ERROR(CL_INVALID_ARG_INDEX, mismatch),
    RISE_ERROR(CL_INVALID_ARG_VALUE, mismatch),
    RISE_ERROR(CL_INVALID_ARG_SIZE, mismatch),
    RISE_ERROR(CL_INVALID_KERNEL_ARGS, mismatch),
    RISE_ERROR(CL_INVALID_WORK_DIMENSION, "the device has fewer than three dimensions"),
    RISE_ERROR(CL_INVALID_WORK_GROUP_SIZE,
               "the work-group is too large for this kernel, or is not the one that it requires"),
    RISE_ERROR(CL_INVALID_WORK_ITEM_SIZE, "the work-group is too long in one dimension"),
    RISE_ERROR(CL_INVALID_GLOBAL_OFFSET, unused),
    RISE_ERROR(CL_INVALID_EVENT_WAIT_LIST, stale),
    RISE_ERROR(CL_INVALID_EVENT, stale),
    RISE_ERROR(CL_INVALID_OPERATION, "the device lacks the feature, or an earlier failure has left it unusable"),
    RISE_ERROR(CL_INVALID_GL_OBJECT, unused),
    RISE_ERROR(CL_INVALID_BUFFER_SIZE, "the driver allows smaller buffers than it states"),
    RISE_ERROR(CL_INVALID_MIP_LEVEL, unused),
    RISE_ERROR(CL_INVALID_GLOBAL_WORK_SIZE, "there are more work-items than the device can number"),
    RISE_ERROR(CL_INVALID_PROPERTY, "the driver does not accept its own platform for a context"),
    RISE_ERROR(CL_INVALID_IMAGE_DESCRIPTOR, unused),
    RISE_ERROR(CL_INVALID_COMPILER_OPTIONS, badOptions),
    RISE_ERROR(CL_INVALID_LINKER_OPTIONS, badOptions),
    RISE_ERROR(CL_INVALID_DEVICE_PARTITION_COUNT, unused),
    RISE_ERROR(CL_INVALID_PIPE_SIZE, unused),
    RISE_ERROR(CL_INVALID_DEVICE_QUEUE, mismatch),
    RISE_ERROR(CL_INVALID_SPEC_ID, unused),
    RISE_ERROR(CL_MAX_SIZE_RESTRICTION_EXCEEDED, "an argument is larger than the kernel allows"),
    RISE_ERROR(CL_PLATFORM_NOT_FOUND_KHR, "no driver is registered with the loader"),
};
#undef RISE_ERROR

const KnownError* lookUp(cl_int code) {
  const auto* found = std::ranges::find(knownErrors, code, &KnownError::code);
  return found == knownErrors.end() ? nullptr : found;
}

}  // namespace

std::string errorName(cl_int code) {
  const KnownError* known = lookUp(code);
  return known != nullptr ? known->name : "the driver's own error " + std::to_string(code);
}

std::string explain(cl_int code) {
  const KnownError* known = lookUp(code);
  return errorName(code) + " (" + (known != nullptr ? known->cause : lost) + ")";
}

void check(cl_int code, std::string_view call) {
  if (code == CL_SUCCESS) return;
  const std::string what = std::string(call) + " failed with " + explain(code);
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE) fail(RISE_TOO_LARGE, "the device is out of memory: " + what);
  fail(RISE_DRIVER_FAILED, what);
}

}  // namespace rise::runtime::opencl
