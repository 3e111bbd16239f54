// libFuzzer's entry to the reader that RISE_READER names. Any input may be refused with a message; anything else that
// is thrown ends the run, and so does a message that blames the compiler.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "executor/files/npy.hpp"
#include "executor/job.hpp"
#include "executor/search/tuning_file.hpp"
#include "syntax/literal.hpp"

namespace {

using namespace rise;

const Module& sample() {
  static const Module module = Module::fromSource(
      {"sample.rise", "def main(xs: n.m.f32, k: f32) = xs |> map(slide(3, 1) >> map(sum) >> map(mul(k))) |> join"});
  return module;
}

/// What is accepted must print as a program that is accepted too.
void readSource(const std::string& text) {
  // An import would read whichever file the bytes happen to name.
  if (text.find("import") != std::string::npos) return;
  const Module module = Module::fromSource({"fuzz.rise", text});
  module.check();
  const std::string printed = toSource(module.entry("main"));
  try {
    Module::fromSource({"printed.rise", printed}).entry("main");
  } catch (const Diagnostic& error) {
    if (error.fault != Fault::Limit) compilerFault("what was printed does not read back: " + error.render());
  }
}

void readStrategy(const std::string& text) {
  static const Program program = sample().entry("main");
  applyStrategy(sample(), program, text, Target());
}

/// The first byte chooses the type.
void readLiteral(const std::string& text) {
  if (text.empty()) return;
  const ScalarType type = scalarTypes[static_cast<unsigned char>(text[0]) % scalarTypes.size()];
  const Tensor tensor = parseLiteral(std::make_shared<const Source>(Source{"input", text.substr(1)}), type);
  if (bytesOf(type, tensor.shape) != std::ssize(tensor.bytes)) compilerFault("the elements do not fill the shape");
}

/// The text is what follows the magic.
void readNpy(const std::string& text) {
  const auto decoded = [](const std::string& file) {
    const auto bytes = std::as_bytes(std::span(file));
    return decodeNpy({bytes.begin(), bytes.end()}, "fuzz.npy");
  };
  const Tensor tensor = decoded(std::string(npyMagic) + text);
  const Tensor again = decoded(npyHeader(tensor).append(asText(tensor.bytes)));
  if (again.shape != tensor.shape || again.bytes != tensor.bytes) compilerFault("what was written does not read back");
}

void readTuningFile(const std::string& text) {
  static const int file = memfd_create("tuning", MFD_CLOEXEC);
  static Devices devices;
  static const Job job(sample(), {.backend = Backend::C, .tuningFile = "/proc/self/fd/" + std::to_string(file)},
                       devices);
  if (ftruncate(file, 0) != 0 || pwrite(file, text.data(), text.size(), 0) != std::ssize(text))
    compilerFault("cannot keep the input");
  tunedValues(job, {});
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t count) {
  static const std::map<std::string, void (*)(const std::string&)> readers = {{"source", readSource},
                                                                              {"strategy", readStrategy},
                                                                              {"literal", readLiteral},
                                                                              {"npy", readNpy},
                                                                              {"tuning", readTuningFile}};
  const char* name = std::getenv("RISE_READER");
  static const auto read = readers.at(name != nullptr ? name : "source");
  try {
    read({bytes, count});
  } catch (const Diagnostic& error) {
    const std::string message = error.render();
    if (error.fault != Fault::Compiler) return 0;
    std::cerr << message << '\n';
    std::abort();
  }
  return 0;
}
