#include "runtime/translation.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "runtime/cuda/api.hpp"
#include "runtime/host/clang.hpp"

namespace rise::runtime {
namespace {

std::vector<std::string> wordsOf(const std::string& options) {
  std::istringstream stream(options);
  return {std::istream_iterator<std::string>(stream), {}};
}

}  // namespace

BuiltProgram translateByClang(rise_target target, const std::string& source, const std::string& options,
                              rise_form form) {
  host::Translation made = host::clang().translate(target, source, wordsOf(options), form);
  if (!made.succeeded) fail(RISE_BUILD_FAILED, "Clang did not build the kernels:\n" + made.log);
  return {std::move(made.log), std::move(made.output)};
}

BuiltProgram translateByNvrtc(const std::string& source, const std::string& options, rise_form form) {
  const cuda::Nvrtc& nvrtc = cuda::nvrtc();
  if (form == RISE_LLVM) fail(RISE_BUILD_FAILED, "NVRTC gives no LLVM IR; its assembly is PTX");
  void* program = nullptr;
  nvrtc.check(nvrtc.createProgram(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr));
  const std::unique_ptr<void*, decltype(nvrtc.destroyProgram)> owner(&program, nvrtc.destroyProgram);
  const auto text = [&](auto sizeOf, auto get) {
    std::size_t size = 0;
    nvrtc.check(sizeOf(program, &size));
    std::string bytes(size, '\0');
    nvrtc.check(get(program, bytes.data()));
    return bytes;
  };
  const std::vector<std::string> words = wordsOf(options);
  std::vector<const char*> pointers(words.size());
  std::ranges::transform(words, pointers.begin(), &std::string::c_str);
  const int status = nvrtc.compileProgram(program, static_cast<int>(pointers.size()), pointers.data());
  // The sizes of texts count their closing zero.
  BuiltProgram built{text(nvrtc.getProgramLogSize, nvrtc.getProgramLog), {}};
  std::erase(built.log, '\0');
  if (status != 0) {
    fail(RISE_BUILD_FAILED,
         std::string("NVRTC did not build the kernels (") + nvrtc.getErrorString(status) + "):\n" + built.log);
  }
  if (form == RISE_OBJECT) built.binary = text(nvrtc.getCubinSize, nvrtc.getCubin);
  if (form == RISE_ASSEMBLY) std::erase(built.binary = text(nvrtc.getPtxSize, nvrtc.getPtx), '\0');
  return built;
}

}  // namespace rise::runtime

using namespace rise::runtime;

rise_error* rise_translate(rise_target target, const char* source, const char* options, rise_form form,
                           rise_text** text) {
  return guarded([&] {
    BuiltProgram built =
        target == RISE_CUDA ? translateByNvrtc(source, options, form) : translateByClang(target, source, options, form);
    *text = new rise_text{std::move(built.binary)};
  });
}

const char* rise_text_contents(const rise_text* text, size_t* bytes) {
  *bytes = text->contents.size();
  return text->contents.c_str();
}

void rise_text_free(rise_text* text) { delete text; }
