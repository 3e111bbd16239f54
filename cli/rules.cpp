// `rise rules`
#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "commands.hpp"
#include "executor/files/contents.hpp"
#include "executor/wording.hpp"
#include "rewrite/reference.hpp"
#include "syntax/printer.hpp"

namespace rise::cli {
namespace {

namespace fs = std::filesystem;
using Kind = RuleVerdict::Kind;

std::string indented(std::string_view text) {
  std::string result = "    ";
  for (const char letter : text.substr(0, text.find_last_not_of('\n') + 1)) {
    result += letter == '\n' ? "\n    " : std::string(1, letter);
  }
  return result + "\n";
}

void showCounterexample(const RuleVerdict& verdict, const Request& request) {
  const Counterexample& found = verdict.counterexample;
  std::cout << indented(fileOf(found, request.file)) << "  becomes\n" << indented(found.rewritten);
  std::cout << fmt::format("  before: {}\n  after:  {}\n", abridged(found.expected), abridged(found.actual));
  if (!found.hint.empty()) std::cout << "  hint: " << found.hint << "\n";
  if (!request.rules.folder) {
    std::cout << "  `rise test` runs the program above; `--save DIR` writes it to a file\n";
    return;
  }
  const fs::path path = *request.rules.folder / (verdict.name + ".rise");
  if (!request.file.empty() && fs::exists(path) && fs::equivalent(path, request.file)) {
    userError({}, fmt::format("the counterexample would replace '{}'", path.string()), {"name another folder"});
  }
  fs::create_directories(*request.rules.folder);
  PendingFiles files;
  files.add(path,
            {fileOf(found, request.file.empty() ? fs::path() : fs::proximate(request.file, *request.rules.folder))});
  files.commit();
  std::cout << fmt::format("  run it with: rise test {}\n", path.string());
}

void show(const RuleVerdict& verdict, const Request& request) {
  const std::string place = request.file.empty() ? "" : " at " + toString(verdict.span);
  switch (verdict.kind) {
    case Kind::Passed:
      std::cout << fmt::format("ok        {}, {}\n", verdict.name, counted(verdict.instances, "instance"));
      break;
    case Kind::Untested:
      std::cout << fmt::format("UNTESTED  {}{}: no instance was found\n  {}\n", verdict.name, place, verdict.obstacle);
      break;
    case Kind::Unsound:
      std::cout << fmt::format("UNSOUND   {}{}: it changes the result of this counterexample\n", verdict.name, place);
      showCounterexample(verdict, request);
  }
  std::cout.flush();
}

int checkAll(const Request& request) {
  const auto observer = [&](const RuleVerdict& verdict) { show(verdict, request); };
  const std::vector<RuleVerdict> verdicts =
      request.file.empty() ? checkLibrary(request.rules.options, observer)
                           : checkRules(Module::load(request.file), request.rules.options, observer);
  if (verdicts.empty()) std::cout << fmt::format("{} has no rules\n", request.file.string());
  const auto count = [&](Kind kind) { return std::ranges::count(verdicts, kind, &RuleVerdict::kind); };
  std::cout << fmt::format("{} passed, {} unsound, {} untested\n", count(Kind::Passed), count(Kind::Unsound),
                           count(Kind::Untested));
  return count(Kind::Passed) == std::ssize(verdicts) ? 0 : 1;
}

}  // namespace

int rulesCommand(const Request& request) {
  if (request.check) return checkAll(request);
  const Reference reference = selected(
      request.file.empty() ? libraryReference() : referenceOf(Module::load(request.file)), request.rules.options.names);
  std::cout << (request.rules.markdown ? toMarkdown(reference) : toString(reference));
  return 0;
}

}  // namespace rise::cli
