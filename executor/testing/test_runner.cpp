#include "executor/testing/test_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "executor/files/input.hpp"
#include "executor/testing/test_case.hpp"
#include "executor/wording.hpp"
#include "loops/outline.hpp"
#include "lower/lower.hpp"

namespace rise {
namespace {

namespace fs = std::filesystem;

/// An expectation that did not hold. It is no `Diagnostic`, so it never passes for an expected error.
struct Failure {
  std::string reason;
};

std::regex regexOf(const std::string& pattern) {
  try {
    return std::regex(pattern);
  } catch (const std::regex_error& error) {
    throw Diagnostic(Fault::Usage, {}, fmt::format("/{}/ is not a regular expression: {}", pattern, error.what()));
  }
}

class Trial {
 public:
  Trial(const TestCase& test, Options options, Devices& devices)
      : test_(test),
        options_(std::move(options)),
        devices_(devices),
        folder_(fs::path(test.source->name).parent_path()) {
    if (test.strategy) options_.strategy = test.strategy;
  }

  void run() const {
    if (!expects(Pattern::Subject::Error)) return attempt();
    try {
      attempt();
    } catch (const Diagnostic& error) {
      if (error.fault != Fault::User && error.fault != Fault::Limit) throw;
      // Without the source line, which would match any of the program's names.
      const std::string message =
          fmt::format("{}: error: {}\n{}", toString(error.span), error.message, joined(error.hints, "\n"));
      return match(Pattern::Subject::Error, message, "the error");
    }
    throw Failure{"expected an error, and there was none"};
  }

 private:
  bool expects(Pattern::Subject subject) const {
    return std::ranges::count(test_.patterns, subject, &Pattern::subject) != 0;
  }

  void match(Pattern::Subject subject, const std::string& text, std::string_view what) const {
    for (const Pattern& pattern : test_.patterns) {
      if (pattern.subject != subject) continue;
      // A nest must match from end to end, and each stands on a line.
      const bool isNest = subject == Pattern::Subject::Loops;
      const bool isFound = std::regex_search(text, regexOf(isNest ? "\n(?:" + pattern.regex + ")\n" : pattern.regex));
      if (isFound == (pattern.presence == Pattern::Presence::Present)) continue;
      throw Failure{fmt::format("{} {} /{}/:\n{}", what, isFound ? "has" : "lacks", pattern.regex, text)};
    }
  }

  void attempt() const {
    const Module module = Module::fromSource(*test_.source);
    if (test_.kind == TestCase::Kind::Check) {
      module.check();
      return;
    }
    const Job job(module, options_, devices_);
    const std::optional<Arguments> arguments = argumentsFor(job);
    std::optional<Compiled> compiled;
    if (options_.backend != Backend::Interpreter || !arguments || test_.kernels ||
        expects(Pattern::Subject::Rewritten) || expects(Pattern::Subject::KernelSource) ||
        expects(Pattern::Subject::Loops)) {
      compiled = job.compile(arguments ? arguments->sizes : job.fixedSizes());
      checkShape(*compiled);
    }
    std::vector<Tensor> results;
    if (arguments)
      results = options_.backend != Backend::Interpreter ? job.runOnDevice(*compiled, *arguments) : job.run(*arguments);
    // An error that only the interpreter's second opinion raises is not the one that was asked for.
    if (expects(Pattern::Subject::Error)) return;

    std::vector<Tensor> expected;
    if (arguments) {
      expected = expectedResults(job, *arguments);
      compare(job, results, expected, "the result");
    }
    if (expects(Pattern::Subject::Rewritten)) checkPrinted(compiled->program, arguments, expected);
  }

  std::optional<Arguments> argumentsFor(const Job& job) const {
    if (test_.kind == TestCase::Kind::Compile) return std::nullopt;
    if (test_.kind == TestCase::Kind::Given) return readArguments(job.entry(), test_.inputs, job.fixedSizes(), folder_);
    SizeValues sizes = job.fixedSizes();
    sizes.merge(sizesNamed(job.entry(), test_.sizes));
    return randomArguments(job.entry(), sizes, test_.range);
  }

