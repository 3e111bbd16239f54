#include "core/symbol.hpp"

#include <atomic>

namespace rise {

Symbol Symbol::fresh(std::string name) {
  static std::atomic<std::uint64_t> count = 0;
  Symbol symbol;
  symbol.id_ = ++count;
  symbol.name_ = std::make_shared<const std::string>(std::move(name));
  return symbol;
}

}  // namespace rise
