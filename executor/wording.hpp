// Small pieces of messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rise {

/// `1 input`, `2 inputs`
inline std::string counted(std::size_t count, std::string_view noun) {
  return (std::to_string(count) + " ").append(noun).append(count == 1 ? "" : "s");
}

inline std::string joined(const std::vector<std::string>& items, std::string_view separator = ", ") {
  std::string text;
  for (const std::string& item : items) text.append(&item == items.data() ? "" : separator).append(item);
  return text;
}

}  // namespace rise
