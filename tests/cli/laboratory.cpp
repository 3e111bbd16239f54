// Looking into derivations, exploring and tuning, as a user's shell sees them. No case depends on which is faster.
#include "shell.hpp"

namespace {

struct Laboratory : Shell {
  Laboratory() {
    folder.write("lab.rise", R"(def main(xs: n.f32) = xs |> map(fun x => abs(x) + abs(x)) |> map(neg) // <script>
rule twice: ?x + ?x ~> 2 * ?x
rule noAbs: abs(?x) ~> ?x
strategy chunks(k: nat) = mapFusion ; splitJoin(k)
strategy broken = chunks(4) ; body(tile(2, 2))
)");
  }

  /// The C target builds quickest.
  const std::string tune = "rise tune lab.rise --target c --size n=64 --strategy chunks ";
  const std::string bench = "rise bench lab.rise --target c --size n=64 --runs 1 --strategy chunks ";
};

}  // namespace

TEST_CASE_METHOD(Laboratory, "a trace, its counts and its check stand in comments", "[cli][rewrite]") {
  CHECK(run("rise rewrite lab.rise --strategy 'topDown(twice) ; chunks(3)' --trace --stats --verify >low.rise && "
            "rise run low.rise '[-1, 2]' --target interp") == 0);
  CHECK(out == "[-2.0, -4.0]\n");
  CHECK_THAT(folder.read("low.rise"),
             ContainsSubstring("// step 1: twice at lab.rise:1:") && ContainsSubstring("//   - abs(x) + abs(x)\n") &&
                 ContainsSubstring("//   + 2.0 * abs(x)\n") && ContainsSubstring("// 3 steps in ") &&
                 ContainsSubstring("// verified 3 steps"));
}

TEST_CASE_METHOD(Laboratory, "verify names the first step that changes the meaning", "[cli][rewrite]") {
  CHECK(run("rise rewrite lab.rise --strategy 'topDown(twice) ; topDown(noAbs) ; mapFusion' --verify --html a.html") ==
        1);
  CHECK_THAT(errors, ContainsSubstring("step 2, `noAbs`, changes the meaning"));
  CHECK_THAT(folder.read("a.html"), ContainsSubstring("<del>abs(</del>") && ContainsSubstring("changes the meaning") &&
                                        ContainsSubstring("&lt;script&gt;") && !ContainsSubstring("<script"));
  folder.write("picky.rise",
               "def main(xs: (64*n).i32, at: m.i32) = xs |> split(128) |> join |> gather(at) |> map(neg)");
  CHECK(run("rise rewrite picky.rise --strategy 'splitJoin(5)' --verify") == 0);
  CHECK(run("rise rewrite lab.rise --size n=1000000000 --verify") == 1);
  CHECK_THAT(errors, ContainsSubstring("leave the sizes open"));
}

TEST_CASE_METHOD(Laboratory, "a failure names its parts, and a trace leads up to it", "[cli][rewrite]") {
  CHECK(run("rise rewrite lab.rise --strategy broken --trace") == 1);
  CHECK_THAT(out, ContainsSubstring("step 2: splitJoin(4)"));
  CHECK_THAT(errors, ContainsSubstring("it needs a call that takes a function") &&
                         ContainsSubstring("`body(tile(2, 2))` fails, at lab.rise:5:31"));
}

TEST_CASE_METHOD(Laboratory, "matches are listed in the source, or after a strategy", "[cli][rewrite]") {
  CHECK(run("rise rewrite lab.rise --matches noAbs | grep match") == 0);
  CHECK(out == "match 1: lab.rise:1:42\nmatch 2: lab.rise:1:51\n");
  CHECK(run("rise rewrite lab.rise --strategy mapFusion --matches mapFusion") == 1);
  CHECK_THAT(errors, ContainsSubstring("applies nowhere"));
}

