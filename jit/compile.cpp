// The Clang module: compiles C and OpenCL C for the host's processor, in memory.
#include <clang/Basic/Version.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

#include <mutex>

#include "link.hpp"

namespace rise::jit {
namespace {

using runtime::host::Translation;

/// Those of every translation, as Clang's front end takes them, without its driver.
std::vector<std::string> commonArguments() {
  std::vector<std::string> features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures())
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  std::ranges::sort(features);
  std::vector<std::string> arguments = {"-O2",
                                        "-vectorize-loops",
                                        "-vectorize-slp",
                                        "-funroll-loops",
                                        "-Wno-everything",
                                        "-Werror=return-type",
                                        "-Werror=implicit-function-declaration",
                                        "-ffp-contract=on",
                                        "-mprefer-vector-width=512",
                                        "-ferror-limit",
                                        "5",
                                        "-mrelocation-model",
                                        "pic",
                                        "-pic-level",
                                        "2",
                                        "-triple",
                                        llvm::sys::getProcessTriple(),
                                        "-target-cpu",
                                        llvm::sys::getHostCPUName().str()};
  for (const std::string& feature : features) arguments.insert(arguments.end(), {"-target-feature", feature});
  return arguments;
}

std::unique_ptr<clang::FrontendAction> actionFor(rise_form form) {
  switch (form) {
    case RISE_CHECKED: return std::make_unique<clang::SyntaxOnlyAction>();
    case RISE_LLVM: return std::make_unique<clang::EmitLLVMAction>();
    case RISE_ASSEMBLY: return std::make_unique<clang::EmitAssemblyAction>();
    default: return std::make_unique<clang::EmitObjAction>();
  }
}

class Compiler final : public runtime::host::Clang {
 public:
  Compiler() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    llvm::InitializeNativeTargetAsmParser();
  }

  std::string identity() const override { return CLANG_VERSION_STRING " " + llvm::join(common_, " "); }

  Translation translate(rise_target target, const std::string& source, const std::vector<std::string>& options,
                        rise_form form) const override {
    const char* file = target == RISE_C ? "kernels.c" : "kernels.cl";
    std::vector<const char*> arguments = {file};
    if (target == RISE_C) {
      arguments.insert(arguments.end(), {"-std=c11", "-fopenmp", "-fgnuc-version=4.2.1"});
    } else {
      arguments.insert(arguments.end(),
                       {"-finclude-default-header", "-fdeclare-opencl-builtins", "-isystem", RISE_CLANG_HEADERS});
    }
    for (const auto* list : {&common_, &options}) {
      for (const std::string& argument : *list) arguments.push_back(argument.c_str());
    }

    // Clang's back end sets LLVM's global options on each run.
    const std::scoped_lock lock(mutex_);
    Translation result;
    llvm::raw_string_ostream log(result.log);
    llvm::SmallString<0> output;
    clang::CompilerInstance instance;
    instance.createDiagnostics(new clang::TextDiagnosticPrinter(log, &instance.getDiagnosticOpts()));
    if (!clang::CompilerInvocation::CreateFromArgs(instance.getInvocation(), arguments, instance.getDiagnostics()))
      return result;
    clang::ProcessWarningOptions(instance.getDiagnostics(), instance.getDiagnosticOpts());
    instance.setVerboseOutputStream(log);
    instance.getPreprocessorOpts().addRemappedFile(file, llvm::MemoryBuffer::getMemBufferCopy(source).release());
    instance.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(output));
    result.succeeded = instance.ExecuteAction(*actionFor(form));
    result.output = output.str();
    return result;
  }

  std::unique_ptr<runtime::host::LoadedCode> load(const std::string& object) const override { return link(object); }

 private:
  std::vector<std::string> common_ = commonArguments();
  mutable std::mutex mutex_;
};

}  // namespace
}  // namespace rise::jit

const rise::runtime::host::Clang* rise_clang_module() {
  static const rise::jit::Compiler compiler;
  return &compiler;
}
