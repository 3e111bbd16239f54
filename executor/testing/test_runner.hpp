// Runs the cases in `.rise` files and in the `rise` blocks of Markdown files.
#pragma once

#include <filesystem>

#include "executor/job.hpp"

namespace rise {

struct TestSettings {
  /// Files, and folders to search.
  std::vector<std::filesystem::path> paths;
  /// A regular expression that is looked for in each case's name.
  std::string filter;
  /// The options of a case, from the text of its `options:` comments.
  std::function<Options(const std::string&)> readOptions;
};

/// Hears of each case as it ends, with the reason where it failed.
using TestReporter = std::function<void(const std::string& name, const std::optional<std::string>& failure)>;

/// Tells whether a text holds a match of a regular expression. Throws a `Fault::Usage` diagnostic for a malformed one.
std::function<bool(const std::string&)> searchFor(const std::string& pattern);

void runTests(const TestSettings& settings, const TestReporter& report);

}  // namespace rise
