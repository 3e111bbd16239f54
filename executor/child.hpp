// Work that may crash or hang, such as a driver's, in a process of its own. The child is a program started afresh:
// drivers do not survive a bare fork once they are loaded.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace rise {

/// The running program, as the first word of a child's command.
inline constexpr const char* thisProgram = "/proc/self/exe";

/// Puts questions to a program that calls `answerParent`. The program starts at the first question, and again at the
/// next one after a crash or a hang. It ends with this object, or with the thread that started it.
class Child {
 public:
  enum class Ending { Answered, Crashed, Hung };

  struct Reply {
    Ending ending;
    /// The answer; otherwise what became of the child, with the last that it printed.
    std::string text;
  };

  /// A program's path and its arguments. No shell sees them.
  explicit Child(std::vector<std::string> command) : command_(std::move(command)) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { stop(); }

  /// Throws a diagnostic where the program cannot be started.
  Reply ask(std::string_view question, double seconds);
  /// Kills the child and whatever it has started, and gives its wait status.
  int stop();

 private:
  void start();
  Reply failure(Ending ending, double seconds);

  std::vector<std::string> command_;
  pid_t process_ = 0;
  /// Descriptors of the socket to the child, and of the file that takes what it prints.
  int channel_ = -1;
  int printed_ = -1;
};

/// The child's side: answers each question until the parent has no more.
void answerParent(const std::function<std::string(const std::string&)>& answer);

}  // namespace rise
