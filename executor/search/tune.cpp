// The first candidates are random. Each later one differs from one of the fastest so far in a few parameters, and in
// more of them as those nearby run out.
#include "executor/search/tune.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/random.hpp"
#include "core/support.hpp"
#include "executor/search/constraints.hpp"
#include "executor/search/reports.hpp"
#include "executor/search/tuning_file.hpp"

namespace rise {
namespace {

constexpr std::int64_t noValue = -1;
constexpr std::size_t randomPerParameter = 2;
constexpr std::size_t leaders = 4;
constexpr std::size_t mostDraws = 50000;
constexpr std::size_t drawsPerChange = 20;

/// `--set` is a range of one value.
ParameterRanges rangesFor(const Job& job, ParameterRanges ranges) {
  ranges.merge(rangesOf(job.options().parameters));
  return ranges;
}

class Proposer {
 public:
  Proposer(std::vector<Tunable> space, ParameterRanges required, Constraints constraints, std::uint64_t seed)
      : space_(std::move(space)), required_(std::move(required)), constraints_(std::move(constraints)), random_(seed) {}

  /// Values that meet the constraints and have not been tried; nothing where none can be found.
  std::optional<ParameterValues> next(std::vector<Trial> ranking) {
    const bool isEarly = ranking.empty() || tried_.size() < randomPerParameter * space_.size();
    for (std::size_t draw = 0; draw < mostDraws && !space_.empty(); ++draw) {
      ParameterValues values;
      if (!isEarly)
        values = ranking[random_.oneIn(2) ? 0 : random_.below(std::min(ranking.size(), leaders))].candidate.values;
      for (const Tunable& parameter : space_) {
        const bool isNeeded = parameter.usual == noValue || required_.contains(parameter.name);
        if (isNeeded ? !values.contains(parameter.name) : isEarly && random_.oneIn(2))
          values[parameter.name] = random_.pick(parameter.candidates);
      }
      const std::size_t changes =
          std::min((isEarly ? 0 : 1 + random_.below(2)) + draw / drawsPerChange, 4 * space_.size());
      for (std::size_t count = 0; count < changes; ++count) change(values);

      ParameterValues all = values;
      for (const Tunable& parameter : space_) all.emplace(parameter.name, parameter.usual);
      if (tried_.contains(all) || ruledOut_.contains(all)) continue;
      const bool isAllowed = constraints_.holdFor(all);
      (isAllowed ? tried_ : ruledOut_).insert(all);
      if (isAllowed) return values;
    }
    return std::nullopt;
  }

 private:
  /// As often to a neighbouring value as to any.
  void change(ParameterValues& values) {
    const Tunable& parameter = space_[random_.below(space_.size())];
    const auto& all = parameter.candidates;
    std::int64_t& value = values.try_emplace(parameter.name, parameter.usual).first->second;
    const auto [lower, higher] = std::ranges::equal_range(all, value);
    if (random_.oneIn(2)) {
      value = random_.pick(parameter.candidates);
    } else {
      value = random_.oneIn(2) ? *(std::max(lower, all.begin() + 1) - 1) : *std::min(higher, all.end() - 1);
    }
  }

  std::vector<Tunable> space_;
  ParameterRanges required_;
  Constraints constraints_;
  Random random_;
  std::set<ParameterValues> tried_;
  std::set<ParameterValues> ruledOut_;
};

}  // namespace

std::vector<Tunable> parametersOf(const Job& job, const SizeValues& sizes, const ParameterRanges& ranges) {
  const ParameterRanges given = rangesFor(job, ranges);
  Candidate middle{job.options().strategy.value_or("auto"), {}};
  std::vector<Tunable> parameters;
  for (const auto& [name, values] : openParameters(job.module(), middle.strategy, given)) {
    parameters.push_back({name, noValue, values});
    middle.values[name] = values[values.size() / 2];
  }
  checkStrategy(job.module(), withValues(job.module(), middle.strategy, middle.values), &job.entry());
  std::vector<Tunable> asked;
  try {
    asked = job.scheduleAs(middle, sizes).tunables;
  } catch (const Diagnostic&) {
    // Other values may do.
    if (parameters.empty()) throw;
  }
  checkParameters(job.module(), middle.strategy, given, asked);
  for (Tunable& tunable : asked) {
    if (given.contains(tunable.name)) tunable.candidates = given.at(tunable.name);
    std::ranges::sort(tunable.candidates);
    parameters.push_back(std::move(tunable));
  }
  return parameters;
}

SearchResult tune(const Job& job, const Arguments& arguments, const SearchSettings& settings) {
  const std::string strategy = job.options().strategy.value_or("auto");
  const std::vector<Tunable> space = parametersOf(job, arguments.sizes, settings.ranges);
  const bool isOpen = std::ranges::count(space, noValue, &Tunable::usual) != 0;
  const bool saves = !job.options().tuningFile.empty();
  if (saves) checkTuningFile(job);
  Proposer proposer(space, rangesFor(job, settings.ranges),
                    {settings.constraints, mapped(space, std::mem_fn(&Tunable::name)), arguments.sizes, job.target()},
                    settings.seed);
  std::optional<ParameterValues> values = proposer.next({});
  if (!values && !space.empty()) userError({}, "found no values that meet the constraints");

  Search search(job, arguments, settings, {isOpen ? "auto" : strategy, {}},
                fmt::format("tune {} {}", strategy, toString(job.options().parameters)));
  for (; values && search.mayGoOn(); values = proposer.next(search.ranking())) search.attempt({strategy, *values});
  SearchResult result = search.finish();
  const bool hasBaseline = !isOpen && result.baseline.verdict == Verdict::Timed;
  if (!result.best && !hasBaseline) {
    search.forgetJournal();
    const Trial& last = result.trials.back();
    userError({}, "no candidate ran and gave the right results",
              {fmt::format("the last, {}, was {}: {}", toString(last.candidate), nameOf(last.verdict), last.note)});
  }
  if (hasBaseline && !result.isFaster) result.best.reset();
  const Trial& kept = result.best ? *result.best : result.baseline;
  if (saves) saveTuned(job, arguments.sizes, {kept.candidate.values, kept.microseconds, result.baseline.microseconds});
  search.forgetJournal();
  return result;
}

}  // namespace rise
