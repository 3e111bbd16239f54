// A literal has a suffix unless the operand beside it, or the default, gives its type. So each number in the text is
// tied to a parameter, a cast or a suffix, and inference finds the types that the term had.
#include "syntax/printer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/support.hpp"
#include "syntax/document.hpp"
#include "syntax/literal.hpp"
#include "syntax/naming.hpp"
#include "syntax/parser.hpp"
#include "syntax/shallow.hpp"

namespace rise {
namespace {

/// The precedences round those of the binary operators: `fun`, `let` and `if`; `-x`; calls and brackets.
constexpr int open = 0;
constexpr int unary = 100;
constexpr int atomic = 101;

struct Printed {
  Document text;
  int precedence = atomic;

  Document atLeast(int wanted) && {
    return precedence >= wanted ? std::move(text) : "(" + Document::indented(std::move(text)) + ")";
  }
};

/// Nothing for a primitive that is called by name.
std::string operatorOf(Primitive primitive) {
  switch (primitive) {
    case Primitive::Add: return "+";
    case Primitive::Sub: return "-";
    case Primitive::Mul: return "*";
    case Primitive::Div: return "/";
    case Primitive::Cast:
    case Primitive::Foreign: return "";
    default: return std::string(std::isalpha(infoOf(primitive).name[0]) != 0 ? "" : infoOf(primitive).name);
  }
}

bool hasName(Primitive primitive) {
  return primitive == Primitive::Cast || primitive == Primitive::Foreign ||
         std::isalpha(infoOf(primitive).name[0]) != 0;
}

/// Nothing for a rule's type variable.
std::optional<ScalarType> laneOf(const Type& type) {
  const Type& lane = type.is(TypeKind::Vector) ? type.element() : type;
  return lane.is(TypeKind::Scalar) ? std::optional(lane.scalar()) : std::nullopt;
}

bool isTruth(const Term& term, bool value) {
  return term.is(TermKind::Literal) && term.value() == Scalar::ofBool(value);
}

std::optional<Scalar> constantOf(const Term& term) {
  if (term.is(TermKind::Literal)) return term.value();
  const auto constant = term.is(TermKind::SizeValue) ? term.size().constant() : std::nullopt;
  return constant ? std::optional(Scalar::ofInteger(ScalarType::I64, *constant)) : std::nullopt;
}

/// Whether the call reads well as `last argument |> the rest`.
bool isStage(const Call& call) {
  using enum Primitive;
  const auto primitive = call.saturated();
  constexpr std::array others = {Zip, Concat, Index, Peek, Generate, VectorFromScalar, WithLocalSize};
  return primitive && infoOf(*primitive).level != Level::Scalar &&
         std::ranges::find(others, *primitive) == others.end();
}

struct Pipeline {
  Term source;
  /// In order, each without its last argument.
  std::vector<Call> stages;
};

Pipeline pipelineOf(const Term& term) {
  Pipeline pipeline{term, {}};
  for (Call call = callOf(term); isStage(call); call = callOf(pipeline.source)) {
    pipeline.source = call.arguments.back();
    call.arguments.pop_back();
    pipeline.stages.push_back(std::move(call));
  }
  std::ranges::reverse(pipeline.stages);
  return pipeline;
}

/// As many items on each line as fit.
Document listOf(const char* opening, std::vector<Document> items, const char* closing) {
  Document text = opening;
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (at == 0) {
      text += std::move(items[at]);
    } else {
      text += "," + Document::group(Document::indented(Document::space() + std::move(items[at])));
    }
  }
  return std::move(text) + closing;
}

class Printer {
 public:
  explicit Printer(const Term& root) : naming_(root) {
    std::unordered_set<const void*> visited;
    findWidened(root, visited);
    for (const ForeignPointer& function : foreignFunctionsOf(root)) nameOf(function->symbol);
  }

  std::string nameOf(const Symbol& variable) { return naming_.nameOf(variable); }
  Namer namer() {
    return [this](const Symbol& variable) { return nameOf(variable); };
  }

