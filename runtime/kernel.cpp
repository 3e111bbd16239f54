// The C interface to programs, kernels and events, with the checks that every back end shares.
#include <algorithm>

#include "runtime/backend.hpp"
#include "runtime/cache.hpp"

using namespace rise::runtime;

namespace rise::runtime {

std::uint64_t saturatingMultiply(std::uint64_t left, std::uint64_t right) {
  return __builtin_mul_overflow(left, right, &left) ? UINT64_MAX : left;
}

std::uint64_t workItemsPerGroup(const rise_range& range) {
  return saturatingMultiply(saturatingMultiply(range.work_group[0], range.work_group[1]), range.work_group[2]);
}

std::span<void*> ArgumentPointers::to(std::span<const rise_argument> arguments) {
  pointers_.resize(arguments.size());
  std::ranges::transform(arguments, pointers_.begin(), [](const rise_argument& argument) {
    const void* value = &argument.value;
    if (argument.kind == RISE_BUFFER) value = static_cast<const void*>(&argument.buffer->address);
    return const_cast<void*>(value);
  });
  return pointers_;
}

}  // namespace rise::runtime

namespace {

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

std::unique_ptr<rise_program> build(rise_context& context, const std::string& source, const std::string& options) {
  try {
    return context.build(source, options);
  } catch (rise_error& error) {
    if (error.status != RISE_BUILD_FAILED) throw;
    const rise_target target = context.device->info.target;
    const std::string kept = keepSource(source, target == RISE_OPENCL ? ".cl" : target == RISE_C ? ".c" : ".cu");
    if (!kept.empty()) error.message += "\nthe source is kept in " + kept;
    throw;
  }
}

}  // namespace

std::unique_ptr<rise_program> rise_context::link(std::span<const rise_function> /*functions*/) {
  fail(RISE_DRIVER_FAILED, "only the C target runs linked functions");
}

rise_error* rise_program_build(rise_context* context, const char* source, const char* options, rise_program** program) {
  return guarded([&] { *program = build(*context, source, options).release(); });
}

rise_error* rise_program_link(rise_context* context, const rise_function* functions, size_t count,
                              rise_program** program) {
  return guarded([&] { *program = context->link({functions, count}).release(); });
}

int rise_program_was_cached(const rise_program* program) { return program->wasCached ? 1 : 0; }

void rise_program_free(rise_program* program) { delete program; }

rise_error* rise_kernel_create(rise_program* program, const char* name, rise_kernel** kernel) {
  return guarded([&] { *kernel = program->kernel(name).release(); });
}

const rise_kernel_info* rise_kernel_describe(const rise_kernel* kernel) { return &kernel->info; }

void rise_kernel_free(rise_kernel* kernel) { delete kernel; }

rise_error* rise_kernel_launch(rise_kernel* kernel, const rise_argument* arguments, size_t count,
                               const rise_range* range, rise_event** event) {
  return guarded([&] {
    if (event != nullptr) *event = nullptr;
    if (std::ranges::count(range->groups, 0U) != 0) return;
    checkLimits(*kernel, *range);
    auto timed = kernel->launch({arguments, count}, *range, event != nullptr ? Timing::On : Timing::Off);
    if (event != nullptr) *event = timed.release();
  });
}

rise_error* rise_event_wait(const rise_event* event, uint64_t* start, uint64_t* end) {
  return guarded([&] {
    const Interval interval = event->wait();
    *start = interval.start;
    *end = interval.end;
  });
}

void rise_event_free(rise_event* event) { delete event; }
