// OpenCL's functions, loaded when they are first needed, and the ways to call them. All are in OpenCL 1.1 and in every
// later version, so there is none that a device can lack.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/error.hpp"

// clang-format off
#define RISE_OPENCL_FUNCTIONS(EACH) \
  EACH(clBuildProgram) EACH(clCreateBuffer) EACH(clCreateCommandQueue) EACH(clCreateContext) EACH(clCreateKernel) \
  EACH(clCreateProgramWithBinary) EACH(clCreateProgramWithSource) EACH(clEnqueueCopyBuffer) \
  EACH(clEnqueueNDRangeKernel) EACH(clEnqueueReadBuffer) EACH(clEnqueueWriteBuffer) EACH(clFinish) \
  EACH(clGetDeviceIDs) EACH(clGetDeviceInfo) EACH(clGetEventProfilingInfo) EACH(clGetKernelWorkGroupInfo) \
  EACH(clGetPlatformIDs) EACH(clGetPlatformInfo) EACH(clGetProgramBuildInfo) EACH(clGetProgramInfo) \
  EACH(clReleaseCommandQueue) EACH(clReleaseContext) EACH(clReleaseEvent) EACH(clReleaseKernel) \
  EACH(clReleaseMemObject) EACH(clReleaseProgram) EACH(clSetKernelArg) EACH(clWaitForEvents)
// clang-format on

namespace rise::runtime::opencl {

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define RISE_DECLARE(name) std::add_pointer_t<decltype(::name)> name;
  RISE_OPENCL_FUNCTIONS(RISE_DECLARE)
#undef RISE_DECLARE
};

/// From libOpenCL.so.1, or from the library that RISE_OPENCL_LIBRARY names. Fails with `RISE_NO_DEVICES` without it.
const Api& api();

/// Empty where there is none.
std::vector<cl_platform_id> listPlatforms();
std::vector<cl_device_id> listDevices(cl_platform_id platform);

/// `CL_OUT_OF_RESOURCES` for -5.
std::string errorName(cl_int code);
/// The name, and the likely cause.
std::string explain(cl_int code);
/// Fails unless `code` is `CL_SUCCESS`.
void check(cl_int code, std::string_view call);

template <auto release>
struct Release {
  void operator()(auto* object) const { (api().*release)(object); }
};

/// Owns one reference to an OpenCL object. `release` is a member of `Api`.
template <class Object, auto release>
using Handle = std::unique_ptr<std::remove_pointer_t<Object>, Release<release>>;

/// Calls one of OpenCL's functions that return an object and take the place for a status last.
template <class Create, class... Arguments>
auto create(std::string_view call, Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* object = function(arguments..., &status);
  check(status, call);
  return object;
}

/// One value from a `clGet...Info` function, whose first arguments are `subject`.
template <class Value, class Query, class... Subject>
Value queryValue(Query query, Subject... subject) {
  Value value{};
  check(query(subject..., sizeof value, &value, nullptr), "a query of the driver");
  return value;
}

template <class Item, class Query, class... Subject>
std::vector<Item> queryList(Query query, Subject... subject) {
  std::size_t bytes = 0;
  check(query(subject..., 0, nullptr, &bytes), "a query of the driver");
  std::vector<Item> items(bytes / sizeof(Item));
  if (bytes != 0) check(query(subject..., bytes, items.data(), nullptr), "a query of the driver");
  return items;
}

template <class Query, class... Subject>
std::string queryText(Query query, Subject... subject) {
  std::vector<char> letters = queryList<char>(query, subject...);
  letters.push_back('\0');
  return letters.data();
}

}  // namespace rise::runtime::opencl