TEST_CASE_METHOD(Laboratory, "tuned values serve their own program, device and sizes only", "[cli][tune]") {
  REQUIRE(run(tune + "--param k=3..9 --constraint 'n % k == 0 && k < 8'") == 0);
  CHECK_THAT(out, ContainsSubstring("1 candidate: 1 timed") && ContainsSubstring("best: chunks with k=4"));
  CHECK_THAT(folder.read("lab.tune.csv"), ContainsSubstring("candidate,status,median_us,strategy,k,note\n0,timed,"));
  CHECK_THAT(folder.read("lab.tune.svg"), ContainsSubstring("<title>timed: chunks with k=4</title>"));
  CHECK(run("sed -i '1i // A comment is no change' lab.rise; " + bench) == 0);
  CHECK_THAT(out, ContainsSubstring("with k=4"));
  CHECK(run(bench + "--set k=5") == 0);
  CHECK_THAT(out, ContainsSubstring("with k=5"));
  CHECK(run("rise rewrite lab.rise --target c --size n=64 --strategy chunks") == 0);
  CHECK_THAT(out, ContainsSubstring("split(4)"));

  const std::string rewrite = "rise rewrite lab.rise --target c --strategy chunks --size ";
  for (const std::string& line :
       {rewrite + "n=65", rewrite + "n=64 --no-tuning", rewrite + "n=64 --strict-fp",
        R"(sed 's/"device": "/&other /' lab.tuning.json >other.json; )" + rewrite + "n=64 --tuning other.json",
        "sed -i s/neg/sqrt/ lab.rise; " + rewrite + "n=64"}) {
    CHECK(run(line) == 1);
    CHECK_THAT(errors, ContainsSubstring("`chunks` takes 1 argument"));
  }
  CHECK_THAT(errors, ContainsSubstring("the program has changed"));
}

TEST_CASE_METHOD(Laboratory, "a tuning file of version 1 is read", "[cli][tune]") {
  // Users keep such files, so this text stays as it is, checksum included.
  folder.write("lab.tuning.json", R"({"format": "rise tuning", "version": 1, "mine": true, "entries": [
    {"for": {"entry": "main", "strategy": "chunks", "target": "c", "optimize_for": "cpu",
             DEVICE
             "floats": "default", "sizes": {"n": 64}}, "program": "68907e63", "values": {"k": 7}}]})");
  REQUIRE(run(bench + "--set k=1 --json | grep '\"device\"' >device; sed -i '/DEVICE/{r device\nd}' lab.tuning.json; " +
              bench) == 0);
  CHECK_THAT(out, ContainsSubstring("with k=7"));
  REQUIRE(run(tune + "--param k=2 --strict-fp") == 0);
  CHECK_THAT(folder.read("lab.tuning.json"),
             ContainsSubstring("\"k\": 7") && ContainsSubstring("\"k\": 2") && ContainsSubstring("\"mine\": true"));
}

TEST_CASE_METHOD(Laboratory, "a tuning file that cannot be used is neither obeyed nor replaced", "[cli][tune]") {
  for (const std::string& text :
       {std::string("{\"format\": \"rise tu"), std::string("[]"), std::string(100000, '['),
        std::string(R"({"format": "rise tuning", "version": 2, "entries": []})"),
        std::string(R"({"format": "rise tuning", "version": 1, "entries": [{"for": {}, "values": {"k": -1}}]})")}) {
    folder.write("lab.tuning.json", text);
    CHECK(run("rise run lab.rise '[-1, 2]' --target c") == 0);
    CHECK(out == "[-2.0, -4.0]\n");
    CHECK_THAT(errors, ContainsSubstring("going on without it"));
    CHECK(run(tune) == 1);
    CHECK(folder.read("lab.tuning.json") == text);
  }
}

