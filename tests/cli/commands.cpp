// The `rise` program as a user's shell sees it.
#include "shell.hpp"

TEST_CASE_METHOD(Shell, "run takes literals, negative ones too, and prints literals", "[cli][run]") {
  CHECK(run("rise run main.rise -2.5 '[1, 2]' --check") == 0);
  CHECK(out == "[-1.5, -4.0]\n");
  CHECK(errors.empty());
  CHECK(run("rise run --target interp main.rise -inf '[1]'") == 0);
  CHECK(out == "[-inf]\n");
  CHECK(run("rise run main.rise -o a.npy 2 '[1, 2]' --generic && cat a.npy | rise run main.rise 1 /dev/stdin") == 0);
  CHECK(out == "[4.0, 6.0]\n");
}

TEST_CASE_METHOD(Shell, "run --check catches a rule that changes the meaning, and writes nothing", "[cli][run]") {
  folder.write("wrong.rise", "def main(xs: n.i32) = xs |> map(fun x => x + x)\nrule wrong: ?x + ?x ~> ?x");
  CHECK(run("rise run wrong.rise '[0, 3]' --strategy 'topDown(wrong)' --check -o a.npy") == 1);
  CHECK_THAT(errors, ContainsSubstring("got 3 at [1], expected 6"));
  CHECK_FALSE(std::filesystem::exists(folder.path() / "a.npy"));
}

TEST_CASE_METHOD(Shell, "each kind of fault has its exit status and its message", "[cli][errors]") {
  struct Row {
    const char* line;
    int status;
    const char* message;
  };
  for (const auto& [line, status, message] : std::initializer_list<Row>{
           {"rise", 2, "rise --help"},
           {"rise rnu main.rise", 2, "did you mean 'run'"},
           {"rise run main.rise --frobnicate", 2, "--frobnicate"},
           {"rise compile main.rise --target fortran", 2, "opencl|c|cuda|interp"},
           {"rise compile main.rise --size n=-1", 2, "n=1024"},
           {"rise compile main.rise --fast-math --strict-fp", 2, "--strict-fp"},
           {"rise run main.rise 1 '[1]' -o a.txt", 2, ".npy or .png"},
           {"rise compile main.rise --size m=1", 1, "its sizes are n"},
           {"rise check nowhere.rise", 1, "nowhere.rise"},
           {"rise check /dev/zero", 1, "device"},
           {"rise run main.rise 1", 1, "takes 2 inputs"},
           {"rise run main.rise NaN '[1]'", 1, "neither a literal nor a file"},
           {"rise run main.rise 1 main.rise", 1, "not an .npy, PNG or JPEG"},
           {"rise run main.rise 1 '[1]' -o a.npy -o b.npy", 1, "1 result"},
           {"rise run main.rise 1 '[1]' -o a.png", 1, "a picture is"},
           {"rise run main.rise 1 '[1]' -o nowhere/a.npy", 1, "nowhere/a.npy"},
           {"rise check main.rise >/dev/full", 1, "standard output"},
           {"rise bench main.rise", 1, "--size n="},
           {"rise run main.rise 1 '[1]' --device nonesuch", 3, "these exist"},
           {"RISE_DEVICE=nonesuch rise devices", 3, "nonesuch"},
           {"OCL_ICD_FILENAMES= OCL_ICD_VENDORS=none rise run main.rise 1 '[1]'", 3, "pocl-opencl-icd"}}) {
    CHECK(run(line) == status);
    CHECK_THAT(errors, ContainsSubstring(message));
  }
}

TEST_CASE_METHOD(Shell, "a reader that stops early causes no signal", "[cli][errors]") {
  folder.write("long.rise", "def main(k: nat) = iota(k)");
  run("{ rise run long.rise 100000 --target interp; echo $? >status; } | head -c 1");
  CHECK(folder.read("status") == "1\n");
}

