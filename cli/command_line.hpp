// What the user asked for.
#pragma once

#include <filesystem>

#include "executor/checking/rule_check.hpp"
#include "executor/job.hpp"
#include "executor/proving.hpp"
#include "executor/search/explore.hpp"

namespace rise::cli {

struct DoctorRequest {
  std::vector<std::string> devices;
  std::vector<std::filesystem::path> reports;
  double seconds = 60;
  unsigned jobs = 0;
  bool addsBuiltIn = false;
  bool shows = false;
};

struct RewriteRequest {
  bool trace = false;
  bool verify = false;
  bool statistics = false;
  bool noLower = false;
  bool loops = false;
  std::optional<std::filesystem::path> page;
  std::optional<std::string> matches;
};

struct RulesRequest {
  RuleCheckOptions options;
  bool markdown = false;
  std::optional<std::filesystem::path> folder;
};

struct Request {
  /// Gives the exit status.
  int (*command)(const Request&) = nullptr;
  std::filesystem::path file;
  std::vector<std::string> inputs;
  std::vector<std::filesystem::path> outputs;
  Options options;
  Claim claim;
  RewriteRequest rewrite;
  SearchSettings search;
  Exploration exploration;
  /// As given; `options` has the one in effect.
  std::optional<std::filesystem::path> tuningFile;

  bool check = false;
  bool json = false;
  bool kernels = false;
  std::optional<std::size_t> runs;
  std::vector<std::filesystem::path> testPaths;
  std::string filter;
  bool list = false;
  bool raw = false;
  DoctorRequest doctor;
  RulesRequest rules;
  std::optional<std::filesystem::path> libraryFolder;
  std::optional<std::string> libraryName;
  std::optional<std::filesystem::path> depfile;
  std::vector<std::string> entries;
  /// What `compile` makes of the source, if anything.
  std::optional<rise_form> form;
};

/// Throws a `Fault::Usage` diagnostic. Answers `--help` and `--version` itself, and then gives nothing.
std::optional<Request> parseCommandLine(std::vector<std::string> words);

/// `defaults` changed by the options in `text`, as a test case states them.
Options parseOptions(const std::string& text, Options defaults);

}  // namespace rise::cli
