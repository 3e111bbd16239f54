// The commands. Each gives its exit status, or throws a diagnostic.
#pragma once

#include <array>
#include <csignal>

#include "command_line.hpp"

namespace rise::cli {

/// The program turns these into a message and an exit status.
inline constexpr std::array crashSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

int runCommand(const Request& request);
int checkCommand(const Request& request);
int rewriteCommand(const Request& request);
int compileCommand(const Request& request);
int benchCommand(const Request& request);
int proveCommand(const Request& request);
int testCommand(const Request& request);
int devicesCommand(const Request& request);
int doctorCommand(const Request& request);

}  // namespace rise::cli
