// What stands behind the opaque types of the C interface. Each back end derives its own from these.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/error.hpp"

namespace rise::runtime {

/// The base of objects that own something of a driver's, and so stay where they were made.
struct Pinned {
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  virtual ~Pinned() = default;
};

inline constexpr std::string_view poclName = "Portable Computing Language";

/// Which device to take where several fit, the best first. A generic driver is not the hardware's own.
enum class Standing { Gpu, IntegratedGpu, GenericGpu, Cpu, GenericCpu, LastResort };

struct Device : Pinned {
  Device(rise_target target, std::string platformName, std::string deviceName, std::string deviceVersion,
         std::string driverVersion);
  virtual std::unique_ptr<rise_context> open() const = 0;

  std::string platform;
  std::string name;
  std::string version;
  std::string driver;
  Standing standing = Standing::Gpu;
  /// Points into the strings.
  rise_device_info info{};
};

enum class Timing { Off, On };
/// Whether a copy is done on return, or only queued.
enum class Wait { No, Yes };

/// In nanoseconds of the device's clock.
struct Interval {
  std::uint64_t start;
  std::uint64_t end;
};

/// As `rise_buffer_create`.
std::unique_ptr<rise_buffer> createBuffer(rise_context& context, std::uint64_t bytes);

/// What may have kept other devices from being found, with remedies.
std::vector<std::string> obstacles(const rise_devices& devices);
/// Each on a new line, to follow a message.
std::string indented(const std::vector<std::string>& lines);
std::uint64_t saturatingMultiply(std::uint64_t left, std::uint64_t right);
std::uint64_t workItemsPerGroup(const rise_range& range);

/// Arguments as C and CUDA kernels take them: a pointer to each. Only the first launch allocates.
class ArgumentPointers {
 public:
  std::span<void*> to(std::span<const rise_argument> arguments);

 private:
  std::vector<void*> pointers_;
};

}  // namespace rise::runtime

struct rise_text {
  std::string contents;
};

struct rise_devices {
  std::vector<std::shared_ptr<const rise::runtime::Device>> all;
  /// Why each other device or platform is not among them.
  std::vector<std::string> troubles;
};

struct rise_buffer : rise::runtime::Pinned {
  ~rise_buffer() override;
  virtual void write(const void* from, rise::runtime::Wait wait) = 0;
  virtual void read(void* to, rise::runtime::Wait wait) const = 0;
  /// Queues a copy from a buffer of the same size and context, which it does not overlap.
  virtual void copy(const rise_buffer& from) = 0;

  std::uint64_t bytes = 0;
  void* address = nullptr;
  /// The context whose memory it takes; null where that is the caller's.
  rise_context* owner = nullptr;
};

struct rise_event : rise::runtime::Pinned {
  virtual rise::runtime::Interval wait() const = 0;
};

struct rise_kernel : rise::runtime::Pinned {
  rise_kernel(rise_context* context, std::string name) : context(context), name(std::move(name)) {}
  /// The range is not empty, and is within the device's limits. Gives an event only where it is timed.
  virtual std::unique_ptr<rise_event> launch(std::span<const rise_argument> arguments, const rise_range& range,
                                             rise::runtime::Timing timing) = 0;

  rise_context* context;
  std::string name;
  rise_kernel_info info{0, -1, -1};
};

struct rise_program : rise::runtime::Pinned {
  virtual std::unique_ptr<rise_kernel> kernel(const std::string& name) = 0;

  bool wasCached = false;
};

struct rise_context : rise::runtime::Pinned {
  virtual void finish() = 0;
  virtual void setStream(void* stream);
  virtual void precede(void* stream);
  /// `bytes` is not 0 for either.
  virtual std::unique_ptr<rise_buffer> allocate(std::uint64_t bytes) = 0;
  virtual std::unique_ptr<rise_buffer> wrap(void* memory, std::uint64_t bytes) = 0;
  virtual std::unique_ptr<rise_program> build(const std::string& source, const std::string& options) = 0;
  virtual std::unique_ptr<rise_program> link(std::span<const rise_function> functions);

  std::shared_ptr<const rise::runtime::Device> device;
  std::atomic<std::uint64_t> allocatedBytes = 0;
};

// Each gives one device at least, or fails with `RISE_NO_DEVICES`.
namespace rise::runtime::opencl {
rise_devices findDevices();
}
namespace rise::runtime::host {
rise_devices findDevices();
}
namespace rise::runtime::cuda {
rise_devices findDevices();
}
