#include "runtime/opencl/installation.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace rise::runtime::opencl {
namespace {

namespace fs = std::filesystem;

struct GpuDriver {
  const char* vendor;
  const char* library;
  const char* icdFile;
};

constexpr std::array<GpuDriver, 5> gpuDrivers = {{
    {"NVIDIA", "libnvidia-opencl.so.1", "nvidia.icd"},
    {"AMD", "libamdocl64.so", "amdocl64.icd"},
    {"AMD", "/opt/rocm/lib/libamdocl64.so", "amdocl64.icd"},
    {"Intel", "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so", "intel.icd"},
    {"Arm", "libmali.so", "mali.icd"},
}};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Drivers do not all survive being unloaded, so one that loads stays.
bool loads(const std::string& library) { return dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr; }

bool isLoaded(const char* library) { return dlopen(library, RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

std::vector<std::string> findFaults() {
  std::vector<std::string> faults;
  const fs::path folder = vendorsFolder();
  std::string registered;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    std::string library;
    if (entry.path().extension() != ".icd" || !std::getline(std::ifstream(entry.path()), library)) continue;
    registered += '\n' + library;
    if (loads(library)) continue;
    const std::string reason = dlerror();
    faults.push_back(entry.path().string() + " names a driver that does not load (" + reason +
                     "); install it again, or remove that file");
  }
  for (const auto& [vendor, library, icdFile] : gpuDrivers) {
    const std::string file = fs::path(library).filename();
    // Which variables add a driver depends on the loader, so what it has loaded tells more than they do.
    if (registered.find(file.substr(0, file.find('.'))) != std::string::npos || isLoaded(library) || !loads(library))
      continue;
    faults.push_back(std::string(vendor) +
                     "'s driver is installed but not registered with the OpenCL loader; `sudo mkdir -p " +
                     folder.string() + " && echo " + library + " | sudo tee " + (folder / icdFile).string() +
                     "` registers it, and OCL_ICD_VENDORS=" + library +
                     " (OCL_ICD_FILENAMES for the loader of Khronos or CUDA) uses it without root");
  }
  return faults;
}

}  // namespace

fs::path vendorsFolder() {
  std::error_code ignored;
  for (const char* name : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    if (fs::is_directory(variable(name), ignored)) return variable(name);
  }
  return "/etc/OpenCL/vendors";
}

std::vector<std::string> installationFaults() {
  // The loader looks for drivers only once, and a second search would take what the first has loaded for its work.
  static const std::vector<std::string> faults = findFaults();
  return faults;
}

}  // namespace rise::runtime::opencl
