// Random programs against their interpreted source. A failure is shrunk and printed as a file for `rise test`.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "executor/large_stack.hpp"
#include "interpreter/interpreter.hpp"
#include "sample.hpp"
#include "support/catch.hpp"
#include "support/folder.hpp"
#include "support/source.hpp"

using namespace rise;
using namespace rise::fuzz;

namespace {

/// The results are exact, but a sum may lose the sign of a zero.
constexpr double tolerance = 1e-30;

struct Failure {
  /// What must stay the same while the program shrinks.
  std::string kind;
  std::string detail;
};

/// Says how the compiled program departs from the expected results, if it does.
using Comparison = std::function<Text(const Job&, const Compiled&, const Arguments&, std::span<const Tensor>)>;

Arguments argumentsFor(const Job& job, const NamedSizes& sizes) {
  Arguments arguments = randomArguments(job.entry(), sizesNamed(job.entry(), sizes), inputRange);
  for (Tensor& input : arguments.inputs) {
    for (std::size_t at = 0; at < input.count(); ++at) {
      input.set(at, Scalar::ofFloat(input.type, std::floor(input.at(at).real())));
    }
  }
  return arguments;
}

/// Sums of sums can outgrow the whole numbers that a float holds, and then their order matters.
bool isInexact(const Tensor& result) {
  return result.type == ScalarType::F32 &&
         std::ranges::any_of(std::views::iota(std::size_t{0}, result.count()),
                             [&](std::size_t at) { return std::abs(result.at(at).real()) > 0x1p23; });
}

std::optional<Failure> failureOf(const Sample& sample, Devices& devices, const Comparison& compare) {
  std::string step = "checking: ";
  try {
    const Job job(moduleOf(sample.source()), sample.options, devices);
    const Arguments arguments = argumentsFor(job, sample.sizes);
    const std::vector<Tensor> expected = job.reference(arguments);
    if (std::ranges::any_of(expected, isInexact)) return std::nullopt;
    step = "compiling: ";
    // Generic code that is told no sizes has 64-bit indices.
    const bool isWide = sample.options.specialisation == Specialisation::Generic && sample.sizes.at("k") % 2 == 1;
    const Compiled compiled = job.compile(isWide ? SizeValues() : arguments.sizes);
    step = "running: ";
    const Text difference = compare(job, compiled, arguments, expected);
    return difference ? std::optional(Failure{"a wrong result", *difference}) : std::nullopt;
  } catch (const Diagnostic& error) {
    const bool namesRace =
        error.message.find("race") != std::string::npos || error.message.find("mapLocal") != std::string::npos;
    if (sample.mayRace && error.fault == Fault::User && namesRace) return std::nullopt;
    std::string kind = step + error.message.substr(0, 30);
    std::erase_if(kind, [](unsigned char letter) { return std::isdigit(letter) != 0; });
    return Failure{kind, error.message};
  } catch (const std::exception& error) {
    return Failure{step + "an exception", error.what()};
  }
}

void trySamples(Backend backend, std::uint64_t rounds, std::int64_t budget, const Comparison& compare) {
  Devices devices;
  for (const std::uint64_t seed : seeds(rounds)) {
    Sample sample = sampleFor(seed, budget);
    sample.options.backend = backend;
    std::optional<Failure> failure;
    const auto fails = [&](const Sample& candidate) {
      std::optional<Failure> found;
      onLargeStack([&] { found = failureOf(candidate, devices, compare); });
      if (!found || (failure && found->kind != failure->kind)) return false;
      failure = found;
      return true;
    };
    {
      // A crash prints this.
      INFO("RISE_SEED=" << seed << "\n" << sample.source());
      const bool agrees = !fails(sample);
      if (agrees) {
        SUCCEED();
        continue;
      }
      sample = shrunk(sample, fails);
    }
    // Catch2 would wrap the lines of the file.
    fmt::print("// RISE_SEED={}: {}: {}\n{}", seed, failure->kind, failure->detail, sample.source());
    std::fflush(stdout);
    FAIL_CHECK("the program printed above fails");
  }
}

bool isSimulated() { return std::getenv("OCLGRIND_LOG") != nullptr; }

/// Oclgrind takes long over each work-item, even an idle one.
bool isTooWideToSimulate(const loops::Plan& plan, const SizeValues& sizes) {
  return std::ranges::any_of(plan.kernels, [&](const loops::Kernel& kernel) {
    const auto& [x, y, z] = kernel.workGroupSize;
    return evaluate(product(kernel.groups), sizes) * x * y * z > 20'000;
  });
}

/// Oclgrind tells of races and bad accesses only in its log.
std::uintmax_t oclgrindLogSize() {
  const char* log = std::getenv("OCLGRIND_LOG");
  return log != nullptr && std::filesystem::exists(log) ? std::filesystem::file_size(log) : 0;
}

Text onDevice(const Job& job, const Compiled& compiled, const Arguments& arguments, std::span<const Tensor> expected) {
  if (isSimulated() && isTooWideToSimulate(compiled.plan, arguments.sizes)) return std::nullopt;
  const std::uintmax_t before = oclgrindLogSize();
  const std::vector<Tensor> results = job.runOnDevice(compiled, arguments);
  return oclgrindLogSize() > before ? "see Oclgrind's log" : job.disagreement(results, expected, tolerance);
}

Text readBack(const Job& job, const Compiled& compiled, const Arguments& arguments, std::span<const Tensor> expected) {
  const Program program = programOf(toSource(compiled.program));
  SizeValues sizes;
  for (const Symbol& size : program.sizes) {
    for (const auto& [original, value] : arguments.sizes) {
      if (original.name() == size.name()) sizes[size] = value;
    }
  }
  return job.disagreement(interpret(program, sizes, arguments.inputs, FloatMode::Default), expected, tolerance);
}

Text builtByOthers(const Job& /*job*/, const Compiled& compiled, const Arguments& /*arguments*/,
                   std::span<const Tensor> /*expected*/) {
  const Folder folder;
  folder.write("kernels.c", compiled.source.text);
  for (const char* compiler : {"gcc", "clang-19"}) {
    const std::string command = fmt::format("cd {} && {} -std=c11 -O2 -Wall -Werror -fopenmp -c kernels.c 2>log",
                                            folder.path().string(), compiler);
    if (std::system(command.c_str()) != 0) return folder.read("log");
  }
  return std::nullopt;
}

Text builtByNvrtc(const Job& job, const Compiled& compiled, const Arguments& /*arguments*/,
                  std::span<const Tensor> /*expected*/) {
  job.translate(compiled, RISE_CHECKED);
  return std::nullopt;
}

}  // namespace

