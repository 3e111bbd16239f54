// `rise tune` and `rise explore`.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "commands.hpp"
#include "executor/search/reports.hpp"
#include "executor/search/tune.hpp"
#include "executor/wording.hpp"

namespace rise::cli {
namespace {

/// One line that is drawn over on a terminal; elsewhere a line for each tenth.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { std::cerr << (isTerminal_ && filled_ >= 0 ? "\n" : ""); }

  void show(const SearchProgress& progress) {
    constexpr int width = 20;
    const int filled = static_cast<int>(progress.share * width);
    if (!isTerminal_ && filled_ >= 0 && filled / 2 == filled_ / 2) return;
    filled_ = filled;
    std::string line = fmt::format("[{:<{}}] {} tried", std::string(filled, '#'), width, progress.done);
    if (progress.resumed > 0) line += fmt::format(" ({} resumed)", progress.resumed);
    if (progress.bestMicroseconds > 0) line += fmt::format(", best {:.1f} us", progress.bestMicroseconds);
    if (progress.baselineMicroseconds > 0) line += fmt::format(", baseline {:.1f}", progress.baselineMicroseconds);
    std::cerr << (isTerminal_ ? "\r" + line + "\x1b[K" : line + "\n");
  }

 private:
  bool isTerminal_ = isatty(STDERR_FILENO) != 0;
  int filled_ = -1;
};

using Run = std::function<SearchResult(const Arguments&, const SearchSettings&)>;

void printSummary(const SearchResult& result, const SearchSettings& settings) {
  std::map<Verdict, std::size_t> counts;
  for (const Trial& trial : std::span(result.trials).subspan(1)) ++counts[trial.verdict];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) parts.push_back(fmt::format("{} {}", count, nameOf(verdict)));
  std::cout << fmt::format("{}{}{}; {}\n", counted(result.trials.size() - 1, "candidate"), parts.empty() ? "" : ": ",
                           joined(parts),
                           result.stop == SearchStop::Budget ? "the budget is spent"
                           : result.stop == SearchStop::Time ? "the time is up"
                                                             : "no other was found");
  for (const auto& [verdict, count] : counts) {
    if (verdict == Verdict::Timed) continue;
    const Trial& first = *std::ranges::find(std::span(result.trials).subspan(1), verdict, &Trial::verdict);
    std::cout << fmt::format("  first {}: {}: {}\n", nameOf(verdict), toString(first.candidate), first.note);
  }
  std::cout << fmt::format("wrote {} and {}\n", settings.csv.string(), settings.plot.string());
  const Trial& baseline = result.baseline;
  const bool isTimed = baseline.verdict == Verdict::Timed;
  std::cout << fmt::format("baseline: {}, {}\n", baseline.candidate.strategy,
                           isTimed ? fmt::format("{:.1f} us", baseline.microseconds)
                                   : fmt::format("{}: {}", nameOf(baseline.verdict), baseline.note));
  if (!result.best) return;
  std::cout << fmt::format("best: {}\n  {:.1f} us", toString(result.best->candidate), result.best->microseconds);
  if (isTimed && result.best->microseconds > 0) {
    std::cout << fmt::format(", {:.2f} times the baseline's speed", baseline.microseconds / result.best->microseconds);
  }
  std::cout << '\n';
}

SearchResult search(const Request& request, const Job& job, const std::string& kind, const Run& run) {
  SearchSettings settings = request.search;
  const std::string stem = request.file.stem().string() + "." + kind;
  if (settings.csv.empty()) settings.csv = stem + ".csv";
  if (settings.plot.empty()) settings.plot = stem + ".svg";
  if (settings.csv == settings.plot) throw Diagnostic(Fault::Usage, {}, "--csv and --plot name the same file");
  if (settings.plot.extension() != ".svg") throw Diagnostic(Fault::Usage, {}, "the plot's name must end in .svg");
  SearchResult result;
  {
    ProgressBar bar;
    settings.progress = [&](const SearchProgress& progress) { bar.show(progress); };
    result = run(argumentsForTiming(request, job), settings);
  }
  printSummary(result, settings);
  return result;
}

