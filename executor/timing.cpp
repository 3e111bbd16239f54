#include "executor/timing.hpp"

#include <algorithm>
#include <chrono>
#include <deque>

namespace rise {
namespace {

constexpr double warmUpSeconds = 0.1;
constexpr double measuringSeconds = 0.5;
constexpr double fewestRuns = 3;
constexpr double mostRuns = 1000;
/// The host stays this many launches ahead, so that the device never waits for it between a run's kernels.
constexpr std::size_t launchesAhead = 64;

Timing summarise(const std::vector<double>& microseconds) {
  return {
      microseconds.size(), medianOf(microseconds), std::ranges::min(microseconds), std::ranges::max(microseconds), {}};
}

/// Runs until clocks and caches have settled, and says how many runs to time.
std::size_t warmUp(const std::function<void()>& runOnce, std::optional<std::size_t> runs) {
  // Some drivers compile at the first launch.
  runOnce();
  double seconds = 0;
  double count = 0;
  for (; seconds < warmUpSeconds && count < mostRuns; ++count) seconds += secondsOf(runOnce);
  return runs.value_or(static_cast<std::size_t>(std::clamp(measuringSeconds * count / seconds, fewestRuns, mostRuns)));
}

/// Collects the launches of several runs as they end.
class Recorder {
 public:
  Recorder(const Executable& executable, std::size_t runs)
      : executable_(executable), starts_(runs), microseconds_(runs), runs_(runs) {}

  void add(std::size_t run, LaunchRecord launch) {
    pending_.emplace_back(run, std::move(launch));
    if (pending_.size() > 2 * launchesAhead) collect(launchesAhead);
  }

  Timing timing() {
    collect(0);
    Timing timing = summarise(microseconds_);
    for (auto& [index, totals] : kernels_) {
      const rise_kernel_info& info = *rise_kernel_describe(executable_.kernel(index));
      const double microseconds = medianOf(totals.microseconds);
      const double bytes = totals.bytes / static_cast<double>(runs_);
      timing.kernels.push_back({executable_.plan().kernels[index].name, totals.launches / runs_, microseconds,
                                microseconds > 0 ? bytes / microseconds / 1e3 : 0, totals.range,
                                info.local_memory_bytes, info.registers, info.spilled_bytes});
    }
    return timing;
  }

 private:
  struct Totals {
    std::vector<double> microseconds;
    std::size_t launches = 0;
    double bytes = 0;
    rise_range range{};
  };

  void collect(std::size_t remaining) {
    for (; pending_.size() > remaining; pending_.pop_front()) {
      const auto& [run, launch] = pending_.front();
      std::uint64_t start = 0;
      std::uint64_t end = 0;
      throwIfFailed(rise_event_wait(launch.event.get(), &start, &end));
      if (!starts_[run]) starts_[run] = start;
      microseconds_[run] = static_cast<double>(end - *starts_[run]) / 1e3;
      Totals& totals = kernels_[launch.kernel];
      totals.microseconds.resize(runs_);
      totals.microseconds[run] += static_cast<double>(end - start) / 1e3;
      ++totals.launches;
      totals.bytes += static_cast<double>(launch.bufferBytes);
      totals.range = launch.range;
    }
  }

  const Executable& executable_;
  std::deque<std::pair<std::size_t, LaunchRecord>> pending_;
  std::vector<std::optional<std::uint64_t>> starts_;
  std::vector<double> microseconds_;
  std::size_t runs_;
  std::map<std::size_t, Totals> kernels_;
};

}  // namespace

double medianOf(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

double secondsOf(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Timing measure(const Executable& executable, const Arguments& arguments, std::optional<std::size_t> runs) {
  Execution execution(executable, arguments);
  return measure(executable, execution, runs);
}

Timing measure(const Executable& executable, Execution& execution, std::optional<std::size_t> runs) {
  const auto runOnce = [&] {
    execution.start();
    execution.finish();
  };
  const std::size_t count = warmUp(runOnce, runs);
  Recorder recorder(executable, count);
  for (std::size_t run = 0; run < count; ++run) {
    execution.start([&](LaunchRecord launch) { recorder.add(run, std::move(launch)); });
  }
  execution.finish();
  return recorder.timing();
}

Timing measure(const std::function<void()>& work, std::optional<std::size_t> runs) {
  std::vector<double> microseconds(warmUp(work, runs));
  for (double& sample : microseconds) sample = secondsOf(work) * 1e6;
  return summarise(microseconds);
}

}  // namespace rise
