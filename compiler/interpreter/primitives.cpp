#include "interpreter/primitives.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/program.hpp"
#include "core/support.hpp"
#include "interpreter/folds.hpp"

namespace rise::interpreter {
namespace {

using enum Primitive;
using Arguments = std::span<const Value>;
using Position = std::int64_t;

/// A view of the one array `xs`; `element` takes that array and an index.
template <class Element>
Value viewOf(const Value& xs, Position length, Element element) {
  return view(length, xs.indirection(), [xs, element](Position i) { return element(xs, i); });
}

Value slice(const Value& xs, Position begin, Position length) {
  return viewOf(xs, length, [begin](const Value& source, Position i) { return source[begin + i]; });
}

Value padded(const Value& xs, Position count, Position left, const Value& padding, Position length) {
  return view(length, xs.indirection() + padding.indirection(),
              [=](Position i) { return i >= left && i - left < count ? xs[i - left] : padding; });
}

Value transposed(const Value& xs, Position rows, Position columns) {
  return viewOf(xs, columns, [rows](const Value& source, Position column) {
    return viewOf(source, rows, [column](const Value& matrix, Position row) { return matrix[row][column]; });
  });
}

/// An array of tuples as the tuple `shape` of arrays or vectors, or of further such tuples.
Value unzipped(const Value& xs, const Shape& shape, Position length) {
  if (shape.kind != TypeKind::Tuple) return xs;
  Values parts;
  for (const Shape& part : shape.children) {
    const auto column = [at = parts.size()](const Value& source, Position i) { return source[i].component(at); };
    parts.push_back(unzipped(viewOf(xs, length, column), part, length));
  }
  return Value::tuple(spanOf(parts));
}

/// One lane of a vector, or of each vector in a tuple.
Value laneOf(const Value& vectors, const Shape& shape, Position lane) {
  if (shape.kind != TypeKind::Tuple) return vectors[lane];
  Values parts;
  for (const Shape& part : shape.children) parts.push_back(laneOf(vectors.component(parts.size()), part, lane));
  return Value::tuple(spanOf(parts));
}

bool isWithin(const Scalar& index, Position length) { return index.integer() >= 0 && index.integer() < length; }

/// One use of a primitive, with its sizes and the shapes of its arguments.
class Builtin : public Function {
 public:
  Builtin(const Term& term, Machine& machine)
      : Function(term.arity()),
        primitive_(term.primitive()),
        level_(infoOf(primitive_).level),
        foreign_(term.foreign() ? machine.foreignCalls.at(term.foreign()) : nullptr),
        span_(term.span()),
        sizes_(mapped(term.sizes(), [&](const Size& size) { return evaluate(size, machine.sizes); })),
        floatMode_(machine.floatMode),
        memory_(machine.memory) {
    Type type = term.type();
    for (; shapes_.size() < arity; type = Type(type.result())) shapes_.emplace_back(type.parameter(), machine.sizes);
    shapes_.emplace_back(type, machine.sizes);
  }

  Value invoke(Arguments arguments) const override {
    if (level_ == Level::Scalar) return result().isSequence() ? onVectors(arguments) : onScalars(arguments);
    // Types have been checked and rewrites keep what was checked, so only a faulty rewrite gets this far.
    if (!isRequirementMet()) {
      compilerFault(fmt::format("{} on a length of {} breaks its requirement, {}", infoOf(primitive_).name,
                                data().length, infoOf(primitive_).requirement));
    }
    return memory_.settled(onArrays(arguments), result());
  }

 private:
  const Shape& result() const { return shapes_[arity]; }
  /// Of the last argument.
  const Shape& data() const { return shapes_[arity - 1]; }

  Value onScalars(Arguments arguments) const {
    boost::container::small_vector<Scalar, 3> operands;
    for (const Value& argument : arguments) {
      const auto& scalar = argument.scalar();
      if (!scalar) return {};
      operands.push_back(*scalar);
    }
    if (foreign_) return foreign_({operands.data(), operands.size()});
    const Shape& lane = result().isSequence() ? result().element() : result();
    return compute(primitive_, {operands.data(), operands.size()}, lane.scalar);
  }

