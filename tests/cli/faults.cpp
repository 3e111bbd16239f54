// What happens to the `rise` program when the disk is full, or it is interrupted.
#include <csignal>

#include "shell.hpp"

TEST_CASE_METHOD(Shell, "a write that fails part of the way leaves the earlier file", "[cli][faults]") {
  folder.write("kept.rise", "def main(xs: n.f32) = xs |> map(add(1)) |> padClamp(0, 5000)");
  const auto [file, command] = GENERATE(table<std::string, std::string>({
      {"kept.npy", "run kept.rise [1] -o kept.npy"},
      {"kept.c", "compile kept.rise --library ."},
      {"kept.html", "rewrite kept.rise --html kept.html"},
  }));
  folder.write(file, "earlier");
  // The cache cannot be written either.
  CHECK(run("ulimit -f 1; RISE_CACHE_DIR=none rise " + command + " --target c") == 1);
  CHECK_THAT(errors, ContainsSubstring("cannot write") && ContainsSubstring("File too large"));
  CHECK(folder.read(file) == "earlier");
  run("ls -A . none | grep -c -e kept -e ^.rise -e kernels");
  CHECK(out == "2\n");
}

TEST_CASE_METHOD(Shell, "Ctrl-C stops a run on each target", "[cli][faults]") {
  folder.write("endless.rise", "def main(k: nat, xs: n.f32) = xs |> iterate(k, reverse >> map(cos))");
  const std::string target = GENERATE("opencl", "c", "interp");
  // The status tells an end by SIGINT from one by the SIGKILL that follows.
  CHECK(run("timeout --preserve-status -s INT -k 10 1.5 rise run endless.rise 10000000000 [1,2] --target " + target) ==
        128 + SIGINT);
}
