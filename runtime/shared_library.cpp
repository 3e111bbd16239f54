#include "runtime/shared_library.hpp"

#include <dlfcn.h>

namespace rise::runtime {

SharedLibrary::SharedLibrary(std::span<const std::string> names, rise_status status, const std::string& remedy,
                             Names scope) {
  std::string reasons;
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_LAZY | (scope == Names::Own ? RTLD_LOCAL : RTLD_GLOBAL));
    if (handle_ != nullptr) {
      if (scope == Names::Shared) handle_ = RTLD_DEFAULT;
      return;
    }
    reasons += std::string("\n  ") + dlerror();
  }
  fail(status, remedy + reasons);
}

void* SharedLibrary::find(const char* name) const {
  void* function = dlsym(handle_, name);
  if (function == nullptr) fail(RISE_DRIVER_FAILED, std::string("a driver's library is too old: ") + dlerror());
  return function;
}

}  // namespace rise::runtime
