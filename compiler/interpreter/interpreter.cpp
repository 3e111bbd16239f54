#include "interpreter/interpreter.hpp"

#include <fmt/core.h>

#include "core/support.hpp"
#include "interpreter/evaluator.hpp"

namespace rise {
namespace {

using interpreter::Shape;
using interpreter::Value;

std::vector<std::int64_t> lengthsOf(const Leaf& leaf, const SizeValues& sizes) {
  return mapped(leaf.shape, [&](const Size& length) { return evaluate(length, sizes); });
}

/// A view of the tensor, which outlives it.
Value inputValue(const Tensor& tensor, std::size_t dimension = 0, std::int64_t position = 0) {
  if (dimension == tensor.shape.size()) return tensor.at(position);
  const auto length = tensor.shape[dimension];
  return interpreter::view(length, 0, [&tensor, dimension, first = position * length](std::int64_t index) {
    return inputValue(tensor, dimension + 1, first + index);
  });
}

std::map<Symbol, Value> inputValues(const Program& program, const SizeValues& sizes, std::span<const Tensor> inputs) {
  std::map<Symbol, Value> values;
  for (const Parameter& parameter : program.parameters) {
    if (!parameter.type) continue;
    const Leaf leaf = leavesOf(parameter.type).front();
    const auto at = values.size();
    if (at >= inputs.size() || inputs[at].type != leaf.type || inputs[at].shape != lengthsOf(leaf, sizes)) {
      userError(parameter.span,
                fmt::format("`{}` needs an input of type {}", parameter.symbol.name(), toString(parameter.type)));
    }
    values.emplace(parameter.symbol, inputValue(inputs[at]));
  }
  return values;
}

/// Copies the scalars of one leaf out of a value.
class ResultWriter {
 public:
  ResultWriter(Tensor& tensor, const Span& span) : tensor_(tensor), span_(span) {}

  void write(const Value& value, const Shape& shape, std::span<const std::size_t> path) {
    if (shape.isSequence()) {
      for (std::int64_t index = 0; index < shape.length; ++index) write(value[index], shape.element(), path);
    } else if (shape.kind == TypeKind::Tuple) {
      write(value.component(path[0]), shape.children[path[0]], path.subspan(1));
    } else if (const auto& scalar = value.scalar()) {
      tensor_.set(written_++, *scalar);
    } else {
      userError(span_, fmt::format("element {} of a result is undefined", written_),
                {"what depends on `padEmpty`'s padding, or on a `peek` outside its array, must be cut off"});
    }
  }

 private:
  Tensor& tensor_;
  const Span& span_;
  std::size_t written_ = 0;
};

/// For each leaf, the component to take at each tuple on the way down to it.
std::vector<std::vector<std::size_t>> leafPaths(const Shape& shape) {
  if (shape.isSequence()) return leafPaths(shape.element());
  if (shape.kind != TypeKind::Tuple) return {{}};
  std::vector<std::vector<std::size_t>> paths;
  for (std::size_t component = 0; component < shape.children.size(); ++component) {
    for (auto& path : leafPaths(shape.children[component])) {
      path.insert(path.begin(), component);
      paths.push_back(std::move(path));
    }
  }
  return paths;
}

}  // namespace

std::vector<Tensor> interpret(const Program& program, const SizeValues& sizes, std::span<const Tensor> inputs,
                              FloatMode floatMode, const ForeignLinker& link) {
  checkRequirements(program.requirements, sizes);
  const Term& body = program.body;
  auto results =
      mapped(leavesOf(body.type()), [&](const Leaf& leaf) { return Tensor::zeros(leaf.type, lengthsOf(leaf, sizes)); });
  interpreter::Machine machine{sizes, floatMode};
  for (const ForeignPointer& function : foreignFunctionsOf(body)) {
    if (!link) userError(function->span, "a foreign function cannot be interpreted here");
    machine.foreignCalls[function] = link(function);
  }
  const Value value = interpreter::valueOf(body, inputValues(program, sizes, inputs), machine);
  const Shape shape(body.type(), sizes);
  const auto paths = leafPaths(shape);
  for (std::size_t leaf = 0; leaf < results.size(); ++leaf) {
    if (results[leaf].count() > 0) ResultWriter(results[leaf], body.span()).write(value, shape, paths[leaf]);
  }
  return results;
}

}  // namespace rise
