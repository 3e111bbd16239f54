// The OpenCL back end's objects, and its ways to call the driver.
#pragma once

#include <memory>
#include <type_traits>
#include <vector>

#include "runtime/backend.hpp"
#include "runtime/opencl/errors.hpp"

namespace rise::runtime::opencl {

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

struct OpenClDevice final : Device {
  OpenClDevice(cl_platform_id platformId, cl_device_id deviceId, std::uint32_t platformIndex,
               std::uint32_t deviceIndex);
  std::unique_ptr<rise_context> open() const override;

  cl_platform_id platformId;
  cl_device_id id;
};

struct Context final : rise_context {
  explicit Context(const OpenClDevice& device);
  ~Context() override;
  void finish() override;
  std::unique_ptr<rise_buffer> allocate(std::uint64_t bytes) override;
  std::unique_ptr<rise_buffer> wrap(void* memory, std::uint64_t bytes) override;
  std::unique_ptr<rise_program> build(const std::string& source, const std::string& options) override;

  cl_device_id deviceId;
  Handle<cl_context, clReleaseContext> handle;
  Handle<cl_command_queue, clReleaseCommandQueue> queue;
  std::uint64_t launches = 0;
};

struct Buffer final : rise_buffer {
  Buffer(Context& context, cl_mem_flags flags, std::uint64_t bytes, void* memory);
  void write(const void* from, Wait wait) override;
  void read(void* to, Wait wait) const override;
  void copy(const rise_buffer& from) override;

  cl_command_queue queue;
  Handle<cl_mem, clReleaseMemObject> handle;
};

struct Program final : rise_program {
  explicit Program(Context& context) : context(context) {}
  std::unique_ptr<rise_kernel> kernel(const std::string& name) override;

  Context& context;
  Handle<cl_program, clReleaseProgram> handle;
  std::string log;
};

}  // namespace rise::runtime::opencl
