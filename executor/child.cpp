// Questions and answers go, each behind its length, on a socket that is the child's standard input. So whatever
// a driver prints cannot be taken for an answer.
#include "executor/child.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstring>
#include <utility>

#include "core/diagnostic.hpp"

namespace rise {
namespace {

using Clock = std::chrono::steady_clock;
using Ending = Child::Ending;

constexpr off_t lastWordsBytes = 600;
/// Longer than any wait, and short enough for the clock's arithmetic.
constexpr double forever = 1e9;

Clock::time_point after(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(std::min(seconds, forever)));
}

/// Moves all the bytes by `step`, which is `send` or `recv`.
template <class Byte, class Step>
Ending transfer(pollfd socket, std::span<Byte> bytes, Step step, Clock::time_point deadline) {
  while (!bytes.empty()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0) return Ending::Hung;
    if (poll(&socket, 1, static_cast<int>(std::min<std::int64_t>(left, INT_MAX))) <= 0) continue;
    const ssize_t count = step(socket.fd, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN)) return Ending::Crashed;
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
  return Ending::Answered;
}

Ending sendText(int socket, std::string_view text, Clock::time_point deadline) {
  const std::size_t length = text.size();
  const Ending ending = transfer({socket, POLLOUT, 0}, std::as_bytes(std::span(&length, 1)), send, deadline);
  return ending == Ending::Answered ? transfer({socket, POLLOUT, 0}, std::span(text), send, deadline) : ending;
}

Ending receiveText(int socket, std::string& text, Clock::time_point deadline) {
  std::size_t length = 0;
  const Ending ending = transfer({socket, POLLIN, 0}, std::as_writable_bytes(std::span(&length, 1)), recv, deadline);
  if (ending != Ending::Answered) return ending;
  text = std::string(length, '\0');
  return transfer({socket, POLLIN, 0}, std::span(text), recv, deadline);
}

/// The end of the file, on one line.
std::string lastWordsIn(int file) {
  std::string text(lastWordsBytes, '\0');
  const off_t start = std::max<off_t>(lseek(file, 0, SEEK_END) - lastWordsBytes, 0);
  text.resize(std::max<ssize_t>(pread(file, text.data(), text.size(), start), 0));
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return text.erase(text.find_last_not_of(' ') + 1);
}

}  // namespace

void Child::start() {
  const auto refuse = [&](int error) {
    stop();
    throw Diagnostic(Fault::Limit, {}, fmt::format("cannot start {}: {}", command_.front(), std::strerror(error)));
  };
  std::array<int, 2> ends{};
  printed_ = memfd_create("printed", MFD_CLOEXEC);
  if (printed_ < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) refuse(errno);
  channel_ = ends[0];

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) posix_spawn_file_actions_adddup2(&actions, printed_, stream);
  // In a group of its own the child is spared the terminal's Ctrl-C, which would look like a crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::vector<char*> words;
  words.reserve(command_.size() + 1);
  for (std::string& word : command_) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t process = 0;
  const int error = posix_spawn(&process, words.front(), &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) refuse(error);
  process_ = process;
}

int Child::stop() {
  int status = 0;
  if (const pid_t process = std::exchange(process_, 0); process != 0) {
    kill(-process, SIGKILL);
    while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
    }
  }
  for (int* descriptor : {&channel_, &printed_}) {
    if (*descriptor >= 0) close(std::exchange(*descriptor, -1));
  }
  return status;
}

Child::Reply Child::failure(Ending ending, double seconds) {
  const std::string words = lastWordsIn(printed_);
  const int status = stop();
  const std::string fate = ending == Ending::Hung ? fmt::format("no answer within {:g} s", seconds)
                           : WIFSIGNALED(status)  ? fmt::format("ended by a signal ({})", strsignal(WTERMSIG(status)))
                                                  : fmt::format("ended with status {}", WEXITSTATUS(status));
  return {ending, words.empty() ? fate : fmt::format("{}, after printing: {}", fate, words)};
}

Child::Reply Child::ask(std::string_view question, double seconds) {
  if (process_ == 0) start();
  const Clock::time_point deadline = after(seconds);
  std::string answer;
  Ending ending = sendText(channel_, question, deadline);
  if (ending == Ending::Answered) ending = receiveText(channel_, answer, deadline);
  return ending == Ending::Answered ? Reply{ending, answer} : failure(ending, seconds);
}

void answerParent(const std::function<std::string(const std::string&)>& answer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (std::string question; receiveText(STDIN_FILENO, question, after(forever)) == Ending::Answered;) {
    sendText(STDIN_FILENO, answer(question), after(forever));
  }
}

}  // namespace rise
