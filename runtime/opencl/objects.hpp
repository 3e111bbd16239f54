// The OpenCL back end's objects.
#pragma once

#include <memory>
#include <string>

#include "runtime/backend.hpp"
#include "runtime/opencl/capabilities.hpp"

namespace rise::runtime::opencl {

struct OpenClDevice final : Device {
  OpenClDevice(cl_platform_id platformId, cl_device_id deviceId, std::uint32_t platformIndex,
               std::uint32_t deviceIndex);
  std::unique_ptr<rise_context> open() const override;

  cl_platform_id platformId;
  cl_device_id id;
  Support support;
};

Handle<cl_context, &Api::clReleaseContext> createContext(cl_platform_id platform, cl_device_id device);

struct Context final : rise_context {
  explicit Context(const OpenClDevice& device);
  ~Context() override;
  void finish() override;
  /// A queue that times its commands makes each of them slower, so the first timed launch changes to one.
  void startProfiling();
  std::unique_ptr<rise_buffer> allocate(std::uint64_t bytes) override;
  std::unique_ptr<rise_buffer> wrap(void* memory, std::uint64_t bytes) override;
  std::unique_ptr<rise_program> build(const std::string& source, const std::string& options) override;

  cl_device_id deviceId;
  const Support& support;
  Handle<cl_context, &Api::clReleaseContext> handle;
  Handle<cl_command_queue, &Api::clReleaseCommandQueue> queue;
  bool isProfiling = false;
  std::uint64_t launches = 0;
};

struct Buffer final : rise_buffer {
  Buffer(Context& context, cl_mem_flags flags, std::uint64_t bytes, void* memory);
  void write(const void* from, Wait wait) override;
  void read(void* to, Wait wait) const override;
  void copy(const rise_buffer& from) override;

  const Context& context;
  Handle<cl_mem, &Api::clReleaseMemObject> handle;
};

struct Program final : rise_program {
  explicit Program(Context& context) : context(context) {}
  std::unique_ptr<rise_kernel> kernel(const std::string& name) override;

  Context& context;
  Handle<cl_program, &Api::clReleaseProgram> handle;
  std::string log;
};

}  // namespace rise::runtime::opencl
