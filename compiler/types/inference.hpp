// Resolves the names of one declaration and infers its shapes.
#pragma once

#include <unordered_map>

#include "types/checked.hpp"

namespace rise {

using Definitions = std::map<std::string, std::shared_ptr<const checked::Definition>>;

/// What a declaration stands among.
struct Surroundings {
  const Definitions& visible;
  /// The whole file, to explain a name that is not yet visible.
  std::span<const ast::Declaration> file;
  checked::Origin origin;
};

class Inference {
 public:
  Inference(const ast::Declaration& declaration, const Surroundings& surroundings)
      : declaration_(declaration), surroundings_(surroundings), unifier_(declaration.span) {}

  checked::Definition definition();
  CheckedRule rule();

 private:
  using Expression = checked::Expression;
  using Nodes = std::vector<const ast::Node*>;

  struct Binding {
    /// How many functions enclose it.
    int depth = 0;
    int slot = 0;
    Scheme scheme;
  };

  // inference.cpp: expressions. A `hint` only makes messages come from the right place, and may be null.
  Expression infer(const ast::Node& node, const ShapePointer& hint = {});
  /// `who` completes "... expects".
  Expression inferAs(const ast::Node& node, const ShapePointer& wanted, const std::string& who);
  void expect(const Expression& actual, const ShapePointer& wanted, const std::string& who);
  std::optional<Expression> lookUp(const std::string& name, const Span& span);
  [[noreturn]] void unknownName(const ast::Node& node) const;
  Expression inferUnary(const ast::Node& node);
  Expression inferBinary(const ast::Node& node);
  Expression inferComposition(const ast::Node& node);
  Expression inferCall(const ast::Node& function, Nodes arguments, const Span& span);
  Expression inferArguments(Expression function, const std::string& who, const Nodes& arguments, const Span& span);
  Expression inferIf(const ast::Node& node, const ShapePointer& hint);
  Expression inferForeign(const ast::Node& body);
  Expression inferArray(const ast::Node& node);
  Expression inferLet(const ast::Node& node, const ShapePointer& hint);
  Expression inferAnnotated(const ast::Node& value, const ast::Node& type, const std::string& who);
  checked::Function inferFunction(std::span<const ast::Node> parameters, const ast::Node& body,
                                  const ast::Node* resultType, ShapePointer hint);

  // binders.cpp: scopes, patterns and annotations.
  int declare(const std::string& name, Scheme scheme);
  /// Forgets all but the first `count` names.
  void leaveScope(std::size_t count);
  Expression reference(const Binding& binding, const Span& span);
  checked::Binders declarePatterns(std::span<const ast::Node> patterns);
  void declareNats(const ast::Node& node, checked::Pattern& pattern);
  void readAnnotations(const ast::Node& node, checked::Pattern& pattern, std::vector<checked::Unknown>& unknowns);
  void declareNames(checked::Pattern& pattern, std::set<std::string>& taken);
  checked::Annotation readType(const ast::Node& node, std::vector<checked::Unknown>& unknowns);
  checked::Annotation readTypeName(const ast::Node& node, std::vector<checked::Unknown>& unknowns);
  Expression readSize(const ast::Node& node, std::vector<checked::Unknown>& unknowns);
  Expression readSizeName(const ast::Node& node, std::vector<checked::Unknown>& unknowns);

  // rule_inference.cpp
  void inferCondition(const ast::Node& node, CheckedRule& rule);

  const ast::Declaration& declaration_;
  const Surroundings& surroundings_;
  Unifier unifier_;
  /// For each name, its bindings from the outermost in.
  std::unordered_map<std::string, std::vector<Binding>> bindings_;
  std::vector<std::string> declared_;
  /// The slots so far of each enclosing function.
  std::vector<int> slotCounts_;
};

}  // namespace rise
