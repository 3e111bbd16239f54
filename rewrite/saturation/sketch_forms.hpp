// The sketches that stand for one kind of node each.
#pragma once

#include "rewrite/saturation/sketch.hpp"
#include "syntax/literal.hpp"

namespace rise::saturation::form {

/// A size, or a hole for one.
using SizeSketch = std::optional<Size>;

SketchPointer hole();
SketchPointer contains(SketchPointer part);
SketchPointer either(SketchPointer first, SketchPointer second);

/// A node of this kind. Without parts, over any children.
SketchPointer node(TermKind kind, std::vector<SketchPointer> parts = {});
SketchPointer call(Primitive primitive, std::optional<AddressSpace> space, std::vector<SizeSketch> sizes,
                   std::vector<SketchPointer> arguments);
SketchPointer foreignCall(ForeignPointer function, std::vector<SketchPointer> arguments);
SketchPointer cast(ScalarType type, SketchPointer operand);
SketchPointer component(int position, SketchPointer tuple);
/// That number, in any type that holds it.
SketchPointer number(Numeral numeral);
SketchPointer truth(bool value);
SketchPointer size(Size value);
/// Any variable, or any component of one.
SketchPointer variable();
/// The variable of this name that is bound outside the search, such as an input.
SketchPointer outerVariable(std::string name);

/// The type is written with `_` for any size or type, and `sizeOf` reads its sizes.
SketchPointer typed(SketchPointer term, const ast::Node& type,
                    const std::function<SizeSketch(const ast::Node&)>& sizeOf);

}  // namespace rise::saturation::form
