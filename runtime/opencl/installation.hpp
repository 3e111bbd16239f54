// Why a driver that is on the machine does not show among the loader's platforms.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rise::runtime::opencl {

/// Where the loader looks for the files that register drivers.
std::filesystem::path vendorsFolder();

/// Each GPU driver that is installed but not registered, and each registered driver that does not load, with the
/// remedy. It loads those libraries, so it is for when a device is missed.
std::vector<std::string> installationFaults();

}  // namespace rise::runtime::opencl
