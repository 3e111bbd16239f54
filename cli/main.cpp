// The `rise` program. Whatever happens, it ends with a message and one of its exit statuses, never with a signal.
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "commands.hpp"
#include "executor/large_stack.hpp"

namespace {

using rise::Diagnostic;
using rise::Fault;

constexpr int statusOf(Fault fault) {
  switch (fault) {
    case Fault::User:
    case Fault::Limit: return 1;
    case Fault::Usage: return 2;
    case Fault::Device: return 3;
    case Fault::Compiler: break;
  }
  return 70;
}

int report(const Diagnostic& error) {
  const std::string text = error.render();
  std::cerr << text << (text.ends_with('\n') ? "" : "\n");
  return statusOf(error.fault);
}

void exitAfterCrash(int /*signal*/) {
  constexpr std::string_view message =
      "rise: error: crashed, through a fault of the compiler or of the OpenCL driver\n"
      "hint: RISE_LOG_LEVEL=debug shows how far it came\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(statusOf(Fault::Compiler));
}

/// While it lives, a crash of this thread is reported even where the thread's stack is used up.
class CrashHandler {
 public:
  CrashHandler() {
    const stack_t stack = {.ss_sp = memory_.data(), .ss_flags = 0, .ss_size = memory_.size()};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = exitAfterCrash;
    action.sa_flags = SA_ONSTACK;
    for (const int signal : rise::cli::crashSignals) sigaction(signal, &action, nullptr);
  }
  CrashHandler(const CrashHandler&) = delete;
  CrashHandler& operator=(const CrashHandler&) = delete;
  ~CrashHandler() {
    const stack_t none = {.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    sigaltstack(&none, nullptr);
  }

 private:
  std::vector<std::byte> memory_ = std::vector<std::byte>(std::size_t{1} << 17);
};

int serve(std::vector<std::string> words) {
  const CrashHandler handler;
  const auto request = rise::cli::parseCommandLine(std::move(words));
  const int status = request ? request->command(*request) : 0;
  if (!std::cout.flush()) rise::userError({}, "cannot write to standard output");
  return status;
}

}  // namespace

int main(int count, char** arguments) {
  // The writes that would raise these fail instead, and are reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  rise_configure_drivers();
  try {
    int status = 0;
    rise::onLargeStack([&] { status = serve({arguments + 1, arguments + count}); });
    return status;
  } catch (const Diagnostic& error) {
    return report(error);
  } catch (const std::bad_alloc&) {
    return report({Fault::Limit, {}, "out of memory"});
  } catch (const std::filesystem::filesystem_error& error) {
    return report({Fault::User, {}, error.path1().string() + ": " + error.code().message()});
  } catch (const std::exception& error) {
    return report({Fault::Compiler, {}, error.what()});
  }
}
