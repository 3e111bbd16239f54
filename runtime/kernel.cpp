// Kernels, their launches, and the events that time them.
#include <algorithm>
#include <array>

#include "runtime/build_log.hpp"
#include "runtime/objects.hpp"

using namespace rise::runtime;

namespace {

/// A driver holds memory for each queued launch, so a long host loop waits for the device now and then.
constexpr std::uint64_t launchesBetweenWaits = 4096;

std::uint64_t saturatingMultiply(std::uint64_t left, std::uint64_t right) {
  return __builtin_mul_overflow(left, right, &left) ? UINT64_MAX : left;
}

std::uint64_t workItemsPerGroup(const rise_range& range) {
  return saturatingMultiply(saturatingMultiply(range.work_group[0], range.work_group[1]), range.work_group[2]);
}

[[noreturn]] void pastLimit(const rise_kernel& kernel, const std::string& need, const std::string& limit) {
  fail(RISE_TOO_LARGE, "kernel " + kernel.name + " needs " + need + ", and the limit of " +
                           kernel.context->device->name + " is " + limit);
}

/// Drivers answer these with a bare error code, or with a crash.
void checkLimits(const rise_kernel& kernel, const rise_range& range) {
  const rise_device_info& device = kernel.context->device->info;
  if (workItemsPerGroup(range) > device.work_group_size) {
    pastLimit(kernel, "work-groups of " + std::to_string(workItemsPerGroup(range)) + " work-items",
              std::to_string(device.work_group_size));
  }
  for (int dimension = 0; dimension < 3; ++dimension) {
    if (range.work_group[dimension] <= device.work_item_sizes[dimension]) continue;
    pastLimit(kernel,
              std::to_string(range.work_group[dimension]) + " work-items along dimension " + std::to_string(dimension),
              std::to_string(device.work_item_sizes[dimension]));
  }
  const std::uint64_t localBytes = kernel.info.local_memory_bytes;
  if (localBytes > device.local_memory_bytes) {
    pastLimit(kernel, describeBytes(localBytes) + " of local memory", describeBytes(device.local_memory_bytes));
  }
}

cl_int setArgument(cl_kernel kernel, cl_uint position, const rise_argument& argument) {
  if (argument.kind == RISE_INTEGER) return clSetKernelArg(kernel, position, sizeof argument.value, &argument.value);
  cl_mem memory = argument.buffer->handle.get();
  return clSetKernelArg(kernel, position, sizeof(cl_mem), static_cast<const void*>(&memory));
}

template <class Value>
Value queryKernel(const rise_kernel& kernel, cl_kernel_work_group_info property) {
  return queryValue<Value>(clGetKernelWorkGroupInfo, kernel.handle.get(), kernel.context->device->id, property);
}

/// NVIDIA's driver runs larger work-groups than it admits to, so a kernel's own limit only explains a refusal.
void checkLaunch(cl_int status, const rise_kernel& kernel, const rise_range& range) {
  if (status == CL_SUCCESS) return;
  if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_OUT_OF_RESOURCES) {
    const auto limit = queryKernel<std::size_t>(kernel, CL_KERNEL_WORK_GROUP_SIZE);
    if (workItemsPerGroup(range) > limit) {
      fail(RISE_DRIVER_FAILED, "the driver refuses work-groups of " + std::to_string(workItemsPerGroup(range)) +
                                   " work-items for kernel " + kernel.name + ", and allows it " +
                                   std::to_string(limit) + " (" + errorName(status) + ")");
    }
  }
  check(status, "the launch of kernel " + kernel.name);
}

}  // namespace

rise_error* rise_kernel_create(rise_program* program, const char* name, rise_kernel** kernel) {
  return guarded([&] {
    auto made =
        std::make_unique<rise_kernel>(rise_kernel{program->context, name, {}, readBuildLog(program->log, name)});
    made->handle.reset(create("clCreateKernel", clCreateKernel, program->handle.get(), name));
    made->info.local_memory_bytes = queryKernel<cl_ulong>(*made, CL_KERNEL_LOCAL_MEM_SIZE);
    *kernel = made.release();
  });
}

const rise_kernel_info* rise_kernel_describe(const rise_kernel* kernel) { return &kernel->info; }

void rise_kernel_free(rise_kernel* kernel) { delete kernel; }

rise_error* rise_kernel_launch(rise_kernel* kernel, const rise_argument* arguments, size_t count,
                               const rise_range* range, rise_event** event) {
  return guarded([&] {
    if (event != nullptr) *event = nullptr;
    if (std::ranges::count(range->groups, 0U) != 0) return;
    checkLimits(*kernel, *range);
    for (cl_uint position = 0; position < count; ++position) {
      check(setArgument(kernel->handle.get(), position, arguments[position]), "clSetKernelArg");
    }
    std::array<std::size_t, 3> global{};
    std::array<std::size_t, 3> local{};
    for (int dimension = 0; dimension < 3; ++dimension) {
      local[dimension] = range->work_group[dimension];
      global[dimension] = saturatingMultiply(range->groups[dimension], local[dimension]);
    }
    cl_command_queue queue = kernel->context->queue.get();
    if (++kernel->context->launches % launchesBetweenWaits == 0) check(clFinish(queue), "clFinish");
    cl_event launched = nullptr;
    checkLaunch(clEnqueueNDRangeKernel(queue, kernel->handle.get(), 3, nullptr, global.data(), local.data(), 0, nullptr,
                                       event != nullptr ? &launched : nullptr),
                *kernel, *range);
    if (event != nullptr) *event = new rise_event{decltype(rise_event::handle)(launched)};
  });
}

rise_error* rise_event_wait(const rise_event* event, uint64_t* start, uint64_t* end) {
  return guarded([&] {
    cl_event handle = event->handle.get();
    check(clWaitForEvents(1, &handle), "clWaitForEvents");
    *start = queryValue<cl_ulong>(clGetEventProfilingInfo, handle, CL_PROFILING_COMMAND_START);
    *end = queryValue<cl_ulong>(clGetEventProfilingInfo, handle, CL_PROFILING_COMMAND_END);
  });
}

void rise_event_free(rise_event* event) { delete event; }