void addSearchOptions(CLI::App& app, SearchSettings& settings) {
  addTexts(app, "--param", "NAME=VALUES", "The values to try, as in rows=4,8,16 or rows=1..12; repeatable",
           [&](const std::string& word) { addRange(settings.ranges, word); });
  addTexts(app, "--constraint", "EXPR", "A condition on parameters, sizes and the device's limits; repeatable",
           [&](const std::string& word) { settings.constraints.push_back(word); });
  addInteger(app, "--budget", "The most candidates (default: 50)", 1, [&](int count) { settings.budget = count; });
  addReal(app, "--seconds", "Start no candidate after this long", 1e-3, [&](double time) { settings.seconds = time; });
  addInteger(app, "--seed", "The seed of the search (default: 0)", 0, [&](int seed) { settings.seed = seed; });
  addReal(app, "--timeout", "Seconds for a candidate, after which it has hung (default: 60)", 1e-3,
          [&](double time) { settings.trials.timeout = time; });
  addReal(app, "--tolerance", "How far floats may differ, as a share of the largest result", 0,
          [&](double share) { settings.trials.tolerance = share; });
  addText(app, "--csv", "FILE", "The table of candidates (default: NAME.tune.csv or NAME.explore.csv)",
          [&](const std::string& word) { settings.csv = word; });
  addText(app, "--plot", "FILE", "Their plot (default: the same with .svg)",
          [&](const std::string& word) { settings.plot = word; });
}

}  // namespace

void addTuneOptions(CLI::App& app, Request& request) {
  addSearchOptions(app, request.search);
  addFlag(app, "--list", "Only list the parameters and their values", request.list);
}

void addExploreOptions(CLI::App& app, Request& request) {
  Exploration& exploration = request.exploration;
  addTexts(app, "--rule", "EXPR", "A move; repeatable (default: the file's own rules and strategies)",
           [&](const std::string& word) { exploration.moves.push_back(word); });
  addInteger(app, "--depth", "The most moves in a candidate (default: 4)", 1,
             [&](int depth) { exploration.depth = depth; });
  addText(app, "--then", "EXPR", "A strategy to end each candidate with, such as auto",
          [&](const std::string& word) { exploration.then = word; });
  addSearchOptions(app, request.search);
}

int tuneCommand(const Request& request) {
  Devices devices;
  const Job job(Module::load(request.file), optionsForTiming(request), devices);
  if (request.list) {
    const SizeValues sizes = request.inputs.empty() ? job.fixedSizes() : argumentsForTiming(request, job).sizes;
    for (const auto& [name, usual, candidates] : parametersOf(job, sizes, request.search.ranges)) {
      std::cout << fmt::format("{}={}{}\n", name, fmt::join(candidates, ","),
                               usual < 0 ? "" : fmt::format("  (untuned: {})", usual));
    }
    return 0;
  }
  const SearchResult result = search(request, job, "tune", std::bind_front(tune, std::cref(job)));
  if (!result.best)
    std::cout << (result.trials.size() > 1 ? "no candidate is measurably faster\n"
                                           : "no parameter changes this program's code\n");
  if (!job.options().tuningFile.empty()) std::cout << "saved in " << job.options().tuningFile.string() << '\n';
  return 0;
}

int exploreCommand(const Request& request) {
  Devices devices;
  const Job job(Module::load(request.file), optionsForTiming(request), devices);
  const SearchResult result = search(request, job, "explore", [&](const auto& arguments, const auto& settings) {
    return explore(job, arguments, request.exploration, settings);
  });
  if (result.trials.size() == 1) userError({}, "no move applies", {"`rise rewrite --matches RULE` says why"});
  if (!result.best) userError({}, "no candidate ran and gave the right results");
  return 0;
}

int serveTrialsCommand(const Request& /*request*/) {
  // The parent should see the signal itself.
  for (const int signal : crashSignals) std::signal(signal, SIG_DFL);
  serveTrials();
  return 0;
}

}  // namespace rise::cli
