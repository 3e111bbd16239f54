// Loads an object file into this process, with LLVM's ORC.
#pragma once

#include "runtime/host/clang.hpp"

namespace rise::jit {

std::unique_ptr<runtime::host::LoadedCode> link(const std::string& object);

}  // namespace rise::jit
