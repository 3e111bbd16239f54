// Counterexamples for the range analysis: pseudo-random points, half of whose coordinates lie at the end of a range.
#include <algorithm>

#include "core/fact_entry.hpp"

namespace rise {
namespace {

using Entry = Facts::Entry;

constexpr std::size_t wantedSamples = 8;
constexpr std::size_t fewestSamples = 3;
constexpr std::uint64_t mostSeeds = 512;

std::uint64_t scrambled(std::uint64_t seed, std::uint64_t salt) {
  std::uint64_t bits = (seed + 1) * 0x9e3779b97f4a7c15U ^ salt;
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 29U)) * 0xbf58476d1ce4e5b9U;
  return bits >> 16U;
}

/// The values of the variables for one seed.
class Point {
 public:
  Point(const Entry* newest, std::uint64_t seed) : newest_(newest), seed_(seed) {}

  bool isNegative(const Size& size) { return valueOf(size, newest_) < 0 && isSound_; }

  /// The entries from the newest to just before `end`.
  bool meetsUpTo(const Entry* end) {
    for (const Entry* entry = newest_; entry != end; entry = entry->older.get()) {
      if (!entry->variable) {
        if (!meets(entry->condition)) return false;
        continue;
      }
      const std::int64_t value = valueOf(entry->variable, newest_);
      if (value < valueOf(entry->low, newest_) || value > valueOf(entry->high, newest_)) return false;
    }
    return isSound_;
  }

 private:
  bool meets(const Condition& condition) {
    const auto meetsPart = [&](const Condition& part) { return meets(part); };
    if (condition.kind() == Condition::Kind::All) return std::ranges::all_of(condition.parts(), meetsPart);
    if (condition.kind() == Condition::Kind::Any) return std::ranges::any_of(condition.parts(), meetsPart);
    const std::int64_t value = valueOf(condition.size(), newest_);
    return condition.kind() == Condition::Kind::NonNegative
               ? value >= 0
               : (value == 0) == (condition.kind() == Condition::Kind::Zero);
  }

  std::int64_t valueOf(const Symbol& variable, const Entry* known) {
    const Entry* range = rangeOf(known, variable);
    if (range == nullptr) {
      // Of any magnitude up to a million, and often round.
      const std::uint64_t bits = scrambled(seed_, std::hash<std::string>()(variable.name()));
      const std::uint64_t value = (bits >> 16U) % (std::uint64_t{2} << ((bits >> 1U) % 20));
      return static_cast<std::int64_t>(bits % 2 == 0 ? value : roundUpTo(value, 16));
    }
    const std::uint64_t bits = scrambled(seed_, range->depth);
    if (bits % 4 == 0) return valueOf(range->low, range->older.get());
    const std::int64_t high = valueOf(range->high, range->older.get());
    if (bits % 4 == 1) return high;
    const std::int64_t low = valueOf(range->low, range->older.get());
    return high <= low ? low : low + static_cast<std::int64_t>(bits >> 2U) % (high - low + 1);
  }

  static std::uint64_t roundUpTo(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit * unit; }

  std::int64_t valueOf(const Atom& atom, const Entry* known) {
    if (atom.kind == AtomKind::Variable) return valueOf(atom.variable, known);
    const std::int64_t left = valueOf(atom.left, known);
    const std::int64_t right = valueOf(atom.right, known);
    if (atom.kind == AtomKind::Min) return std::min(left, right);
    if (atom.kind == AtomKind::Max) return std::max(left, right);
    // The prover takes every divisor to be positive.
    if (right <= 0) return unsound();
    const std::int64_t rest = (left % right + right) % right;
    return atom.kind == AtomKind::Modulo ? rest : (left - rest) / right;
  }

  std::int64_t valueOf(const Size& size, const Entry* known) {
    constexpr std::int64_t largest = std::int64_t{1} << 60;
    std::int64_t total = size.offset();
    for (const Monomial& monomial : size.monomials()) {
      std::int64_t term = monomial.coefficient;
      for (const AtomPointer& atom : monomial.factors) {
        if (__builtin_mul_overflow(term, valueOf(*atom, known), &term)) return unsound();
      }
      if (__builtin_add_overflow(total, term, &total)) return unsound();
    }
    return total > -largest && total < largest ? total : unsound();
  }

  std::int64_t unsound() {
    isSound_ = false;
    return 0;
  }

  const Entry* newest_;
  std::uint64_t seed_;
  bool isSound_ = true;
};

const Entry::Samples& samplesOf(const Entry& entry) {
  if (entry.samples) return *entry.samples;
  Entry::Samples samples = entry.older ? samplesOf(*entry.older) : Entry::Samples();
  // A range changes the value of its variable, which matters to older entries only if they mention it.
  const Entry* unaffected = !entry.variable || entry.variable > samples.latest ? entry.older.get() : nullptr;
  std::erase_if(samples.seeds, [&](std::uint64_t seed) { return !Point(&entry, seed).meetsUpTo(unaffected); });
  const std::size_t wanted = samples.seeds.size() < fewestSamples ? wantedSamples : 0;
  for (; samples.seeds.size() < wanted && samples.tried < mostSeeds; ++samples.tried) {
    if (Point(&entry, samples.tried).meetsUpTo(nullptr)) samples.seeds.push_back(samples.tried);
  }
  std::set<Symbol> variables = {samples.latest, entry.variable};
  collectVariables(entry.low, variables);
  collectVariables(entry.high, variables);
  collectVariables(entry.condition, variables);
  samples.latest = *variables.rbegin();
  return entry.samples.emplace(std::move(samples));
}

}  // namespace

bool isNegativeSomewhere(const Entry* newest, const Size& size) {
  return newest != nullptr && std::ranges::any_of(samplesOf(*newest).seeds, [&](std::uint64_t seed) {
           return Point(newest, seed).isNegative(size);
         });
}

}  // namespace rise
