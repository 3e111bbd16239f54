// The commands. Each gives its exit status, or throws a diagnostic.
#pragma once

#include <array>
#include <csignal>

#include "command_line.hpp"
#include "options.hpp"

namespace rise::cli {

/// The program turns these into a message and an exit status.
inline constexpr std::array crashSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

int runCommand(const Request& request);
int checkCommand(const Request& request);
int rewriteCommand(const Request& request);
int compileCommand(const Request& request);
int benchCommand(const Request& request);
int tuneCommand(const Request& request);
int exploreCommand(const Request& request);
int serveTrialsCommand(const Request& request);
int proveCommand(const Request& request);
int rulesCommand(const Request& request);
int testCommand(const Request& request);
int devicesCommand(const Request& request);
int doctorCommand(const Request& request);
int serveCasesCommand(const Request& request);

void addRewriteOptions(CLI::App& app, RewriteRequest& request);
void addDevicesOptions(CLI::App& app, Request& request);
void addDoctorOptions(CLI::App& app, Request& request);
void addProveOptions(CLI::App& app, Claim& claim);
void addTuneOptions(CLI::App& app, Request& request);
void addExploreOptions(CLI::App& app, Request& request);

/// Without inputs, a timing takes random ones. Those get their shapes from the sizes, which generic code must not know.
Options optionsForTiming(const Request& request);
Arguments argumentsForTiming(const Request& request, const Job& job);

}  // namespace rise::cli
