#include "model.hpp"

#include <array>
#include <cstdio>
#include <sstream>

namespace {

template <class Value>
std::string bytesOf(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Each version added a run of numbers.
const char* versionOfQuery(cl_device_info property) {
  if (property >= CL_DEVICE_NUMERIC_VERSION) return "3.0";
  if (property >= CL_DEVICE_IL_VERSION) return "2.1";
  if (property >= CL_DEVICE_IMAGE_PITCH_ALIGNMENT) return "2.0";
  if (property >= CL_DEVICE_LINKER_AVAILABLE || property == CL_DEVICE_DOUBLE_FP_CONFIG) return "1.2";
  return property >= CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF ? "1.1" : "1.0";
}

}  // namespace

void complain(const std::string& what) { std::fprintf(stderr, "test driver: %s\n", what.c_str()); }

Model::Model(const std::string& description) : description_(description) {
  std::istringstream words(description);
  std::getline(words, version_, '+');
  for (std::string trait; std::getline(words, trait, '+');) traits_.insert(trait);
}

bool Model::platformKnows(cl_platform_info property) const {
  return property <= CL_PLATFORM_EXTENSIONS || property == CL_PLATFORM_ICD_SUFFIX_KHR;
}

bool Model::deviceKnows(cl_device_info property) const {
  if (property == CL_DEVICE_DOUBLE_FP_CONFIG && is("doubles")) return true;
  return property != CL_DEVICE_HALF_FP_CONFIG && versionOfQuery(property) <= version_;
}

std::string Model::platformAnswer(cl_platform_info property) const {
  switch (property) {
    case CL_PLATFORM_PROFILE: return std::string(is("embedded") ? "EMBEDDED_PROFILE" : "FULL_PROFILE") + '\0';
    case CL_PLATFORM_VERSION: return "OpenCL " + version_ + " test" + '\0';
    case CL_PLATFORM_EXTENSIONS: return std::string("cl_khr_icd") + '\0';
    case CL_PLATFORM_ICD_SUFFIX_KHR: return std::string("TEST") + '\0';
    default: return std::string("Test platform") + '\0';
  }
}

std::optional<std::string> Model::deviceAnswer(cl_device_info property) const {
  const std::size_t workGroup = is("embedded") ? 64 : 256;
  switch (property) {
    case CL_DEVICE_NAME: return "Test device " + description_ + '\0';
    case CL_DEVICE_VERSION: return platformAnswer(CL_PLATFORM_VERSION);
    case CL_DEVICE_PROFILE: return platformAnswer(CL_PLATFORM_PROFILE);
    case CL_DEVICE_OPENCL_C_VERSION: return "OpenCL C " + version_ + ' ' + '\0';
    case CL_DEVICE_EXTENSIONS:
      return std::string("cl_khr_byte_addressable_store") + (is("doubles") ? " cl_khr_fp64" : "") +
             (is("atomics64") ? " cl_khr_int64_base_atomics" : "") + (is("int64") ? " cles_khr_int64" : "") + '\0';
    case CL_DEVICE_TYPE:
      return bytesOf<cl_device_type>(is("gpu") || is("integrated") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return bytesOf<cl_bool>(is("gpu") ? CL_FALSE : CL_TRUE);
    case CL_DEVICE_COMPILER_AVAILABLE: return bytesOf<cl_bool>(is("no-compiler") ? CL_FALSE : CL_TRUE);
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return bytesOf<cl_device_fp_config>(is("truncating") ? CL_FP_ROUND_TO_ZERO
                                                           : CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return is("doubles") ? std::nullopt : std::optional(bytesOf<cl_device_fp_config>(0));
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return bytesOf(workGroup);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return bytesOf(std::array{workGroup, workGroup, workGroup});
    case CL_DEVICE_LOCAL_MEM_SIZE: return bytesOf<cl_ulong>(is("embedded") ? 1024 : 32768);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return bytesOf<cl_ulong>(is("embedded") ? 1U << 20U : 1U << 27U);
    default: return std::nullopt;
  }
}

std::string Model::restricted(const std::string& source) const {
  std::string banned = "sub_group_reduce_add get_sub_group_local_id";
  const auto banType = [&](const std::string& type) {
    for (const char* lanes : {"", "2", "3", "4", "8", "16"}) {
      for (const char* use : {" ", " as_", " convert_"}) banned += use + type + lanes;
    }
  };
  if (!is("doubles")) banType("double");
  if (!is("atomics64")) banned += " atom_cmpxchg atom_xchg atom_add";
  if (is("embedded") && !is("int64")) {
    banType("long");
    banType("ulong");
  }
  return "#pragma GCC poison " + banned + (is("failing-build") ? "\n#error this compiler is broken" : "") +
         "\n#line 1\n" + source;
}

std::optional<std::string> Model::optionsForPocl(std::string options) const {
  // The driver tells buffers from numbers among the arguments by this.
  options += " -cl-kernel-arg-info";
  const std::string mark = "-cl-std=CL";
  if (options.find(mark) == std::string::npos) options += " " + mark + std::min<std::string>(version_, "1.2");
  const std::size_t at = options.find(mark) + mark.size();
  if (options.substr(at, 3) > version_ || options.find("correctly-rounded") != std::string::npos) return std::nullopt;
  // PoCL has the atomics of OpenCL C 2.0 only under 3.0.
  return options[at] == '2' ? options.replace(at, 3, "3.0") : options;
}
