#include "types/builtins.hpp"

#include <ranges>

#include "core/support.hpp"
#include "types/signature.hpp"

namespace rise {
namespace {

using checked::Expression;
using checked::Special;

using Meaning = std::variant<checked::Builtin, Numeral, AddressSpace>;

const std::map<std::string, Meaning>& meanings() {
  static const auto table = [] {
    std::map<std::string, Meaning> result = {{"fst", Special::First},
                                             {"snd", Special::Second},
                                             {"require", Special::Require},
                                             {"nat", Special::Nat},
                                             {"inf", Numeral{"inf", {}}},
                                             {"nan", Numeral{"nan", {}}},
                                             {"pi", Numeral{"3.141592653589793", {}}}};
    for (const PrimitiveInfo& info : primitives()) result.emplace(info.name, info.primitive);
    for (const ScalarType type : scalarTypes) result.emplace(nameOf(type), type);
    for (const auto space : {AddressSpace::Global, AddressSpace::Local, AddressSpace::Private}) {
      result.emplace(nameOf(space), space);
    }
    return result;
  }();
  return table;
}

/// A scalar where `like` is one, and a vector where it is a vector.
ShapePointer inFormOf(const ShapePointer& like, ScalarType type, const Unifier& unifier) {
  return makeShape(ShapeKind::Lanes, {like->children[0], unifier.choice(only(type))});
}

ShapePointer shapeOf(ScalarType cast, const Span& /*span*/, Unifier& unifier) {
  const ShapePointer operand = unifier.lanes(anyForm, optionsOf(Operands::Any));
  operand->children[1]->prefersWide = widensLiterals(cast);
  return curried({operand}, inFormOf(operand, cast, unifier));
}

ShapePointer shapeOf(Special special, const Span& /*span*/, Unifier& unifier) {
  const ShapePointer first = unifier.unknown();
  const ShapePointer second = unifier.unknown();
  switch (special) {
    case Special::Require: return curried({unifier.scalar(ScalarType::Bool), first}, first);
    case Special::Nat: return curried({unifier.scalar(ScalarType::I64)}, unifier.scalar(ScalarType::I64));
    default: return curried({makeShape(ShapeKind::Tuple, {first, second})}, special == Special::First ? first : second);
  }
}

ShapePointer shapeOf(Primitive primitive, const Span& span, Unifier& unifier) {
  const Signature& signature = signatureOf(primitive);
  const auto related = [&](Relation::Kind kind) {
    const Relation relation{kind, unifier.unknown(), unifier.unknown(), span};
    unifier.relate(relation);
    return relation;
  };
  if (primitive == Primitive::Unzip) {
    const Relation columns = related(Relation::Kind::Columns);
    return curried({makeShape(ShapeKind::Array, {columns.from})}, columns.to);
  }
  if (primitive == Primitive::MapLanes) {
    const Relation input = related(Relation::Kind::Vectors);
    const Relation output = related(Relation::Kind::Vectors);
    return curried({curried({input.from}, output.from), input.to}, output.to);
  }
  if (infoOf(primitive).level == Level::Scalar) {
    const ShapePointer operand = unifier.lanes(anyForm, optionsOf(infoOf(primitive).operands));
    const bool tests = signature.result.is(TypeKind::Scalar);
    return curried(std::vector(signature.parameters.size(), operand),
                   tests ? inFormOf(operand, signature.result.scalar(), unifier) : operand);
  }

  std::map<Symbol, ShapePointer> variables;
  if (signature.index) {
    variables[signature.index] = unifier.lanes(scalarForm, optionsOf(Operands::Integer));
    variables[signature.index]->children[1]->prefersWide = true;
  }
  std::vector leading(signature.sizes.size(), unifier.scalar(ScalarType::I64));
  if (signature.takesSpace) leading.insert(leading.begin(), makeShape(ShapeKind::Space));
  return curried(leading, unifier.shapeOf(signature.type, variables));
}

}  // namespace

ShapePointer curried(const std::vector<ShapePointer>& parameters, ShapePointer result) {
  for (const auto& parameter : std::views::reverse(parameters)) {
    result = makeShape(ShapeKind::Function, {parameter, result});
  }
  return result;
}

Expression builtinExpression(const checked::Builtin& builtin, const Span& span, Unifier& unifier) {
  return {builtin, span, std::visit([&](auto which) { return shapeOf(which, span, unifier); }, builtin)};
}

Expression numberExpression(const Numeral& numeral, const Span& span, Unifier& unifier) {
  const Options natural = optionsOf(numeral.isInteger() ? Operands::Number : Operands::Float);
  return {numeral, span, unifier.lanes(anyForm, numeral.suffix ? only(*numeral.suffix) : natural)};
}

std::optional<Expression> builtinNamed(const std::string& name, const Span& span, checked::Origin origin,
                                       Unifier& unifier) {
  if (origin == checked::Origin::Library && (name == "lowest" || name == "highest")) {
    return Expression{name == "lowest" ? checked::Extreme::Lowest : checked::Extreme::Highest, span,
                      unifier.lanes(anyForm, optionsOf(Operands::Any))};
  }
  const auto found = meanings().find(name);
  if (found == meanings().end()) return std::nullopt;
  return std::visit(Overloaded{[&](const checked::Builtin& it) { return builtinExpression(it, span, unifier); },
                               [&](const Numeral& it) { return numberExpression(it, span, unifier); },
                               [&](AddressSpace it) { return Expression{it, span, makeShape(ShapeKind::Space)}; }},
                    found->second);
}

std::vector<std::string> builtinNames() {
  auto names = mapped(meanings(), [](const auto& entry) { return entry.first; });
  std::erase_if(names, [](const std::string& name) { return std::isalpha(name[0]) == 0; });
  return names;
}

}  // namespace rise
