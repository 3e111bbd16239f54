#include "loops/outline.hpp"

#include <fmt/format.h>

#include "loops/walk.hpp"

namespace rise::loops {
namespace {

/// With a space after it; nothing for a plain loop.
std::string kindOf(const Loop& loop) {
  switch (loop.kind) {
    case LoopKind::Sequential: return "";
    case LoopKind::Unrolled: return "unrolled ";
    case LoopKind::Vector: return "vector ";
    case LoopKind::Parallel: return "parallel ";
    case LoopKind::Global: return fmt::format("global({}) ", loop.dimension);
    case LoopKind::WorkGroup: return fmt::format("workGroup({}) ", loop.dimension);
    case LoopKind::Local: break;
  }
  return fmt::format("local({}) ", loop.dimension);
}

class Outline {
 public:
  explicit Outline(const Plan& plan) {
    for (const Buffer& buffer : plan.temporaries) declare(buffer, 0);
    add(plan.host, 0);
  }

  const std::string& text() const { return text_; }

 private:
  void line(std::size_t depth, const std::string& words) {
    std::string next = fmt::format("{:{}}{}\n", "", 2 * depth, words);
    if (next != last_) text_ += next;
    last_ = std::move(next);
  }

  /// Symbols with one name are told apart by a number.
  const std::string& nameOf(const Symbol& symbol) {
    const auto [entry, isNew] = names_.try_emplace(symbol, symbol.name());
    if (isNew && ++uses_[symbol.name()] > 1) entry->second += fmt::format("_{}", uses_[symbol.name()]);
    return entry->second;
  }

  std::string print(const Size& size) const {
    return toString(size,
                    [&](const Symbol& symbol) { return names_.contains(symbol) ? names_.at(symbol) : symbol.name(); });
  }

  void declare(const Buffer& buffer, std::size_t depth) {
    line(depth, fmt::format("{} {}: {} of {}", rise::nameOf(buffer.space), nameOf(buffer.symbol), print(buffer.length),
                            rise::nameOf(buffer.type)));
  }

  void add(const Block& block, std::size_t depth) {
    for (const Statement& statement : block) {
      if (const auto* loop = statement.as<Loop>()) {
        const std::string& index = names_[loop->index] = fmt::format("i{}", depth);
        line(depth, fmt::format("{}for {} < {}", kindOf(*loop), index, print(loop->end)));
        add(loop->body, depth + 1);
      } else if (const auto* branch = statement.as<Branch>()) {
        add(*branch, depth);
      } else if (const auto* allocation = statement.as<Allocate>()) {
        declare(allocation->buffer, depth);
      } else if (const auto* store = statement.as<Store>()) {
        line(depth, "write " + nameOf(store->address.buffer));
      } else if (const auto* update = statement.as<AtomicUpdate>()) {
        line(depth, "atomic " + nameOf(update->address.buffer));
        add(update->body, depth);
      }
    }
  }

  /// A guard round single writes is no part of the nest.
  void add(const Branch& branch, std::size_t depth) {
    if (!contains<Loop>(branch.whenTrue) && !contains<Loop>(branch.whenFalse)) {
      add(branch.whenTrue, depth);
      return add(branch.whenFalse, depth);
    }
    const auto condition = conditionOf(branch.condition);
    line(depth, "if " + (condition ? toString(*condition, [&](const Size& size) { return print(size); })
                                   : "a computed value holds"));
    add(branch.whenTrue, depth + 1);
    if (branch.whenFalse.empty()) return;
    line(depth, "else");
    add(branch.whenFalse, depth + 1);
  }

  std::string text_;
  std::string last_;
  std::map<Symbol, std::string> names_;
  std::map<std::string, int> uses_;
};

void collectNests(const Block& block, const std::string& outer, std::vector<std::string>& nests) {
  for (const Statement& statement : block) {
    const auto* loop = statement.as<Loop>();
    if (loop == nullptr) {
      for (const Block* inner : blocksOf(statement)) collectNests(*inner, outer, nests);
      continue;
    }
    const std::string nest = outer + kindOf(*loop) + toString(loop->end);
    if (contains<Loop>(loop->body)) {
      collectNests(loop->body, nest + " > ", nests);
    } else {
      nests.push_back(nest);
    }
  }
}

}  // namespace

std::string outlineOf(const Plan& plan) { return Outline(plan).text(); }

std::vector<std::string> nestsOf(const Plan& plan) {
  std::vector<std::string> nests;
  collectNests(plan.host, "", nests);
  return nests;
}

}  // namespace rise::loops
