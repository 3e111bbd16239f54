// Contexts, and the ways in and out that every public function shares.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/support.hpp"
#include "executor/search/tuning_file.hpp"

// Last: see there.
#include "api/internals.hpp"

namespace rise {
inline namespace v1 {
namespace {

Error::Kind kindOf(Fault fault) {
  switch (fault) {
    case Fault::User:
    case Fault::Usage: return Error::Kind::Program;
    case Fault::Limit: return Error::Kind::Limit;
    case Fault::Device: return Error::Kind::Device;
    case Fault::Compiler: break;
  }
  return Error::Kind::Compiler;
}

Error errorOf(const Diagnostic& diagnostic) {
  std::string text = diagnostic.render();
  if (text.ends_with('\n')) text.pop_back();
  Error error(kindOf(diagnostic.fault), text);
  error.message = diagnostic.message;
  if (!diagnostic.span.source) return error;
  error.file = diagnostic.span.source->name;
  const std::string place = toString(diagnostic.span).substr(error.file.size() + 1);
  error.line = std::stoi(place);
  error.column = std::stoi(place.substr(place.find(':') + 1));
  return error;
}

}  // namespace

void rethrowAsError() {
  try {
    throw;
  } catch (const Diagnostic& diagnostic) {
    throw errorOf(diagnostic);
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::filesystem::filesystem_error& error) {
    throw errorOf({Fault::User, {}, error.path1().string() + ": " + error.code().message()});
  } catch (const std::exception& error) {
    throw errorOf({Fault::Compiler, {}, error.what()});
  }
}

Backend backendNamed(const std::string& target) {
  const std::map<std::string, Backend> backends = {
      {"opencl", Backend::OpenCl}, {"c", Backend::C}, {"cuda", Backend::Cuda}, {"interp", Backend::Interpreter}};
  if (backends.contains(target)) return backends.at(target);
  userError({}, fmt::format("there is no target '{}'", target), {"the targets are opencl, c, cuda and interp"});
}

Options optionsOf(const CompileOptions& options, Backend backend, const std::string& selector) {
  Options made;
  made.entry = options.entry;
  if (!options.strategy.empty()) made.strategy = options.strategy;
  made.backend = backend;
  made.device = selector;
  for (const auto& [name, value] : options.sizes) addNamedSize(made.sizes, fmt::format("{}={}", name, value));
  made.specialisation = options.generic ? Specialisation::Generic : Specialisation::ToInputs;
  made.floatMode =
      std::array{FloatMode::Default, FloatMode::Fast, FloatMode::Strict}.at(static_cast<int>(options.floats));
  if (options.schedule != CompileOptions::Schedule::ForDevice) {
    made.optimiseFor = options.schedule == CompileOptions::Schedule::ForGpu ? DeviceKind::Gpu : DeviceKind::Cpu;
  }
  made.parameters = options.parameters;
  made.tuningFile = options.tuningFile.value_or("");
  return made;
}

Module moduleOf(const std::vector<SourceFile>& files) {
  if (files.empty()) userError({}, "there is no file to compile");
  return Module::fromSources(mapped(files, [](const SourceFile& file) { return Source{file.name, file.text}; }));
}

Context::State::State(Backend backend, std::string chosen)
    : backend(backend),
      selector(std::move(chosen)),
      info(backend == Backend::Interpreter ? nullptr : &devices.choose(runtimeTargetOf(backend), selector)),
      context(info == nullptr ? nullptr : devices.open(info->target, selector)),
      memory(info == nullptr || info->shares_host_memory != 0 ? Memory::Host : Memory::Device),
      hostPool(devices.open(RISE_C, "cpu")),
      devicePool(context) {}

std::unique_lock<std::mutex> Context::State::enter(Stream stream) {
  std::unique_lock lock(mutex);
  if (backend == Backend::Cuda) {
    throwIfFailed(rise_context_set_stream(context, stream));
  } else if (stream != nullptr) {
    userError({}, "only the CUDA target has streams");
  }
  return lock;
}

Context::Context(const std::string& target, const std::string& device)
    : state_(publicly([&] { return std::make_shared<State>(backendNamed(target), device); })) {}

Function Context::compile(const std::string& source, const CompileOptions& options) const {
  return compileFiles({{"<source>", source}}, options);
}

Function Context::compileFiles(const std::vector<SourceFile>& files, const CompileOptions& options) const {
  return compileModule(state_, [&] { return moduleOf(files); }, options);
}

Function Context::load(const std::string& path, const CompileOptions& options) const {
  CompileOptions withFile = options;
  withFile.tuningFile = options.tuningFile.value_or(tuningFileOf(path));
  return compileModule(state_, [&] { return Module::load(path); }, withFile);
}

Array Context::upload(const Input& input) const {
  return publicly([&] {
    const Location from = Internals::locationOf(input);
    if (from.place != RISE_ON_HOST) userError({}, "only an array of the host can be uploaded");
    const auto lock = state_->enter(nullptr);
    Array array = Internals::newArray(state_, Internals::typeOf(input), Memory::Device);
    throwIfFailed(rise_buffer_write(Internals::storageOf(array)->buffer.get(), from.memory));
    return array;
  });
}

void Context::wait() const {
  publicly([&] {
    const auto lock = state_->enter(nullptr);
    if (state_->context != nullptr) throwIfFailed(rise_context_finish(state_->context));
  });
}

std::string Context::deviceName() const { return state_->info != nullptr ? state_->info->name : "the interpreter"; }

int Context::deviceIndex() const { return state_->info != nullptr ? static_cast<int>(state_->info->device_index) : 0; }

std::string tuningFileOf(const std::string& path) { return tuningFileFor(path); }

void configureDrivers() { rise_configure_drivers(); }

const char* version() { return RISE_VERSION; }

}  // namespace v1
}  // namespace rise
