// Tuning and exploring. Candidates run in a process of the `rise` command that was installed with this library.
#include <dlfcn.h>
#include <fmt/format.h>

#include "executor/search/explore.hpp"
#include "executor/search/tune.hpp"

// Last: see there.
#include "api/internals.hpp"

namespace rise {
inline namespace v1 {
namespace {

std::string commandPath() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&commandPath), &library);
  const std::filesystem::path folder = std::filesystem::canonical(library.dli_fname).parent_path();
  // A build tree has both in one folder.
  return std::filesystem::is_regular_file(folder / "rise") ? folder / "rise" : folder / "../bin/rise";
}

SearchSettings settingsOf(const SearchOptions& options) {
  if (options.budget < 1 || !(options.timeout > 0) || !(options.seconds >= 0) || options.depth < 1) {
    userError({}, "a search's budget, depth and times must be positive");
  }
  SearchSettings settings;
  settings.seed = options.seed;
  settings.budget = options.budget;
  if (options.seconds > 0) settings.seconds = options.seconds;
  for (const auto& [name, values] : options.ranges)
    addRange(settings.ranges, fmt::format("{}={}", name, fmt::join(values, ",")));
  settings.constraints = options.constraints;
  settings.trials.worker = {commandPath(), "serve-trials"};
  settings.trials.timeout = options.timeout;
  settings.csv = options.csv;
  settings.plot = options.plot;
  settings.progress = [&](const SearchProgress& progress) {
    if (options.progress && !options.progress(progress.share)) userError({}, "the search was stopped");
  };
  return settings;
}

double timeOf(const Trial& trial) { return trial.verdict == Verdict::Timed ? trial.microseconds : 0; }

}  // namespace

bool isLeftOpen(const Job& job, const CompileOptions& options) {
  const Module& module = job.module();
  if (options.strategy.empty()) return false;
  ParameterValues values = options.parameters;
  values.insert(options.tuned.begin(), options.tuned.end());
  const std::size_t given = values.size();
  for (const auto& open : openParameters(module, options.strategy, {})) values.emplace(open.first, 1);
  // An unknown name is a parameter if a number can stand in its place.
  std::optional<Diagnostic> mistake;
  for (;;) {
    try {
      checkStrategy(module, withValues(module, options.strategy, values), &job.entry());
      return values.size() > given;
    } catch (const Diagnostic& failure) {
      const Span& span = failure.span;
      const std::string name = span.source ? span.source->text.substr(span.begin, span.end - span.begin) : "";
      if (name != "1" || !mistake) mistake = failure;
      if (name == "1" || !values.emplace(name, 1).second) throw Diagnostic(*mistake);
    }
  }
}

Finding searchWith(SearchKind kind, const Job& original, std::vector<Tensor> values, const SearchOptions& options) {
  Options jobOptions = original.options();
  if (!options.saves) jobOptions.tuningFile.clear();
  if (options.saves && jobOptions.tuningFile.empty()) userError({}, "the function has no tuning file to save to");
  Devices devices;
  const Job job(original.module(), jobOptions, devices);
  const Arguments arguments = bindArguments(job.entry(), std::move(values), job.fixedSizes());
  Exploration exploration{options.moves, static_cast<std::size_t>(options.depth), {}};
  if (!options.then.empty()) exploration.then = options.then;
  const SearchResult result = kind == SearchKind::Tune ? tune(job, arguments, settingsOf(options))
                                                       : explore(job, arguments, exploration, settingsOf(options));
  if (kind == SearchKind::Explore && !result.best) userError({}, "no candidate ran and gave the right results");
  const Trial& best = result.best ? *result.best : result.baseline;
  return {best.candidate.strategy, best.candidate.values, timeOf(best), timeOf(result.baseline)};
}

}  // namespace v1
}  // namespace rise
