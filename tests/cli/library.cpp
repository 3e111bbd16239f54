// The command line of `rise compile --library`. tests/library runs what it writes.
#include "shell.hpp"

TEST_CASE("a library is named after its file, and lists what it was made from", "[cli][library]") {
  Shell shell;
  shell.folder.write("my file.rise", "import \"main.rise\"\ndef twice(xs: m.f32) = main(2, xs)");
  REQUIRE(shell.run(
              "rise compile 'my file.rise' --library made/here --entry main --entry twice --size m=3 --depfile list") ==
          0);
  const std::string header = shell.folder.read("made/here/my_file.h");
  CHECK_THAT(header, ContainsSubstring("my_file_main(my_file_context* context, int64_t n_size, float k_in,"));
  CHECK_THAT(header, ContainsSubstring("my_file_twice(my_file_context* context, const float* xs_in, float* result)"));
  CHECK_THAT(shell.folder.read("list"), ContainsSubstring("/my\\ file.rise ") && ContainsSubstring("/main.rise\n"));
}

TEST_CASE("a library that cannot be made leaves no file", "[cli][library]") {
  const auto [arguments, status, message] = GENERATE(table<std::string, int, std::string>({
      {"--name 'a-b'", 2, "cannot be named 'a-b'"},
      {"--name rise", 2, "cannot be named 'rise'"},
      {"--target interp", 2, "opencl, c or cuda"},
      {"--size m=1", 1, "no size named 'm'"},
      {"--entry main --entry main_shapes", 1, "two things named p_main_shapes"},
      {"--entry context_free", 1, "two things named p_context_free"},
  }));
  Shell shell;
  shell.folder.write("p.rise", "import \"main.rise\"\ndef main_shapes(x: f32) = x\ndef context_free(x: f32) = x");
  CHECK(shell.run("rise compile p.rise --library none " + arguments) == status);
  CHECK_THAT(shell.errors, ContainsSubstring(message));
  CHECK(std::filesystem::is_empty(shell.folder.path() / "none"));
}