TEST_CASE_METHOD(Laboratory, "a search outlives candidates that crash, hang, are refused or are wrong", "[cli][tune]") {
  folder.write("rough.rise", R"(foreign rough(x: f32, k: i32): f32 {
  if (k == 1) __builtin_trap();
  for (volatile int spin = 0; k == 2; ++spin) {}
  return k == 3 ? 0 : -x;
}
def main(xs: n.f32) = xs |> map(neg)
rule roughen(k: nat): neg((?x: f32)) ~> rough(?x, i32(k)) if k < 5
)");
  CHECK(run("rise tune rough.rise --target c --size n=8 --strategy 'topDown(roughen)' --param k=1..5 --timeout 4") ==
        0);
  CHECK_THAT(out, ContainsSubstring("1 timed, 1 refused, 1 wrong, 1 crashed, 1 hung") &&
                      ContainsSubstring("best: topDown(roughen) with k=4"));
}

TEST_CASE_METHOD(Laboratory, "a candidate is checked at sizes too large for the interpreter", "[cli][tune]") {
  folder.write("large.rise", R"(def main(xs: n.f32) = xs |> map(fun x => xs |> map(mul(x)) |> sum) |> map(neg)
rule late(k: nat): map(neg, (?xs: n.f32)) ~> map(fun x => if n > k then x else -x, ?xs)
)");
  CHECK(run("rise tune large.rise --target c --size n=4000 --strategy late --param k=3000,5000") == 0);
  CHECK_THAT(out,
             ContainsSubstring("k=3000: 4000 of 4000 values differ") && ContainsSubstring("best: late with k=5000"));
}

TEST_CASE_METHOD(Laboratory, "an interrupted search resumes, and a seed gives the same candidates", "[cli][tune]") {
  const std::string search = tune + "--param k=1..500 --seed 7 --budget ";
  const std::string tried = "cut -d, -f5 lab.tune.csv | head -n 4";
  REQUIRE(run(search + "2 >summary; " + tried) == 0);
  const std::string first = out;
  REQUIRE(run(search + "500 & for turn in $(seq 600); do [ $(cat *.journal | grep -c chunks) -ge 3 ] && break; "
                       "sleep 0.1; done; kill -9 $!; wait; printf '\\n{\"cut' >>$(ls *.journal)") == 0);
  REQUIRE(run(search + "2 >summary; " + tried + "; ! ls *.journal") == 0);
  CHECK_THAT(errors, ContainsSubstring("2 tried (2 resumed)"));
  CHECK(out == first);
}

TEST_CASE_METHOD(Laboratory, "explore finds unsound moves out, and its candidates replay", "[cli][explore]") {
  REQUIRE(run("rise explore lab.rise --target c --size n=64 --rule twice --rule noAbs --rule chunks --param k=4 "
              "--depth 2") == 0);
  CHECK_THAT(out, ContainsSubstring("no other was found") && ContainsSubstring("first wrong: "));
  CHECK(run("grep noAbs lab.explore.csv | grep -v ,wrong,") == 1);
  CHECK(run("grep ',timed,.*;' lab.explore.csv | cut -d, -f4 | while read -r strategy; do "
            "rise run lab.rise '[-1, 2]' --target interp --strategy \"$strategy\" || echo failed; done | sort -u") ==
        0);
  CHECK(out == "[-2.0, -4.0]\n");
}

TEST_CASE_METHOD(Laboratory, "a search that cannot start says why", "[cli][tune][errors]") {
  const auto [options, status, message] =
      GENERATE(table<std::string, int, std::string>({{"--param k=9..3", 2, "rows=1..12"},
                                                     {"--param rows=1", 1, "it has k"},
                                                     {"--constraint 'k > 1000'", 1, "meet the constraints"},
                                                     {"--constraint 'k > rows'", 1, "--constraint:1:5"},
                                                     {"--budget 0", 2, "--budget"},
                                                     {"--csv nowhere/a.csv", 1, "nowhere/a.csv"}}));
  CHECK(run(tune + options) == status);
  CHECK_THAT(errors, ContainsSubstring(message));
}
