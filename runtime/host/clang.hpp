// What the runtime asks of Clang and LLVM. They live in a module that is loaded on demand: linked directly, they crash
// the OpenCL drivers that load other versions of LLVM.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/runtime.h"

namespace rise::runtime::host {

struct Translation {
  bool succeeded = false;
  std::string output;
  std::string log;
};

/// Machine code in this process, for as long as the object lives.
class LoadedCode {
 public:
  virtual ~LoadedCode() = default;
  /// Null where the code could not be linked or has no such function; `log` then says why.
  virtual void* find(const std::string& name, std::string& log) = 0;
};

/// Any thread may call it.
class Clang {
 public:
  virtual ~Clang() = default;
  /// Its version, its own options, and the processor that it compiles for.
  virtual std::string identity() const = 0;
  /// `target` is `RISE_C` or `RISE_OPENCL`.
  virtual Translation translate(rise_target target, const std::string& source, const std::vector<std::string>& options,
                                rise_form form) const = 0;
  virtual std::unique_ptr<LoadedCode> load(const std::string& object) const = 0;
};

/// Loads the module at the first call.
const Clang& clang();

}  // namespace rise::runtime::host

/// The module's one exported function.
extern "C" const rise::runtime::host::Clang* rise_clang_module();
