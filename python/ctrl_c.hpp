// Python acts on Ctrl-C only between its own steps. Asking it would take the GIL, which a thread that waits for the
// context may hold, so a long call listens for the signal itself.
#pragma once

#include <csignal>

namespace rise::python {

class CtrlC {
 public:
  CtrlC() = default;
  CtrlC(const CtrlC&) = delete;
  CtrlC& operator=(const CtrlC&) = delete;
  ~CtrlC();

  /// Starts to listen, if this is the main thread. Python is told of the signal too.
  void listen();
  bool wasPressed() const;

 private:
  bool hasTried_ = false;
  bool isListening_ = false;
  struct sigaction earlier_ = {};
};

}  // namespace rise::python
