#include "executor/inspection/page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"
#include "executor/html.hpp"
#include "executor/inspection/diff.hpp"
#include "executor/inspection/samples.hpp"
#include "executor/wording.hpp"
#include "loops/outline.hpp"
#include "lower/lower.hpp"
#include "syntax/parser.hpp"
#include "syntax/printer.hpp"

namespace rise {
namespace {

constexpr std::string_view style =
#include "embedded/inspection/page.css.inc"
    ;

/// The whole program is shown after each step while that takes no more nodes in all.
constexpr std::uint64_t mostNodesShown = 200'000;

/// Names and numbers, and each other character that is no blank.
Pieces tokensOf(std::string_view text) {
  Pieces tokens;
  for (std::size_t start = 0, end = 1; start < text.size(); start = end++) {
    while (isNameCharacter(text[start]) && end < text.size() && isNameCharacter(text[end])) ++end;
    if (text[start] != ' ' && text[start] != '\n') tokens.push_back(text.substr(start, end - start));
  }
  return tokens;
}

/// The lines of `text` near its changed tokens, with each run of those in an element `tag`.
std::string marked(std::string_view text, const Pieces& tokens, const std::vector<bool>& changed,
                   std::string_view tag) {
  std::vector<std::string> lines;
  std::vector<bool> hasChange;
  std::size_t token = 0;
  for (const std::string_view line : linesOf(text)) {
    std::string& html = lines.emplace_back();
    hasChange.push_back(false);
    const char* done = line.data();
    const auto copyTo = [&](const char* end) { html += escapedHtml({std::exchange(done, end), end}); };
    const auto isInLine = [&] { return token < tokens.size() && tokens[token].data() < line.data() + line.size(); };
    while (isInLine()) {
      if (!changed[token++]) continue;
      copyTo(tokens[token - 1].data());
      while (isInLine() && changed[token]) ++token;
      html += fmt::format("<{}>", tag);
      copyTo(tokens[token - 1].data() + tokens[token - 1].size());
      html += fmt::format("</{}>", tag);
      hasChange.back() = true;
    }
    copyTo(line.data() + line.size());
  }
  constexpr std::string_view gap = "<span class=note>...</span>\n";
  constexpr std::size_t fewLines = 16;
  std::string html;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (lines.size() <= fewLines || isNearChange(hasChange, line)) {
      html += lines[line] + "\n";
    } else if (!html.ends_with(gap)) {
      html += gap;
    }
  }
  return html;
}

std::string sideBySide(const std::string& before, const std::string& after) {
  const std::array tokens = {tokensOf(before), tokensOf(after)};
  const auto [removed, added] = changesBetween(tokens[0], tokens[1]);
  return fmt::format("<div class=sides><pre>{}</pre><pre>{}</pre></div>", marked(before, tokens[0], removed, "del"),
                     marked(after, tokens[1], added, "ins"));
}

std::string code(std::string_view text) { return "<pre>" + escapedHtml(text) + "</pre>"; }
std::string fault(const Diagnostic& error) { return "<pre class=fault>" + escapedHtml(error.render()) + "</pre>"; }
std::string folded(std::string_view summary, std::string_view text) {
  return fmt::format("<details><summary>{}</summary>{}</details>", summary, code(text));
}

class Page {
 public:
  void add(std::string_view title, std::string_view note, const std::string& html) {
    ++count_;
    links_ += fmt::format("<a href=\"#part{}\">{}</a>\n", count_, escapedHtml(title));
    sections_ += fmt::format("<section id=part{}><h2>{} <small>{}</small></h2>\n{}</section>\n", count_,
                             escapedHtml(title), escapedHtml(note), html);
  }

  std::string text(std::string_view title, const std::string& summary) const {
    return htmlPage(title, style, fmt::format("<nav>\n{}</nav>\n{}\n{}", links_, summary, sections_));
  }

 private:
  std::size_t count_ = 0;
  std::string links_;
  std::string sections_;
};

std::string summaryOf(const Trace& trace, const std::optional<Verification>& verification) {
  std::string html = fmt::format("<p>{} in {:.1f} ms.", counted(trace.steps.size(), "step"), trace.seconds * 1e3);
  if (verification && !verification->fault) html += " The interpreter found that each keeps the meaning.";
  html += "</p>";
  if (verification && verification->fault) html += fault(*verification->fault);
  if (trace.failure) html += fault(*trace.failure);
  return html;
}

std::string costTable(const Trace& trace) {
  std::string html = "<table><tr><th>Rule<th>Steps<th>ms\n";
  for (const RuleCost& cost : costsOf(trace)) {
    html += fmt::format("<tr><td>{}<td>{}<td>{:.2f}\n", escapedHtml(cost.rule), cost.steps, cost.seconds * 1e3);
  }
  return html + "</table>";
}

}  // namespace

std::string pageOf(const Job& job, const Trace& trace, const std::optional<Compiled>& compiled,
                   const std::optional<Verification>& verification) {
  Page page;
  const Source file = job.module().sources().front();
  page.add("Source", toString(job.fixedSizes()), code(toSource(trace.source)) + folded("The file", file.text));
  std::uint64_t nodesShown = 0;
  for (std::size_t index = 0; index < trace.steps.size(); ++index) {
    const RewriteStep& step = trace.steps[index];
    std::string html = sideBySide(toString(step.before), toString(step.after));
    if (verification && verification->fault && verification->faultyStep == index) html += fault(*verification->fault);
    nodesShown += std::min(step.body.nodeCount(), mostNodesShown);
    if (nodesShown < mostNodesShown) html += folded("The whole program after this step", toString(step.body));
    page.add(fmt::format("{}. {}", index + 1, step.rule), toString(step.before.span()), html);
  }
  if (trace.result) page.add("After the strategy", "", code(toSource(*trace.result)));
  if (compiled) {
    page.add("After the plain lowering", "", code(toSource(compiled->program)));
    page.add("Loops", "", code(loops::outlineOf(lowerToLoops(compiled->program, compiled->plan.target))));
    page.add("Kernels", "", folded(counted(compiled->plan.kernels.size(), "kernel"), compiled->source.text));
  }
  page.add("Time by rule", "", costTable(trace));
  return page.text(fmt::format("{} by {}", file.name, job.options().strategy.value_or("auto")),
                   summaryOf(trace, verification));
}

}  // namespace rise