  Document text(const Term& term, int precedence = open) { return print(term).atLeast(precedence); }

 private:
  /// Notes the types for which a bare literal might take the 64-bit default of an index or a cast's operand.
  void findWidened(const Term& term, std::unordered_set<const void*>& visited) {
    if (term.is(TermKind::Primitive) && term.primitive() == Primitive::Cast) {
      const auto source = laneOf(term.type().parameter());
      const auto target = laneOf(term.type().result());
      if (source && target && widensLiterals(*target)) widened_.insert(*source);
    } else if (term.is(TermKind::Primitive) && takesIndex(term.primitive())) {
      if (indexTypeOf(term) == ScalarType::I32) widened_.insert(ScalarType::I32);
    } else if (!term.children().empty() && visited.insert(term.identity()).second) {
      for (const Term& child : term.children()) findWidened(child, visited);
    }
  }

  static bool takesIndex(Primitive primitive) { return infoOf(primitive).signature.find("index") != std::string::npos; }

  static Type indexTypeOf(const Term& primitive) {
    const Type& type = primitive.type();
    switch (primitive.primitive()) {
      case Primitive::Gather:
      case Primitive::Scatter: return type.parameter().element();
      case Primitive::ReduceByIndex:
      case Primitive::UpdateByIndex: return type.result().result().parameter().element().children()[0];
      default: return type.result().parameter();
    }
  }

  enum class Typing { FromContext, Own };

  Printed literal(const Scalar& value, Typing typing) const {
    const ScalarType type = value.type();
    const std::string digits = toString(value);
    const int precedence = digits.starts_with('-') ? unary : atomic;
    const bool isDefault = (type == ScalarType::I32 || type == ScalarType::F32) && !widened_.contains(type);
    if (typing == Typing::FromContext || isDefault || type == ScalarType::Bool) return {digits, precedence};
    const std::string suffix(rise::nameOf(type));
    return std::isfinite(value.real()) ? Printed{digits + suffix, precedence}
                                       : Printed{"(" + digits + ": " + suffix + ")"};
  }

  Printed print(const Term& term, Typing typing = Typing::Own) {
    if (const auto value = constantOf(term)) return literal(*value, typing);
    if (auto name = naming_.nameOf(term)) return {std::move(*name)};
    switch (term.kind()) {
      case TermKind::SizeValue:
        return {term.size().variable() ? toString(term.size(), namer())
                                       : "nat(" + toString(term.size(), namer()) + ")"};
      case TermKind::Lambda: return printLambda(term);
      case TermKind::Let: return printLet(term);
      case TermKind::If: return printIf(term);
      case TermKind::Project: return printProject(term);
      case TermKind::Tuple: return {listOf("(", texts(term.children()), ")")};
      case TermKind::Array: return printArray(term);
      default: return printCall(term);
    }
  }

  std::vector<Document> texts(const std::vector<Term>& terms) {
    return mapped(terms, [&](const Term& term) { return text(term); });
  }

  Printed printArray(const Term& term) {
    if (term.children().empty()) return {"([]: " + toString(term.type(), namer()) + ")"};
    std::vector<Document> elements;
    for (const Term& element : term.children()) {
      elements.push_back(print(element, elements.empty() ? Typing::Own : Typing::FromContext).text);
    }
    return {listOf("[", std::move(elements), "]")};
  }

  Printed printProject(const Term& term) {
    const Term& tuple = term.children()[0];
    const auto width = std::ssize(tuple.type().children());
    if (width == 2 && isStage(callOf(tuple))) {
      Document stages = text(tuple, precedenceOf("|>"));
      stages += Document::group(Document::space() + (term.component() == 0 ? "|> fst" : "|> snd"));
      return {std::move(stages), precedenceOf("|>")};
    }
    if (width == 2) return {(term.component() == 0 ? "fst(" : "snd(") + text(tuple) + ")"};
    std::string pattern;
    for (int at = 0; at < width; ++at)
      pattern += std::string(at == 0 ? "" : ", ") + (at == term.component() ? "it" : "_");
    return {"(fun (" + pattern + ") => it)(" + text(tuple) + ")"};
  }

