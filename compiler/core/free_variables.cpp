#include "core/free_variables.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

namespace rise {
namespace {

using List = std::vector<Symbol>;

constexpr std::size_t longestAtOnce = 64;
/// A set that is gone through so often on the way from larger ones keeps its list, and so do its parts.
constexpr int mostVisits = 16;

List merged(const List& first, const List& second, const Symbol& hidden) {
  List all;
  all.reserve(first.size() + second.size());
  std::ranges::set_union(first, second, std::back_inserter(all));
  if (hidden) std::erase(all, hidden);
  return all;
}

}  // namespace

/// A short list, or else the variables of `first` and `second` but for `hidden`.
struct FreeVariables::Contents {
  explicit Contents(List list) : list(std::move(list)), isListed(true) {}
  Contents(FreeVariables first, FreeVariables second, Symbol hidden)
      : first(std::move(first)), second(std::move(second)), hidden(std::move(hidden)) {}

  bool isShort() const { return !first.contents_; }

  const List& sorted() {
    if (isListed) return list;
    if (visits >= mostVisits) {
      for (const FreeVariables* part : {&first, &second}) {
        if (part->contents_) part->contents_->visits = mostVisits;
      }
      return keep(merged(first.sorted(), second.sorted(), hidden));
    }
    const std::set<Symbol> all = gatherParts();
    return keep({all.begin(), all.end()});
  }

  const List& keep(List found) {
    std::call_once(listing, [&] {
      list = std::move(found);
      isListed = true;
    });
    return list;
  }

  static std::set<Symbol> gather(const FreeVariables& part) {
    Contents* contents = part.contents_.get();
    if (contents != nullptr && !contents->isListed && ++contents->visits < mostVisits) return contents->gatherParts();
    return {part.sorted().begin(), part.sorted().end()};
  }

  std::set<Symbol> gatherParts() const {
    std::set<Symbol> larger = gather(first);
    std::set<Symbol> smaller = gather(second);
    if (larger.size() < smaller.size()) larger.swap(smaller);
    larger.merge(smaller);
    larger.erase(hidden);
    return larger;
  }

  const FreeVariables first;
  const FreeVariables second;
  const Symbol hidden;
  List list;
  std::atomic<bool> isListed = false;
  std::atomic<int> visits = 0;
  std::once_flag listing;
};

FreeVariables::FreeVariables(const Symbol& only) : contents_(std::make_shared<Contents>(List{only})) {}

FreeVariables FreeVariables::with(const FreeVariables& others) const {
  if (!contents_ || contents_ == others.contents_) return others;
  if (!others.contents_) return *this;
  if (contents_->isShort() && others.contents_->isShort()) {
    if (std::ranges::includes(sorted(), others.sorted())) return *this;
    if (std::ranges::includes(others.sorted(), sorted())) return others;
    List all = merged(sorted(), others.sorted(), {});
    if (all.size() <= longestAtOnce) return FreeVariables(std::make_shared<Contents>(std::move(all)));
  }
  return FreeVariables(std::make_shared<Contents>(*this, others, Symbol()));
}

FreeVariables FreeVariables::without(const Symbol& hidden) const {
  if (!contents_ || !hidden) return *this;
  if (!contents_->isShort()) return FreeVariables(std::make_shared<Contents>(*this, FreeVariables(), hidden));
  if (!std::ranges::binary_search(sorted(), hidden)) return *this;
  return sorted().size() == 1 ? FreeVariables()
                              : FreeVariables(std::make_shared<Contents>(merged(sorted(), {}, hidden)));
}

const std::vector<Symbol>& FreeVariables::sorted() const {
  static const List none;
  return contents_ ? contents_->sorted() : none;
}

}  // namespace rise
