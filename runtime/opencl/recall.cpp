// Loading a driver takes more time and memory than compiling a program does, so the cache keeps what it said of the
// chosen device. The key holds whatever can change the answer.
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>

#include "runtime/cache.hpp"
#include "runtime/opencl/installation.hpp"

namespace rise::runtime::opencl {
namespace {

namespace fs = std::filesystem;

std::string circumstances() {
  std::set<std::string> facts;
  for (const char* file : {"/proc/sys/kernel/random/boot_id", "/proc/sys/kernel/hostname"}) {
    std::string line;
    std::getline(std::ifstream(file), line);
    facts.insert(line);
  }
  constexpr std::array prefixes = {"RISE_", "OCL",  "OPENCL_", "POCL_", "LD_", "CUDA_",   "NVIDIA_",
                                   "ROCR_", "GPU_", "HIP_",    "ZE_",   "NEO", "RUSTICL_"};
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (std::ranges::any_of(prefixes, [&](const char* start) { return variable.starts_with(start); }))
      facts.emplace(variable);
  }
  // A new device has a node in /dev, and a new library changes the linker's cache.
  std::error_code ignored;
  std::vector<fs::path> paths = {"/dev", "/etc/ld.so.cache"};
  for (const fs::directory_entry& entry : fs::directory_iterator(vendorsFolder(), ignored))
    paths.push_back(entry.path());
  for (const fs::path& path : paths)
    facts.insert(path.string() + ' ' + std::to_string(fs::last_write_time(path, ignored).time_since_epoch().count()));
  std::string text;
  for (const std::string& fact : facts) text += fact + '\n';
  return text;
}

BuiltProgram described(const char* selector) {
  const rise_devices devices = findDevices();
  std::size_t index = 0;
  if (const std::unique_ptr<rise_error, decltype(&rise_error_free)> error{
          rise_devices_choose(&devices, selector, &index), rise_error_free}) {
    fail(error->status, error->message);
  }
  rise_device_info info = devices.all[index]->info;
  info.platform = info.name = info.version = info.driver = nullptr;
  return {"", std::string(reinterpret_cast<const char*>(&info), sizeof info)};
}

}  // namespace
}  // namespace rise::runtime::opencl

using namespace rise::runtime;

rise_error* rise_device_recall(const char* selector, rise_device_info* info) {
  return guarded([&] {
    const CacheEntry entry(*host::findDevices().all.front(), std::to_string(sizeof *info) + " bytes of " + selector,
                           opencl::circumstances());
    const std::string bytes = entry.loadOr([&] { return opencl::described(selector); }).first.binary;
    std::memcpy(info, bytes.data(), std::min(bytes.size(), sizeof *info));
  });
}
