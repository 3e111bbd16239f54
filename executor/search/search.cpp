// A search is a function of its seed and of the trials' results. So it resumes by starting again, and taking from the
// journal each trial that it finds there.
#include "executor/search/search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/log.hpp"
#include "core/support.hpp"
#include "executor/files/contents.hpp"
#include "executor/inspection/samples.hpp"
#include "executor/search/reports.hpp"
#include "executor/timing.hpp"

namespace rise {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t finalists = 3;
constexpr std::size_t finalRounds = 3;
constexpr double clearlyLess = 0.98;
/// After so many candidates in a row that repeat earlier code, the rest are taken to do so too.
constexpr std::size_t mostRepeats = 200;
constexpr double secondsBetweenReports = 1;

bool isTimed(const Trial& trial) { return trial.verdict == Verdict::Timed; }

}  // namespace

Search::Search(const Job& job, const Arguments& arguments, const SearchSettings& settings, const Candidate& baseline,
               const std::string& purpose)
    : settings_(settings),
      title_(fmt::format("{} {} on {}", fs::path(job.module().sources().front().name).filename().string(),
                         toString(arguments.sizes), job.chosenDevice().name)),
      runner_(job, arguments, settings.trials) {
  for (const fs::path& path : {settings.csv, settings.plot}) {
    if (!path.empty()) PendingFiles::placeFor(path);
  }
  if (!settings.csv.empty()) openJournal(purpose);
  attempt(baseline);
}

void Search::openJournal(const std::string& purpose) {
  std::string key = fmt::format("{} {} {}", purpose, settings_.seed, fmt::join(settings_.constraints, ";"));
  for (const auto& [name, values] : settings_.ranges) key += fmt::format(" {}={}", name, fmt::join(values, ","));
  const auto hash = static_cast<std::uint32_t>(combineHashes(runner_.identity(), std::hash<std::string>()(key)));
  journalPath_ = fs::path(settings_.csv).replace_extension(fmt::format(".{:08x}.journal", hash));
  std::ifstream lines(journalPath_);
  for (std::string line; std::getline(lines, line);) {
    if (const auto trial = decodeTrial(line)) journalled_.push_back(*trial);
  }
}

Trial Search::attempt(const Candidate& candidate) {
  const auto known = std::ranges::find(journalled_, candidate, &Trial::candidate);
  const bool isResumed = known != journalled_.end();
  // Under another strategy, the baseline's code is still a finding.
  const auto earlier =
      std::span(trials_).subspan(trials_.empty() || trials_[0].candidate.strategy == candidate.strategy ? 0 : 1);
  Trial trial = isResumed ? *known : runner_.run(candidate, mapped(earlier, std::mem_fn(&Trial::code)));
  if (isResumed) {
    journalled_.erase(known);
  } else if (!journalPath_.empty()) {
    if (!journal_.is_open()) journal_.open(journalPath_, std::ios::app);
    // An interruption may have cut the last line short.
    if (!(journal_ << '\n' << encode(trial) << std::flush)) userError({}, "cannot write " + journalPath_.string());
  }
  seconds_ += trial.seconds;
  log(LogLevel::Info, "{}: {} {}", toString(candidate), nameOf(trial.verdict),
      isTimed(trial) ? fmt::format("{:.1f} us", trial.microseconds) : trial.note);

  if (trial.verdict == Verdict::Same) {
    ++repeats_;
    const auto original = std::ranges::find(earlier, trial.code, &Trial::code);
    return original != earlier.end() ? *original : trial;
  }
  repeats_ = 0;
  trials_.push_back(trial);
  if (!isResumed && seconds_ >= secondsAtReport_ + secondsBetweenReports) writeReports();
  progress_.done = trials_.size() - 1;
  progress_.resumed += isResumed && progress_.done > 0 ? 1 : 0;
  progress_.share = std::min(1.0, std::max(static_cast<double>(progress_.done) / static_cast<double>(settings_.budget),
                                           settings_.seconds ? seconds_ / *settings_.seconds : 0));
  double& best = progress_.done == 0 ? progress_.baselineMicroseconds : progress_.bestMicroseconds;
  if (isTimed(trial) && (best == 0 || trial.microseconds < best)) best = trial.microseconds;
  if (settings_.progress) settings_.progress(progress_);
  return trial;
}

std::optional<SearchStop> Search::reasonToStop() const {
  if (progress_.done >= settings_.budget) return SearchStop::Budget;
  if (settings_.seconds && seconds_ >= *settings_.seconds) return SearchStop::Time;
  return repeats_ >= mostRepeats ? std::optional(SearchStop::Exhausted) : std::nullopt;
}

std::vector<Trial> Search::ranking() const {
  std::vector<Trial> timed;
  std::copy_if(trials_.begin() + 1, trials_.end(), std::back_inserter(timed), isTimed);
  std::ranges::sort(timed, {}, &Trial::microseconds);
  return timed;
}

void Search::writeReports() {
  PendingFiles files;
  if (!settings_.csv.empty()) files.add(settings_.csv, {csvOf(trials_)});
  if (!settings_.plot.empty()) files.add(settings_.plot, {plotOf(trials_, title_)});
  files.commit();
  secondsAtReport_ = seconds_;
}

SearchResult Search::finish() {
  std::vector<Trial> rivals = ranking();
  rivals.resize(std::min(rivals.size(), finalists));
  rivals.insert(rivals.begin(), trials_.front());
  std::vector<std::vector<double>> times(rivals.size());
  for (std::size_t round = 0; round < finalRounds && rivals.size() > 1; ++round) {
    for (std::size_t index = 0; index < rivals.size(); ++index) {
      if (!isTimed(rivals[index])) continue;
      rivals[index] = runner_.run(rivals[index].candidate);
      // One that is right only at times is wrong.
      if (!isTimed(rivals[index]))
        *std::ranges::find(trials_, rivals[index].candidate, &Trial::candidate) = rivals[index];
      times[index].push_back(rivals[index].microseconds);
      rivals[index].microseconds = medianOf(times[index]);
    }
  }
  writeReports();
  SearchResult result{trials_, reasonToStop().value_or(SearchStop::Exhausted), rivals.front(), {}};
  for (std::size_t index = 1; index < rivals.size(); ++index) {
    const Trial& rival = rivals[index];
    if (!isTimed(rival) || (result.best && rival.microseconds >= result.best->microseconds)) continue;
    result.best = rival;
    result.isFaster = rival.microseconds < clearlyLess * result.baseline.microseconds &&
                      std::ranges::equal(times[index], times[0], std::less());
  }
  return result;
}

void Search::forgetJournal() {
  std::error_code ignored;
  fs::remove(journalPath_, ignored);
}

}  // namespace rise
