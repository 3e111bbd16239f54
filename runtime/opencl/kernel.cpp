// Kernels, their launches, and the events that time them.
#include <array>

#include "runtime/build_log.hpp"
#include "runtime/opencl/objects.hpp"

namespace rise::runtime::opencl {
namespace {

/// A driver holds memory for each queued launch, so a long host loop waits for the device now and then.
constexpr std::uint64_t launchesBetweenWaits = 4096;

cl_int setArgument(cl_kernel kernel, cl_uint position, const rise_argument& argument) {
  if (argument.kind == RISE_INTEGER)
    return api().clSetKernelArg(kernel, position, sizeof argument.value, &argument.value);
  if (argument.kind != RISE_BUFFER) return CL_INVALID_ARG_VALUE;
  cl_mem memory = static_cast<const Buffer*>(argument.buffer)->handle.get();
  return api().clSetKernelArg(kernel, position, sizeof(cl_mem), static_cast<const void*>(&memory));
}

struct Event final : rise_event {
  Interval wait() const override {
    cl_event event = handle.get();
    check(api().clWaitForEvents(1, &event), "clWaitForEvents");
    return {queryValue<cl_ulong>(api().clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START),
            queryValue<cl_ulong>(api().clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END)};
  }

  Handle<cl_event, &Api::clReleaseEvent> handle;
};

class Kernel final : public rise_kernel {
 public:
  Kernel(Program& program, const std::string& name)
      : rise_kernel(&program.context, name),
        context_(program.context),
        handle_(create("clCreateKernel", api().clCreateKernel, program.handle.get(), name.c_str())) {
    info = readBuildLog(program.log, name);
    info.local_memory_bytes = query<cl_ulong>(CL_KERNEL_LOCAL_MEM_SIZE);
  }

  std::unique_ptr<rise_event> launch(std::span<const rise_argument> arguments, const rise_range& range,
                                     Timing timing) override {
    for (cl_uint position = 0; position < arguments.size(); ++position) {
      check(setArgument(handle_.get(), position, arguments[position]), "clSetKernelArg");
    }
    std::array<std::size_t, 3> global{};
    std::array<std::size_t, 3> local{};
    for (int dimension = 0; dimension < 3; ++dimension) {
      local[dimension] = range.work_group[dimension];
      global[dimension] = saturatingMultiply(range.groups[dimension], local[dimension]);
    }
    if (++context_.launches % launchesBetweenWaits == 0) context_.finish();
    if (timing == Timing::On) context_.startProfiling();
    auto event = timing == Timing::On ? std::make_unique<Event>() : nullptr;
    cl_event launched = nullptr;
    checkLaunch(api().clEnqueueNDRangeKernel(context_.queue.get(), handle_.get(), 3, nullptr, global.data(),
                                             local.data(), 0, nullptr, event ? &launched : nullptr),
                range);
    if (event) event->handle.reset(launched);
    return event;
  }

 private:
  template <class Value>
  Value query(cl_kernel_work_group_info property) const {
    return queryValue<Value>(api().clGetKernelWorkGroupInfo, handle_.get(), context_.deviceId, property);
  }

  /// NVIDIA's driver runs larger work-groups than it admits to, so a kernel's own limit only explains a refusal.
  void checkLaunch(cl_int status, const rise_range& range) const {
    if (status == CL_SUCCESS) return;
    if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_OUT_OF_RESOURCES) {
      const auto limit = query<std::size_t>(CL_KERNEL_WORK_GROUP_SIZE);
      if (workItemsPerGroup(range) > limit) {
        fail(RISE_DRIVER_FAILED, "the driver refuses work-groups of " + std::to_string(workItemsPerGroup(range)) +
                                     " work-items for kernel " + name + ", and allows it " + std::to_string(limit) +
                                     " (" + errorName(status) + ")");
      }
    }
    check(status, "the launch of kernel " + name);
  }

  Context& context_;
  Handle<cl_kernel, &Api::clReleaseKernel> handle_;
};

}  // namespace

std::unique_ptr<rise_kernel> Program::kernel(const std::string& name) { return std::make_unique<Kernel>(*this, name); }

}  // namespace rise::runtime::opencl
