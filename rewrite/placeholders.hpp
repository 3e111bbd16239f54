// Variables that stand for matched terms while a rule builds its result, so that neither the result's checks nor its
// normal form walk the matched data: a step in a long pipeline costs what it changes.
#pragma once

#include "rewrite/normal_form.hpp"

namespace rise {

class Placeholders {
 public:
  /// What becomes of data that the result uses more than once, or in a `fun`.
  enum class Copies {
    One,      ///< It gets a `let` round the result
    EachUse,  ///< It is repeated, since it must not be computed anywhere else
  };

  /// A new variable that stands for `value`, which is in normal form.
  Term add(const std::string& name, const Term& value, Copies copies = Copies::One);
  /// The normal form of the term with the values in place of their variables.
  Term fill(const Term& term, const KeptNames& kept) const;

 private:
  struct Entry {
    Symbol variable;
    Term value;
    Copies copies;
  };

  /// The function `graft`, if any, goes in without being walked, as when one more stage is fused with a long chain.
  /// No term where the term does more than call it once, on a parameter.
  Term fillRound(Term term, const KeptNames& kept, const Entry* graft) const;

  std::vector<Entry> entries_;
};

}  // namespace rise
