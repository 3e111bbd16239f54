// Lists a target's devices, and chooses one by a selector.
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <optional>

#include "runtime/backend.hpp"
#include "runtime/opencl/installation.hpp"

namespace rise::runtime {
namespace {

const char* nameOf(rise_target target) { return target == RISE_OPENCL ? "OpenCL" : target == RISE_C ? "C" : "CUDA"; }

std::string lowerCase(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::string addressOf(const rise_device_info& device) {
  return std::to_string(device.platform_index) + ":" + std::to_string(device.device_index);
}

bool fits(const rise_device_info& device, const std::string& selector) {
  if (selector == "gpu") return device.kind == RISE_GPU;
  if (selector == "cpu") return device.kind == RISE_CPU;
  if (selector.find(':') != std::string::npos && selector.find_first_not_of("0123456789:") == std::string::npos) {
    return selector == addressOf(device);
  }
  if (selector == "pocl" && device.platform == poclName) return true;
  return lowerCase(std::string(device.name) + "\n" + device.platform).find(selector) != std::string::npos;
}

/// The caller's selector, else the user's, else an empty one, which is part of every name.
std::string selectorFor(const rise_devices& devices, const char* selector) {
  // RISE_DEVICE is set with a GPU or a platform in mind, and must not keep the C target from its only device.
  const bool hasChoice = devices.all.front()->info.target != RISE_C;
  if ((selector == nullptr || *selector == '\0') && hasChoice) selector = std::getenv("RISE_DEVICE");
  return selector != nullptr ? selector : "";
}

std::size_t choose(const rise_devices& devices, const std::string& selector) {
  std::optional<std::size_t> best;
  for (std::size_t index = 0; index < devices.all.size(); ++index) {
    const Device& device = *devices.all[index];
    if (fits(device.info, lowerCase(selector)) && (!best || device.standing < devices.all[*best]->standing))
      best = index;
  }
  if (best) return *best;
  std::string message =
      "no " + std::string(nameOf(devices.all.front()->info.target)) + " device fits '" + selector + "'; these exist:";
  for (const auto& device : devices.all) {
    message += "\n  " + addressOf(device->info) + "  " + device->name + " (" + device->platform + ")";
  }
  fail(RISE_NO_SUCH_DEVICE, message + indented(obstacles(devices)));
}

std::string noticeOf(const rise_devices& devices, const std::string& selector) {
  const Device& device = *devices.all[choose(devices, selector)];
  if (!selector.empty() || device.standing <= Standing::IntegratedGpu) return "";
  const std::string reasons = indented(obstacles(devices));
  const bool isPocl = device.platform == poclName;
  if (!isPocl && reasons.empty()) return "";
  const std::string place = device.info.kind == RISE_CPU ? "the CPU" : device.name;
  return "no GPU with its own OpenCL driver was found: using " + (isPocl ? "PoCL" : device.platform) + " on " + place +
         " (RISE_DEVICE=" + (isPocl ? "pocl" : addressOf(device.info)) + " silences this)" + reasons;
}

rise_devices findDevices(rise_target target) {
  switch (target) {
    case RISE_OPENCL: return opencl::findDevices();
    case RISE_C: return host::findDevices();
    case RISE_CUDA: return cuda::findDevices();
  }
  fail(RISE_NO_DEVICES, "there is no target " + std::to_string(target));
}

}  // namespace

std::vector<std::string> obstacles(const rise_devices& devices) {
  std::vector<std::string> lines = devices.troubles;
  if (devices.all.front()->info.target != RISE_OPENCL) return lines;
  for (std::string& fault : opencl::installationFaults()) lines.push_back(std::move(fault));
  return lines;
}

std::string indented(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += "\n  " + line;
  return text;
}

Device::Device(rise_target target, std::string platformName, std::string deviceName, std::string deviceVersion,
               std::string driverVersion)
    : platform(std::move(platformName)),
      name(std::move(deviceName)),
      version(std::move(deviceVersion)),
      driver(std::move(driverVersion)) {
  info.target = target;
  info.platform = platform.c_str();
  info.name = name.c_str();
  info.version = version.c_str();
  info.driver = driver.c_str();
  info.vendor = RISE_OTHER_VENDOR;
  info.capabilities = RISE_INTEGERS_64 | RISE_DOUBLES | RISE_ATOMICS_64 | RISE_EXACT_DIVISION;
  info.alignment = 1;
}

}  // namespace rise::runtime

using namespace rise::runtime;

rise_error* rise_devices_find(rise_target target, rise_devices** devices) {
  return guarded([&] { *devices = new rise_devices(findDevices(target)); });
}

size_t rise_devices_count(const rise_devices* devices) { return devices->all.size(); }

const rise_device_info* rise_devices_info(const rise_devices* devices, size_t index) {
  return &devices->all[index]->info;
}

rise_error* rise_devices_choose(const rise_devices* devices, const char* selector, size_t* index) {
  return guarded([&] { *index = choose(*devices, selectorFor(*devices, selector)); });
}

int rise_device_fits(const rise_device_info* device, const char* selector) {
  bool isFit = false;
  rise_error_free(guarded([&] { isFit = fits(*device, lowerCase(selector)); }));
  return isFit ? 1 : 0;
}

rise_error* rise_devices_notice(const rise_devices* devices, const char* selector, rise_text** text) {
  return guarded([&] { *text = new rise_text{noticeOf(*devices, selectorFor(*devices, selector))}; });
}

void rise_devices_free(rise_devices* devices) { delete devices; }