TEST_CASE("a random program, rewritten and printed, reads back with the same meaning", "[fuzz][printed]") {
  trySamples(Backend::OpenCl, 150, 5'000, readBack);
}

TEST_CASE("a random program gives the interpreter's results on the device", "[fuzz][device]") {
  // Oclgrind builds quickly and runs slowly.
  trySamples(Backend::OpenCl, isSimulated() ? 150 : 20, isSimulated() ? 30'000 : 2'000'000, onDevice);
}

TEST_CASE("a random program gives the interpreter's results on the C target", "[fuzz][c]") {
  trySamples(Backend::C, 60, 2'000'000, onDevice);
}

TEST_CASE("a random program's C builds with GCC and Clang, and they warn of nothing", "[fuzz][warnings]") {
  trySamples(Backend::C, 20, 5'000, builtByOthers);
}

TEST_CASE("a random program's CUDA builds where NVRTC is installed, and runs where there is a GPU", "[fuzz][cuda]") {
  rise_text* text = nullptr;
  const Owned<rise_error, rise_error_free> error(rise_translate(RISE_CUDA, "", "", RISE_CHECKED, &text));
  rise_text_free(text);
  if (error && rise_error_status(error.get()) == RISE_NO_DEVICES) {
    WARN(rise_error_message(error.get()));
  } else if (Devices().exist(RISE_CUDA)) {
    trySamples(Backend::Cuda, 40, 2'000'000, onDevice);
  } else {
    trySamples(Backend::Cuda, 40, 5'000, builtByNvrtc);
  }
}
