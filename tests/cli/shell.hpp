// Runs lines of shell that find the `rise` program, in a folder of their own.
#pragma once

#include <sys/wait.h>

#include "support/catch.hpp"
#include "support/folder.hpp"

struct Shell {
  Shell() {
    folder.write("main.rise", "def main(k: f32, xs: n.f32) = xs |> map(mul(k)) |> map(add(1))\n");
    std::filesystem::create_directory(folder.path() / "none");
    setenv("RISE_DEVICE", "pocl", 0);
    setenv("TEST_FOLDER", folder.path().c_str(), 1);
    setenv("PROGRAM_FOLDER", RISE_PROGRAM_FOLDER, 1);
  }

  /// Runs a line of shell in the folder, and gives its exit status.
  int run(const std::string& line) {
    const std::string script =
        R"(cd "$TEST_FOLDER"; PATH="$PROGRAM_FOLDER:$PATH"; unset RISE_LOG_LEVEL; export RISE_CACHE_DIR= TMPDIR="$PWD"; ()" +
        line + ") >out 2>errors";
    const int status = std::system(script.c_str());
    out = folder.read("out");
    errors = folder.read("errors");
    UNSCOPED_INFO(line << "\n" << out << errors);
    return WEXITSTATUS(status);
  }

  Folder folder;
  std::string out;
  std::string errors;
};
