#include "executor/doctor/case.hpp"

#include <algorithm>
#include <sstream>

#include "executor/files/contents.hpp"
#include "executor/values.hpp"
#include "syntax/literal.hpp"

namespace rise::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t longestRange = 1 << 24;

/// `// key: text`, with the lines that continue it. Prose has no key.
struct Comment {
  std::string key;
  std::string text;
  Span span;
};

std::vector<Comment> openingComments(const std::shared_ptr<const Source>& file) {
  std::vector<Comment> comments;
  std::istringstream lines(file->text + '\n');
  for (std::string line; std::getline(lines >> std::ws, line) && line.starts_with("//");) {
    const auto begin = static_cast<std::uint32_t>(static_cast<std::size_t>(lines.tellg()) - line.size() - 1);
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.starts_with("//   ") && !comments.empty()) {
      comments.back().text += ' ' + line.substr(line.find_first_not_of("/ "));
      continue;
    }
    Comment& comment =
        comments.emplace_back(Comment{{}, {}, {file, begin, begin + static_cast<std::uint32_t>(line.size())}});
    const std::size_t colon = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", 3);
    const bool hasKey = line.starts_with("// ") && colon != std::string::npos && line[colon] == ':';
    if (hasKey) comment.key = line.substr(3, colon - 3);
    std::getline(std::istringstream(line.substr(hasKey ? colon + 1 : 2)) >> std::ws, comment.text);
  }
  return comments;
}

/// Whether the text is these things and no more.
template <class... Items>
bool scans(const std::string& text, Items&... items) {
  std::istringstream stream(text);
  std::string rest;
  return (stream >> ... >> items) && !(stream >> rest);
}

std::array<std::uint64_t, 3> extentsIn(const Comment& comment) {
  int x = 1;
  int y = 1;
  int z = 1;
  if (!(scans(comment.text, x) || scans(comment.text, x, y) || scans(comment.text, x, y, z)) ||
      std::min({x, y, z}) < 1) {
    userError(comment.span, "'" + comment.key + "' takes one to three positive numbers");
  }
  return {static_cast<std::uint64_t>(x), static_cast<std::uint64_t>(y), static_cast<std::uint64_t>(z)};
}

Tensor tensorIn(const Comment& comment) {
  const std::size_t space = std::min(comment.text.find(' '), comment.text.size());
  const auto type = scalarTypeNamed(comment.text.substr(0, space));
  if (!type) userError(comment.span, "a buffer is a type and its elements, as in `i32 [1, 2, 3]` or `f32 0..63`");
  const std::string elements = comment.text.substr(space);
  const std::size_t dots = elements.find("..");
  int first = 0;
  int last = 0;
  try {
    if (dots == std::string::npos) return parseLiteral(std::make_shared<const Source>(Source{"", elements}), *type);
    if (!scans(elements.substr(0, dots), first) || !scans(elements.substr(dots + 2), last) || last < first ||
        std::int64_t{last} - first >= longestRange) {
      userError({}, "a range rises from one whole number to another, over at most " + std::to_string(longestRange) +
                        " elements");
    }
    Tensor range = Tensor::zeros(ScalarType::I32, {last - first + 1});
    for (std::size_t index = 0; index < range.count(); ++index)
      range.set(index, Scalar::ofInteger(range.type, first + static_cast<std::int64_t>(index)));
    return converted(std::move(range), *type, "the range");
  } catch (const Diagnostic& error) {
    userError(comment.span, error.message, error.hints);
  }
}

void apply(const Comment& comment, Case& test) {
  if (comment.key.empty()) {
    if (!comment.text.empty()) test.description += (test.description.empty() ? "" : " ") + comment.text;
  } else if (comment.key == "input") {
    test.buffers.push_back({CaseBuffer::Role::Input, tensorIn(comment)});
  } else if (comment.key == "output") {
    test.buffers.push_back({CaseBuffer::Role::Output, tensorIn(comment)});
  } else if (comment.key == "groups") {
    test.groups = extentsIn(comment);
  } else if (comment.key == "work-group") {
    test.workGroup = extentsIn(comment);
  } else if (comment.key == "tolerance") {
    if (!scans(comment.text, test.tolerance) || test.tolerance < 0)
      userError(comment.span, "'tolerance' takes a number, such as 1e-5");
  } else if (comment.key == "options") {
    test.options += comment.text + ' ';
  } else if (comment.key == "avoided") {
    test.avoided = comment.text;
  } else if (comment.key != "needs" && comment.key != "prefers") {
    userError(comment.span, "a case has no setting '" + comment.key + "'",
              {"there are input, output, groups, work-group, tolerance, options, needs, prefers and avoided"});
  }
}

}  // namespace

Case parseCase(Source file) {
  if (constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF"; file.text.starts_with(byteOrderMark))
    file.text.erase(0, byteOrderMark.size());
  if (file.text.find('\0') != std::string::npos) cannotRead(file.name, "it is not text in UTF-8");
  Case test{file.name, file.text};
  const auto source = std::make_shared<const Source>(std::move(file));
  for (const Comment& comment : openingComments(source)) apply(comment, test);
  if (std::ranges::count(test.buffers, CaseBuffer::Role::Output, &CaseBuffer::role) == 0) {
    userError({source, 0, 0}, "the case has no output to check",
              {"open the file with a line such as `// output: i32 [1, 2, 3]`"});
  }
  return test;
}

std::vector<Case> builtInCases() {
  using File = std::pair<std::string_view, std::string_view>;
  std::vector<Case> cases;
  for (const auto& [name, text] : std::initializer_list<File>{
#include "doctor_cases.inc"
       }) {
    cases.push_back(parseCase({std::string(name), std::string(text)}));
  }
  return cases;
}

std::vector<Case> loadCases(std::span<const fs::path> paths) {
  std::vector<Case> cases;
  for (const fs::path& path : paths) {
    std::vector<fs::path> files;
    if (fs::is_directory(path)) {
      for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
        if (entry.path().extension() == ".cl") files.push_back(entry.path());
      }
      if (files.empty()) cannotRead(path, "it holds no .cl file");
      std::ranges::sort(files);
    } else {
      files.push_back(path);
    }
    for (const fs::path& file : files)
      cases.push_back(parseCase({file.lexically_normal(), std::string(asText(readFile(file)))}));
  }
  return cases;
}

}  // namespace rise::doctor
