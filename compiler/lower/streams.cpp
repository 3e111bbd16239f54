// At time `t` the consumer handles its element `t`, and each ring has just loaded its element `t + lead`. Time starts
// below zero, early enough to fill the ring with the greatest lead.
#include "lower/streams.hpp"

#include <algorithm>
#include <numeric>

#include "lower/storage.hpp"

namespace rise::lowering {

/// A ring as one loop uses it.
struct Drive {
  /// The windows read at time `t` are `t + earliest` to `t + latest`.
  std::int64_t earliest;
  std::int64_t latest;
  std::optional<Storage> slots;
  Size time;
};

struct Ring {
  /// Later than that of every ring that feeds this one.
  Symbol name;
  RingKind kind;
  AddressSpace space;
  Size window;
  Value loaded;
  /// All of `loaded`, for readers that do not advance with the stream.
  Value whole;
  Span span;
  std::optional<Drive> drive;

  Size lead() const { return window + drive->latest - 1; }
  Size capacity() const { return lead() - drive->earliest + 1; }
  Size slotOf(const Size& position) const {
    return kind == RingKind::Rotating ? position - drive->time - drive->earliest : position % capacity();
  }
};

namespace {

using loops::Iterations;
using loops::LoopKind;

Value windowAt(Code& code, const Ring& ring, const Type& type, const Size& index) {
  const auto offset = ring.drive ? (index - ring.drive->time).constant() : std::nullopt;
  const bool isHeld = offset && *offset >= ring.drive->earliest && *offset <= ring.drive->latest;
  Value window = compound(type, [&code, ring, index, isHeld](const Size& within) {
    if (!isHeld) return ring.whole.at(index + within);
    return ring.drive->slots->value().at(code.facts().simplify(ring.slotOf(index + within)));
  });
  window.isView = true;
  return window;
}

/// Gives each ring upstream of the taps its drive, and returns them with producers first.
std::vector<std::shared_ptr<Ring>> planDrives(std::span<const Tap> taps, std::vector<std::optional<Drive>>& replaced) {
  std::map<Symbol, std::pair<std::shared_ptr<Ring>, Drive>> waiting;
  const auto request = [&](const Tap& tap, std::int64_t lead) {
    const std::int64_t offset = tap.offset + lead;
    Drive& drive = waiting.try_emplace(tap.ring->name, tap.ring, Drive{offset, offset}).first->second.second;
    drive.earliest = std::min(drive.earliest, offset);
    drive.latest = std::max(drive.latest, offset);
  };
  for (const Tap& tap : taps) request(tap, 0);
  std::vector<std::shared_ptr<Ring>> rings;
  while (!waiting.empty()) {
    auto [ring, drive] = std::move(waiting.extract(std::prev(waiting.end())).mapped());
    replaced.push_back(std::exchange(ring->drive, drive));
    // A window of unknown size gives an unknown lead; what feeds such a ring is stored instead.
    if (const auto lead = ring->lead().constant()) {
      for (const Tap& tap : ring->loaded.taps) request(tap, *lead);
    }
    rings.push_back(ring);
  }
  std::ranges::reverse(rings);
  std::ranges::reverse(replaced);
  return rings;
}

void load(Code& code, const Ring& ring) {
  const Size position = ring.drive->time + ring.lead();
  code.when(within(position, ring.loaded.length()), [&] {
    write(code, ring.drive->slots->place().at(code.facts().simplify(ring.slotOf(position))), ring.loaded.at(position));
  });
}

void rotate(Code& code, const Ring& ring) {
  const Storage& slots = *ring.drive->slots;
  code.loop(ring.capacity() - 1, {LoopKind::Unrolled}, Iterations::Dependent, ring.span,
            [&](const Size& slot) { write(code, slots.place().at(slot), slots.value().at(slot + 1)); });
}

/// After this many steps every rotating value is back in its register, so a loop unrolled so far moves none.
int rotationPeriod(std::span<const std::shared_ptr<Ring>> rings) {
  constexpr std::int64_t longest = 8;
  std::int64_t period = 1;
  for (const auto& ring : rings) {
    const std::int64_t joint = std::lcm(period, std::min(ring->capacity().constant().value_or(1), longest + 1));
    if (ring->kind == RingKind::Rotating && joint <= longest) period = joint;
  }
  return static_cast<int>(period);
}

}  // namespace

Value ringOf(Code& code, RingKind kind, AddressSpace space, const Value& loaded, const Type& windows,
             const std::string& name, const Span& span) {
  const auto ring = std::make_shared<Ring>(Ring{Symbol::fresh(name), kind, space, windows.element().length(), loaded,
                                                stored(code, loaded, space, name, span), span, std::nullopt});
  Value stream = compound(windows, [&code, ring, type = windows.element()](const Size& index) {
    return windowAt(code, *ring, type, index);
  });
  stream.taps = {{ring, 0}};
  return stream;
}

void traverse(Code& code, const Value& array, Schedule schedule, Iterations iterations, const Span& span,
              const std::function<void(const Size&)>& body) {
  if (array.taps.empty() || (schedule.kind != LoopKind::Sequential && schedule.kind != LoopKind::Unrolled)) {
    return code.loop(array.length(), schedule, iterations, span, body);
  }
  std::vector<std::optional<Drive>> replaced;
  const auto rings = planDrives(array.taps, replaced);
  Size prologue = 0;
  for (const auto& ring : rings) {
    const Type slots = Type::array(ring->capacity(), ring->loaded.type.element());
    ring->drive->slots.emplace(code, slots, ring->space, ring->name.name(), ring->span);
    ring->drive->slots->allocate();
    prologue = max(prologue, ring->lead());
  }
  const auto step = [&](const Size& count) {
    const Size time = count - prologue;
    for (const auto& ring : rings) ring->drive->time = time;
    for (const auto& ring : rings) load(code, *ring);
    code.when(atLeast(time, 0), [&] { body(time); });
    for (const auto& ring : rings) {
      if (ring->kind == RingKind::Rotating) rotate(code, *ring);
    }
  };
  code.loop(array.length() + prologue, schedule, Iterations::Dependent, span, step, rotationPeriod(rings));
  for (std::size_t position = 0; position < rings.size(); ++position) rings[position]->drive = replaced[position];
}

}  // namespace rise::lowering
