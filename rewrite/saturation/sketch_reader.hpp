// Reads the source of a sketch: an expression that may hold `_`, `contains`, `||`, types and other sketches.
#pragma once

#include "rewrite/saturation/sketch.hpp"
#include "types/module.hpp"

namespace rise::saturation {

/// Whether the name is that of a sketch of the module or of the library, or is `contains`.
bool namesSketch(const std::string& name, const Module& module);

/// The sketch may name these sizes, and the free variables and foreign functions of the term that it is for.
/// Throws a diagnostic for an unknown name, wrong arguments, and a sketch that uses itself.
SketchPointer readSketch(const ast::Node& source, const Module& module, const std::map<std::string, Size>& sizes,
                         const Term& term);

}  // namespace rise::saturation
