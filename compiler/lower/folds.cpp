#include "lower/folds.hpp"

#include <algorithm>

#include "loops/walk.hpp"
#include "lower/choice.hpp"
#include "lower/storage.hpp"
#include "lower/streams.hpp"

namespace rise::lowering {
namespace {

using loops::Iterations;
using loops::LoopKind;

/// Whether `step` may write to `current` what it writes to `next`. It writes each element once, so an element that it
/// writes later has not been overwritten yet.
bool canUpdateInPlace(const loops::Block& step, const Symbol& current, const Symbol& next) {
  std::vector<loops::Access> accesses = loops::accessesOf(step);
  std::erase_if(accesses,
                [&](const auto& access) { return access.address.buffer != current && access.address.buffer != next; });

  // Loops of one depth and length go by one name, so that a loop that reads can match the one that writes after it.
  std::vector<std::tuple<std::size_t, Size, Symbol>> names;
  for (loops::Access& access : accesses) {
    SizeSubstitution renaming;
    for (std::size_t depth = 0; depth < access.loops.size(); ++depth) {
      const loops::Loop& loop = *access.loops[depth];
      auto name = std::ranges::find_if(
          names, [&](const auto& entry) { return get<0>(entry) == depth && get<1>(entry) == loop.end; });
      if (name == names.end()) name = names.insert(name, {depth, loop.end, loop.index});
      renaming.emplace(loop.index, Size(get<2>(*name)));
    }
    access.address.index = substitute(access.address.index, renaming);
  }

  const auto firstWrite = std::ranges::find_if(accesses, &loops::Access::writes);
  for (auto read = accesses.begin(); read != accesses.end() && firstWrite != accesses.end(); ++read) {
    if (read->writes) continue;
    const bool sharesLoop =
        !read->loops.empty() && !firstWrite->loops.empty() && read->loops[0] == firstWrite->loops[0];
    if (read < firstWrite && !sharesLoop) continue;
    const auto writesIt = [&](const auto& later) {
      // A write under a test of its own may not happen, and then another write has taken its place.
      return later.writes && later.address.index == read->address.index &&
             std::ranges::mismatch(later.sides, read->sides).in1 == later.sides.end();
    };
    if (std::none_of(read, accesses.end(), writesIt)) return false;
  }
  return true;
}

/// Whether a loop round this point is of this kind or a later one.
bool isInside(const Code& code, LoopKind first) {
  return std::ranges::any_of(code.point().loops, [&](const auto& loop) { return loop.schedule.kind >= first; });
}

void replaceState(Code& code, const Storage& state, const Type& type, const Lazy& next, const Span& span) {
  if (isScalarTuple(type) && !code.point().onHost)
    return write(code, state.place(), fromScalars(type, scalarsOf(next())));
  const Storage spare(code, type, *state.place().space, "next", span);
  loops::Block step = code.block([&] { write(code, spare.place(), next()); });
  // No barrier orders the work-groups of a kernel that updates a buffer from outside it.
  const auto hasDimension = [](const loops::Loop& loop) { return loop.kind > LoopKind::Parallel; };
  bool inPlace = !code.point().onHost && (isInside(code, LoopKind::Global) || !loops::anyLoop(step, hasDimension));
  std::map<Symbol, Symbol> renaming;
  for (std::size_t leaf = 0; leaf < state.buffers().size(); ++leaf) {
    renaming.emplace(spare.buffers()[leaf].symbol, state.buffers()[leaf].symbol);
    inPlace = inPlace && canUpdateInPlace(step, state.buffers()[leaf].symbol, spare.buffers()[leaf].symbol);
  }
  if (inPlace) {
    loops::forEachAddress(step, [&](loops::Address& address) {
      if (const auto found = renaming.find(address.buffer); found != renaming.end()) address.buffer = found->second;
    });
  } else {
    spare.allocate();
  }
  for (loops::Statement& statement : step) code.add(std::move(statement));
  if (code.point().onHost) {
    for (const auto& [from, to] : renaming) code.add(loops::Swap{to, from});
  } else if (!inPlace) {
    write(code, state.place(), spare.value());
  }
}

Storage initialised(Code& code, const Value& init, const std::string& name, const Span& span) {
  return filled(code, init.type, init.space, name, span, [&](const Storage& state) {
    for (loops::Buffer& buffer : state.buffers()) buffer.isOverwritten = true;
    write(code, state.place(), init);
  });
}

void updateAtomically(Code& code, const Value& op, const Storage& bins, const Size& index, const Value& value,
                      const Span& span) {
  if (!value.type.is(TypeKind::Scalar) || bytesOf(value.type.scalar()) < 4) {
    userError(span,
              "updateByIndex in parallel needs elements of one 32-bit or 64-bit scalar, not " + toString(value.type));
  }
  loops::AtomicUpdate update{{bins.buffers()[0].symbol, index}, {Symbol::fresh("old"), value.type.scalar()}};
  update.body = code.block([&] { update.updated = op(scalarValue(update.old))(value).operand; });
  code.add(std::move(update));
}

}  // namespace

bool hasParallelMap(const Term& term) {
  using enum Primitive;
  return term &&
         (term.contains(MapPar) || term.contains(MapGlobal) || term.contains(MapWorkGroup) || term.contains(ScanTiles));
}

Value fold(Code& code, const Value& op, const Value& init, const Value& elements, LoopKind kind, const Span& span,
           const std::function<void(const Size&, const Value&)>& each) {
  if (!isData(init.type)) userError(span, "an accumulator must be data, not a function");
  const bool staysInValues = kind == LoopKind::Unrolled && isScalarTuple(init.type) && elements.taps.empty() &&
                             code.canUnroll(elements.length());
  if (staysInValues) {
    Value state = init;
    code.loop(elements.length(), {kind}, Iterations::Dependent, span, [&](const Size& index) {
      state = fromScalars(init.type, scalarsOf(op(state)(elements.at(index))));
      if (each) each(index, state);
    });
    return state;
  }
  const Storage state = initialised(code, init, "accumulator", span);
  const bool isHostLoop = !isInside(code, LoopKind::Vector) && hasParallelMap(op.term);
  traverse(code, elements, {kind}, Iterations::Dependent, span, [&](const Size& index) {
    code.with([&](Code::Point& point) { point.onHost = isHostLoop; },
              [&] {
                replaceState(code, state, init.type, [&] { return op(state.value())(elements.at(index)); }, span);
                if (each) each(index, state.value());
              });
  });
  return state.value();
}

Value scattered(Code& code, const Value& indices, const Value& values, const Value& base, const Span& span) {
  const Storage result = initialised(code, base, "scattered", span);
  code.loop(indices.length(), {}, Iterations::Dependent, span, [&](const Size& position) {
    withIndex(code, indices.at(position), base.length(), span,
              [&](const Size& index) { write(code, result.place().at(index), values.at(position)); });
  });
  return result.value();
}

Value updatedByIndex(Code& code, const Value& op, const Value& bins, const Value& pairs, const Span& span) {
  const Storage result = initialised(code, bins, "bins", span);
  const std::size_t outerLoops = code.point().loops.size();
  Place update{.indivisible = true};
  update.put = [&](const Value& pair) {
    const bool isShared = std::ranges::any_of(std::span(code.point().loops).subspan(outerLoops),
                                              [](const auto& loop) { return loops::isParallel(loop.schedule.kind); });
    withIndex(code, pair.at(0), bins.length(), std::nullopt, [&](const Size& index) {
      if (isShared) return updateAtomically(code, op, result, index, pair.at(1), span);
      const Value updated = op(result.value().at(index))(pair.at(1));
      const bool isScalar = isScalarTuple(updated.type);
      write(code, result.place().at(index),
            isScalar ? fromScalars(updated.type, scalarsOf(updated))
                     : initialised(code, updated, "updated", span).value());
    });
  };
  const Place updates = derivedPlace(update, [&](const Size& /*position*/) { return update; });
  code.with([](Code::Point& point) { point.onHost = false; }, [&] { write(code, updates, pairs); });
  return result.value();
}

}  // namespace rise::lowering