TEST_CASE_METHOD(Shell, "only running on a device needs OpenCL", "[cli][devices]") {
  const std::string without = "export OCL_ICD_FILENAMES= OCL_ICD_VENDORS=none; ";
  CHECK(run(without + "rise check main.rise") == 0);
  CHECK_THAT(out, ContainsSubstring("main(k: f32, xs: n.f32): n.f32"));
  CHECK(run(without + "rise compile main.rise") == 0);
  CHECK_THAT(out, ContainsSubstring("kernel "));
  CHECK(run(without + "rise rewrite main.rise --trace --strategy 'topDown(mapFusion)' >low.rise && "
                      "rise run low.rise 2 '[3]' --target interp") == 0);
  CHECK(out == "[7.0]\n");
  CHECK_THAT(folder.read("low.rise"), ContainsSubstring("// step 1: mapFusion"));
}

TEST_CASE_METHOD(Shell, "bench reports its figures, and the log shows the launches", "[cli][bench]") {
  CHECK(run("RISE_LOG_LEVEL=DEBUG rise bench main.rise --size n=1000 --runs 5 --json --kernels") == 0);
  for (const char* field : {"\"median_us\": ", "\"min_us\": ", "\"compile_ms\": ", "\"runs\": 5", "\"kernels\": 1",
                            "\"device\": ", "\"gb_per_s\": "}) {
    CHECK_THAT(out, ContainsSubstring(field));
  }
  CHECK_THAT(errors, ContainsSubstring("kernel source") && ContainsSubstring("launch "));
}

TEST_CASE_METHOD(Shell, "test fails each expectation that does not hold", "[cli][test]") {
  const auto [comment, reason] =
      GENERATE(table<std::string, std::string>({{"expect: output [3]", "got 2 at [0], expected 3"},
                                                {"expect: output [2] [2]", "expected 2 results"},
                                                {"expect: error anything", "expected an error"},
                                                {"strategy: fail\n// expect: error unrelated", "lacks /unrelated/"},
                                                {"expect: kernels 7", "expected 7 kernels"},
                                                {"expect: rewritten toLocal", "lacks /toLocal/"},
                                                {"expect: not source kernel", "has /kernel/"},
                                                {"expect: kernel 1", "a.rise:2:4: error"},
                                                {"options: --nonsense", "--nonsense"},
                                                {"strategy: topDown(wrong)", "got 1 at [0], expected 2"}}));
  folder.write("a.rise", "// test: [1]\n// " + comment +
                             "\ndef main(xs: n.i32) = xs |> map(fun x => x + x)\nrule wrong: ?x + ?x ~> ?x");
  CHECK(run("rise test a.rise --target interp") == 1);
  CHECK_THAT(out, ContainsSubstring(reason) && ContainsSubstring("0 passed, 1 failed\n"));
}

TEST_CASE_METHOD(Shell, "test runs the blocks of a page, and filters", "[cli][test]") {
  folder.write("page.md",
               "# Title\r\n```rise\r\n// test: random n=3, n=0 in -5..5\r\n// test: [1,\r\n//   2]\r\n"
               "// expect: output 3\r\ndef main(xs: n.i32) = sum(xs)\r\n```\r\n"
               "```text\nnot a program\n```\n```rise\ndef broken = missing\n```\n");
  CHECK(run("rise test page.md --target interp") == 1);
  CHECK_THAT(out, ContainsSubstring("page.md:13:14: error") && ContainsSubstring("3 passed, 1 failed\n"));
  CHECK(run("rise test . --target interp --filter 'n=0'") == 0);
  CHECK(out == "1 passed, 0 failed\n");
  CHECK(run("rise test . --filter nonesuch") == 1);
  folder.write("mac.rise", "// test: 1\r// test: 2\rdef main(x: i32) = x\r");
  CHECK(run("rise test mac.rise --target interp") == 0);
  CHECK(out == "2 passed, 0 failed\n");
}