  Value onVectors(Arguments arguments) const {
    return memory_.store(result(), [&](Position lane) {
      Values operands;
      for (const Value& argument : arguments) operands.push_back(argument[lane]);
      return onScalars(spanOf(operands));
    });
  }

  bool isRequirementMet() const {
    const Position n = data().length;
    switch (primitive_) {
      case Split:
      case AsVector: return sizes_[0] >= 1 && n % sizes_[0] == 0;
      case Slide: return sizes_[0] >= 0 && sizes_[1] >= 1 && n >= sizes_[0] && (n - sizes_[0]) % sizes_[1] == 0;
      case Take:
      case Drop: return sizes_[0] >= 0 && sizes_[0] <= n;
      case PadClamp:
      case Reduce1: return n >= 1;
      case CircularBuffer:
      case RotateValues: return sizes_[0] >= 1 && n >= sizes_[0];
      case Zip: return shapes_[0].length == n;
      default: return std::ranges::all_of(sizes_, [](Position size) { return size >= 0; });
    }
  }

  Value onArrays(Arguments a) const {
    const Value& xs = a.back();
    const Position n = data().length;
    const Position length = result().length;
    switch (primitive_) {
      case Split:
      case AsVector: return windows(xs, length, sizes_[0], sizes_[0]);
      case Slide: return windows(xs, length, sizes_[0], sizes_[1]);
      case Join:
      case AsScalar:
        return viewOf(xs, length,
                      [m = data().element().length](const Value& rows, Position i) { return rows[i / m][i % m]; });
      case Transpose: return transposed(xs, n, length);
      case Reverse: return viewOf(xs, n, [n](const Value& source, Position i) { return source[n - 1 - i]; });
      case Take: return slice(xs, 0, length);
      case Drop: return slice(xs, sizes_[0], length);
      case PadClamp:
        return viewOf(xs, length, [n, left = sizes_[0]](const Value& source, Position i) {
          return source[std::clamp<Position>(i - left, 0, n - 1)];
        });
      case PadCst: return padded(xs, n, sizes_[0], a[0], length);
      case PadEmpty: return padded(xs, n, 0, Value(), length);
      case Zip:
        return view(n, a[0].indirection() + xs.indirection(),
                    [first = a[0], xs](Position i) { return Value::tuple(std::array{first[i], xs[i]}); });
      case Unzip: return unzipped(xs, result(), n);
      case Concat:
        return view(length, a[0].indirection() + xs.indirection(),
                    [first = a[0], xs, m = length - n](Position i) { return i < m ? first[i] : xs[i - m]; });
      case VectorFromScalar: return repeated(xs, length);

      case Index: return checkedElement(a[0], shapes_[0].length, a[1]);
      case Peek: {
        const auto& index = a[1].scalar();
        return index && isWithin(*index, shapes_[0].length) ? a[0][index->integer()] : Value();
      }
      case Gather: return memory_.store(result(), [&](Position i) { return checkedElement(xs, n, a[0][i]); });
      case Scatter: return scattered(a[0], a[1], xs);
      case Generate:
        return memory_.store(result(), [&](Position i) { return xs(Scalar::ofInteger(ScalarType::I64, i)); });

      case Map:
      case MapSeq:
      case MapSeqUnroll:
      case MapPar:
      case MapGlobal:
      case MapWorkGroup:
      case MapLocal:
      case MapStream:
      case IterateStream: return memory_.store(result(), [&](Position i) { return a[0](xs[i]); });
      case MapLanes: return onLanes(a[0], xs);
      case CircularBuffer:
      case RotateValues: {
        Shape loaded = result().element();
        loaded.length = n;
        return windows(memory_.store(loaded, [&](Position i) { return a[0](xs[i]); }), length, sizes_[0], 1);
      }

      case Reduce: return reduced(a[0], a[1], xs, 0, n, freeGrouping());
      case Reduce1: return reduced(a[0], xs[0], xs, 1, n, freeGrouping());
      case ReduceSeq:
      case ReduceSeqUnroll: return reduced(a[0], a[1], xs, 0, n, Grouping::LeftToRight);
      case Scan: return scanned(a[0], a[1], xs, result(), freeGrouping(), memory_);
      case ScanSeq: return scanned(a[0], a[1], xs, result(), Grouping::LeftToRight, memory_);
      case ReduceByIndex: return updated(a[0], repeated(a[1], length), xs);
      case UpdateByIndex: return updated(a[0], a[1], xs);
      case ScanTiles: {
        Value carry = a[2];
        Value loaded;
        return memory_.store(result(), [&](Position i) {
          if (i > 0) carry = a[1](carry, loaded.component(0));
          loaded = a[0](xs[i]);
          return a[3](carry, loaded.component(1));
        });
      }
      case Iterate: {
        checkLoopLength(sizes_[0]);
        Value state = xs;
        for (Position step = 0; step < sizes_[0]; ++step) state = a[0](state);
        return state;
      }

      case WithLocalSize:
      case ToGlobal:
      case ToLocal:
      case ToPrivate: return xs;
      default: compilerFault(fmt::format("the interpreter has no meaning for {}", infoOf(primitive_).name));
    }
  }

