#include "executor/testing/test_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "executor/files/contents.hpp"

namespace rise {
namespace {

constexpr std::string_view blanks = " \t";
constexpr std::string_view lineEnds = "\r\n";
constexpr std::size_t inputsShownInName = 60;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// A Windows line end is one separator.
std::vector<std::string_view> splitAt(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    pieces.push_back(text.substr(start, end - start));
    start = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return pieces;
}

/// The text is divided at the blanks outside brackets.
std::vector<std::string> wordsOf(std::string_view text) {
  std::vector<std::string> words(1);
  int depth = 0;
  for (const char letter : text) {
    depth += letter == '[' ? 1 : letter == ']' ? -1 : 0;
    if (depth > 0 || blanks.find(letter) == std::string_view::npos) {
      words.back() += letter;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

/// Takes the word off the front of the text, where it stands there.
bool takeWord(std::string_view& text, std::string_view word) {
  if (text.substr(0, text.find_first_of(blanks)) != word) return false;
  text = trimmed(text.substr(word.size()));
  return true;
}

/// `// key: value`, with the lines that continue it.
struct Directive {
  std::string_view key;
  std::string value;
  Span span;
  std::size_t line;
};

std::vector<Directive> directivesOf(const std::shared_ptr<const Source>& source) {
  constexpr std::array<std::string_view, 4> keys = {"test:", "strategy:", "options:", "expect:"};
  constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
  std::string_view text = source->text;
  if (text.starts_with(byteOrderMark)) text.remove_prefix(byteOrderMark.size());
  std::vector<Directive> directives;
  std::size_t number = 0;
  bool mayContinue = false;
  for (std::string_view line : splitAt(text, lineEnds)) {
    ++number;
    line = trimmed(line);
    const std::string_view comment = line.starts_with("//") ? trimmed(line.substr(2)) : "";
    const auto* key = std::ranges::find_if(keys, [&](std::string_view word) { return comment.starts_with(word); });
    if (key != keys.end()) {
      const auto begin = static_cast<std::uint32_t>(comment.data() - source->text.data());
      const auto end = static_cast<std::uint32_t>(begin + comment.size());
      directives.push_back({*key, std::string(trimmed(comment.substr(key->size()))), {source, begin, end}, number});
      mayContinue = true;
    } else if (mayContinue && (line.starts_with("//   ") || line.starts_with("//\t"))) {
      directives.back().value.append(directives.back().value.empty() ? "" : " ").append(comment);
    } else {
      mayContinue = false;
    }
  }
  return directives;
}

template <class Number>
Number numberOf(std::string_view text, const Directive& directive) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    userError(directive.span, fmt::format("expected a number, found '{}'", text));
  }
  return number;
}

void addExpectation(TestCase& test, const Directive& directive) {
  std::string_view rest = directive.value;
  const bool isNegated = takeWord(rest, "not");
  const auto addPattern = [&](Pattern::Subject subject) {
    test.patterns.push_back(
        {subject, isNegated ? Pattern::Presence::Absent : Pattern::Presence::Present, std::string(rest)});
  };
  if (takeWord(rest, "rewritten")) {
    addPattern(Pattern::Subject::Rewritten);
  } else if (takeWord(rest, "source")) {
    addPattern(Pattern::Subject::KernelSource);
  } else if (takeWord(rest, "loops")) {
    addPattern(Pattern::Subject::Loops);
  } else if (!isNegated && takeWord(rest, "error")) {
    addPattern(Pattern::Subject::Error);
  } else if (!isNegated && takeWord(rest, "output")) {
    if (test.outputs || test.kind == TestCase::Kind::Compile) {
      userError(directive.span,
                test.outputs ? "this case has its output already" : "a case that is not run has no output");
    }
    test.outputs = wordsOf(rest);
  } else if (!isNegated && takeWord(rest, "tolerance")) {
    test.tolerance = numberOf<double>(rest, directive);
  } else if (!isNegated && takeWord(rest, "kernels")) {
    test.kernels = numberOf<std::size_t>(rest, directive);
  } else {
    userError(directive.span,
              "expected output, tolerance, error, kernels, [not] rewritten, [not] loops or [not] source");
  }
}

/// One case for each set of sizes.
std::vector<TestCase> randomCases(TestCase test, std::string_view sets, const Directive& directive) {
  test.kind = TestCase::Kind::Random;
  if (const std::size_t dots = sets.find(".."); dots != std::string_view::npos) {
    const std::size_t word = sets.rfind("in ", dots);
    if (word == std::string_view::npos) userError(directive.span, "expected a range such as `in -50..50`");
    test.range = {numberOf<double>(trimmed(sets.substr(word + 2, dots - word - 2)), directive),
                  numberOf<double>(sets.substr(dots + 2), directive)};
    sets = sets.substr(0, word);
  }
  std::vector<TestCase> cases;
  for (const std::string_view set : splitAt(sets, ",")) {
    TestCase& added = cases.emplace_back(test);
    added.name += fmt::format(" random {}", trimmed(set));
    try {
      for (const std::string& assignment : wordsOf(set)) addNamedSize(added.sizes, assignment);
    } catch (const Diagnostic& error) {
      userError(directive.span, error.message);
    }
  }
  return cases;
}

std::vector<TestCase> startCases(const Directive& directive) {
  TestCase test{directive.span.source, fmt::format("{}:{}", directive.span.source->name, directive.line)};
  std::string_view rest = directive.value;
  if (takeWord(rest, "random")) return randomCases(std::move(test), rest, directive);
  test.kind = rest == "compile" ? TestCase::Kind::Compile : TestCase::Kind::Given;
  test.inputs = wordsOf(rest);
  if (!rest.empty()) test.name += fmt::format(" {}", rest.substr(0, inputsShownInName));
  return {test};
}

}  // namespace

std::vector<TestCase> casesOf(const std::shared_ptr<const Source>& source) {
  std::vector<TestCase> cases;
  std::size_t firstOpen = 0;
  for (const Directive& directive : directivesOf(source)) {
    if (directive.key == "test:") {
      firstOpen = cases.size();
      std::ranges::move(startCases(directive), std::back_inserter(cases));
      continue;
    }
    if (cases.empty()) userError(directive.span, "this belongs to no case", {"a case starts with `// test:`"});
    for (TestCase& test : std::span(cases).subspan(firstOpen)) {
      if (directive.key == "expect:") {
        addExpectation(test, directive);
      } else if (directive.key == "options:") {
        test.options += " " + directive.value;
        test.name += " " + directive.value;
      } else {
        if (test.strategy) userError(directive.span, "this case has a strategy already");
        test.strategy = directive.value;
        test.name += fmt::format(" --strategy '{}'", directive.value);
      }
    }
  }
  if (cases.empty()) cases.push_back({source, source->name});
  return cases;
}

std::vector<std::shared_ptr<const Source>> sourcesOf(const std::filesystem::path& path) {
  const Bytes contents = readFile(path);
  const std::string_view text = asText(contents);
  if (path.extension() != ".md") return {std::make_shared<const Source>(Source{path, std::string(text)})};

  std::vector<std::shared_ptr<const Source>> sources;
  std::shared_ptr<Source> block;
  std::string_view openFence;
  std::size_t number = 0;
  for (const std::string_view line : splitAt(text, lineEnds)) {
    ++number;
    const std::string_view bare = trimmed(line);
    if (openFence.empty() && bare.starts_with("```")) {
      openFence = bare.substr(0, bare.find_first_not_of('`'));
      std::string_view language = trimmed(bare.substr(openFence.size()));
      if (!takeWord(language, "rise")) continue;
      block = std::make_shared<Source>(Source{path, std::string(number, '\n')});
      sources.push_back(block);
    } else if (!openFence.empty() && bare.starts_with(openFence)) {
      openFence = {};
      block.reset();
    } else if (block) {
      block->text.append(line).push_back('\n');
    }
  }
  return sources;
}

}  // namespace rise