  Printed printLet(const Term& term) {
    Document result;
    std::vector<Symbol> variables;
    const Term* rest = &term;
    for (; rest->is(TermKind::Let); rest = &rest->body()) {
      const Term& bound = rest->bound();
      Document value = Document::indented(Document::space() + text(bound));
      const bool isPattern = bound.type().is(TypeKind::Tuple) && !bound.is(TermKind::Tuple);
      variables.push_back(rest->symbol());
      const auto binder =
          naming_.bind(rest->symbol(), bound.type(), isPattern ? Naming::Form::Pattern : Naming::Form::Name);
      result += Document::group("let " + binder + " =" + std::move(value) + " in") + Document::newLine();
    }
    result += text(*rest);
    for (const Symbol& variable : std::views::reverse(variables)) naming_.unbind(variable);
    return {std::move(result), open};
  }

  Printed printIf(const Term& term) {
    const auto& parts = term.children();
    if (isTruth(parts[2], false)) return infix("&&", parts[0], parts[1]);
    if (isTruth(parts[1], true)) return infix("||", parts[0], parts[2]);
    Document result;
    const Term* rest = &term;
    for (; rest->is(TermKind::If); rest = &rest->children()[2]) {
      Document test = text(rest->children()[0]);
      Document chosen = Document::indented(Document::space() + text(rest->children()[1]));
      result += Document::group((rest == &term ? "if " : "else if ") + std::move(test) + " then" + std::move(chosen));
      result += Document::space();
    }
    result += Document::group("else" + Document::indented(Document::space() + text(*rest)));
    return {Document::group(std::move(result)), open};
  }

  Printed printLambda(const Term& term) {
    if (auto shorter = withoutParameter(term)) return std::move(*shorter);
    std::string head = "fun";
    std::vector<Symbol> variables;
    const Term* rest = &term;
    for (; rest->is(TermKind::Lambda); rest = &rest->body()) {
      variables.push_back(rest->symbol());
      head += " " + naming_.bind(rest->symbol(), rest->type().parameter(), Naming::Form::Pattern);
    }
    Document body = Document::indented(Document::space() + text(*rest));
    for (const Symbol& variable : std::views::reverse(variables)) naming_.unbind(variable);
    return {Document::group(head + " =>" + std::move(body)), open};
  }

  /// `id`, `fst`, `add` or `transpose >> map(f)`, where that computes nothing earlier than the lambda would.
  std::optional<Printed> withoutParameter(const Term& lambda) {
    const auto isVariable = [](const Term& term, const Term& binder) {
      return term.is(TermKind::Variable) && term.symbol() == binder.symbol();
    };
    const Term& body = lambda.body();
    const bool isBinary = body.is(TermKind::Lambda) && body.symbol() != lambda.symbol();
    const Call call = callOf(isBinary ? body.body() : body);
    if (const auto primitive = call.saturated(); primitive && infoOf(*primitive).level == Level::Scalar) {
      const bool passesOn = call.arguments.size() == (isBinary ? 2 : 1) && isVariable(call.arguments[0], lambda) &&
                            (!isBinary || isVariable(call.arguments[1], body));
      return passesOn && hasName(*primitive) ? std::optional(Printed{named({call.head, {}})}) : std::nullopt;
    }

    const Pipeline pipeline = pipelineOf(body);
    if (!isVariable(pipeline.source, lambda)) return std::nullopt;
    for (const Call& stage : pipeline.stages) {
      for (const Term& argument : stage.arguments) {
        const bool isValue = argument.is(TermKind::Lambda) || argument.children().empty();
        if (!isValue || argument.uses(lambda.symbol())) return std::nullopt;
      }
    }
    if (pipeline.stages.empty()) return Printed{"id"};
    Document first = named(pipeline.stages[0]);
    if (pipeline.stages.size() == 1) return Printed{std::move(first)};
    Document rest = stagesAfter(">>", std::span(pipeline.stages).subspan(1));
    return Printed{Document::group(Document::indented(std::move(first) + std::move(rest))), precedenceOf(">>")};
  }

