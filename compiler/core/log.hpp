// Logging to standard error, at the level that RISE_LOG_LEVEL names.
#pragma once

#include <fmt/core.h>

#include <string_view>

namespace rise {

enum class LogLevel { Trace, Debug, Info, Warn, Error };

/// Ask before building a costly message.
bool logs(LogLevel level);
void writeLog(LogLevel level, std::string_view message);

template <class... Arguments>
void log(LogLevel level, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (logs(level)) writeLog(level, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace rise
