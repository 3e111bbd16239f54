// Rewrites small programs over one set of parameters, and checks the result against the interpreted source.
#pragma once

#include <string>

#include "rewrite/rewrite.hpp"
#include "types/module.hpp"

namespace rise::test {

/// `body` may use `xs: n.i32`, `ys: n.i32`, `a: n.m.i32`, `b: k.m.i32` and `c: n.m.k.i32`; the function `f`; and
/// `last`, an operator that is associative but does not commute.
Module moduleWith(const std::string& body, const std::string& declarations = {});

struct Rewritten {
  Program source;
  Program result;
  /// The rule of each step, without its arguments.
  std::vector<std::string> steps;
};
Rewritten rewrite(const std::string& body, const std::string& strategy, const std::string& declarations = {},
                  const Target& target = {});

/// The result, printed and read back, accepts the sizes that the source accepts and gives the same values there.
void checkSameMeaning(const Rewritten& rewritten);
/// The result is `body`, however the two are spelled.
void checkBecomes(const Rewritten& rewritten, const std::string& body);

/// The rendered error of a strategy that must fail.
std::string failureOf(const std::string& body, const std::string& strategy, const std::string& declarations = {},
                      const Target& target = {});

}  // namespace rise::test
