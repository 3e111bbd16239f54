// What `tune` and `explore` share: the budget, the journal from which an interrupted search resumes, the reports, and
// the final comparison of the best candidates.
#pragma once

#include <deque>
#include <fstream>

#include "executor/search/parameters.hpp"
#include "executor/search/trial.hpp"

namespace rise {

struct SearchProgress {
  /// Candidates so far, and how many of them came from the journal.
  std::size_t done = 0;
  std::size_t resumed = 0;
  /// Of the budget, from 0 to 1.
  double share = 0;
  /// 0 while there is none.
  double bestMicroseconds = 0;
  double baselineMicroseconds = 0;
};

struct SearchSettings {
  std::uint64_t seed = 0;
  /// The most candidates, and the seconds after which no new one starts. The baseline is no candidate, nor is one that
  /// gives the code of another.
  std::size_t budget = 50;
  std::optional<double> seconds;
  ParameterRanges ranges;
  /// See `Constraints`.
  std::vector<std::string> constraints;
  TrialSettings trials;
  /// Either may be empty. The journal lies beside the CSV, so without one a search cannot resume.
  std::filesystem::path csv;
  std::filesystem::path plot;
  /// Called after each trial. It may throw, which interrupts the search.
  std::function<void(const SearchProgress&)> progress;
};

enum class SearchStop { Budget, Time, Exhausted };

struct SearchResult {
  /// The baseline, then each candidate.
  std::vector<Trial> trials;
  SearchStop stop = SearchStop::Exhausted;
  /// With their times in the final comparison.
  Trial baseline;
  std::optional<Trial> best;
  /// Whether the best beat the baseline in each round of that, and by 2% in the median.
  bool isFaster = false;
};

class Search {
 public:
  /// Tries the baseline. `purpose` tells this search from others on the same job, for the journal.
  Search(const Job& job, const Arguments& arguments, const SearchSettings& settings, const Candidate& baseline,
         const std::string& purpose);

  bool mayGoOn() const { return !reasonToStop(); }
  /// A candidate with the code of an earlier one gives that one's trial.
  Trial attempt(const Candidate& candidate);
  const std::vector<Trial>& trials() const { return trials_; }
  /// The timed candidates, the fastest first.
  std::vector<Trial> ranking() const;
  /// Times the baseline and the best candidates again, in turns, since the fastest of many is partly just lucky.
  SearchResult finish();
  /// Once the result is safe.
  void forgetJournal();

 private:
  void openJournal(const std::string& purpose);
  std::optional<SearchStop> reasonToStop() const;
  void writeReports();

  const SearchSettings& settings_;
  std::string title_;
  TrialRunner runner_;
  std::filesystem::path journalPath_;
  std::ofstream journal_;
  /// What an interrupted search tried, and this one has not yet come to.
  std::deque<Trial> journalled_;
  std::vector<Trial> trials_;
  SearchProgress progress_;
  std::size_t repeats_ = 0;
  double seconds_ = 0;
  double secondsAtReport_ = 0;
};

}  // namespace rise
