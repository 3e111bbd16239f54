// `rise rules`
#include "shell.hpp"

TEST_CASE_METHOD(Shell, "rise rules lists both sides and what they do", "[cli][rules]") {
  REQUIRE(run("rise rules --only mapFusion") == 0);
  CHECK_THAT(out, ContainsSubstring("// Two maps become one.\nrule mapFusion: map(?f) >> map(?g) ~> map(?f >> ?g)\n"));
  CHECK(run("rise rules --only mapFuson") == 1);
  CHECK_THAT(errors, ContainsSubstring("did you mean `mapFusion`?"));

  folder.write("own.rise",
               "// Doubles.\r\nrule twice: ?x + ?x ~> (2 * ?x) // not this\r\nstrategy all2 = twice @ everywhere\r\n");
  REQUIRE(run("rise rules own.rise") == 0);
  CHECK(out == "// Doubles.\nrule twice: ?x + ?x ~> (2 * ?x)\nstrategy all2 = twice @ everywhere\n");
}

TEST_CASE_METHOD(Shell, "a counterexample fails until its rule is mended", "[cli][rules]") {
  folder.write("own.rise", "rule minus: ?a - ?b ~> ?b - ?a\n");
  CHECK(run("rise rules --check own.rise --save found") == 1);
  CHECK_THAT(out, ContainsSubstring("UNSOUND   minus at own.rise:1:6"));
  CHECK(run("rise test found/minus.rise") == 1);

  folder.write("own.rise", "rule minus: ?a - ?b ~> -(?b - ?a)\n");
  CHECK(run("rise test found/minus.rise") == 0);
  CHECK(run("rise rules --check own.rise --instances 20") == 0);
  CHECK_THAT(out, ContainsSubstring("1 passed, 0 unsound, 0 untested"));
  folder.write("own.rise", "rule never: take(?k, (?xs: n.t)) ~> take(?k, ?xs) if ?k > n\n");
  CHECK(run("rise rules --check own.rise") == 1);
  CHECK_THAT(out, ContainsSubstring("UNTESTED  never"));
}
