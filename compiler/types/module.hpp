// A checked file with its imports, over the prelude.
//
// The terms that come out of it have every definition expanded and are in one form: each primitive has all its
// arguments, a function occurs only as a primitive's argument and is a lambda there (`fun a b => add(a, b)`), and
// tuple patterns are projections. The user's `let`s of data remain, under their names. An argument becomes a `let`
// unless it is trivial or is used once, outside any lambda or branch.
#pragma once

#include <filesystem>

#include "core/program.hpp"
#include "syntax/ast.hpp"
#include "types/rule.hpp"

namespace rise {

struct DefinitionSummary {
  /// `blur(row: (n+2).f32): n.f32`
  std::string signature;
  /// Conditions in RISE's syntax, in the signature's names.
  std::vector<std::string> requirements;
};

/// Immutable and cheap to copy. Everything here throws a diagnostic where the source is at fault.
class Module {
 public:
  static Module load(const std::filesystem::path& path);
  /// Imports are relative to the folder of the source's name.
  static Module fromSource(Source source);
  /// The module whose `sources()` these are. It reads no file that is among them.
  static Module fromSources(std::span<const Source> sources);
  /// Source that is embedded in the compiler, with the declarations of `imports` in scope and its own `import` lines
  /// ignored. Terms made from its definitions take the place of their call.
  static Module library(Source source, std::span<const Module> imports = {});

  /// Its own text, then that of each file that it imports, directly or not.
  std::vector<Source> sources() const;
  Program entry(const std::string& name) const;
  /// Checks the sizes of the file's own definitions and rules, used or not, and that a `main` can be an entry.
  /// Describes the definitions.
  std::vector<DefinitionSummary> check() const;

  bool defines(const std::string& name) const;
  /// A definition (the prelude's too) applied to all its arguments. A `nat` is passed as `Term::sizeValue`, and a
  /// function as a term of the very type at which the definition uses it.
  Expansion call(const std::string& name, const std::vector<Term>& arguments, const Span& span) const;

  /// The rules and strategies in scope, imported ones first. They share one name space, apart from definitions'.
  const std::vector<const ast::Declaration*>& rewrites() const;
  /// One of those that is a rule. Each call elaborates it anew.
  TypedRule rule(const ast::Declaration& declaration) const;

  /// The source of a definition or a sketch in scope, and the module whose names it uses. Each of the two kinds has a
  /// name space of its own.
  std::optional<std::pair<const ast::Declaration*, Module>> sourceOf(ast::DeclarationKind kind,
                                                                     const std::string& name) const;

  struct Contents;

 private:
  explicit Module(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  std::shared_ptr<const Contents> contents_;
};

}  // namespace rise