  /// For an associative operator.
  Grouping freeGrouping() const {
    return result().hasFloats && floatMode_ != FloatMode::Strict ? Grouping::Balanced : Grouping::LeftToRight;
  }

  Position checked(const Scalar& index, Position length) const {
    if (!isWithin(index, length)) indexError(span_, toString(index), std::to_string(length));
    return index.integer();
  }

  Value checkedElement(const Value& xs, Position length, const Value& index) const {
    const auto& scalar = index.scalar();
    return scalar && xs.isDefined() ? xs[checked(*scalar, length)] : Value();
  }

  Value onLanes(const Value& f, const Value& vectors) const {
    const Shape* first = &data();
    while (first->kind == TypeKind::Tuple) first = first->children.data();
    std::vector<Value> lanes(first->length);
    for (Position lane = 0; lane < first->length; ++lane) lanes[lane] = f(laneOf(vectors, data(), lane));
    const auto element = [lanes = std::move(lanes)](Position lane) { return lanes[lane]; };
    return unzipped(view(first->length, 0, element), result(), first->length);
  }

  // Here and in `updated`, an undefined index could be any, so it leaves no element defined.
  Value scattered(const Value& indices, const Value& values, const Value& xs) const {
    checkLoopLength(shapes_[0].length);
    std::map<Position, Position> lastWriter;
    for (Position i = 0; i < shapes_[0].length; ++i) {
      const auto index = indices[i].scalar();
      if (!index || !xs.isDefined()) return {};
      lastWriter[checked(*index, data().length)] = i;
    }
    return memory_.store(result(), [&](Position i) {
      const auto writer = lastWriter.find(i);
      return writer == lastWriter.end() ? xs[i] : values[writer->second];
    });
  }

  Value updated(const Value& op, const Value& bins, const Value& pairs) const {
    checkLoopLength(data().length);
    std::map<Position, std::vector<Position>> members;
    for (Position i = 0; i < data().length; ++i) {
      const auto index = pairs[i].component(0).scalar();
      if (!index) return {};
      if (isWithin(*index, result().length)) members[index->integer()].push_back(i);
    }
    return memory_.store(result(), [&](Position bin) {
      const auto found = members.find(bin);
      if (found == members.end()) return bins[bin];
      const auto count = std::ssize(found->second);
      const Value values = view(count, 0, [&](Position i) { return pairs[found->second[i]].component(1); });
      return reduced(op, bins[bin], values, 0, count, freeGrouping());
    });
  }

  Primitive primitive_;
  Level level_;
  ForeignCall foreign_;
  Span span_;
  std::vector<Position> sizes_;
  /// Of each argument, then of the result.
  std::vector<Shape> shapes_;
  FloatMode floatMode_;
  Memory& memory_;
};

}  // namespace

Value primitiveValue(const Term& primitive, Machine& machine) { return Value::make<Builtin>(primitive, machine); }

Value repeated(const Value& x, std::int64_t length) {
  return viewOf(x, length, [](const Value& source, Position /*i*/) { return source; });
}

Value windows(const Value& xs, std::int64_t count, std::int64_t size, std::int64_t step) {
  return viewOf(xs, count, [size, step](const Value& source, Position i) { return slice(source, i * step, size); });
}

}  // namespace rise::interpreter
