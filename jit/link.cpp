#include "link.hpp"

#include <dlfcn.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>

namespace rise::jit {
namespace {

using namespace llvm::orc;

/// All that a kernel may call. They are searched by name, so another OpenMP runtime in the process does not interfere.
constexpr std::array libraries = {RISE_OPENMP_LIBRARY, "libm.so.6", "libmvec.so.1", "libgcc_s.so.1"};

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
    for (const char* name : libraries) {
      // ORC's own loader would show a library's names to the whole process.
      void* handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
      if (handle == nullptr) continue;
      jit_->getMainJITDylib().addGenerator(
          std::make_unique<DynamicLibrarySearchGenerator>(llvm::sys::DynamicLibrary(handle), '\0'));
    }
    return jit_->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object));
  }

  std::string trouble_;
  std::unique_ptr<LLJIT> jit_;
};

}  // namespace

std::unique_ptr<runtime::host::LoadedCode> link(const std::string& object) { return std::make_unique<Code>(object); }

}  // namespace rise::jit
