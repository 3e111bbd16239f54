// What changed between two texts.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace rise {

using Pieces = std::vector<std::string_view>;

Pieces linesOf(std::string_view text);

/// For each side, which of its pieces are not in a longest subsequence that both have. Where the sides differ over
/// thousands of pieces, all between their common start and end count as changed.
std::array<std::vector<bool>, 2> changesBetween(const Pieces& before, const Pieces& after);

/// Whether one of these lines is changed, or stands near one that is.
bool isNearChange(const std::vector<bool>& changed, std::size_t line);

/// Lines behind `- `, `+ ` or two spaces, and `...` for those that are far from any change. Indentation is no change.
std::string lineDiff(std::string_view before, std::string_view after);

}  // namespace rise
