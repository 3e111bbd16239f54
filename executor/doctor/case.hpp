// A test of a driver: OpenCL C whose opening comments say how to launch its kernel `test`, and what that must give.
#pragma once

#include <array>
#include <filesystem>
#include <span>

#include "core/diagnostic.hpp"
#include "core/tensor.hpp"

namespace rise::doctor {

struct CaseBuffer {
  enum class Role { Input, Output };

  Role role;
  /// What an input holds, and what an output must come to hold from zeros.
  Tensor contents;
};

struct Case {
  std::string name;
  std::string source;
  std::string description;
  /// How the compiler keeps clear of the fault, where it does.
  std::string avoided;
  std::string options;
  std::array<std::uint64_t, 3> groups = {1, 1, 1};
  std::array<std::uint64_t, 3> workGroup = {1, 1, 1};
  double tolerance = 0;
  /// In the order of the kernel's parameters.
  std::vector<CaseBuffer> buffers;
};

/// Throws a diagnostic at a comment that is wrong.
Case parseCase(Source file);

std::vector<Case> builtInCases();
/// Each path is a file, or a folder to search for `.cl` files.
std::vector<Case> loadCases(std::span<const std::filesystem::path> paths);

}  // namespace rise::doctor
