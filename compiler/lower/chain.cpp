// This follows the single-pass scan with decoupled look-back (Merrill and Garland, 2016). A work-group takes its tile's
// number from a counter, so every tile that it waits for has been started. It departs from the paper in how far a tile
// looks back: always to the start of its span of tiles, where the last tile of the span before has left the total of
// all that precedes. So the grouping, and with it the rounding, is the same on every run.
#include "lower/chain.hpp"

#include "core/support.hpp"
#include "lower/storage.hpp"

namespace rise::lowering {
namespace {

using loops::Atomic;
using loops::Iterations;
using loops::LoopKind;

/// A span's totals are combined in two levels of this many.
constexpr std::int64_t radix = 16;
constexpr std::int64_t spanLength = radix * radix;

class Chain {
 public:
  Chain(Code& code, Value op, Value init, const Size& tiles, Span span)
      : code_(code), op_(std::move(op)), init_(std::move(init)), tiles_(tiles), span_(std::move(span)) {
    for (const Leaf& leaf : leavesOf(init_.type)) wordsPerTile_ += loops::wordsToSend(atomicType(leaf.type));
    // The counter is the last word.
    const Size words = tiles * wordsPerTile_ + 1;
    const Storage states(code, Type::array(words, ScalarType::U32), AddressSpace::Global, "states", span_);
    states.allocate();
    code.loop(words, {LoopKind::Parallel}, Iterations::Independent, span_, [&](const Size& word) {
      write(code, states.place().at(word), scalarValue(Scalar::ofInteger(ScalarType::U32, 0)));
    });
    states_ = states.buffers()[0].symbol;
  }

  Size nextTile() const {
    const Storage ticket = inLocalMemory(ScalarType::U32, "ticket");
    byMembers(1, [&](const Size& /*member*/) {
      receive(Atomic::Count, tiles_ * wordsPerTile_, ScalarType::U32,
              [&](const Value& number) { write(code_, ticket.place(), number); });
    });
    return code_.bindIndex(ticket.value(), tiles_, std::nullopt);
  }

  /// Makes the tile's total known to later tiles, and gives the total of the earlier ones.
  Value exchange(const Size& tile, const Value& total) const {
    const Size count = tile % spanLength + 1;
    const Condition endsSpan = equal(count, spanLength);
    byMembers(1, [&](const Size& /*member*/) { code_.when(!endsSpan, [&] { send(tile, total); }); });

    const Storage window = inLocalMemory(Type::array(spanLength, init_.type), "earlier");
    byMembers(spanLength, [&](const Size& member) {
      const Size source = tile - count + member;
      code_.when(less(source, 0), [&] { write(code_, window.place().at(member), init_); });
      code_.when(atLeast(source, 0) && less(member, count), [&] { await(source, window.place().at(member)); });
    });
    const Storage runs = inLocalMemory(Type::array(radix, init_.type), "runs");
    byMembers(radix, [&](const Size& run) {
      code_.when(less(run * radix, count), [&] {
        write(code_, runs.place().at(run), totalOf(window.value(), run * radix, min(count - run * radix, radix)));
      });
    });
    Value carry = totalOf(runs.value(), 0, divideUp(count, radix));
    byMembers(1, [&](const Size& /*member*/) { code_.when(endsSpan, [&] { send(tile, op_(carry)(total)); }); });
    return carry;
  }

 private:
  Storage inLocalMemory(const Type& type, const std::string& name) const {
    Storage storage(code_, type, AddressSpace::Local, name, span_);
    storage.allocate();
    return storage;
  }

  void byMembers(std::int64_t count, const std::function<void(const Size&)>& action) const {
    code_.loop(count, {LoopKind::Local}, Iterations::Independent, span_, action);
  }

  /// `count` is at least one.
  Value totalOf(const Value& values, const Size& first, const Size& count) const {
    const Storage total(code_, init_.type, AddressSpace::Private, "total", span_);
    total.allocate();
    write(code_, total.place(), values.at(first));
    code_.loop(count - 1, {}, Iterations::Dependent, span_, [&](const Size& index) {
      write(code_, total.place(), fromScalars(init_.type, scalarsOf(op_(total.value())(values.at(first + index + 1)))));
    });
    return total.value();
  }

  Value cast(const Value& value, ScalarType type) const {
    return code_.compute(Primitive::Cast, std::array{value}, type);
  }

  void receive(Atomic kind, const Size& word, ScalarType type, const std::function<void(const Value&)>& use) const {
    loops::AtomicUpdate access{.address = {states_, word}, .old = {Symbol::fresh("received"), type}, .kind = kind};
    access.updated = access.old;
    access.body = code_.block([&] { use(scalarValue(access.old)); });
    code_.add(std::move(access));
  }

  void send(const Size& tile, const Value& value) const {
    Size word = tile * wordsPerTile_;
    for (const Value& scalar : scalarsOf(value)) {
      const ScalarType type = atomicType(scalar.type.scalar());
      code_.add(loops::AtomicUpdate{.address = {states_, word},
                                    .old = {Symbol::fresh("unused"), type},
                                    .updated = cast(scalar, type).operand,
                                    .kind = Atomic::Send});
      word = word + loops::wordsToSend(type);
    }
  }

  void await(const Size& tile, const Place& place) const {
    Size word = tile * wordsPerTile_;
    const std::function<void(const Type&, const Place&)> awaitPart = [&](const Type& type, const Place& part) {
      for (std::int64_t at = 0; at < std::ssize(type.children()); ++at) awaitPart(type.children()[at], part.at(at));
      if (!type.is(TypeKind::Scalar)) return;
      receive(Atomic::Await, word, atomicType(type.scalar()),
              [&](const Value& value) { write(code_, part, cast(value, type.scalar())); });
      word = word + loops::wordsToSend(atomicType(type.scalar()));
    };
    awaitPart(init_.type, place);
  }

  Code& code_;
  Value op_;
  Value init_;
  Size tiles_;
  Span span_;
  std::int64_t wordsPerTile_ = 0;
  Symbol states_;
};

}  // namespace

Value scannedTiles(Code& code, const std::vector<Value>& arguments, const Type& type, const Span& span) {
  if (!isScalarTuple(arguments[2].type)) {
    userError(span, "scanTiles needs totals that are scalars or tuples of them, not " + toString(arguments[2].type));
  }
  if (!code.point().onHost) userError(span, "scanTiles is a kernel of its own, so it cannot stand inside a map");
  return scheduled(code, type, span, [=, &code](const Place& place) {
    const Chain chain(code, arguments[1], arguments[2], type.length(), span);
    code.loop(type.length(), {LoopKind::WorkGroup}, Iterations::Independent, span, [&](const Size& /*group*/) {
      const Size tile = chain.nextTile();
      const Value loaded = arguments[0](arguments[4].at(tile));
      const Value carry = chain.exchange(tile, loaded.at(0));
      write(code, descend(place, std::array{tile}), [&] { return arguments[3](carry)(loaded.at(1)); });
    });
  });
}

}  // namespace rise::lowering
