#include "core/log.hpp"

#include <spdlog/cfg/helpers.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdlib>

namespace rise {
namespace {

spdlog::logger& logger() {
  static const auto instance = [] {
    auto made = spdlog::stderr_logger_mt("rise");
    made->set_pattern("rise: %l: %v");
    made->set_level(spdlog::level::warn);
    if (const char* level = std::getenv("RISE_LOG_LEVEL")) spdlog::cfg::helpers::load_levels(level);
    return made;
  }();
  return *instance;
}

spdlog::level::level_enum toSpdlog(LogLevel level) {
  static_assert(static_cast<int>(LogLevel::Error) == spdlog::level::err);
  return static_cast<spdlog::level::level_enum>(level);
}

}  // namespace

bool logs(LogLevel level) { return logger().should_log(toSpdlog(level)); }

void writeLog(LogLevel level, std::string_view message) { logger().log(toSpdlog(level), message); }

}  // namespace rise
