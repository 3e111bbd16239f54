// Runs cases on a device, each in a process of its own, so that a crash or a hang is a result like any other.
#pragma once

#include "executor/doctor/case.hpp"
#include "executor/doctor/report.hpp"
#include "runtime/runtime.h"

namespace rise::doctor {

struct Settings {
  /// A program that calls `serveCases`, and its arguments.
  std::vector<std::string> worker;
  /// For one case, its build included.
  double seconds;
  /// How many cases run at once; 0 for one to a core, up to 8.
  unsigned jobs;
};

DeviceReport examine(const rise_device_info& device, std::span<const Case> cases, const Settings& settings);

/// The worker's side.
void serveCases();

}  // namespace rise::doctor
