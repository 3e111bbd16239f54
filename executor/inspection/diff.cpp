#include "executor/inspection/diff.hpp"

#include <algorithm>
#include <cstdint>

#include "core/support.hpp"

namespace rise {
namespace {

constexpr std::size_t mostCells = std::size_t{1} << 22;
constexpr std::size_t contextLines = 2;

}  // namespace

Pieces linesOf(std::string_view text) {
  Pieces lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::array<std::vector<bool>, 2> changesBetween(const Pieces& before, const Pieces& after) {
  const std::size_t start = std::ranges::mismatch(before, after).in1 - before.begin();
  std::size_t rows = before.size() - start;
  std::size_t columns = after.size() - start;
  for (; rows > 0 && columns > 0 && before[start + rows - 1] == after[start + columns - 1]; --rows) --columns;
  std::array changed = {std::vector<bool>(before.size()), std::vector<bool>(after.size())};
  for (std::size_t row = 0; row < rows; ++row) changed[0][start + row] = true;
  for (std::size_t column = 0; column < columns; ++column) changed[1][start + column] = true;
  if (rows * columns > mostCells) return changed;

  // The length of the longest common subsequence from each pair of positions on.
  std::vector<std::uint16_t> table((rows + 1) * (columns + 1));
  const auto at = [&](std::size_t row, std::size_t column) -> auto& { return table[row * (columns + 1) + column]; };
  const auto isSame = [&](std::size_t row, std::size_t column) { return before[start + row] == after[start + column]; };
  for (std::size_t row = rows; row-- > 0;) {
    for (std::size_t column = columns; column-- > 0;) {
      at(row, column) =
          isSame(row, column) ? at(row + 1, column + 1) + 1 : std::max(at(row + 1, column), at(row, column + 1));
    }
  }
  for (std::size_t row = 0, column = 0; row < rows && column < columns;) {
    if (isSame(row, column)) {
      changed[0][start + row++] = changed[1][start + column++] = false;
    } else {
      ++(at(row + 1, column) >= at(row, column + 1) ? row : column);
    }
  }
  return changed;
}

bool isNearChange(const std::vector<bool>& changed, std::size_t line) {
  for (std::size_t other = line - std::min(line, contextLines); other <= line + contextLines; ++other) {
    if (other < changed.size() && changed[other]) return true;
  }
  return false;
}

std::string lineDiff(std::string_view before, std::string_view after) {
  const std::array lines = {linesOf(before), linesOf(after)};
  const auto unindented = [](std::string_view line) {
    return line.substr(std::min(line.find_first_not_of(' '), line.size()));
  };
  const auto [removed, added] = changesBetween(mapped(lines[0], unindented), mapped(lines[1], unindented));
  std::string text;
  for (std::size_t old = 0, now = 0; old < removed.size() || now < added.size();) {
    if (old < removed.size() && removed[old]) {
      text.append("- ").append(lines[0][old++]).append("\n");
    } else if (now < added.size() && added[now]) {
      text.append("+ ").append(lines[1][now++]).append("\n");
    } else {
      if (isNearChange(removed, old) || isNearChange(added, now)) {
        text.append("  ").append(lines[1][now]).append("\n");
      } else if (!text.ends_with("  ...\n")) {
        text += "  ...\n";
      }
      ++old;
      ++now;
    }
  }
  return text;
}

}  // namespace rise
