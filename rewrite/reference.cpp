#include "rewrite/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/support.hpp"
#include "rewrite/catalogue.hpp"
#include "rewrite/conditions.hpp"
#include "syntax/parser.hpp"

namespace rise {
namespace {

using Lines = std::vector<std::string>;
constexpr std::string_view blanks = " \t\r\n";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// What the comments between two declarations say.
struct Comments {
  /// The block that opens a section, from its title on; empty where there is none.
  Lines section;
  /// The block that ends where the second declaration begins.
  Lines last;
};

Comments commentsIn(std::string_view gap) {
  Comments found;
  constexpr std::string_view lineEnds = "\r\n";
  for (std::size_t begin = 0, end = gap.find_first_of(lineEnds); end != std::string_view::npos;
       end = gap.find_first_of(lineEnds, begin)) {
    const std::string_view line = trimmed(gap.substr(begin, end - begin));
    const bool endsEarlierLine = begin == 0 && !gap.starts_with('/');
    begin = end + (gap.substr(end).starts_with(lineEnds) ? 2 : 1);
    if (line.starts_with("//") && !endsEarlierLine) {
      found.last.emplace_back(trimmed(line.substr(2)));
      continue;
    }
    if (!found.last.empty() && found.last.front().starts_with("# ")) found.section = found.last;
    found.last.clear();
  }
  return found;
}

std::string signatureOf(const ast::Declaration& declaration) {
  const auto parameters = mapped(declaration.parameters, [](const ast::Node& each) { return ast::textOf(each); });
  return parameters.empty() ? fmt::format("strategy {}", declaration.name)
                            : fmt::format("strategy {}({})", declaration.name, fmt::join(parameters, ", "));
}

enum class Author { Rise, Cpp };

/// Of several declarations of one name in a row, the first is listed.
void addEntries(Reference& reference, const std::vector<const ast::Declaration*>& declarations, Author author) {
  std::string_view previous;
  const Source* source = nullptr;
  for (const ast::Declaration* declaration : declarations) {
    const std::string_view text = textOf(*declaration);
    if (std::exchange(source, declaration->span.source.get()) != declaration->span.source.get()) {
      previous = std::string_view(source->text).substr(0, 0);
    }
    const Comments comments = commentsIn({previous.end(), text.begin()});
    previous = text;
    if (!comments.section.empty()) {
      reference.push_back({comments.section.front().substr(2), {comments.section.begin() + 1, comments.section.end()}});
    }
    if (reference.empty()) reference.emplace_back();
    std::vector<ReferenceEntry>& entries = reference.back().entries;
    if (!entries.empty() && entries.back().name == declaration->name) continue;
    const bool isRule = declaration->kind == ast::DeclarationKind::Rule;
    const bool isOpaque = author == Author::Cpp && isBuiltinMark(isRule ? declaration->right : declaration->body);
    entries.push_back({declaration->name, comments.last, isOpaque ? signatureOf(*declaration) : std::string(text)});
  }
}

std::string commented(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += "// " + line + "\n";
  return text;
}

std::string entriesOf(const ReferenceSection& section) {
  std::string text;
  for (const ReferenceEntry& entry : section.entries) text += commented(entry.description) + entry.text + "\n";
  return text;
}

}  // namespace

const std::vector<ast::Declaration>& builtinDeclarations() {
  constexpr std::string_view text =
#include "embedded/library/builtin.rise.inc"
      ;
  static const std::vector<ast::Declaration> declarations =
      parseFile(std::make_shared<const Source>(Source{"library/builtin.rise", std::string(text)}));
  return declarations;
}

std::string_view textOf(const ast::Declaration& declaration) {
  const std::string_view file = declaration.span.source->text;
  const bool isRule = declaration.kind == ast::DeclarationKind::Rule;
  const std::size_t begin = file.rfind(isRule ? "rule" : "strategy", declaration.span.begin - 1);
  const ast::Node& last = declaration.condition ? *declaration.condition
                          : isRule              ? declaration.right
                                                : declaration.body;
  // A node's span leaves out the brackets round it.
  std::size_t end = last.span.end;
  for (std::size_t next = file.find_first_not_of(blanks, end); next < file.size() && file[next] == ')';
       next = file.find_first_not_of(blanks, end)) {
    end = next + 1;
  }
  return file.substr(begin, end - begin);
}

Reference referenceOf(const Module& module) {
  Reference reference;
  addEntries(reference, module.rewrites(), Author::Rise);
  return reference;
}

Reference libraryReference() {
  Reference reference;
  addEntries(reference, mapped(builtinDeclarations(), [](const ast::Declaration& each) { return &each; }), Author::Cpp);
  addEntries(reference, ruleLibrary().rewrites(), Author::Rise);
  return reference;
}

Reference selected(Reference reference, const std::vector<std::string>& names) {
  if (names.empty()) return reference;
  Lines known;
  for (ReferenceSection& section : reference) {
    for (const ReferenceEntry& entry : section.entries) known.push_back(entry.name);
    std::erase_if(section.entries,
                  [&](const ReferenceEntry& entry) { return std::ranges::count(names, entry.name) == 0; });
  }
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    const auto closest = closestName(name, known);
    userError({}, fmt::format("there is no rule or strategy named `{}`", name),
              closest ? Lines{fmt::format("did you mean `{}`?", *closest)} : Lines{});
  }
  std::erase_if(reference, [](const ReferenceSection& section) { return section.entries.empty(); });
  return reference;
}

std::string toString(const Reference& reference) {
  std::string text;
  for (const ReferenceSection& section : reference) {
    if (!text.empty()) text += "\n";
    if (!section.title.empty()) text += "// # " + section.title + "\n" + commented(section.introduction) + "\n";
    text += entriesOf(section);
  }
  return text;
}

std::string toMarkdown(const Reference& reference) {
  std::string page =
      "# Rule reference\n\n"
      "`rise rules --markdown` prints this page from the rules' own source. [Rules and strategies](strategies.md) "
      "explains the notation.\n";
  for (const ReferenceSection& section : reference) {
    if (!section.title.empty()) page += fmt::format("\n## {}\n", section.title);
    if (!section.introduction.empty()) page += fmt::format("\n{}\n", fmt::join(section.introduction, "\n"));
    page += fmt::format("\n```text\n{}```\n", entriesOf(section));
  }
  page +=
      "\n## Conditions\n\nA rule's `if` may use these, beside comparisons of sizes.\n\n| Predicate | Holds where "
      "|\n|---|---|\n";
  for (const auto& [call, meaning] : predicateSummaries()) page += fmt::format("| `{}` | {} |\n", call, meaning);
  return page;
}

}  // namespace rise
