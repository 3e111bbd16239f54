// The C target: buffers are the host's memory, and a launch is a call. The kernels start their own OpenMP threads.
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>

#include "runtime/cache.hpp"
#include "runtime/host/clang.hpp"
#include "runtime/translation.hpp"

namespace rise::runtime::host {
namespace {

using Function = decltype(rise_function::call);

struct Buffer final : rise_buffer {
  void write(const void* from, Wait /*wait*/) override {
    if (from != address) std::memcpy(address, from, bytes);
  }
  void read(void* to, Wait /*wait*/) const override {
    if (to != address) std::memcpy(to, address, bytes);
  }
  void copy(const rise_buffer& from) override { write(from.address, Wait::Yes); }

  std::unique_ptr<void, decltype(&std::free)> memory{nullptr, std::free};
};

std::uint64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

struct Event final : rise_event {
  Interval wait() const override { return interval; }

  Interval interval{};
};

/// While it lives, this thread rounds to the nearest and keeps denormals, and OpenMP's threads follow it. A library
/// that was built with `-ffast-math` turns denormals off for whoever loads it.
#ifdef __x86_64__
class UsualFloats : Pinned {
 public:
  UsualFloats() {
    if (isUnusual()) __builtin_ia32_ldmxcsr(usual);
  }
  ~UsualFloats() override {
    if (isUnusual()) __builtin_ia32_ldmxcsr(callers_);
  }

 private:
  static constexpr unsigned usual = 0x1f80;
  static constexpr unsigned raisedFlags = 0x3f;

  bool isUnusual() const { return (callers_ & ~raisedFlags) != usual; }

  unsigned callers_ = __builtin_ia32_stmxcsr();
};
#else
class UsualFloats : Pinned {
 public:
  UsualFloats() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~UsualFloats() override { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};
#endif

class Kernel final : public rise_kernel {
 public:
  Kernel(rise_context* context, std::string name, Function function)
      : rise_kernel(context, std::move(name)), function_(function) {}

  std::unique_ptr<rise_event> launch(std::span<const rise_argument> arguments, const rise_range& /*range*/,
                                     Timing timing) override {
    auto event = timing == Timing::On ? std::make_unique<Event>() : nullptr;
    const UsualFloats floats;
    if (event) event->interval.start = now();
    function_(pointers_.to(arguments).data());
    if (event) event->interval.end = now();
    return event;
  }

 private:
  Function function_;
  ArgumentPointers pointers_;
};

class LinkedProgram final : public rise_program {
 public:
  LinkedProgram(rise_context* context, std::span<const rise_function> functions) : context_(context) {
    for (const rise_function& function : functions) functions_[function.name] = function.call;
  }

  std::unique_ptr<rise_kernel> kernel(const std::string& name) override {
    if (!functions_.contains(name)) fail(RISE_BUILD_FAILED, "the program has no kernel " + name);
    return std::make_unique<Kernel>(context_, name, functions_.at(name));
  }

 private:
  rise_context* context_;
  std::map<std::string, Function> functions_;
};

class BuiltCode final : public rise_program {
 public:
  BuiltCode(rise_context* context, const std::string& object) : context_(context), code_(clang().load(object)) {}

  std::unique_ptr<rise_kernel> kernel(const std::string& name) override {
    std::string log;
    void* function = code_->find(name, log);
    if (function == nullptr) fail(RISE_BUILD_FAILED, "kernel " + name + " could not be linked:\n" + log);
    return std::make_unique<Kernel>(context_, name, reinterpret_cast<Function>(function));
  }

 private:
  rise_context* context_;
  std::unique_ptr<LoadedCode> code_;
};

struct Context final : rise_context {
  void finish() override {}

  std::unique_ptr<rise_buffer> allocate(std::uint64_t bytes) override {
    // Huge pages save most of the faults of a first run, and most misses of the address cache afterwards.
    constexpr std::size_t cacheLine = 64;
    constexpr std::size_t hugePage = std::size_t{2} << 20;
    // Arrays that start alike within huge pages would compete for the same lines of the caches.
    constexpr std::size_t stagger = (66 << 10) + cacheLine;
    const bool isHuge = bytes >= 2 * hugePage;
    const std::size_t offset = isHuge ? hugeBuffers++ % 16 * stagger : 0;
    void* start = nullptr;
    if (posix_memalign(&start, isHuge ? hugePage : cacheLine, offset + bytes) != 0)
      fail(RISE_TOO_LARGE, "the host has no memory for a buffer of " + describeBytes(bytes));
    std::unique_ptr<void, decltype(&std::free)> memory(start, std::free);
    if (isHuge) madvise(start, offset + bytes, MADV_HUGEPAGE);
    auto made = std::make_unique<Buffer>();
    made->memory = std::move(memory);
    made->address = static_cast<char*>(start) + offset;
    return made;
  }

  std::unique_ptr<rise_buffer> wrap(void* memory, std::uint64_t /*bytes*/) override {
    auto made = std::make_unique<Buffer>();
    made->address = memory;
    return made;
  }

  std::unique_ptr<rise_program> build(const std::string& source, const std::string& options) override {
    const CacheEntry entry(*device, clang().identity() + ' ' + options, source);
    const auto [built, wasCached] =
        entry.loadOr([&] { return translateByClang(RISE_C, source, options, RISE_OBJECT); });
    auto made = std::make_unique<BuiltCode>(this, built.binary);
    made->wasCached = wasCached;
    return made;
  }

  std::unique_ptr<rise_program> link(std::span<const rise_function> functions) override {
    return std::make_unique<LinkedProgram>(this, functions);
  }

  std::size_t hugeBuffers = 0;
};

std::string processorName() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "the host's processor";
}

struct HostDevice final : Device {
  HostDevice() : Device(RISE_C, "C with OpenMP", processorName(), "C11", "") {
    cpu_set_t cores;
    info.kind = RISE_CPU;
    info.compute_units =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
    // A work-group is one thread, and its local memory is on that thread's stack.
    info.work_group_size = 1;
    std::ranges::fill(info.work_item_sizes, 1);
    info.local_memory_bytes = std::uint64_t{256} << 10;
    info.global_memory_bytes = info.buffer_bytes = saturatingMultiply(sysconf(_SC_PHYS_PAGES), sysconf(_SC_PAGESIZE));
    info.shares_host_memory = 1;
  }

  std::unique_ptr<rise_context> open() const override { return std::make_unique<Context>(); }
};

}  // namespace

rise_devices findDevices() { return {{std::make_shared<const HostDevice>()}}; }

}  // namespace rise::runtime::host
