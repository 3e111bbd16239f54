// Terms as numbered nodes, each stored once, so that equal terms have equal numbers however their variables are named.
//
// A binder takes the first variable of its type that is not free under it. So a function keeps its number when a rule
// moves it under another binder, and keeps what the e-graph knows of it; with de Bruijn indices it would be a new term.
#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "rewrite/place.hpp"

namespace rise::saturation {

using NodeId = std::uint32_t;
using VariableId = std::uint32_t;
/// A set of variables, sorted.
using Variables = std::vector<VariableId>;

/// What a node does with its children.
struct Operation {
  TermKind kind;
  /// The sides of an `if` on sizes are regions of their own, since what holds there may not hold outside.
  std::uint32_t region = 0;
  /// The head of a call, or a leaf that is no bound variable.
  Term head;
  /// The variable that it is or binds.
  std::optional<VariableId> variable;
  int component = 0;

  bool operator==(const Operation& other) const;
};

/// A call is one node, over its arguments.
struct Node {
  const Operation* operation;
  std::vector<NodeId> children;
  /// The variables that are bound round it. Those of the strategy's place, such as the program's inputs, are constants.
  Variables free;
  /// Nodes, counting a shared one each time.
  std::uint64_t size = 1;
  /// These are of the first term that became this node. Another may have had equal sizes in another form.
  Term head;
  /// The whole term, where it is neither a call nor a binder.
  Term model;
  Type type;
  Span span;
  Symbol binder;

  bool is(TermKind kind) const { return operation->kind == kind; }
  bool binds() const { return is(TermKind::Lambda) || is(TermKind::Let); }
  std::optional<Primitive> primitive() const;
};

/// An operation over numbered children.
struct Application {
  const Operation* operation;
  std::vector<NodeId> children;

  bool operator==(const Application& other) const = default;
  struct Hash {
    std::size_t operator()(const Application& application) const;
  };
};

class Store {
 public:
  explicit Store(const Facts& facts) : regions_{facts} {}

  /// The term has the form that `betaNormalise` gives. A `let` of a short layout is replaced by its value.
  NodeId add(const Term& term, std::uint32_t region = 0);
  /// The node over other children, which are equal to its own.
  NodeId withChildren(NodeId id, std::vector<NodeId> children);

  /// Every binder is a fresh symbol. A free variable is what `bound` says, or else a symbol that `add` knows again.
  Term termOf(NodeId id, const std::map<VariableId, Term>& bound = {});
  /// Frees the terms that `termOf` keeps to be quick.
  void forgetTerms();

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  /// Children come before their parents.
  NodeId count() const { return static_cast<NodeId>(nodes_.size()); }
  const Facts& factsIn(std::uint32_t region) const { return regions_[region]; }
  /// The test of an `if` on sizes is left as it is, since the sides' requirements hold only while it can be read.
  bool isFixed(NodeId id) const;
  /// One form for sizes that the program's requirements make equal, where `Facts` finds it.
  const Size& simplified(const Size& size);

 private:
  struct Hash {
    std::size_t operator()(const Size& size) const { return size.hash(); }
    std::size_t operator()(const Operation& operation) const;
  };

  NodeId intern(Node node);
  NodeId addNode(const Term& term, Operation operation, std::vector<NodeId> children);
  NodeId addBinder(const Term& term, std::uint32_t region);
  NodeId addIf(const Term& term, std::uint32_t region);
  Term simplifiedHead(const Term& head);
  Type simplified(const Type& type);
  VariableId variableFor(const Term& binder, const Type& type);
  std::uint32_t regionWithin(std::uint32_t outer, const Condition& test);
  Term build(const Node& node, const std::map<VariableId, Term>& bound);

  std::deque<Node> nodes_;
  std::unordered_map<Application, NodeId, Application::Hash> ids_;
  std::unordered_set<Operation, Hash> operations_;
  std::unordered_map<Size, Size, Hash> sizes_;

  std::vector<Term> variables_;
  std::vector<std::pair<Type, Variables>> variablesByType_;
  /// The symbols of `variables_`, and those of the binders round what `add` is at.
  std::unordered_map<Symbol, VariableId> variableOf_;

  std::deque<Facts> regions_;
  /// For each region but the first: the one round it, and its test.
  std::vector<std::pair<std::uint32_t, Condition>> tests_;

  std::unordered_map<NodeId, Term> terms_;
  std::unordered_map<const void*, NodeId> nodeOfTerm_;
};

}  // namespace rise::saturation
