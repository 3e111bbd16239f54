#include "commands.hpp"

#include <fmt/core.h>

#include <iostream>
#include <sstream>

#include "core/log.hpp"
#include "executor/files/output.hpp"
#include "executor/library/library.hpp"
#include "executor/testing/test_runner.hpp"

namespace rise::cli {
namespace {

void printIndented(const std::string& text, std::string_view prefix) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) std::cout << prefix << line << '\n';
}

}  // namespace

int runCommand(const Request& request) {
  Devices devices;
  const Job job(Module::load(request.file), request.options, devices);
  const Arguments arguments = readArguments(job.entry(), request.inputs, job.fixedSizes());
  std::optional<OutputFiles> files;
  if (!request.outputs.empty()) files.emplace(request.outputs, job.resultLeaves(), arguments.sizes);
  const std::vector<Tensor> results = job.run(arguments);
  if (request.check) {
    if (const auto found = job.disagreement(results, job.reference(arguments))) {
      userError({}, "the result differs from the interpreted source: " + *found,
                {"a rule may change the meaning, an operator of `reduce` or `scan` may not be associative, or rounding "
                 "may build up; otherwise this is a fault of the compiler"});
    }
    log(LogLevel::Info, "the results agree with the interpreted source");
  }
  if (files) {
    files->write(results);
  } else {
    for (const Tensor& result : results) std::cout << toString(result) << '\n';
  }
  return 0;
}

int checkCommand(const Request& request) {
  for (const DefinitionSummary& definition : Module::load(request.file).check()) {
    std::cout << definition.signature << '\n';
    for (const std::string& requirement : definition.requirements) std::cout << "  requires " << requirement << '\n';
  }
  return 0;
}

int compileCommand(const Request& request) {
  Devices devices(request.libraryFolder ? Devices::Purpose::Running : Devices::Purpose::Printing);
  if (request.libraryFolder) {
    const LibraryRequest library{request.libraryName.value_or(libraryNameFor(request.file)),
                                 request.entries.empty() ? std::vector{request.options.entry} : request.entries,
                                 request.options, request.depfile};
    writeLibrary(Module::load(request.file), library, devices, *request.libraryFolder);
    return 0;
  }
  if (request.entries.size() > 1) throw Diagnostic(Fault::Usage, {}, "only --library takes more than one --entry");
  const Job job(Module::load(request.file), request.options, devices);
  const Compiled compiled = job.compile(job.fixedSizes());
  if (request.check) job.translate(compiled, RISE_CHECKED);
  std::cout << (request.form ? job.translate(compiled, *request.form) : compiled.source.text);
  return 0;
}

int testCommand(const Request& request) {
  std::size_t passed = 0;
  std::size_t failed = 0;
  const auto readOptions = [&](const std::string& text) { return parseOptions(text, request.options); };
  runTests({request.testPaths, request.filter, readOptions}, [&](const std::string& name, const auto& failure) {
    ++(failure ? failed : passed);
    if (!failure) return log(LogLevel::Info, "passed {}", name);
    std::cout << "FAILED " << name << '\n';
    printIndented(*failure, "  ");
    std::cout.flush();
  });
  std::cout << fmt::format("{} passed, {} failed\n", passed, failed);
  if (passed + failed == 0) userError({}, "no test case was found");
  return failed == 0 ? 0 : 1;
}

}  // namespace rise::cli
