// One word of a command line as the value of a parameter.
#pragma once

#include <filesystem>

#include "core/program.hpp"
#include "core/tensor.hpp"

namespace rise {

/// `word` is a literal, or names an `.npy`, PNG or JPEG file relative to `folder`; a file's contents say which.
/// The result has the parameter's element type, `i64` for a `nat`. Its shape is not checked yet.
Tensor readInput(const std::string& word, const Parameter& parameter, const std::filesystem::path& folder = {});

}  // namespace rise
