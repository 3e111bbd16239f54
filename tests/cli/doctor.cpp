// `rise doctor`: its own cases, users' cases, and reports.
#include "shell.hpp"

namespace {

std::string caseOf(const std::string& comments, const std::string& body) {
  return comments + "\nkernel void test(volatile global int* out) { " + body + " }\n";
}

}  // namespace

TEST_CASE_METHOD(Shell, "the built-in cases find no fault in PoCL that the compiler does not avoid", "[cli][doctor]") {
  CHECK(run("rise doctor --device pocl") == 0);
  CHECK_THAT(out, ContainsSubstring(" passed") && ContainsSubstring("Portable Computing Language, driver ") &&
                      ContainsSubstring("skipped  inline-ptx"));
}

TEST_CASE_METHOD(Shell, "the doctor reports a wrong result, an error, a crash and a hang, and carries on",
                 "[cli][doctor]") {
  std::filesystem::create_directory(folder.path() / "mine");
  folder.write("mine/crash.cl", caseOf("// output: i32 [1]", "out[out[0] + ((size_t)1 << 60)] = 1;"));
  folder.write("mine/error.cl", caseOf("// output: i32 [1]", "out[0] = undeclared;"));
  folder.write("mine/right.cl", caseOf("\xEF\xBB\xBF// Saved on Windows.\r\n// groups: 3\r\n// output: i32 0..2\r",
                                       "out[get_global_id(0)] = get_global_id(0);"));
  folder.write("mine/unmet.cl", caseOf("// needs: cl_none_such\n// output: i32 [1]", ""));
  folder.write("mine/wrong.cl", caseOf("// Is 1 <b>2</b>?\n// output: i32 [2]", "out[0] = 1;"));
  CHECK(run("rise doctor mine --device pocl -o first.json") == 3);
  CHECK_THAT(out, ContainsSubstring("1 of 4 passed, 1 skipped") && ContainsSubstring("crashed  mine/crash.cl") &&
                      ContainsSubstring("ended by a signal") && ContainsSubstring("failed   mine/error.cl") &&
                      ContainsSubstring("undeclared") && ContainsSubstring("wrong    mine/wrong.cl") &&
                      ContainsSubstring("got 1 at [0], expected 2"));

  folder.write("hang.cl", caseOf("// output: i32 [1]", "while (out[0] == 0) {}"));
  CHECK(run("rise doctor hang.cl --device pocl --timeout 3 --json > second.json") == 3);
  CHECK_THAT(folder.read("second.json"), ContainsSubstring(R"("outcome": "hung")") && ContainsSubstring("within 3 s"));

  CHECK(run("rise doctor --merge first.json second.json -o all.html -o all.json && rise doctor --merge all.json") == 0);
  CHECK_THAT(out, ContainsSubstring("1 of 4 passed") && ContainsSubstring("0 of 1 passed"));
  CHECK_THAT(folder.read("all.html"), ContainsSubstring("<summary>hung</summary>") &&
                                          ContainsSubstring("<summary>crashed</summary>") &&
                                          ContainsSubstring("Is 1 &lt;b&gt;2") && !ContainsSubstring("http"));
}

TEST_CASE_METHOD(Shell, "the doctor tests every device, or those that fit", "[cli][doctor]") {
  const std::string doctor = "OCL_ICD_FILENAMES= OCL_ICD_VENDORS='" RISE_TEST_ICD
                             "' RISE_TEST_PLATFORMS='1.1 1.2+gpu+crashing' rise doctor --filter '^work-items'";
  CHECK(run(doctor) == 3);
  CHECK_THAT(out, ContainsSubstring("1.1: 1 of 1 passed") && ContainsSubstring("crashing: 0 of 1 passed") &&
                      ContainsSubstring("Aborted"));
  CHECK(run(doctor + " --device cpu") == 0);
  CHECK_THAT(out, !ContainsSubstring("crashing"));
}

TEST_CASE_METHOD(Shell, "a loader that cuts its list of drivers takes none from a child process", "[cli][doctor]") {
  CHECK(run("OCL_ICD_FILENAMES=first.so:second.so OCL_ICD_VENDORS='" RISE_TEST_ICD
            "' RISE_TEST_PLATFORMS=1.2+cutting rise doctor --filter '^work-items'") == 0);
  CHECK_THAT(out, ContainsSubstring("cutting: 1 of 1 passed"));
}

TEST_CASE_METHOD(Shell, "a malformed case or report is refused before anything runs", "[cli][doctor]") {
  for (const auto& [comments, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"// input: i32 [1]", "no output"},
           {"// Fine.\n// ouput: i32 [1]", "bad.cl:2:1: error: a case has no setting 'ouput'"},
           {"// output: int [1]", "a type and its elements"},
           {"// output: u8 [256]", "256"},
           {"// output: i32 0..2000000000", "at most 16777216"},
           {"// groups: 2 0", "positive numbers"},
           {"// tolerance: low", "takes a number"}}) {
    folder.write("bad.cl", caseOf(comments, ""));
    CHECK(run("rise doctor bad.cl") == 1);
    CHECK_THAT(errors, ContainsSubstring(message));
  }
  CHECK(run("echo '[1]' > other.json; rise doctor --merge other.json -o all.html") == 1);
  CHECK_THAT(errors, ContainsSubstring("other.json") && ContainsSubstring("not a report"));
  CHECK(run("rise doctor -o report.txt") == 2);
  CHECK(run("rise doctor --device nonesuch") == 3);
}
