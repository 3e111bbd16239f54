// The test cases that a `.rise` file carries in its comments. docs/command-line.md describes the format.
#pragma once

#include <filesystem>

#include "executor/arguments.hpp"

namespace rise {

struct Pattern {
  enum class Subject { Error, Rewritten, KernelSource, Loops };
  enum class Presence { Present, Absent };

  Subject subject;
  Presence presence;
  std::string regex;
};

struct TestCase {
  enum class Kind {
    Check,    ///< The source has no case, and must only type-check
    Compile,  ///< Compiled and not run
    Given,    ///< Run on `inputs`
    Random,   ///< Run on random inputs of `sizes`
  };

  std::shared_ptr<const Source> source;
  /// The place, the inputs, the strategy and the options: what a filter is matched against.
  std::string name;
  Kind kind = Kind::Check;
  std::vector<std::string> inputs;
  NamedSizes sizes;
  std::optional<RandomRange> range;
  std::optional<std::string> strategy;
  /// As on the command line.
  std::string options;

  std::optional<std::vector<std::string>> outputs;
  std::optional<double> tolerance;
  std::optional<std::size_t> kernels;
  std::vector<Pattern> patterns;
};

/// One at least. Throws a diagnostic at a comment that starts like part of a case and is none.
std::vector<TestCase> casesOf(const std::shared_ptr<const Source>& source);

/// A `.rise` file as one source, or each `rise` block of a Markdown file as one, on the lines that it has in the file.
std::vector<std::shared_ptr<const Source>> sourcesOf(const std::filesystem::path& path);

}  // namespace rise
