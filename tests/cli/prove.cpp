// `rise prove`, from the shell.
#include "shell.hpp"

namespace {

constexpr std::string_view programs = R"(
def main(xs: n.i32) = xs |> map(fun x => x * 3) |> map(neg) |> reverse
def fused(ys: m.i32) = ys |> reverse |> mapSeq(fun y => -(3 * y))
def chunked(xs: n.i32) = xs |> split(4) |> map(map(fun x => -(x * 3))) |> join |> reverse
def unlike(xs: n.i32) = xs |> map(neg)
def floats(xs: n.f32) = xs
def total(xs: n.i32) = sum(xs)
rule swap: ?a * ?b ~> ?b * ?a
)";

}  // namespace

TEST_CASE("a proof is a file whose steps can be proved and run one by one", "[cli][saturation]") {
  Shell shell;
  shell.folder.write("p.rise", std::string(programs));
  REQUIRE(shell.run("rise prove p.rise fused > chain.rise && cat chain.rise") == 0);
  CHECK_THAT(shell.out, ContainsSubstring("`main` equals `fused`, by 4 steps, each replayed."));
  CHECK_THAT(shell.out, ContainsSubstring("// by swap"));
  CHECK(shell.run(R"(cat p.rise chain.rise > both.rise
    sed -n 's|^// by \([a-zA-Z]*\).*|\1|p' chain.rise | { i=0; while read rule; do
      rise prove both.rise step$i step$((i + 1)) --rules $rule | grep -q 'by 1 step' || exit 1
      i=$((i + 1))
      rise run chain.rise '[1, 2]' --entry step$i --target interp
    done; })") == 0);
  CHECK(shell.out == "[-6, -3]\n[-6, -3]\n[-6, -3]\n[-6, -3]\n");
}

TEST_CASE("rise prove says what it has shown, or why it has not", "[cli][saturation]") {
  const auto [arguments, status, message] = GENERATE(table<std::string, int, std::string>({
      {"chunked", 0, "only `chunked` requires n % 4 == 0"},
      {"chunked fused", 0, "only `chunked` requires m % 4 == 0"},
      {"p.rise", 0, "by 0 steps"},
      {"--strategy 'splitJoin(3) @ outermost(isMap) ; mapPar @ outermost(isMap)'", 0, "each replayed"},
      {"unlike", 1, "not proved equal: no rule had anything left to add"},
      {"fused --steps 2", 1, "its limit on steps"},
      {"fused --nodes 2", 1, "its limit on e-nodes"},
      {"fused --rules zipSwap", 1, "nothing matched `zipSwap`"},
      {"chunked --size n=5", 1, "no input suits both"},
      {"floats", 1, "parameter 1 is of type n.i32 in `main`, and of type n.f32 in `floats`"},
      {"total", 1, "the result is of type"},
      {"missing", 1, "no definition 'missing'"},
      {"", 2, "needs two programs"},
  }));
  Shell shell;
  shell.folder.write("p.rise", std::string(programs));
  CHECK(shell.run("rise prove p.rise " + arguments) == status);
  CHECK_THAT(status == 0 ? shell.out : shell.errors, ContainsSubstring(message));
}
