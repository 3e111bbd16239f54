// Writes a random expression of a wanted type, as source text. It knows the values that the sizes will have, so every
// requirement and index check holds. Floats are small whole numbers, so their sums are exact in any order.
#pragma once

#include <bitset>

#include "core/random.hpp"
#include "core/type.hpp"

namespace rise::checking {

struct Expression {
  std::string text;
  Type type;
};

/// Where an expression stands.
struct Scope {
  std::vector<Expression> variables;
  int depth = 0;
  /// Roughly how many scalars it may compute.
  std::int64_t budget = 0;

  bool onHost = true;
  /// It goes straight to the result of its kernel, so it may be spread over more work-groups.
  bool isWritten = true;
  bool inWorkGroup = false;
  bool isSequential = false;
  /// The dimensions that maps round it have taken.
  std::bitset<3> groups;
  std::bitset<3> items;

  Scope deeper() const;
  /// For what is read, not written.
  Scope operand() const;
  Scope sequential() const;
  Scope shallow() const;
};

using Text = std::optional<std::string>;

/// `pattern` with each `$` replaced by the next part. A braced list fixes the order in which they are generated.
std::string fill(std::string_view pattern, std::initializer_list<std::string> parts);

class Generator;

/// What a generator does beyond the high-level forms.
struct Taste {
  /// Is asked first for each expression, and may give nothing.
  std::function<Text(Generator&, const Type&, const Scope&)> ownForm;
  /// One length in this many is a constant.
  std::int64_t constantLengthOdds = 3;
  /// Whether `ownForm` may write races.
  bool isReckless = false;
};

class Generator {
 public:
  Generator(Random& random, SizeValues sizes, Taste taste = {})
      : random(random), sizes_(std::move(sizes)), taste_(std::move(taste)) {}

  std::string produce(const Type& type, const Scope& scope);
  /// A function whose body sees its parameters, and runs `times` times.
  std::string function(const std::vector<Type>& parameters, const Type& result, Scope scope, const Size& times);
  /// The same with a body that the caller writes from the parameters' names.
  using Body = std::function<std::string(const std::vector<std::string>&, const Scope&)>;
  std::string function(const std::vector<Type>& parameters, Scope scope, const Size& times, const Body& body);
  std::string let(const Expression& bound, const Scope& scope,
                  const std::function<std::string(const std::string&, const Scope&)>& body);
  /// A value of this type made from the given one.
  std::string adapted(const Expression& from, const Type& type, const Scope& scope);
  /// A value of this type that depends on each of the named ones.
  std::string mixed(const std::vector<std::string>& names, const std::vector<Type>& types, const Type& type,
                    const Scope& scope);
  /// A new or an earlier parameter of the entry; nothing where the type holds a tuple.
  Text input(const Type& type);
  std::string literal(ScalarType type);
  std::string operation(ScalarType type, const std::string& left, const std::string& right);
  /// An index that lies within a length that is not 0.
  std::string index(const Size& length, const Scope& scope);
  /// Always, three times in four, or every other time.
  enum class Commutes { Always, Mostly, Often };
  std::string associativeOperator(const Type& type, Commutes commutes);

  ScalarType someScalar();
  ScalarType someInteger();
  /// A length, and an element type, of which one for each scalar of `beside` fits the budget.
  Size someLength(const Type& beside, const Scope& scope);
  Type someType(const Type& beside, const Scope& scope);
  std::int64_t valueOf(const Size& size) const { return evaluate(size, sizes_); }
  std::int64_t countOf(const Type& type) const;

  /// Whether to break a rule of the low-level primitives here.
  bool dares() { return taste_.isReckless && random.oneIn(2); }

  const std::vector<Expression>& inputs() const { return inputs_; }
  /// Every expression produced, inner ones first.
  const std::vector<Expression>& produced() const { return produced_; }

  Random& random;

 private:
  std::string leaf(const Type& type, const Scope& scope);
  std::string fitted(const Expression& array, const Size& length, const Scope& scope);
  std::string bind(const Type& type, Scope& scope);

  SizeValues sizes_;
  Taste taste_;
  std::vector<Expression> inputs_;
  std::vector<Expression> produced_;
  int names_ = 0;
};

/// One random way to make the type, or nothing where the way that came up does not fit.
Text anyForm(Generator& make, const Type& type, const Scope& scope);
Text scalarForm(Generator& make, const Type& type, const Scope& scope);
Text arrayForm(Generator& make, const Type& type, const Scope& scope);

/// `count` indices that lie within a length that is not 0.
std::string indices(Generator& make, const Size& count, const Size& length, const Scope& scope);
/// Casts, and keeps a float small.
std::string cast(const std::string& value, ScalarType type);

}  // namespace rise::checking
