#include "link.hpp"

#include <dlfcn.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>

namespace rise::jit {
namespace {

using namespace llvm::orc;

/// libomp calls its own functions by name, and crashes if a copy that the whole process sees answers. So such a copy,
/// LLVM's or Intel's, serves in its place. GNU's library has other names, and does not interfere.
const char* openMpLibrary() {
  Dl_info found{};
  const void* fork = dlsym(RTLD_DEFAULT, "__kmpc_fork_call");
  return fork != nullptr && dladdr(fork, &found) != 0 ? found.dli_fname : RISE_OPENMP_LIBRARY;
}

/// `__kmpc_dispatch_deinit`, which does nothing on a host, and which libraries before LLVM 19 lack.
void endLoop(void* /*place*/, int /*thread*/) {}

class Code final : public runtime::host::LoadedCode {
 public:
  explicit Code(const std::string& object) {
    if (llvm::Error error = load(object)) trouble_ = llvm::toString(std::move(error));
  }

  void* find(const std::string& name, std::string& log) override {
    if (trouble_.empty()) {
      auto address = jit_->lookup(name);
      if (address) return address->toPtr<void*>();
      trouble_ += llvm::toString(address.takeError());
    }
    log = trouble_;
    return nullptr;
  }

 private:
  llvm::Error load(const std::string& object) {
    auto made = LLJITBuilder().setLinkProcessSymbolsByDefault(false).setPlatformSetUp(setUpInactivePlatform).create();
    if (!made) return made.takeError();
    jit_ = std::move(*made);
    jit_->getExecutionSession().setErrorReporter(
        [this](llvm::Error error) { trouble_ += llvm::toString(std::move(error)) + "\n"; });
    // All that a kernel may call.
    for (const char* name : {openMpLibrary(), "libm.so.6", "libmvec.so.1", "libgcc_s.so.1"}) {
      // ORC's own loader would show a library's names to the whole process.
      void* handle = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
      if (handle == nullptr) continue;
      jit_->getMainJITDylib().addGenerator(
          std::make_unique<DynamicLibrarySearchGenerator>(llvm::sys::DynamicLibrary(handle), '\0'));
    }
    const ExecutorSymbolDef ending(ExecutorAddr::fromPtr(&endLoop), llvm::JITSymbolFlags::Exported);
    auto own = absoluteSymbols({{jit_->mangleAndIntern("__kmpc_dispatch_deinit"), ending}});
    if (llvm::Error error = jit_->getMainJITDylib().define(std::move(own))) return error;
    return jit_->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object));
  }

  std::string trouble_;
  std::unique_ptr<LLJIT> jit_;
};

}  // namespace

std::unique_ptr<runtime::host::LoadedCode> link(const std::string& object) { return std::make_unique<Code>(object); }

}  // namespace rise::jit
