#include "syntax/parser.hpp"

#include "support/catch.hpp"
#include "support/source.hpp"
#include "syntax/literal.hpp"

using namespace rise;

namespace {

std::shared_ptr<const Source> sourceOf(std::string text) {
  return std::make_shared<Source>(Source{"main.rise", std::move(text)});
}

/// The tree with a bracket round each node.
std::string outline(const ast::Node& node) {
  static const std::map<ast::Kind, std::string> heads = {{ast::Kind::Call, "call"},    {ast::Kind::Index, "index"},
                                                         {ast::Kind::Tuple, "tuple"},  {ast::Kind::Array, "array"},
                                                         {ast::Kind::Annotated, "as"}, {ast::Kind::Lambda, "fun"},
                                                         {ast::Kind::Let, "let"},      {ast::Kind::If, "if"}};
  if (node.children.empty() && !heads.contains(node.kind)) return node.text;
  std::string text = "(" + (heads.contains(node.kind) ? heads.at(node.kind) : node.text);
  for (const ast::Node& child : node.children) text += " " + outline(child);
  return text + ")";
}

}  // namespace

TEST_CASE("Expressions group as the precedence table says", "[syntax][parser]") {
  const auto [text, tree] = GENERATE(table<std::string, std::string>({
      {"a - b - c * d", "(- (- a b) (* c d))"},
      {"a || b && c < d + 1", "(|| a (&& b (< c (+ d 1))))"},
      {"xs |> f >> g |> h", "(|> (|> xs (>> f g)) h)"},
      {"-a[i] * !f(x, y)(z)", "(* (- (index a i)) (! (call (call f x y) z)))"},
      {"a + if c then x else y + 1", "(+ a (if c x (+ y 1)))"},
      {"xs |> fun x => x |> f", "(|> xs (fun x (|> x f)))"},
      {"let (a, _) = p in if a then b else let c = d in c", "(let (tuple a _) p (if a b (let c d c)))"},
      {"fun (a, (b: f32)) c => [a, b,]", "(fun (tuple a (as b f32)) c (array a b))"},
      {"(?xs: 3.(h+4).(f32, i32))", "(as ?xs (. 3 (. (+ h 4) (tuple f32 i32))))"},
      {"(f: n.vec[f32, 4] -> s -> t)", "(as f (-> (. n (index vec f32 4)) (-> s t)))"},
      {"iffy + letter /* c */ * 1e-7f64 // d", "(+ iffy (* letter 1e-7f64))"},
      {"[]", "(array)"},
  }));
  CHECK(outline(parseExpression(sourceOf(text))) == tree);
}

TEST_CASE("Strategies have operators of their own", "[syntax][parser][strategy]") {
  CHECK(outline(parseStrategy(sourceOf(R"(a ; b <+ tile(k * 2, 4) @ named("gray") ; (c ; d))"))) ==
        "(; (; a (<+ b (@ (call tile (* k 2) 4) (call named gray)))) (; c d))");
}

TEST_CASE("Each declaration ends where the next begins", "[syntax][parser]") {
  const auto file =
      parseFile(sourceOf("\xEF\xBB\xBF// Größe\r\nimport \"a b.rise\" def f(x: f32, y): f32 =\r\n\tx\r\n"
                         "rule r(k: nat): ?x ~> if c then a else b if k > 1 strategy s = r(2) // end"));
  REQUIRE(file.size() == 4);
  CHECK(file[0].name == "a b.rise");
  CHECK(file[1].parameters.size() == 2);
  CHECK(outline(file[2].right) == "(if c a b)");
  CHECK(outline(file[2].condition.value()) == "(> k 1)");
  CHECK(ast::textOf(file[3].body) == "r(2)");
}

