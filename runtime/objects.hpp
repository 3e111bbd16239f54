// What stands behind the opaque types of the C interface.
#pragma once

#include <memory>
#include <type_traits>
#include <vector>

#include "runtime/error.hpp"

namespace rise::runtime {

template <auto release>
struct Release {
  void operator()(auto* object) const { release(object); }
};

/// Owns one reference to an OpenCL object.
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

/// `info` points into the strings, so a device stays where it was made.
struct Device {
  Device(cl_platform_id platformId, cl_device_id deviceId, std::uint32_t platformIndex, std::uint32_t deviceIndex);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  cl_platform_id platformId;
  cl_device_id id;
  cl_device_type type;
  std::string platform;
  std::string name;
  std::string version;
  std::string driver;
  rise_device_info info{};
};

}  // namespace rise::runtime

struct rise_devices {
  std::vector<std::shared_ptr<const rise::runtime::Device>> all;
};

struct rise_context {
  std::shared_ptr<const rise::runtime::Device> device;
  rise::runtime::Handle<cl_context, clReleaseContext> handle;
  rise::runtime::Handle<cl_command_queue, clReleaseCommandQueue> queue;
  std::uint64_t allocatedBytes = 0;
  std::uint64_t launches = 0;
};

struct rise_buffer {
  rise_context* context;
  std::uint64_t bytes;
  rise::runtime::Handle<cl_mem, clReleaseMemObject> handle;
};

struct rise_program {
  rise_context* context;
  rise::runtime::Handle<cl_program, clReleaseProgram> handle;
  std::string log;
  bool wasCached = false;
};

struct rise_kernel {
  rise_context* context;
  std::string name;
  rise::runtime::Handle<cl_kernel, clReleaseKernel> handle;
  rise_kernel_info info;
};

struct rise_event {
  rise::runtime::Handle<cl_event, clReleaseEvent> handle;
};
