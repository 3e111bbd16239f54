// The main function of every test executable. `--write-ctest-script FILE` registers its cases with CTest.
#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <fstream>
#include <string>
#include <string_view>

namespace {

/// The name as a Catch2 filter that matches nothing else.
std::string filterFor(std::string_view name) {
  std::string filter;
  for (const char letter : name) {
    if (std::string_view("\\,[]\"~*").find(letter) != std::string_view::npos) filter += '\\';
    filter += letter;
  }
  return filter;
}

void registerCase(std::ostream& script, std::string_view executable, const Catch::TestCaseInfo& info) {
  if (info.isHidden()) return;
  const std::string name = "[==[" + info.name + " " + info.tagsAsString() + " ]==]";
  script << "add_test(" << name << " [==[" << executable << "]==] [==[" << filterFor(info.name) << "]==] -w "
#if CATCH_VERSION_MAJOR >= 3
         << "UnmatchedTestSpec"
#else
         << "NoTests"
#endif
         << ")\nset_tests_properties(" << name << " PROPERTIES LABELS unit)\n";
}

}  // namespace

int main(int count, char** arguments) {
  Catch::Session session;
  if (count != 3 || std::string_view(arguments[1]) != "--write-ctest-script") return session.run(count, arguments);
  std::ofstream script(arguments[2]);
  for (const auto& test : Catch::getAllTestCasesSorted(session.config())) {
    registerCase(script, arguments[0], test.getTestCaseInfo());
  }
  return script.flush() ? 0 : 1;
}
