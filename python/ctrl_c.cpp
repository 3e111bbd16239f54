#include "ctrl_c.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <utility>

namespace rise::python {
namespace {

// A signal's handler can reach nothing but globals. Only the main thread sets them.
struct sigaction pythonsAction;  // NOLINT(*-avoid-non-const-global-variables)
std::atomic<bool> hasArrived;    // NOLINT(*-avoid-non-const-global-variables)

void onSignal(int signal, siginfo_t* information, void* context) {
  if ((pythonsAction.sa_flags & SA_SIGINFO) != 0) {
    pythonsAction.sa_sigaction(signal, information, context);
  } else {
    pythonsAction.sa_handler(signal);
  }
  hasArrived = true;
}

}  // namespace

CtrlC::~CtrlC() {
  if (isListening_) sigaction(SIGINT, &pythonsAction, nullptr);
}

void CtrlC::listen() {
  if (std::exchange(hasTried_, true) || gettid() != getpid()) return;
  sigaction(SIGINT, nullptr, &pythonsAction);
  if (pythonsAction.sa_handler == SIG_DFL || pythonsAction.sa_handler == SIG_IGN) return;
  struct sigaction action = pythonsAction;
  action.sa_sigaction = onSignal;
  action.sa_flags |= SA_SIGINFO;
  hasArrived = false;
  isListening_ = sigaction(SIGINT, &action, nullptr) == 0;
}

bool CtrlC::wasPressed() const { return isListening_ && hasArrived; }

}  // namespace rise::python