  void checkShape(const Compiled& compiled) const {
    if (test_.kernels && *test_.kernels != compiled.plan.kernels.size()) {
      throw Failure{
          fmt::format("expected {}, got {}", counted(*test_.kernels, "kernel"), compiled.plan.kernels.size())};
    }
    if (expects(Pattern::Subject::Rewritten))
      match(Pattern::Subject::Rewritten, toSource(compiled.program), "the rewritten program");
    match(Pattern::Subject::KernelSource, compiled.source.text, "the kernel source");
    if (expects(Pattern::Subject::Loops)) {
      const auto nests = loops::nestsOf(lowerToLoops(compiled.program, compiled.plan.target));
      match(Pattern::Subject::Loops, "\n" + joined(nests, "\n") + "\n", "the list of loop nests");
    }
  }

  void compare(const Job& job, std::span<const Tensor> results, std::span<const Tensor> expected,
               std::string_view what) const {
    if (const auto found = job.disagreement(results, expected, test_.tolerance)) {
      throw Failure{fmt::format("{} is wrong: {}", what, *found)};
    }
  }

  /// The stated outputs, which the interpreted source must give too, or else whatever it gives.
  std::vector<Tensor> expectedResults(const Job& job, const Arguments& arguments) const {
    std::vector<Tensor> interpreted = job.reference(arguments);
    if (!test_.outputs) return interpreted;
    if (test_.outputs->size() != interpreted.size()) {
      throw Failure{fmt::format("expected {}, got {}", counted(test_.outputs->size(), "result"), interpreted.size())};
    }
    std::vector<Tensor> stated;
    for (const Tensor& result : interpreted) {
      Type type = result.type;
      for (std::size_t dimension = result.shape.size(); dimension-- > 0;)
        type = Type::array(result.shape[dimension], type);
      const std::string& word = (*test_.outputs)[stated.size()];
      Tensor& output = stated.emplace_back(readInput(word, {Symbol::fresh("the output"), type, 0, {}}, folder_));
      // `[]` does not tell how long its rows would be.
      if (output.bytes.empty() && output.shape.size() < result.shape.size() &&
          std::equal(output.shape.begin(), output.shape.end(), result.shape.begin())) {
        output.shape = result.shape;
      }
    }
    compare(job, interpreted, stated, "the interpreted source");
    return stated;
  }

  /// The printed program must check again and give the same results as it stands.
  void checkPrinted(const Program& program, const std::optional<Arguments>& arguments,
                    std::span<const Tensor> expected) const {
    Options options = options_;
    options.strategy = "id";
    options.sizes.clear();
    Program renamed = program;
    renamed.name = options.entry = "main";
    const Job job(Module::fromSource({"<rewritten>", toSource(renamed)}), options, devices_);
    if (!arguments) return;
    std::vector<Tensor> values;
    auto input = arguments->inputs.begin();
    for (const Parameter& parameter : program.parameters) {
      values.push_back(parameter.type ? *input++ : Tensor::zeros(ScalarType::I64, {}));
      if (!parameter.type)
        values.back().set(0, Scalar::ofInteger(ScalarType::I64, evaluate(parameter.size, arguments->sizes)));
    }
    compare(job, job.run(bindArguments(job.entry(), std::move(values))), expected, "the rewritten program, read back,");
  }

  const TestCase& test_;
  Options options_;
  Devices& devices_;
  fs::path folder_;
};

std::optional<std::string> failureOf(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Failure& failure) {
    return failure.reason;
  } catch (const Diagnostic& error) {
    return error.render();
  } catch (const std::exception& error) {
    return error.what();
  }
}

std::vector<fs::path> filesIn(const fs::path& path) {
  std::error_code error;
  if (!fs::exists(path, error)) userError({}, fmt::format("there is no file or folder {}", path.string()));
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
    const fs::path extension = entry.path().extension();
    if ((extension == ".rise" || extension == ".md") && entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::function<bool(const std::string&)> searchFor(const std::string& pattern) {
  return [regex = regexOf(pattern)](const std::string& text) { return std::regex_search(text, regex); };
}

void runTests(const TestSettings& settings, const TestReporter& report) {
  const auto matches = searchFor(settings.filter);
  std::vector<fs::path> files;
  for (const fs::path& path : settings.paths) std::ranges::move(filesIn(path), std::back_inserter(files));
  Devices devices;
  for (const fs::path& file : files) {
    std::vector<TestCase> cases;
    const auto unreadable = failureOf([&] {
      for (const auto& source : sourcesOf(file)) std::ranges::move(casesOf(source), std::back_inserter(cases));
    });
    if (unreadable) report(file, unreadable);
    for (const TestCase& test : cases) {
      if (!matches(test.name)) continue;
      report(test.name, failureOf([&] { Trial(test, settings.readOptions(test.options), devices).run(); }));
    }
  }
}

}  // namespace rise
