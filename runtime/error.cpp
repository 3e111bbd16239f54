#include "runtime/error.hpp"

#include <array>
#include <cstdio>
#include <new>
#include <utility>

namespace rise::runtime {
namespace {

/// Reporting that memory has run out must not need any. The message is short enough to lie within the string.
const rise_error outOfMemory = {RISE_TOO_LARGE, "out of memory"};

}  // namespace

void fail(rise_status status, std::string message) { throw rise_error{status, std::move(message)}; }

std::string errorName(cl_int code) {
#define RISE_NAME(name) \
  case name: return #name
  switch (code) {
    RISE_NAME(CL_DEVICE_NOT_FOUND);
    RISE_NAME(CL_DEVICE_NOT_AVAILABLE);
    RISE_NAME(CL_COMPILER_NOT_AVAILABLE);
    RISE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    RISE_NAME(CL_OUT_OF_RESOURCES);
    RISE_NAME(CL_OUT_OF_HOST_MEMORY);
    RISE_NAME(CL_PROFILING_INFO_NOT_AVAILABLE);
    RISE_NAME(CL_MEM_COPY_OVERLAP);
    RISE_NAME(CL_BUILD_PROGRAM_FAILURE);
    RISE_NAME(CL_MAP_FAILURE);
    RISE_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    RISE_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    RISE_NAME(CL_COMPILE_PROGRAM_FAILURE);
    RISE_NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    RISE_NAME(CL_INVALID_VALUE);
    RISE_NAME(CL_INVALID_DEVICE_TYPE);
    RISE_NAME(CL_INVALID_PLATFORM);
    RISE_NAME(CL_INVALID_DEVICE);
    RISE_NAME(CL_INVALID_CONTEXT);
    RISE_NAME(CL_INVALID_QUEUE_PROPERTIES);
    RISE_NAME(CL_INVALID_COMMAND_QUEUE);
    RISE_NAME(CL_INVALID_HOST_PTR);
    RISE_NAME(CL_INVALID_MEM_OBJECT);
    RISE_NAME(CL_INVALID_BINARY);
    RISE_NAME(CL_INVALID_BUILD_OPTIONS);
    RISE_NAME(CL_INVALID_PROGRAM);
    RISE_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    RISE_NAME(CL_INVALID_KERNEL_NAME);
    RISE_NAME(CL_INVALID_KERNEL_DEFINITION);
    RISE_NAME(CL_INVALID_KERNEL);
    RISE_NAME(CL_INVALID_ARG_INDEX);
    RISE_NAME(CL_INVALID_ARG_VALUE);
    RISE_NAME(CL_INVALID_ARG_SIZE);
    RISE_NAME(CL_INVALID_KERNEL_ARGS);
    RISE_NAME(CL_INVALID_WORK_DIMENSION);
    RISE_NAME(CL_INVALID_WORK_GROUP_SIZE);
    RISE_NAME(CL_INVALID_WORK_ITEM_SIZE);
    RISE_NAME(CL_INVALID_GLOBAL_OFFSET);
    RISE_NAME(CL_INVALID_EVENT_WAIT_LIST);
    RISE_NAME(CL_INVALID_EVENT);
    RISE_NAME(CL_INVALID_OPERATION);
    RISE_NAME(CL_INVALID_BUFFER_SIZE);
    RISE_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    RISE_NAME(CL_INVALID_PROPERTY);
    RISE_NAME(CL_INVALID_COMPILER_OPTIONS);
    default: return "OpenCL error " + std::to_string(code);
  }
#undef RISE_NAME
}

void check(cl_int code, std::string_view call) {
  if (code == CL_SUCCESS) return;
  const std::string what = std::string(call) + " failed with " + errorName(code);
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE) fail(RISE_TOO_LARGE, "the device is out of memory: " + what);
  fail(RISE_DRIVER_FAILED, what);
}

std::string describeBytes(std::uint64_t bytes) {
  std::array<char, 32> rounded{};
  double amount = static_cast<double>(bytes);
  for (const char* unit : {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}) {
    amount /= 1024;
    if (amount >= 1) std::snprintf(rounded.data(), rounded.size(), " (%.1f %s)", amount, unit);
  }
  return std::to_string(bytes) + " bytes" + rounded.data();
}

rise_error* currentError() noexcept {
  try {
    try {
      throw;
    } catch (rise_error& error) {
      return new rise_error(std::move(error));
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      return new rise_error{RISE_DRIVER_FAILED, error.what()};
    }
  } catch (const std::bad_alloc&) {
    return const_cast<rise_error*>(&outOfMemory);
  }
}

}  // namespace rise::runtime

rise_status rise_error_status(const rise_error* error) { return error->status; }

const char* rise_error_message(const rise_error* error) { return error->message.c_str(); }

void rise_error_free(rise_error* error) {
  if (error != &rise::runtime::outOfMemory) delete error;
}
