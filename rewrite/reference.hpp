// Lists rules and strategies from their source. The comment right above a declaration says what it does, and a comment
// that begins with `# ` opens a section.
#pragma once

#include "types/module.hpp"

namespace rise {

/// The declarations of library/builtin.rise. A name may have several.
const std::vector<ast::Declaration>& builtinDeclarations();
/// Whether the node is the word that stands there for C++.
inline bool isBuiltinMark(const ast::Node& node) { return node.isName("builtin"); }

/// The whole declaration as it is written.
std::string_view textOf(const ast::Declaration& declaration);

struct ReferenceEntry {
  std::string name;
  /// Without the comment marks, line by line; there may be none.
  std::vector<std::string> description;
  /// A rule with both sides and its condition, a strategy with its expression, or a built-in one's name and parameters.
  std::string text;
};

struct ReferenceSection {
  std::string title;
  std::vector<std::string> introduction;
  std::vector<ReferenceEntry> entries;
};

using Reference = std::vector<ReferenceSection>;

/// The rules and strategies of the module and its imports.
Reference referenceOf(const Module& module);
/// Those that every program may use.
Reference libraryReference();

/// Only the entries of these names, or all where none is given. Throws a diagnostic for a name that has no entry.
Reference selected(Reference reference, const std::vector<std::string>& names);

/// As RISE source with comments.
std::string toString(const Reference& reference);
/// As a Markdown page, with the predicates that conditions may use.
std::string toMarkdown(const Reference& reference);

}  // namespace rise
