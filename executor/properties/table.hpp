// The properties of OpenCL platforms and devices: when each may be asked for, and how to read it.
#pragma once

#include <span>
#include <string_view>

#include "runtime/opencl/loader.hpp"

namespace rise {

enum class PropertyForm {
  Text,
  Words,  ///< A text that spaces or semicolons separate
  Boolean,
  Number,  ///< Unsigned, of any width
  Bytes,   ///< A number of them
  Hex,
  Version,   ///< A `cl_version`
  Sizes,     ///< An array of `size_t`
  Flags,     ///< Any of `constants`, as bits
  Choices,   ///< An array of `constants`, as wide as pointers
  Choice,    ///< One of `constants`
  Versions,  ///< An array of `cl_name_version`
  Uuid
};

struct NamedConstant {
  cl_ulong value;
  std::string_view name;
  /// For people.
  std::string_view words;
};

struct PropertyRow {
  cl_uint id;
  std::string_view name;
  /// The first version of OpenCL that has it, as 12 for 1.2; `byExtension` where none does.
  int since;
  PropertyForm form;
  /// For people. Neighbouring rows with one label share a line, and a row without one says nothing new.
  std::string_view label;
  /// What stands for the value on that line, with `{}` in its place.
  std::string_view pattern = "{}";
  std::span<const NamedConstant> constants = {};
  /// An extension that offers it before `since`.
  std::string_view extension = {};
};

inline constexpr int byExtension = 1000;

struct PropertySection {
  std::string_view title;
  std::span<const PropertyRow> rows;
};

std::span<const PropertySection> platformProperties();
/// One of them, `CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE`, is asked of a kernel.
std::span<const PropertySection> deviceProperties();

}  // namespace rise
