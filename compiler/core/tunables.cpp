#include "core/tunables.hpp"

#include <algorithm>

namespace rise {

std::int64_t tunable(const Target& target, std::string_view name, std::int64_t usual,
                     std::initializer_list<std::int64_t> candidates) {
  if (!target.tunables) return usual;
  auto& [values, asked] = *target.tunables;
  if (std::ranges::count(asked, name, &Tunable::name) == 0) asked.push_back({std::string(name), usual, candidates});
  const auto set = values.find(std::string(name));
  return set != values.end() && std::ranges::count(candidates, set->second) != 0 ? set->second : usual;
}

}  // namespace rise
