// The grammar, in Boost.Spirit X3. One token decides every choice, so nothing is parsed twice, and the parsers have no
// attributes: they push nodes on a `TreeBuilder`. Chains of operators, `let`s and `else if`s are loops, so only
// brackets and functions use the call stack. Each token takes the blanks after it.
#include "syntax/parser.hpp"

#include <algorithm>
#include <array>
#include <boost/spirit/home/x3.hpp>

#include "syntax/tree_builder.hpp"

namespace rise {
namespace {

namespace x3 = boost::spirit::x3;
using ast::Kind;
using Position = TreeBuilder::Position;

/// The directive behind all the others: `action(tree, position, parse)` runs in the subject's place.
template <class Subject, class Action>
struct Around : x3::parser<Around<Subject, Action>> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;  // NOLINT(readability-identifier-naming): X3 asks for this name

  Around(const Subject& subject, Action action) : subject(subject), action(std::move(action)) {}

  template <class Context, class RuleContext, class Attribute>
  bool parse(Position& first, Position last, const Context& context, RuleContext& /*rule*/,
             Attribute& /*attribute*/) const {
    return action(x3::get<TreeBuilder>(context), first,
                  [&] { return subject.parse(first, last, context, x3::unused, x3::unused); });
  }

  Subject subject;
  Action action;
};

const auto digit = x3::char_('0', '9');
const auto letter = x3::char_("a-zA-Z_");
const auto wordCharacter = x3::char_("a-zA-Z0-9_");
const auto word = letter >> *wordCharacter;

void skipBlanks(const TreeBuilder& tree, Position& position) {
  static const auto blanks = *(x3::char_(" \t\r\n\f\v") | (x3::lit("//") >> *(x3::char_ - x3::eol)) |
                               (x3::lit("/*") >> *(x3::char_ - x3::lit("*/")) >> x3::lit("*/")));
  x3::parse(position, tree.end(), blanks);
  if (std::string_view(position, tree.end()).starts_with("/*")) {
    userError(tree.spanOf(position, position + 2), "this comment has no closing '*/'");
  }
}

template <class Subject>
auto token(const Subject& subject, std::optional<Kind> leaf = {}) {
  return Around(subject, [leaf](TreeBuilder& tree, Position& position, const auto& parse) {
    const Position start = position;
    if (!parse()) return false;
    if (leaf) tree.pushLeaf(*leaf, start, position);
    tree.endToken(position);
    skipBlanks(tree, position);
    return true;
  });
}

auto symbol(const char* text) { return token(x3::lit(text)); }
auto keyword(const char* text) { return token(x3::lit(text) >> !wordCharacter); }

template <class Subject>
auto need(const char* what, const Subject& subject) {
  return Around(subject, [what](TreeBuilder& tree, Position& position, const auto& parse) {
    if (!parse()) tree.expected(what, position);
    return true;
  });
}

/// A node whose children are what the subject pushes, after the `earlier` nodes that precede it.
template <class Subject>
auto node(Kind kind, const Subject& subject, std::size_t earlier = 0) {
  return Around(subject, [=](TreeBuilder& tree, Position& position, const auto& parse) {
    const std::size_t height = tree.height() - earlier;
    const Position start = earlier == 0 ? position : tree.startOf(height);
    if (!parse()) return false;
    tree.reduce(kind, height, start);
    return true;
  });
}

/// Makes one node of all that the subject pushes.
template <class Subject>
auto chain(void (TreeBuilder::*reduce)(std::size_t), const Subject& subject) {
  return Around(subject, [reduce](TreeBuilder& tree, Position& /*position*/, const auto& parse) {
    const std::size_t height = tree.height();
    if (!parse()) return false;
    if (tree.height() > height + 1) (tree.*reduce)(height);
    return true;
  });
}

template <class Subject>
auto nested(const Subject& subject) {
  return Around(subject, [](TreeBuilder& tree, Position& position, const auto& parse) {
    tree.enter(position);
    const bool parsed = parse();
    tree.leave();
    return parsed;
  });
}

template <class Operand>
auto operators(std::initializer_list<const char*> spellings, const Operand& operand, const char* what) {
  x3::symbols<> table;
  for (const char* spelling : spellings) table.add(spelling);
  return chain(&TreeBuilder::reduceOperators, operand >> *(token(table, Kind::Binary) >> need(what, operand)));
}

template <class Item>
auto list(const char* open, const Item& item, const char* close, const char* whatCloses) {
  return symbol(open) >> item >> *(symbol(",") >> item) >> need(whatCloses, symbol(close));
}

template <class Item>
auto parenthesised(const Item& item) {
  return list("(", item, ")", "',' or ')'");
}

const auto unreservedWord = Around(word, [](TreeBuilder& /*tree*/, Position& position, const auto& parse) {
  const Position start = position;
  if (parse() && !isReserved({start, position})) return true;
  position = start;
  return false;
});
const auto plainName = token(unreservedWord, Kind::Name);
const auto name = token(-x3::lit('?') >> unreservedWord, Kind::Name);
// A suffix, a hexadecimal number and a malformed one all end with word characters; `Numeral` tells them apart.
const auto number = token(((+digit >> -('.' >> *digit)) | ('.' >> +digit)) >>
                              -(x3::char_("eE") >> -x3::char_("-+") >> +digit) >> *wordCharacter,
                          Kind::Number);
const auto truth = token((x3::lit("true") | x3::lit("false")) >> !wordCharacter, Kind::Bool);
const auto quoted = token('"' >> *~x3::char_("\"\r\n") >> need("a closing '\"'", x3::lit('"')), Kind::String);
// Braces count only outside C's comments, strings and characters.
const auto bracedC = token(Around(x3::lit('{'),
                                  [](TreeBuilder& tree, Position& position, const auto& parse) {
                                    const auto text = [](char quote) {
                                      return quote >> *(('\\' >> x3::char_) | (x3::char_ - quote - x3::eol)) >> quote;
                                    };
                                    const Position start = position;
                                    if (!parse()) return false;
                                    for (int depth = 1; depth > 0;) {
                                      skipBlanks(tree, position);
                                      if (position == tree.end())
                                        userError(tree.spanOf(start, start + 1), "this '{' has no closing '}'");
                                      if (x3::parse(position, tree.end(), text('"') | text('\''))) continue;
                                      depth += *position == '{' ? 1 : *position == '}' ? -1 : 0;
                                      ++position;
                                    }
                                    return true;
                                  }),
                           Kind::String);
const auto equals = need("'='", symbol("="));

const x3::rule<class TypeRule> type;
const x3::rule<class TypeAtomRule> typeAtom;
const x3::rule<class PatternRule> pattern;
const x3::rule<class ExpressionRule> expression;
const x3::rule<class OperandRule> operand;
const x3::rule<class AtomRule> atom;
const x3::rule<class StrategyRule> strategy;
const x3::rule<class StrategyAtomRule> strategyAtom;

const auto aType = need("a type", type);
const auto aPattern = need("a name", pattern);
const auto anExpression = need("an expression", expression);
const auto aStrategy = need("a strategy", strategy);
const auto annotation = -node(Kind::Annotated, symbol(":") >> aType, 1);

// NOLINTBEGIN(readability-identifier-naming): X3 finds each rule's definition by this suffix
// Sizes and types share this grammar, as `(h+4).f32` and `(f32, i32)` begin alike.
const auto type_def = operators({".", "->", "+", "-", "*", "/", "%"}, typeAtom, "a type or a size");
const auto typeAtom_def = nested(
    token(+digit, Kind::Number) | node(Kind::Tuple, parenthesised(aType)) |
    (name >> -(node(Kind::Index, list("[", aType, "]", "',' or ']'"), 1) | node(Kind::Call, parenthesised(aType), 1))));

const auto pattern_def = nested(plainName | node(Kind::Tuple, parenthesised(aPattern >> annotation)));

const auto expression_def = operators(
    {"|>", ">>", "||", "&&", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"}, operand, "an expression");

const auto lambda =
    node(Kind::Lambda, keyword("fun") >> aPattern >> *pattern >> need("'=>'", symbol("=>")) >> anExpression);
const auto letHead =
    node(Kind::Let, keyword("let") >> aPattern >> annotation >> equals >> anExpression >> need("'in'", keyword("in")));
const auto ifHead = node(Kind::If, keyword("if") >> anExpression >> need("'then'", keyword("then")) >> anExpression >>
                                       need("'else'", keyword("else")));
const auto operand_def =
    nested((atom >> *(node(Kind::Call, parenthesised(anExpression), 1) |
                      node(Kind::Index, symbol("[") >> anExpression >> need("']'", symbol("]")), 1))) |
           node(Kind::Unary, token(x3::char_("-!"), Kind::Name) >> need("an expression", operand)) | lambda |
           chain(&TreeBuilder::reduceHeads, +(letHead | ifHead) >> anExpression));

const auto atom_def = number | name | truth | node(Kind::Tuple, parenthesised(anExpression >> annotation)) |
                      node(Kind::Array, symbol("[") >> -(expression >> *(symbol(",") >> expression) >> -symbol(",")) >>
                                            need("',' or ']'", symbol("]")));

const auto strategy_def = operators({";", "<+", "@", "+", "-", "*", "/", "%"}, strategyAtom, "a strategy");
const auto strategyAtom_def = nested(number | quoted | (symbol("(") >> aStrategy >> need("')'", symbol(")"))) |
                                     (plainName >> -node(Kind::Call, parenthesised(aStrategy), 1)));
// NOLINTEND(readability-identifier-naming)

BOOST_SPIRIT_DEFINE(type, typeAtom, pattern, expression, operand, atom, strategy, strategyAtom)

/// Runs parts of the grammar, one after another, over one source.
class Reader {
 public:
  explicit Reader(const std::shared_ptr<const Source>& source) : tree_(source) {
    accept(x3::lit("\xEF\xBB\xBF"));
    skipBlanks(tree_, position_);
  }

  template <class Parser>
  ast::Node readAll(const Parser& parser) {
    ast::Node result = read(parser);
    if (position_ != tree_.end()) tree_.expected("an operator or the end", position_);
    return result;
  }

  std::vector<ast::Declaration> readFile() {
    std::vector<ast::Declaration> declarations;
    while (position_ != tree_.end()) declarations.push_back(readDeclaration());
    return declarations;
  }

 private:
  template <class Parser>
  bool accept(const Parser& parser) {
    return parser.parse(position_, tree_.end(), x3::make_context<TreeBuilder>(tree_), x3::unused, x3::unused);
  }

  template <class Parser>
  ast::Node read(const Parser& parser) {
    accept(parser);
    return tree_.pop();
  }

  template <class Parameter>
  ast::Declaration readHead(ast::DeclarationKind kind, const Parameter& parameter) {
    const ast::Node title = read(need("a name", plainName));
    accept(parenthesised(parameter >> annotation));
    return {.kind = kind, .name = title.text, .span = title.span, .parameters = tree_.popAbove(0)};
  }

  ast::Declaration readDeclaration() {
    ast::Declaration result;
    if (accept(keyword("def"))) {
      result = readHead(ast::DeclarationKind::Definition, aPattern);
      if (accept(symbol(":"))) result.resultType = read(aType);
      result.body = read(equals >> anExpression);
    } else if (accept(keyword("foreign"))) {
      result = readHead(ast::DeclarationKind::Definition, need("a name", plainName));
      result.resultType = read(need("':' and the result's type", symbol(":")) >> aType);
      result.body = read(need("a body of C in braces", bracedC));
    } else if (accept(keyword("rule"))) {
      result = readHead(ast::DeclarationKind::Rule, need("a name", plainName));
      result.body = read(need("':'", symbol(":")) >> anExpression);
      result.right = read(need("'~>'", symbol("~>")) >> anExpression);
      if (accept(keyword("if"))) result.condition = read(anExpression);
    } else if (accept(keyword("strategy"))) {
      result = readHead(ast::DeclarationKind::Strategy, need("a name", plainName));
      result.body = read(equals >> aStrategy);
    } else if (accept(keyword("sketch"))) {
      result = readHead(ast::DeclarationKind::Sketch, need("a name", plainName));
      result.body = read(equals >> anExpression);
    } else if (accept(keyword("import"))) {
      const ast::Node path = read(need("a path in double quotes", quoted));
      result = {.kind = ast::DeclarationKind::Import, .name = path.text, .span = path.span};
    } else {
      tree_.expected("an operator or a declaration ('def', 'foreign', 'import', 'rule', 'strategy' or 'sketch')",
                     position_);
    }
    return result;
  }

  TreeBuilder tree_;
  Position position_ = tree_.begin();
};

}  // namespace

bool isReserved(std::string_view word) {
  static constexpr auto words =
      std::to_array<std::string_view>({"def", "import", "rule", "strategy", "sketch", "foreign", "fun", "let", "in",
                                       "if", "then", "else", "true", "false"});
  return std::ranges::find(words, word) != words.end();
}

std::vector<ast::Declaration> parseFile(const std::shared_ptr<const Source>& source) {
  return Reader(source).readFile();
}

ast::Node parseExpression(const std::shared_ptr<const Source>& source) { return Reader(source).readAll(anExpression); }

ast::Node parseStrategy(const std::shared_ptr<const Source>& source) { return Reader(source).readAll(aStrategy); }

}  // namespace rise
