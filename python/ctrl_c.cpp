#include "ctrl_c.hpp"

#include <Python.h>
#include <unistd.h>

#include <atomic>
#include <utility>

namespace rise::python {
namespace {

std::atomic<bool> hasArrived;  // NOLINT(*-avoid-non-const-global-variables): a signal's handler can reach nothing else

// It does not call the handler that it replaced. That may be the one of PoCL's LLVM, which works only once.
void onSignal(int /*signal*/) {
  PyErr_SetInterrupt();
  hasArrived = true;
}

}  // namespace

CtrlC::~CtrlC() {
  if (isListening_) sigaction(SIGINT, &earlier_, nullptr);
}

void CtrlC::listen() {
  if (std::exchange(hasTried_, true) || gettid() != getpid()) return;
  sigaction(SIGINT, nullptr, &earlier_);
  if (earlier_.sa_handler == SIG_DFL || earlier_.sa_handler == SIG_IGN) return;
  struct sigaction action = {};
  action.sa_handler = onSignal;
  action.sa_flags = SA_RESTART;
  hasArrived = false;
  isListening_ = sigaction(SIGINT, &action, nullptr) == 0;
}

bool CtrlC::wasPressed() const { return isListening_ && hasArrived; }

}  // namespace rise::python
