// Chooses the names and the tuple patterns of a term that is being printed.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/term.hpp"

namespace rise {

/// A variable, or a component of a component of one, and so on.
struct Path {
  Symbol variable;
  /// From the variable inward.
  std::vector<int> components;
};
std::optional<Path> pathOf(const Term& term);

/// No name hides another, nor a built-in that the printed term may use.
class Naming {
 public:
  explicit Naming(const Term& term);

  /// Of a free variable or a size variable, which keeps it throughout.
  std::string nameOf(const Symbol& variable);

  /// Notes the use of a variable that the term lacks.
  void use(const Symbol& variable) { uses_[variable].isUsedWhole = true; }

  enum class Form { Name, Pattern };
  /// Gives the text of the binder. A tuple that is used only by its components becomes a pattern, where allowed.
  std::string bind(const Symbol& variable, const Type& type, Form form);
  /// Ends the scope of the variable that was bound last.
  void unbind(const Symbol& variable);
  /// The name of a variable or of a pattern's component, where the term is one.
  std::optional<std::string> nameOf(const Term& term);

 private:
  /// How a value and its components are used, or named.
  struct Part {
    bool isUsedWhole = false;
    std::string name;
    std::map<int, Part> components;
  };

  void findUses(const Term& term, std::unordered_set<const void*>& visited);
  static void findLeaves(Part& part, const Type& type, std::vector<Part*>& leaves);
  static std::string textOf(const Part& part);
  std::string take(const std::string& hint);
  void release(const Part& part);

  std::unordered_map<Symbol, Part> uses_;
  std::unordered_map<Symbol, std::vector<Part>> scopes_;
  std::unordered_map<Symbol, std::string> free_;
  /// Each name in use, and the stem that it was made from.
  std::unordered_map<std::string, std::string> taken_;
  /// How many names in use have each stem.
  std::unordered_map<std::string, int> counts_;
};

}  // namespace rise
