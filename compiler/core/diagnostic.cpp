#include "core/diagnostic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace rise {
namespace {

bool startsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U; }

/// The line of a span's start, cut there.
struct Line {
  std::string_view before;
  std::string_view after;
};

Line lineOf(const Span& span) {
  const std::string_view text = span.source->text;
  const std::size_t at = std::min<std::size_t>(span.begin, text.size());
  Line line{text.substr(0, at), text.substr(at)};
  line.before.remove_prefix(line.before.rfind('\n') + 1);
  constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
  if (line.before.starts_with(byteOrderMark)) line.before.remove_prefix(byteOrderMark.size());
  line.after = line.after.substr(0, line.after.find_first_of("\r\n"));
  return line;
}

std::string excerpt(const Span& span) {
  constexpr std::size_t widest = 100;
  auto [before, after] = lineOf(span);
  if (before.size() > widest) before.remove_prefix(before.size() - widest);
  while (!before.empty() && !startsCharacter(before.front())) before.remove_prefix(1);
  std::size_t shown = std::min(after.size(), widest);
  while (shown < after.size() && !startsCharacter(after[shown])) ++shown;

  std::string marks;
  for (const char byte : before) {
    if (startsCharacter(byte)) marks += byte == '\t' ? '\t' : ' ';
  }
  marks += '^';
  const std::size_t marked = std::min<std::size_t>(shown, std::max(span.end, span.begin) - span.begin);
  const auto characters = std::ranges::count_if(after.substr(0, marked), startsCharacter);
  if (characters > 1) marks.append(characters - 1, '~');
  return fmt::format("  {}{}\n  {}\n", before, after.substr(0, shown), marks);
}

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t editDistance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> older(right.size() + 1);
  std::vector<std::size_t> previous(right.size() + 1);
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= left.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= right.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string toString(const Span& span) {
  if (!span.source) return {};
  const auto line = 1 + std::ranges::count(std::string_view(span.source->text).substr(0, span.begin), '\n');
  const auto column = 1 + std::ranges::count_if(lineOf(span).before, startsCharacter);
  return fmt::format("{}:{}:{}", span.source->name, line, column);
}

Diagnostic::Diagnostic(Fault fault, Span span, std::string message, std::vector<std::string> hints)
    : fault(fault), span(std::move(span)), message(std::move(message)), hints(std::move(hints)) {}

std::string Diagnostic::render() const {
  std::string text = fmt::format("{}: error: {}\n", span.source ? toString(span) : "rise", message);
  if (span.source) text += excerpt(span);
  for (const std::string& hint : hints) text += fmt::format("hint: {}\n", hint);
  return text;
}

void userError(const Span& span, std::string message, std::vector<std::string> hints) {
  throw Diagnostic(Fault::User, span, std::move(message), std::move(hints));
}

void compilerFault(std::string message) {
  throw Diagnostic(Fault::Compiler, {}, std::move(message), {"this is a fault of the compiler, not of your program"});
}

std::optional<std::string> closestName(std::string_view name, std::span<const std::string> candidates) {
  std::optional<std::string> closest;
  std::size_t least = 1 + (name.size() + 1) / 3;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= name.size() + least || name.size() >= candidate.size() + least) continue;
    if (const std::size_t distance = editDistance(name, candidate); distance < least) {
      least = distance;
      closest = candidate;
    }
  }
  return closest;
}

}  // namespace rise