  Document stagesAfter(const std::string& symbol, std::span<const Call> stages) {
    Document result;
    for (const Call& stage : stages) result += Document::space() + (symbol + " ") + named(stage);
    return result;
  }

  /// A primitive by its name, with its sizes and these arguments.
  Document named(const Call& call) {
    const Term& head = call.head;
    const Primitive primitive = head.primitive();
    const auto target = primitive == Primitive::Cast ? laneOf(head.type().result()) : std::nullopt;
    std::string opening(target ? rise::nameOf(*target) : infoOf(primitive).name);
    if (head.foreign()) opening = nameOf(head.foreign()->symbol);
    std::vector<std::string> settings = mapped(head.sizes(), [&](const Size& size) { return toString(size, namer()); });
    if (primitive == Primitive::CircularBuffer) settings.emplace(settings.begin(), rise::nameOf(head.space()));
    if (settings.empty() && call.arguments.empty()) return opening;

    opening += "(";
    for (const std::string& setting : settings) opening += setting + ", ";
    if (call.arguments.empty()) return opening.substr(0, opening.size() - 2) + ")";
    const bool isScalar = infoOf(primitive).level == Level::Scalar && !head.foreign();
    const bool isTied =
        isScalar && !std::ranges::all_of(call.arguments, [](auto& it) { return constantOf(it).has_value(); });
    const auto argument = [&](const Term& it) { return print(it, isTied ? Typing::FromContext : Typing::Own).text; };
    if (primitive == Primitive::WithLocalSize) {
      opening.pop_back();
      return Document::group(opening + Document::indented(Document::space() + argument(call.arguments[0])) + ")");
    }
    return listOf(opening.c_str(), mapped(call.arguments, argument), ")");
  }

  Printed infix(const std::string& symbol, const Term& left, const Term& right) {
    const int precedence = precedenceOf(symbol);
    const bool chains = precedence != precedenceOf("==");
    Document first =
        print(left, constantOf(right) ? Typing::Own : Typing::FromContext).atLeast(precedence + (chains ? 0 : 1));
    Document second = print(right, Typing::FromContext).atLeast(precedence + 1);
    first += Document::group(Document::indented(Document::space() + (symbol + " ") + std::move(second)));
    return {std::move(first), precedence};
  }

  Printed printCall(const Term& term) {
    const Call call = callOf(term);
    if (!call.head.is(TermKind::Primitive)) {
      Document function = text(call.head, atomic);
      return {std::move(function) + listOf("(", texts(call.arguments), ")")};
    }
    if (isStage(call)) return printPipeline(call, pipelineOf(term));
    const Primitive primitive = call.head.primitive();
    const auto& arguments = call.arguments;
    if (!call.saturated()) {
      if (hasName(primitive)) return {named(call)};
      const Term missing = Term::variable(Symbol::fresh("x"), term.type().parameter());
      naming_.use(missing.symbol());
      return printLambda(Term::lambda(missing.symbol(), missing.type(), Term::apply(term, missing)));
    }
    if (primitive == Primitive::Index) {
      Document array = text(arguments[0], atomic);
      const Typing typing = arguments[1].type() == ScalarType::I64 ? Typing::FromContext : Typing::Own;
      return {std::move(array) + "[" + print(arguments[1], typing).text + "]"};
    }
    if (primitive == Primitive::Not || (primitive == Primitive::Neg && !constantOf(arguments[0]))) {
      return {(primitive == Primitive::Not ? "!" : "-") + text(arguments[0], atomic), unary};
    }
    if (primitive == Primitive::Generate && arguments[0].is(TermKind::Lambda) &&
        arguments[0].body().is(TermKind::Variable) && arguments[0].body().symbol() == arguments[0].symbol()) {
      return {"iota(" + toString(call.head.size(), namer()) + ")"};
    }
    const std::string symbol = operatorOf(primitive);
    return symbol.empty() ? Printed{named(call)} : infix(symbol, arguments[0], arguments[1]);
  }

