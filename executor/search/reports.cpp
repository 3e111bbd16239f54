#include "executor/search/reports.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "executor/html.hpp"
#include "executor/search/parameters.hpp"

namespace rise {
namespace {

/// A spreadsheet would run a cell that starts like a formula.
std::string cellOf(const std::string& text) {
  std::string safe = text.find_first_of("=+-@\t\r") == 0 ? "'" + text : text;
  if (safe.find_first_of(",\"\r\n") == std::string::npos) return safe;
  return '"' + boost::replace_all_copy(safe, "\"", "\"\"") + '"';
}

/// Time goes upwards on a logarithmic scale, and the trials that have none stand in a row above it.
class Plot {
 public:
  explicit Plot(std::span<const Trial> trials) : trials_(trials) {
    constexpr double margin = 1.08;
    constexpr double shortest = 1e-2;
    std::vector<double> times;
    for (const Trial& trial : trials) {
      if (trial.verdict == Verdict::Timed) times.push_back(std::max(trial.microseconds, shortest));
    }
    if (times.empty()) return;
    lowest_ = std::ranges::min(times) / margin;
    highest_ = std::ranges::max(times) * margin;
  }

  std::string svg(std::string_view title) {
    svg_ = fmt::format(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} {1}\" "
        "font-family=\"sans-serif\" font-size=\"12\">\n<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n",
        right + 30, bottom + 50);
    label(left, 22, "start", title, "font-size=\"14\"");
    drawAxes();
    drawTrials();
    return svg_ + "</svg>\n";
  }

 private:
  static constexpr double left = 80;
  static constexpr double right = 770;
  static constexpr double untimedRow = 66;
  static constexpr double top = 84;
  static constexpr double bottom = 400;

  double xOf(std::size_t number) const {
    return left + (right - left) * static_cast<double>(number) / static_cast<double>(trials_.size());
  }
  double yOf(double microseconds) const {
    return bottom - (bottom - top) * std::log(std::max(microseconds, lowest_) / lowest_) / std::log(highest_ / lowest_);
  }

  void label(double x, double y, std::string_view anchor, std::string_view text, std::string_view style = "") {
    svg_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\" {}>{}</text>\n", x, y, anchor, style,
                        escapedHtml(text));
  }
  void level(double y, std::string_view style) {
    svg_ += fmt::format("<path d=\"M{} {:.1f}H{}\" {}/>\n", left, y, right, style);
  }

  /// The least of 1, 2 and 5 times a power of ten that is at least `least`.
  static double roundStep(double least) {
    const double power = std::pow(10, std::floor(std::log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
  }

  void drawAxes() {
    constexpr double ticks = 8;
    const double ratio = std::pow(highest_ / lowest_, 1 / ticks);
    for (double time = lowest_;;) {
      const double step = roundStep(time * (ratio - 1) / 2);
      time = std::ceil(time * std::sqrt(ratio) / step) * step;
      if (time > highest_) break;
      level(yOf(time), "stroke=\"#ddd\"");
      label(left - 6, yOf(time) + 4, "end", fmt::format("{:.7g}", time));
    }
    level(bottom, "stroke=\"#444\"");
    const auto step = static_cast<std::size_t>(roundStep(std::max(1.0, static_cast<double>(trials_.size()) / ticks)));
    for (std::size_t number = 0; number < trials_.size(); number += step) {
      label(xOf(number), bottom + 16, "middle", std::to_string(number));
    }
    label((left + right) / 2, bottom + 38, "middle", "candidate");
    label(-(top + bottom) / 2, 18, "middle", "microseconds (log scale)", "transform=\"rotate(-90)\"");
  }

  void drawTrials() {
    const Trial& baseline = trials_.front();
    if (baseline.verdict == Verdict::Timed) {
      level(yOf(baseline.microseconds), R"(stroke="#b45309" stroke-dasharray="6 4")");
      label(right, 44, "end", fmt::format("dashed: baseline, {:.1f} us", baseline.microseconds), "fill=\"#b45309\"");
    }
    std::string steps;
    std::optional<double> best;
    for (std::size_t number = 1; number < trials_.size(); ++number) {
      const Trial& trial = trials_[number];
      const bool isTimed = trial.verdict == Verdict::Timed;
      const double y = isTimed ? yOf(trial.microseconds) : untimedRow;
      svg_ += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3.5\" fill=\"{}\"><title>{}: {}</title></circle>\n",
                          xOf(number), y, isTimed ? "#2563eb" : "#dc2626", nameOf(trial.verdict),
                          escapedHtml(toString(trial.candidate)));
      if (!isTimed || (best && *best <= trial.microseconds)) continue;
      steps += fmt::format("{}{:.1f}{}{:.1f}", best ? 'H' : 'M', xOf(number), best ? 'V' : ' ', y);
      best = trial.microseconds;
    }
    if (std::ranges::any_of(trials_.subspan(1), [](const Trial& trial) { return trial.verdict != Verdict::Timed; })) {
      label(left - 6, untimedRow + 4, "end", "not timed", "fill=\"#dc2626\"");
    }
    if (!best) return;
    svg_ += fmt::format("<path d=\"{}H{}\" fill=\"none\" stroke=\"#15803d\" stroke-width=\"2\"/>\n", steps, right);
    label(left, 44, "start", fmt::format("line: best so far, {:.1f} us", *best), "fill=\"#15803d\"");
  }

  std::span<const Trial> trials_;
  double lowest_ = 1;
  double highest_ = 10;
  std::string svg_;
};

}  // namespace

std::string toString(const Candidate& candidate) {
  return candidate.strategy + (candidate.values.empty() ? "" : " with " + toString(candidate.values));
}

std::string csvOf(std::span<const Trial> trials) {
  std::set<std::string> names;
  for (const Trial& trial : trials) {
    for (const auto& value : trial.candidate.values) names.insert(value.first);
  }
  std::string csv = "candidate,status,median_us,strategy,";
  for (const std::string& name : names) csv += cellOf(name) + ",";
  csv += "note\n";
  for (const Trial& trial : trials) {
    csv += fmt::format("{},{},{},{},", &trial - trials.data(), nameOf(trial.verdict),
                       trial.verdict == Verdict::Timed ? fmt::format("{:.2f}", trial.microseconds) : "",
                       cellOf(trial.candidate.strategy));
    const ParameterValues& values = trial.candidate.values;
    for (const std::string& name : names) csv += (values.contains(name) ? std::to_string(values.at(name)) : "") + ",";
    csv += cellOf(trial.note) + "\n";
  }
  return csv;
}

std::string plotOf(std::span<const Trial> trials, std::string_view title) { return Plot(trials).svg(title); }

}  // namespace rise