TEST_CASE("A syntax error names its place and what was expected", "[syntax][parser][errors]") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"def a =\n  f((x + 1)\ndef b = 1", "2:12: error: expected ',' or ')', but found the keyword 'def'"},
      {"def a = x +", "1:12: error: expected an expression, but the text ends"},
      {"def a = let x = 1; x", "1:18: error: expected 'in', but found ';'"},
      {"def a = if x then y", "expected 'else'"},
      {"def a = f x", "1:11: error: expected an operator or a declaration"},
      {"def let = 1", "1:5: error: expected a name, but found the keyword 'let'"},
      {"def a = 1 /* b", "1:11: error: this comment has no closing '*/'"},
      {"def a = 2 × 3", "a character that RISE lacks"},
      {"import \"a\n", "expected a closing '\"'"},
      {"rule r: a => b", "expected '~>'"},
  }));
  CHECK_THAT(errorOf([source = sourceOf(text)] { parseFile(source); }), ContainsSubstring(message));
}

TEST_CASE("Long chains are read, and deep nesting is refused", "[syntax][parser][limits]") {
  const auto errorIn = [](const std::string& text) { return errorOf([&] { parseExpression(sourceOf(text)); }); };
  CHECK(errorIn("xs" + repeated(" |> map(f)", 5000)) == "no error");
  CHECK(errorIn(repeated("let x = f(x) in if x then y else ", 2500) + "x") == "no error");
  CHECK(errorIn(repeated("(", 200) + "x" + repeated(")", 200)) == "no error");
  CHECK_THAT(errorIn(repeated("(", 200000)), ContainsSubstring("nested deeper than the limit"));
  CHECK_THAT(errorIn(repeated("-", 200000)), ContainsSubstring("nested deeper than the limit"));
  CHECK_THAT(errorIn("x" + repeated("+x", chainLimit)), ContainsSubstring("longer than the limit"));
}

TEST_CASE("A literal input takes its parameter's element type", "[syntax][literal]") {
  const Tensor matrix = parseLiteral(sourceOf("[[1, -2, 3e2], [4.0, 0x10, true]]"), ScalarType::I16);
  CHECK(matrix.shape == std::vector<std::int64_t>{2, 3});
  const std::vector<std::int64_t> elements = {1, -2, 300, 4, 16, 1};
  for (std::size_t at = 0; at < elements.size(); ++at) CHECK(matrix.at(at).integer() == elements[at]);

  CHECK(parseLiteral(sourceOf("[[], []]"), ScalarType::F32).shape == std::vector<std::int64_t>{2, 0});
  CHECK(parseLiteral(sourceOf("-inf"), ScalarType::F16).at(0) == Scalar::lowest(ScalarType::F16));
  CHECK(parseLiteral(sourceOf("18446744073709551615"), ScalarType::U64).at(0) == Scalar::highest(ScalarType::U64));
  CHECK(parseLiteral(sourceOf("-9223372036854775808"), ScalarType::I64).at(0) == Scalar::lowest(ScalarType::I64));
  // Just above the midpoint of two floats, where rounding through a double would go down.
  CHECK(parseLiteral(sourceOf("16777217.0000000001"), ScalarType::F32).at(0).real() == 16777218);
}

TEST_CASE("A literal input that does not fit is refused", "[syntax][literal][errors]") {
  const auto [text, type, message] = GENERATE(table<std::string, ScalarType, std::string>({
      {"[[1, 2], [3]]", ScalarType::I32, "expected an array of length 2"},
      {"[1, [2]]", ScalarType::I32, "expected a number"},
      {"2.5", ScalarType::I32, "2.5 does not fit in i32"},
      {"-1", ScalarType::U8, "-1 does not fit in u8"},
      {"9223372036854775808", ScalarType::I64, "does not fit in i64"},
      {"1e39", ScalarType::F32, "does not fit in f32"},
      {"12abc", ScalarType::I32, "'12abc' is not a number"},
  }));
  CHECK_THAT(errorOf([source = sourceOf(text), element = type] { parseLiteral(source, element); }),
             ContainsSubstring(message));
}
