// Python acts on Ctrl-C only between its own steps. Asking it would take the GIL, which a thread that waits for the
// context may hold, so a long call listens for the signal itself.
#pragma once

namespace rise::python {

class CtrlC {
 public:
  CtrlC() = default;
  CtrlC(const CtrlC&) = delete;
  CtrlC& operator=(const CtrlC&) = delete;
  ~CtrlC();

  /// Starts to listen, if this is the main thread. Python's own handler still gets the signal.
  void listen();
  bool wasPressed() const;

 private:
  bool hasTried_ = false;
  bool isListening_ = false;
};

}  // namespace rise::python
