#include "runtime/build_log.hpp"

#include <charconv>

namespace rise::runtime {
namespace {

std::int64_t numberBefore(std::string_view text, std::string_view words) {
  const std::size_t end = text.find(words);
  std::int64_t number = -1;
  if (end == std::string_view::npos) return number;
  text = text.substr(0, end);
  std::from_chars(text.data() + (text.find_last_not_of("0123456789") + 1), text.data() + end, number);
  return number;
}

}  // namespace

rise_kernel_info readBuildLog(std::string_view log, const std::string& kernel) {
  const std::string heading = "Compiling entry function '";
  const std::size_t start = log.find(heading + kernel + "'");
  log = start == std::string_view::npos ? std::string_view() : log.substr(start + heading.size());
  log = log.substr(0, log.find(heading));
  return {0, numberBefore(log, " registers"), numberBefore(log, " bytes spill stores")};
}

}  // namespace rise::runtime
