#include "rewrite/saturation/sketch_forms.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/strategy_check.hpp"

namespace rise::saturation::form {
namespace {

using Kind = Sketch::Kind;
using TypeTest = std::function<bool(const Type&, Store&)>;

SketchPointer make(Kind kind, std::vector<SketchPointer> parts, std::function<bool(const Node&, Store&)> accepts = {}) {
  return std::make_shared<const Sketch>(Sketch{kind, std::move(parts), std::move(accepts)});
}

bool fits(const SizeSketch& sketch, const Size& size, Store& store) {
  return !sketch || store.simplified(*sketch) == store.simplified(size);
}

TypeTest readType(const ast::Node& node, const std::function<SizeSketch(const ast::Node&)>& sizeOf) {
  const auto& parts = node.children;
  const auto sequence = [&](TypeKind kind, const ast::Node& length, const ast::Node& element) -> TypeTest {
    return [kind, size = sizeOf(length), test = readType(element, sizeOf)](const Type& type, Store& store) {
      return type.is(kind) && fits(size, type.length(), store) && test(type.element(), store);
    };
  };
  if (node.isName("_")) return [](const Type& type, Store&) { return isData(type); };
  if (const auto scalar = node.kind == ast::Kind::Name ? scalarTypeNamed(node.text) : std::nullopt) {
    return [wanted = Type(*scalar)](const Type& type, Store&) { return type == wanted; };
  }
  if (node.isBinary(".")) return sequence(TypeKind::Array, parts[0], parts[1]);
  if (node.kind == ast::Kind::Index && parts.size() == 3 && parts[0].isName("vec")) {
    return sequence(TypeKind::Vector, parts[2], parts[1]);
  }
  if (node.kind != ast::Kind::Tuple) expected("a type of data, with `_` for any size or type", node);
  const auto tests = mapped(parts, [&](const ast::Node& part) { return readType(part, sizeOf); });
  return [tests](const Type& type, Store& store) {
    const auto passes = [&](const TypeTest& test, const Type& part) { return test(part, store); };
    return type.is(TypeKind::Tuple) && std::ranges::equal(tests, type.children(), passes);
  };
}

}  // namespace

SketchPointer hole() { return make(Kind::Hole, {}); }

SketchPointer contains(SketchPointer part) { return make(Kind::Contains, {std::move(part)}); }

SketchPointer either(SketchPointer first, SketchPointer second) {
  return make(Kind::Either, {std::move(first), std::move(second)});
}

SketchPointer node(TermKind kind, std::vector<SketchPointer> parts) {
  return make(Kind::Form, std::move(parts), [kind](const Node& node, Store&) { return node.is(kind); });
}

SketchPointer call(Primitive primitive, std::optional<AddressSpace> space, std::vector<SizeSketch> sizes,
                   std::vector<SketchPointer> arguments) {
  return make(Kind::Form, std::move(arguments), [=, sizes = std::move(sizes)](const Node& node, Store& store) {
    const auto agree = [&](const SizeSketch& sketch, const Size& size) { return fits(sketch, size, store); };
    return node.primitive() == primitive && (!space || space == node.head.space()) &&
           std::ranges::equal(sizes, node.head.sizes(), agree);
  });
}

SketchPointer foreignCall(ForeignPointer function, std::vector<SketchPointer> arguments) {
  return make(Kind::Form, std::move(arguments), [function = std::move(function)](const Node& node, Store&) {
    return node.primitive() == Primitive::Foreign && isSame(node.head.foreign(), function);
  });
}

SketchPointer cast(ScalarType type, SketchPointer operand) {
  return make(Kind::Form, {std::move(operand)}, [type](const Node& node, Store&) {
    return node.primitive() == Primitive::Cast && leavesOf(node.type).front().type == type;
  });
}

SketchPointer component(int position, SketchPointer tuple) {
  return make(Kind::Form, {std::move(tuple)}, [position](const Node& node, Store&) {
    return node.is(TermKind::Project) && node.operation->component == position;
  });
}

SketchPointer number(Numeral numeral) {
  return make(Kind::Form, {}, [numeral = std::move(numeral)](const Node& node, Store&) {
    return node.is(TermKind::Literal) && numeral.suffix.value_or(node.type.scalar()) == node.type.scalar() &&
           numeral.as(node.type.scalar()) == node.head.value();
  });
}

SketchPointer truth(bool value) {
  return make(Kind::Form, {}, [value](const Node& node, Store&) {
    return node.is(TermKind::Literal) && node.head.value() == Scalar::ofBool(value);
  });
}

SketchPointer size(Size value) {
  if (const auto constant = value.constant()) return number({std::to_string(*constant), {}});
  return make(Kind::Form, {}, [value = std::move(value)](const Node& node, Store& store) {
    return node.is(TermKind::SizeValue) && fits(value, node.head.size(), store);
  });
}

SketchPointer variable() {
  return make(Kind::Form, {}, [](const Node& node, Store& store) {
    const Node* whole = &node;
    while (whole->is(TermKind::Project)) whole = &store[whole->children[0]];
    return whole->is(TermKind::Variable);
  });
}

SketchPointer outerVariable(std::string name) {
  return make(Kind::Form, {}, [name = std::move(name)](const Node& node, Store&) {
    return node.is(TermKind::Variable) && node.head && node.head.symbol().name() == name;
  });
}

SketchPointer typed(SketchPointer term, const ast::Node& type,
                    const std::function<SizeSketch(const ast::Node&)>& sizeOf) {
  return make(Kind::Typed, {std::move(term)},
              [test = readType(type, sizeOf)](const Node& node, Store& store) { return test(node.type, store); });
}

}  // namespace rise::saturation::form
