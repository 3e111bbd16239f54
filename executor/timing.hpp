// Times a program. A run on a device lasts from the start of its first kernel to the end of its last, by the
// device's own clock; copies to and from the device do not count.
#pragma once

#include "executor/execution.hpp"

namespace rise {

struct KernelTiming {
  std::string name;
  /// In one run.
  std::size_t launches = 0;
  /// The median over the runs of all its launches together.
  double microseconds = 0;
  /// As if each launch went once through each buffer that it is given.
  double gigabytesPerSecond = 0;
  /// Of its last launch.
  rise_range range{};
  std::uint64_t localBytes = 0;
  /// -1 where the driver does not tell.
  std::int64_t registers = -1;
  std::int64_t spilledBytes = -1;
};

struct Timing {
  std::size_t runs = 0;
  double medianMicroseconds = 0;
  double minimumMicroseconds = 0;
  double maximumMicroseconds = 0;
  /// Those that were launched.
  std::vector<KernelTiming> kernels;
};

/// Warms up, then times `runs` runs or, by default, as many as take about half a second.
Timing measure(const Executable& executable, const Arguments& arguments, std::optional<std::size_t> runs = {});
Timing measure(const Executable& executable, Execution& execution, std::optional<std::size_t> runs = {});
/// The same for work on the host, by the host's clock.
Timing measure(const std::function<void()>& work, std::optional<std::size_t> runs = {});

double medianOf(std::vector<double> samples);

/// How long one call takes.
double secondsOf(const std::function<void()>& work);

}  // namespace rise
