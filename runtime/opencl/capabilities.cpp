#include "runtime/opencl/capabilities.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <sstream>

namespace rise::runtime::opencl {
namespace {

constexpr cl_uint nvidiaVendorId = 0x10de;
/// These came with OpenCL C 2.0.
constexpr std::uint32_t newerCapabilities = RISE_ATOMIC_LOADS | RISE_SUB_GROUPS;

template <class Value>
Value ask(cl_device_id device, cl_device_info property) {
  return queryValue<Value>(api().clGetDeviceInfo, device, property);
}

std::string askText(cl_device_id device, cl_device_info property) {
  return queryText(api().clGetDeviceInfo, device, property);
}

/// For OpenCL 3.0, which made optional most of what 2.0 had added.
bool hasFeature(cl_device_id device, std::string_view name) {
  const auto features = queryList<cl_name_version>(api().clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_FEATURES);
  return std::ranges::any_of(features, [&](const cl_name_version& feature) { return feature.name == name; });
}

/// The words of the lines with this mark among the comments that open a source.
std::vector<std::string> listedIn(const std::string& source, std::string_view mark) {
  std::vector<std::string> listed;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines >> std::ws, line) && line.starts_with("//");) {
    std::istringstream words(line.starts_with(mark) ? line.substr(mark.size()) : "");
    for (std::string word; words >> word;) listed.push_back(word);
  }
  return listed;
}

}  // namespace

int versionIn(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == 0 || point == std::string_view::npos || point + 1 == text.size()) return 0;
  const unsigned char major = text[point - 1];
  const unsigned char minor = text[point + 1];
  return std::isdigit(major) != 0 && std::isdigit(minor) != 0 ? 10 * (major - '0') + (minor - '0') : 0;
}

bool lists(const std::string& words, std::string_view word) {
  return (" " + words + " ").find(" " + std::string(word) + " ") != std::string::npos;
}

Support::Support(cl_platform_id platform, cl_device_id device)
    : version(versionIn(askText(device, CL_DEVICE_VERSION))), extensions(askText(device, CL_DEVICE_EXTENSIONS)) {
  if (version < 11) return;
  // A 3.0 device answers this query with the newest language that it has in full, but must accept OpenCL C 3.0.
  language = version >= 30 ? 30 : versionIn(askText(device, CL_DEVICE_OPENCL_C_VERSION));
  const auto add = [&](rise_capability capability, bool isThere) {
    if (isThere) capabilities |= capability;
  };
  const auto has = [&](std::string_view extension) { return lists(extensions, extension); };
  add(RISE_INTEGERS_64, askText(device, CL_DEVICE_PROFILE) != "EMBEDDED_PROFILE" || has("cles_khr_int64"));
  add(RISE_DOUBLES, has("cl_khr_fp64"));
  add(RISE_HALVES, has("cl_khr_fp16"));
  add(RISE_ATOMICS_64, has("cl_khr_int64_base_atomics"));
  const auto floats = ask<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  add(RISE_EXACT_DIVISION, version >= 12 && (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0);
  add(RISE_ATOMIC_LOADS, version >= 30 ? hasFeature(device, "__opencl_c_atomic_scope_device") : language >= 20);
  add(RISE_SUB_GROUPS,
      language >= 20 && (has("cl_khr_subgroups") || (version >= 30 && hasFeature(device, "__opencl_c_subgroups"))));
  // PoCL reports the hardware's vendor too, but NVIDIA's extensions come only with NVIDIA's own driver.
  add(RISE_INLINE_PTX, ask<cl_uint>(device, CL_DEVICE_VENDOR_ID) == nvidiaVendorId &&
                           queryText(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME).starts_with("NVIDIA"));
}

void Support::checkUsable(cl_device_id device) const {
  const auto require = [](bool holds, const char* otherwise) {
    if (!holds) fail(RISE_UNSUPPORTED, otherwise);
  };
  require(language >= 11, "it is older than OpenCL 1.1");
  require(ask<cl_bool>(device, CL_DEVICE_AVAILABLE) != CL_FALSE, "its driver says that it is not available");
  require(ask<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE, "its driver has no compiler");
  require((ask<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) != CL_FALSE) == (std::endian::native == std::endian::little),
          "its byte order is not the host's");
  // Only the embedded profile may do without these.
  constexpr cl_device_fp_config usualFloats = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  require((ask<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & usualFloats) == usualFloats,
          "its floats do not round to the nearest, or have no infinities");
}

std::string Support::optionsFor(const std::string& source, std::string options, const std::string& deviceName) const {
  std::uint32_t used = 0;
  // Gives the meaning of a word where the device lacks it.
  const auto use = [&](const std::string& word) {
    const auto* named = std::ranges::find(capabilityNames, word, &CapabilityName::word);
    if (named != capabilityNames.end()) {
      used |= named->capability & capabilities;
      return std::string((named->capability & capabilities) != 0 ? "" : named->meaning);
    }
    if (!word.starts_with("cl")) fail(RISE_BUILD_FAILED, "'" + word + "' is neither a capability nor an extension");
    return lists(extensions, word) ? "" : word;
  };
  std::string lacking;
  for (const std::string& word : listedIn(source, "// needs:")) {
    if (const std::string meaning = use(word); !meaning.empty()) lacking += (lacking.empty() ? "" : " and ") + meaning;
  }
  if (!lacking.empty()) fail(RISE_UNSUPPORTED, "the program needs " + lacking + ", which " + deviceName + " lacks");
  std::ranges::for_each(listedIn(source, "// prefers:"), use);

  if ((used & RISE_EXACT_DIVISION) != 0) options += " -cl-fp32-correctly-rounded-divide-sqrt";
  if (options.find("-cl-std=") != std::string::npos) return options;
  const int wanted = (used & newerCapabilities) != 0 ? language : std::min(language, 12);
  return "-cl-std=CL" + std::to_string(wanted / 10) + "." + std::to_string(wanted % 10) +
         (options.empty() || options.starts_with(' ') ? "" : " ") + options;
}

}  // namespace rise::runtime::opencl
