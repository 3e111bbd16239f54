// CUDA's programs, kernels and events.
#include <climits>

#include "runtime/build_log.hpp"
#include "runtime/cuda/objects.hpp"
#include "runtime/translation.hpp"

namespace rise::runtime::cuda {
namespace {

struct Event final : rise_event {
  explicit Event(Context& context) : context(context), start(context.mark(0)) {}

  Interval wait() const override {
    const Current current(context.handle);
    driver().check(driver().eventSynchronize(end.get()), "cuEventSynchronize");
    const std::uint64_t first = timeOf(start);
    return {first, timeOf(end)};
  }

  std::uint64_t timeOf(const std::shared_ptr<void>& event) const {
    // The clock starts far from 0, so that an event before the first one read has a time too.
    constexpr double origin = 1e15;
    float milliseconds = 0;
    if (context.lastRead)
      driver().check(driver().eventElapsedTime(&milliseconds, context.lastRead.get(), event.get()),
                     "cuEventElapsedTime");
    context.lastRead = event;
    context.lastReadNanoseconds += milliseconds * 1e6;
    return static_cast<std::uint64_t>(origin + context.lastReadNanoseconds);
  }

  Context& context;
  std::shared_ptr<void> start;
  std::shared_ptr<void> end;
};

/// A grid's second and third dimensions end at 65,535, so all groups are launched along the first. A kernel knows how
/// many it has along each.
class Kernel final : public rise_kernel {
 public:
  Kernel(Context& context, void* module, const std::string& name, const std::string& log)
      : rise_kernel(&context, name), context_(context) {
    const Current current(context.handle);
    const Driver& api = driver();
    api.check(api.moduleGetFunction(&function_, module, name.c_str()), "the search for kernel " + name);
    int staticBytes = 0;
    api.check(api.functionGetAttribute(&staticBytes, FunctionAttribute::SharedSizeBytes, function_),
              "cuFuncGetAttribute");
    // Shared memory past 48 KiB is given at the launch. The length of the array `NAME_shared` tells how much.
    if (api.moduleGetGlobal(nullptr, &sharedBytes_, module, (name + "_shared").c_str()) == 0) {
      api.check(api.functionSetAttribute(function_, FunctionAttribute::MaxDynamicSharedSizeBytes,
                                         static_cast<int>(sharedBytes_)),
                "a request for " + describeBytes(sharedBytes_) + " of shared memory");
    }
    info = readBuildLog(log, name);
    info.local_memory_bytes = staticBytes + sharedBytes_;
  }

  std::unique_ptr<rise_event> launch(std::span<const rise_argument> arguments, const rise_range& range,
                                     Timing timing) override {
    const std::uint64_t groups =
        saturatingMultiply(saturatingMultiply(range.groups[0], range.groups[1]), range.groups[2]);
    if (groups > INT_MAX) {
      fail(RISE_TOO_LARGE, "kernel " + name + " needs " + std::to_string(groups) +
                               " work-groups, and CUDA's limit is " + std::to_string(INT_MAX));
    }
    const Current current(context_.handle);
    auto event = timing == Timing::On ? std::make_unique<Event>(context_) : nullptr;
    const int status =
        driver().launchKernel(function_, groups, 1, 1, range.work_group[0], range.work_group[1], range.work_group[2],
                              sharedBytes_, context_.stream, pointers_.to(arguments).data(), nullptr);
    if (status != 0) driver().check(status, "the launch of kernel " + name);
    if (event) event->end = context_.mark(0);
    return event;
  }

 private:
  Context& context_;
  void* function_ = nullptr;
  std::size_t sharedBytes_ = 0;
  ArgumentPointers pointers_;
};

class Program final : public rise_program {
 public:
  Program(Context& context, const BuiltProgram& built)
      : context_(context),
        module_(
            context.create("cuModuleLoadData", driver().moduleLoadData, driver().moduleUnload, built.binary.data())),
        log_(built.log) {}

  std::unique_ptr<rise_kernel> kernel(const std::string& name) override {
    return std::make_unique<Kernel>(context_, module_.get(), name, log_);
  }

 private:
  Context& context_;
  Handle module_;
  std::string log_;
};

}  // namespace

std::unique_ptr<rise_program> Context::build(const std::string& source, const std::string& options) {
  const std::string allOptions = options + " --gpu-architecture=" + architecture + " --ptxas-options=-v";
  const CacheEntry entry(*device, nvrtc().version + ' ' + allOptions, source);
  const auto [built, wasCached] = entry.loadOr([&] { return translateByNvrtc(source, allOptions, RISE_OBJECT); });
  auto made = std::make_unique<Program>(*this, built);
  made->wasCached = wasCached;
  return made;
}

}  // namespace rise::runtime::cuda
