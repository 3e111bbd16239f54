// Rewrites small programs over one set of parameters, and checks the result against the interpreted source.
#pragma once

#include <array>
#include <string>

#include "rewrite/rewrite.hpp"
#include "types/module.hpp"

namespace rise::test {

/// `body` may use `xs: n.i32`, `ys: n.i32`, `a: n.m.i32`, `b: k.m.i32` and `c: n.m.k.i32`; the function `f`;
/// `last` and `affine`, which are associative but do not commute; and the stencils that rewriting.cpp defines.
Module moduleWith(const std::string& body, const std::string& declarations = {});

struct Rewritten {
  Program source;
  Program result;
  /// The rule of each step, without its arguments.
  std::vector<std::string> steps;
};
Rewritten rewrite(const std::string& body, const std::string& strategy, const std::string& declarations = {},
                  const Target& target = {});

/// `n`, `m` and `k`.
using Shape = std::array<std::int64_t, 3>;
inline const std::vector<Shape> awkwardShapes = {{0, 0, 0}, {0, 5, 2},  {3, 0, 2},  {4, 3, 0}, {1, 1, 1},
                                                 {7, 5, 3}, {12, 6, 4}, {14, 7, 1}, {9, 4, 5}};

/// The result, printed and read back, accepts the sizes that the source accepts and gives the same values there.
void checkSameMeaning(const Rewritten& rewritten, const std::vector<Shape>& shapes = awkwardShapes);
/// The same where the strategy knows the sizes. It checks nothing where the source does not accept them.
void checkSpecialised(const std::string& body, const std::string& strategy, const Target& target, const Shape& shape);
/// The result is `body`, however the two are spelled.
void checkBecomes(const Rewritten& rewritten, const std::string& body);

/// The rendered error of a strategy that must fail.
std::string failureOf(const std::string& body, const std::string& strategy, const std::string& declarations = {},
                      const Target& target = {});

}  // namespace rise::test
