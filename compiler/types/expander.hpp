// Turns checked expressions into monomorphic terms by evaluating all that is not data: definitions and lambdas are
// applied, and each is typed afresh from its arguments. So sizes flow forward only, and where two of them meet, their
// equality is a requirement rather than an equation to solve.
#pragma once

#include <deque>
#include <unordered_set>

#include "types/requirement_set.hpp"
#include "types/size_reader.hpp"
#include "types/value.hpp"

namespace rise::expansion {

/// How many expressions and calls one expansion may evaluate.
inline constexpr int stepLimit = 1000000;

enum class Purpose {
  Program,
  Pattern,  ///< The sides of a rule, which stay as they are written
  Outline,  ///< A definition whose arguments may yet supply sizes: one that is not known becomes a new variable
};

/// What a definition has been found to give and to require, for parameters whose types hold variables.
struct Contract {
  std::vector<Type> parameters;
  Type result;
  std::vector<Requirement> requirements;
};
using Contracts = std::map<const checked::Function*, Contract>;

class Expander {
 public:
  /// Where only types are wanted, `contracts` lets a call of a definition go unexpanded.
  explicit Expander(Purpose purpose, const Contracts* contracts = nullptr) : purpose_(purpose), contracts_(contracts) {}

  // expander.cpp
  Frame& enter(const checked::Function& function, Context context);
  Value evaluate(const checked::Expression& expression, Frame& frame);
  /// The function, or its result where it has no parameters.
  Value valueOf(const checked::Function& function, Context context, const Span& span);
  Value apply(Value function, const Values& arguments, const Span& span);
  /// `like` gives the lanes of a splat and the parameters of a function; it may be no type.
  Term termOf(const Value& value, const Type& like, const Span& span);
  /// The term of a whole body, with every `let` that is still open around it.
  Term whole(const Value& value, const Type& like, const Span& span);
  /// A term from outside, which is left as it is.
  Value given(const Term& term);
  Term tidied(const Term& term) const;

  // expander_binders.cpp
  enum class Let {
    Written,   ///< It stays
    Argument,  ///< It stays where it shares something
    None,      ///< The value is repeated at each use, as a rule's sides spell it
  };
  void bind(const checked::Binders& binders, const Values& values, Let kind, Frame& frame, const Span& span);
  /// Binds each parameter to a new variable, and each size and type variable likewise.
  void bindVariables(const checked::Binders& binders, Frame& frame);
  /// The type with a new variable for each size.
  static Type withFreshSizes(const Type& skeleton);

  // expander_builtins.cpp
  Condition conditionFrom(const Value& value, const Span& span);

  /// What annotations and `require`s have asked for.
  RequirementSet& stated() { return stated_; }
  /// Those of the term too. Throws a diagnostic where no sizes can meet them.
  std::vector<Requirement> requirementsWith(const Term& term);
  /// The size variable of a parameter from `bindVariables` that is a `nat`, or has been used as one.
  std::optional<Symbol> sizeVariableOf(const Value& parameter) const;
  /// The variables that stand for literals whose type is a variable.
  const std::map<Symbol, Numeral>& openLiterals() const { return openLiterals_; }

 private:
  struct Pending {
    Symbol symbol;
    Term value;
  };
  /// A pattern, or a component of one, and its value.
  struct Bound {
    const checked::Pattern* pattern;
    Value value;
  };

  // expander.cpp
  void step(const Span& span);
  Value evaluateForm(const checked::Expression& expression, Frame& frame);
  Value evaluateLocal(const checked::Local& local, const Frame& frame, const Span& span);
  Value evaluateGlobal(const checked::Global& global, const Frame& frame, const Span& span);
  Value evaluateNumber(const checked::Expression& expression, const Frame& frame, const Span& span);
  Value evaluateCompound(checked::Compound compound, const checked::Expression& expression, Frame& frame);
  Value evaluateLogical(const checked::Expression& expression, Frame& frame);
  Value invoke(const Partial& function, const Values& arguments);
  Value applyTerm(const Term& function, const Value& argument, const Span& span);
  Term lambdaOf(const Value& function, std::span<const Type> parameters, const Type& like, const Span& span);
  static Term variableFor(const Opaque& function, std::span<const Type> parameters, const Span& span);
  Value choose(const Term& test, const std::function<Value()>& whenTrue, const std::function<Value()>& whenFalse,
               const Span& span);
  Value merge(const Term& test, const Value& whenTrue, const Value& whenFalse, const Span& span);
  std::optional<Condition> sizeTest(const Term& test);
  Facts facts();
  /// Wraps data in the `let`s that were opened since there were `count`. A function leaves them open.
  Value close(Value value, std::size_t count);

  // expander_binders.cpp
  /// A value that costs nothing to repeat.
  Value share(const Value& value, const std::string& name, Let kind);
  Value hold(const Value& value, const checked::Pattern& pattern, Let kind);
  static void flatten(const checked::Pattern& pattern, const Value& value, std::vector<Bound>& parts);
  void matchAnnotations(const checked::Binders& binders, std::vector<Bound>& parts, Frame& frame, const Span& span);
  std::optional<Term> resultByContract(const Closure& function, const Values& arguments, const Span& span);
  Type typeFrom(const checked::Annotation& annotation, Frame& frame);
  Value variableOf(const checked::Pattern& pattern, Frame& frame);
  Value constrain(const Value& value, const Type& type, const Span& span);

  // expander_builtins.cpp
  Size sizeFrom(const Value& value, const Span& span);
  void state(const Condition& condition, const Span& span, std::string reason);
  Value callSpecial(checked::Special special, const Values& arguments, const Span& span);
  Value callScalar(const checked::Builtin& builtin, const Values& arguments, const Span& span);
  Value callPrimitive(Primitive primitive, const Values& arguments, const Span& span);
  void noteSplit(const Size& length, const Type& rows);
  Term withEarlierLength(const Term& joined, const Span& span) const;
  bool keepsSizesIfDefined(const Term& function);
  Term iterate(Size count, const Value& function, Term state, const Span& span);
  void refuseCertainFailure(const Term& array, const Term& index, const Span& span);

  Purpose purpose_;
  const Contracts* contracts_;
  int steps_ = 0;
  std::deque<Frame> frames_;
  /// The `let`s that are open, outermost first.
  std::vector<Pending> pending_;
  std::unordered_set<Symbol> argumentLets_;
  std::unordered_set<Symbol> writtenLets_;
  std::unordered_set<const void*> given_;
  std::map<Symbol, Numeral> openLiterals_;
  SizeReader sizes_;
  RequirementSet stated_;
  /// The `if`s on sizes around the place that is being expanded.
  Condition guard_;
  /// What both say, as of so many changes to `stated_`.
  struct Guarded {
    Facts facts;
    std::size_t changes;
  };
  std::optional<Guarded> guarded_;
  struct SplitLength {
    Size original;
    Size joined;
    Condition guard;
  };
  /// Only those of long forms.
  std::vector<SplitLength> splits_;
  /// How many branches, and how many lambdas, are around it.
  int branches_ = 0;
  int lambdas_ = 0;
};

/// The first vector type in any of the values, or no type.
Type vectorAmong(std::span<const Value> values);
/// A tuple term where each component is a term.
Value tupleOf(Values components, const Span& span);

}  // namespace rise::expansion
