// NumPy's array files, formats 1 to 3.
#pragma once

#include "core/tensor.hpp"
#include "executor/files/contents.hpp"

namespace rise {

inline constexpr std::string_view npyMagic = "\x93NUMPY";

/// `contents` starts with the magic. `name` is for errors.
Tensor decodeNpy(Bytes contents, const std::string& name);

/// What stands in the file before the tensor's bytes.
std::string npyHeader(const Tensor& tensor);

}  // namespace rise
