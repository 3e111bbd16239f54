// What the compiler needs to know of the device and of the user's options.
#pragma once

#include <cstdint>
#include <memory>

#include "core/capabilities.hpp"

namespace rise {

struct Tunables;

enum class DeviceKind { Gpu, Cpu };

/// What the kernels are written in.
enum class Language { OpenCl, C, Cuda };

enum class FloatMode {
  Default,  ///< May fuse a multiply with an add, and regroup reductions
  Fast,     ///< May use any identity of the real numbers, and the hardware's approximate functions
  Strict,   ///< No fusing and no regrouping
};

struct Target {
  /// The kind of device to schedule for. A schedule for either kind runs on both.
  DeviceKind kind = DeviceKind::Gpu;
  FloatMode floatMode = FloatMode::Default;
  /// The limits of the device that will run it.
  std::int64_t workGroupSize = 256;
  std::int64_t localMemoryBytes = 32768;
  std::int64_t computeUnits = 1;
  /// Whether the device is the host's own processor, whichever kind the schedule is for.
  bool runsOnHost = false;
  Language language = Language::OpenCl;
  Capabilities capabilities = usualCapabilities;
  /// The settings of `auto`'s parameters, if any: see core/tunables.hpp.
  std::shared_ptr<Tunables> tunables;

  /// A CPU's driver cuts a kernel into loops over work-items at its barriers. Where those stand in branches, even
  /// uniform ones, PoCL takes exponential time and can let one work-item decide a guard for all.
  bool takesBarriersInBranches() const { return !runsOnHost; }
};

}  // namespace rise