  Printed printPipeline(const Call& call, const Pipeline& pipeline) {
    if (pipeline.stages.size() == 1 && call.arguments.size() == 1 &&
        (pathOf(pipeline.source) || constantOf(pipeline.source)))
      return {named(call)};
    Document source = text(pipeline.source, precedenceOf("*") + 1);
    Document stages = stagesAfter("|>", pipeline.stages);
    return {Document::group(std::move(source) + std::move(stages)), precedenceOf("|>")};
  }

  Naming naming_;
  std::set<ScalarType> widened_;
};

}  // namespace

std::string print(const Program& program, std::span<const Requirement> stated) {
  const Term term = shallow(program.body);
  Printer printer(term);
  for (const Symbol& size : program.sizes) printer.nameOf(size);
  const auto sizeText = [&](const Size& size) { return toString(size, printer.namer()); };

  std::vector<std::string> conditions;
  std::vector<Document> parameters;
  for (const Parameter& parameter : program.parameters) {
    const std::string name = printer.nameOf(parameter.symbol);
    parameters.emplace_back(name + ": " + (parameter.type ? toString(parameter.type, printer.namer()) : "nat"));
    if (!parameter.type && parameter.size != Size(parameter.symbol)) {
      conditions.push_back(name + " == " + sizeText(parameter.size));
    }
  }
  for (const Requirement& requirement : stated) conditions.push_back(toString(requirement.condition, sizeText));

  Document body = printer.text(term);
  if (!conditions.empty()) {
    Document all;
    for (std::size_t at = 0; at < conditions.size(); ++at) {
      const bool needsBrackets = conditions.size() > 1 && conditions[at].find("||") != std::string::npos;
      Document part = needsBrackets ? "(" + conditions[at] + ")" : conditions[at];
      all += at == 0 ? std::move(part) : Document::group(Document::space() + "&& " + std::move(part));
    }
    body = "require(" + Document::indented(std::move(all) + "," + Document::newLine() + std::move(body)) + ")";
  }
  Document head = "def " + program.name;
  if (!parameters.empty()) head += listOf("(", std::move(parameters), ")");
  std::string declarations;
  for (const ForeignPointer& function : foreignFunctionsOf(term)) {
    std::string list;
    for (const auto& [name, type] : function->parameters)
      list += fmt::format("{}{}: {}", list.empty() ? "" : ", ", name, nameOf(type));
    declarations += fmt::format("foreign {}({}): {} {{{}}}\n\n", printer.nameOf(function->symbol), list,
                                nameOf(function->result), function->body);
  }
  return declarations + (std::move(head) + " =" + Document::indented(Document::newLine() + std::move(body))).render() +
         "\n";
}

std::string print(const Program& program) { return print(program, program.requirements); }

std::string toString(const Term& term) {
  Printer printer(term);
  for (const Symbol& variable : term.freeVariables()) printer.nameOf(variable);
  return printer.text(term).render();
}

std::string abridged(std::string_view text) {
  constexpr std::size_t end = 60;
  std::string line;
  for (const char letter : text) {
    const bool isBlank = static_cast<unsigned char>(letter) <= ' ';
    if (!isBlank || !line.ends_with(' ')) line += isBlank ? ' ' : letter;
  }
  if (line.size() <= 2 * end) return line;
  // Cuts at blanks split no word, and no character of UTF-8.
  const std::size_t head = line.rfind(' ', end) + 1;
  return line.replace(head, line.find(' ', line.size() - end) - head, "...");
}

}  // namespace rise
