// The one place that turns a device's version, profile and extensions into what may be asked of it.
#pragma once

#include <array>

#include "runtime/opencl/loader.hpp"

namespace rise::runtime::opencl {

/// 12 for `OpenCL 1.2 ...` and for `OpenCL C 1.2 ...`; 0 where the text holds no version.
int versionIn(std::string_view text);
/// Whether a list that spaces separate holds the word.
bool lists(const std::string& words, std::string_view word);

struct CapabilityName {
  rise_capability capability;
  /// In a `// needs:` line, and in `rise devices`.
  std::string_view word;
  std::string_view meaning;
};

inline constexpr std::array<CapabilityName, 8> capabilityNames = {{
    {RISE_INTEGERS_64, "integers64",
     "64-bit integers (i64, u64, or indices for sizes that are huge or not fixed; cles_khr_int64)"},
    {RISE_DOUBLES, "doubles", "double precision (f64; cl_khr_fp64)"},
    {RISE_HALVES, "halves", "half-precision arithmetic (cl_khr_fp16)"},
    {RISE_ATOMICS_64, "atomics64", "64-bit atomics (cl_khr_int64_base_atomics)"},
    {RISE_EXACT_DIVISION, "exact-division",
     "correctly rounded division and square root (CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)"},
    {RISE_ATOMIC_LOADS, "atomic-loads", "atomic loads and stores across the device (OpenCL C 2.0)"},
    {RISE_SUB_GROUPS, "sub-groups", "sub-groups (cl_khr_subgroups)"},
    {RISE_INLINE_PTX, "inline-ptx", "inline PTX (NVIDIA's driver)"},
}};

struct Support {
  Support(cl_platform_id platform, cl_device_id device);

  /// Fails, with the reason, for a device that cannot build and run kernels, or would give wrong results.
  void checkUsable(cl_device_id device) const;
  /// `options`, with those that turn on what the source's `// needs:` and `// prefers:` lines list, as far as the
  /// device has it. Fails with `RISE_UNSUPPORTED` where it lacks something needed.
  std::string optionsFor(const std::string& source, std::string options, const std::string& deviceName) const;

  int version = 0;
  /// The newest OpenCL C.
  int language = 0;
  std::string extensions;
  /// Bits of `rise_capability`.
  std::uint32_t capabilities = 0;
};

}  // namespace rise::runtime::opencl
