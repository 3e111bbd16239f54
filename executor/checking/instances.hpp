// Programs that consist of a rule's left side, with types, sizes and terms in place of its variables.
#pragma once

#include "executor/checking/pieces.hpp"
#include "executor/checking/size_search.hpp"
#include "types/module.hpp"

namespace rise::checking {

/// All that decides an instance, so that it can be changed a little at a time.
struct Choices {
  struct Piece {
    std::uint64_t seed;
    int depth;
  };

  std::map<Symbol, Type> types;
  SizeValues sizes;
  /// Whether the lengths stay variables of the program.
  bool isGeneric = false;
  /// One for each pattern variable.
  std::vector<Piece> pieces;
};

struct Instance {
  std::string source;
  /// The values of its `nat` parameters.
  std::map<std::string, std::int64_t> sizes;
  /// Those of the rule's parameters.
  std::vector<std::int64_t> arguments;
  /// Whether something stands round the left side, to make its value one that an entry can give.
  bool isWrapped = false;
};

class Instances {
 public:
  /// Throws a diagnostic where the rule is ill typed.
  Instances(const Module& module, const ast::Declaration& rule);

  /// Nothing where no sizes came up that meet the rule's conditions, with at most this many elements in an array.
  std::optional<Choices> any(Random& random, std::int64_t mostElements) const;
  /// The choices with one of them changed toward the simple.
  Choices simpler(Choices choices, Random& random) const;
  /// Nothing where a literal of the rule does not fit its type. The text may still be ill typed.
  std::optional<Instance> build(const Choices& choices) const;

  /// The numbers that the rule names.
  const std::vector<std::int64_t>& hints() const { return hints_; }

 private:
  void survey(const Term& term, Duty duty);
  void survey(const Type& type);
  std::map<Symbol, Type> someTypes(Random& random) const;
  std::vector<Condition> conditions() const;

  TypedRule rule_;
  std::vector<std::int64_t> hints_;
  std::set<Symbol> typeVariables_;
  std::set<Symbol> sizeVariables_;
  /// The sizes that primitives take, or that count lanes, are constants in every instance.
  std::set<Symbol> constantSizes_;
  std::vector<Type> dataTypes_;
  std::map<Symbol, Duty> duties_;
  std::map<Symbol, Type> freeVariables_;
  std::optional<SizeSearch> sizeSearch_;
};

}  // namespace rise::checking
