// The names that a strategy may use: the built-in ones, the library's over those, and a module's own over both.
#pragma once

#include <unordered_map>

#include "rewrite/builtins.hpp"
#include "types/module.hpp"

namespace rise {

/// The rules and strategies of rewrite/library.
const Module& ruleLibrary();

class Catalogue {
 public:
  /// Either a built-in strategy, or a declaration of the catalogue `home`.
  struct Entry {
    const Builtin* builtin = nullptr;
    const ast::Declaration* declaration = nullptr;
    const Catalogue* home = nullptr;

    /// What each of this many arguments must be, or nothing where it takes another number.
    std::optional<std::vector<ParameterKind>> parameters(std::size_t arguments) const;
  };

  /// The module's names, over those of `outer`. Without one, over the built-in names.
  Catalogue(Module module, const Catalogue* outer);
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;
  Catalogue(Catalogue&&) = delete;
  Catalogue& operator=(Catalogue&&) = delete;
  ~Catalogue() = default;

  const Module& module() const { return module_; }
  bool contains(const std::string& name) const { return entries_.contains(name); }
  /// Throws a diagnostic, with the closest name as a hint, where there is none.
  const Entry& find(const ast::Node& name) const;

 private:
  Module module_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace rise
