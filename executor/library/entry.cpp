#include "executor/library/entry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support.hpp"
#include "executor/execution.hpp"
#include "executor/library/c_text.hpp"
#include "executor/wording.hpp"

namespace rise::library {
namespace {

/// An input or an output.
struct Array {
  /// As the user knows it, and in C, where a suffix keeps it from being a keyword or a macro.
  std::string name;
  std::string variable;
  Leaf leaf;
  const loops::Buffer& buffer;
  bool isOutput;

  bool isByValue() const { return !isOutput && leaf.shape.empty(); }
};

enum class Form { Host, Device };

std::string withoutDirectives(const std::string& text) {
  std::string format;
  for (const char character : text) format.append(character == '%' ? 2 : 1, character);
  return format;
}

class EntryPrinter {
 public:
  explicit EntryPrinter(const Entry& entry)
      : entry_(entry), plan_(entry.plan), function_(entry.prefix + "_" + entry.program.name) {
    for (const Symbol& size : entry.program.sizes) sizes_.push_back(names_[size] = size.name() + "_size");
    for (const Parameter& parameter : entry.program.parameters) {
      if (!parameter.type) continue;
      const std::string& name = parameter.symbol.name();
      const bool isTaken = std::ranges::count(arrays_, name, &Array::name) != 0;
      arrays_.push_back({name, name + (isTaken ? fmt::format("_in{}", arrays_.size()) : "_in"),
                         leavesOf(parameter.type).front(), plan_.inputs.at(arrays_.size()), false});
    }
    const std::vector<Leaf> results = leavesOf(entry.program.body.type());
    for (std::size_t index = 0; index < results.size(); ++index) {
      const std::string name = results.size() == 1 ? "result" : fmt::format("result{}", index + 1);
      arrays_.push_back({name, name, results[index], plan_.outputs.at(index), true});
    }
  }

  EntryText print() {
    const std::string run = runDefinition();
    // The check comes last, since it must know every size that the others compute.
    const std::string shapes = shapesDefinition();
    return {{function_, function_ + "_on_device", function_ + "_shapes"},
            fmt::format("{}{};\n/// The same on buffers of the device. It may return before they are written.\n{};\n"
                        "/// Checks the sizes, and gives the lengths of each result that is an array.\n{};\n",
                        description(), head(Form::Host), head(Form::Device), shapesHead()),
            tables() + checkDefinition() + run + definition(Form::Host) + definition(Form::Device) + shapes};
  }

 private:
  std::string description() const {
    std::string text = fmt::format("/// `{}` on dense, row-major arrays of the host:\n", entry_.program.name);
    for (const Array& array : arrays_) {
      std::string type(cType(array.leaf.type));
      for (const Size& length : array.leaf.shape) type += "[" + toString(length) + "]";
      text += fmt::format("///   {}: {}{}\n", array.name, type, array.leaf.type == ScalarType::F16 ? " (f16)" : "");
    }
    for (const Requirement& requirement : plan_.requirements) {
      text += fmt::format("///   requires {}\n", toString(requirement.condition));
    }
    return text;
  }

  /// `leading`, then each size with `type` before it, then `trailing`.
  std::string list(const std::string& leading, const std::string& type,
                   const std::vector<std::string>& trailing) const {
    std::string text = leading;
    for (const std::string& size : sizes_) text += ", " + type + size;
    for (const std::string& item : trailing) text += ", " + item;
    return text;
  }

  std::string publicHead(const std::string& suffix, const std::vector<std::string>& parameters) const {
    return fmt::format("rise_status {}{}({})", function_, suffix,
                       list(entry_.prefix + "_context* context", "int64_t ", parameters));
  }

  std::string head(Form form) const {
    return publicHead(form == Form::Host ? "" : "_on_device", mapped(arrays_, [&](const Array& array) {
                        if (array.isByValue()) return fmt::format("{} {}", cType(array.leaf.type), array.variable);
                        return fmt::format("{}{}* {}", array.isOutput ? "" : "const ",
                                           form == Form::Host ? cType(array.leaf.type) : "rise_buffer", array.variable);
                      }));
  }

  std::string definition(Form form) const {
    const auto arguments =
        mapped(arrays_, [](const Array& array) { return (array.isByValue() ? "&" : "") + array.variable; });
    return fmt::format(
        "{} {{\n  return run_{}({});\n}}\n\n", head(form), function_,
        list(form == Form::Host ? "(rise_library*)context, RISE_ON_HOST" : "(rise_library*)context, RISE_IN_BUFFER", "",
             arguments));
  }

  std::string shapesHead() const {
    std::vector<std::string> parameters;
    for (const Array& array : arrays_) {
      if (!array.isOutput || array.leaf.shape.empty()) continue;
      parameters.push_back(fmt::format("int64_t {}_shape[{}]", array.variable, array.leaf.shape.size()));
    }
    return publicHead("_shapes", parameters);
  }

  std::string checkCall(const std::string& library) const {
    return fmt::format("  const rise_status status = check_{}({});\n  if (status != RISE_OK) return status;\n",
                       function_, list(library, "", {}));
  }

  std::string shapesDefinition() {
    std::string text = shapesHead() + " {\n" + checkCall("(rise_library*)context");
    for (const Array& array : arrays_) {
      for (std::size_t dimension = 0; dimension < array.leaf.shape.size(); ++dimension) {
        const std::string length = size(array.leaf.shape[dimension]);
        if (array.isOutput) text += fmt::format("  {}_shape[{}] = {};\n", array.variable, dimension, length);
      }
    }
    return text + "  return RISE_OK;\n}\n\n";
  }

  std::string refusal(const std::string& fault, const char* status, const std::string& message) const {
    std::string format = withoutDirectives(message);
    std::string values;
    for (const Symbol& size : entry_.program.sizes) {
      format += fmt::format("{} {} = %lld", values.empty() ? " for" : ",", size.name());
      values += ", (long long)" + names_.at(size);
    }
    return fmt::format("  if ({}) {{\n    return rise_library_refuse(library, {}, {}{});\n  }}\n", fault, status,
                       stringLiteral(format), values);
  }

  std::string checkDefinition() {
    std::string required;
    for (const Requirement& requirement : plan_.requirements) {
      const std::string place = toString(requirement.span);
      required += refusal(condition(!requirement.condition), "RISE_BAD_ARGUMENT",
                          fmt::format("{}{}{}, but {} is false", place, place.empty() ? "" : ": ", requirement.reason,
                                      toString(requirement.condition)));
    }
    for (const Array& array : arrays_) {
      for (const Size& length : array.leaf.shape) {
        const Condition isNegative = plan_.facts.simplify(less(length, 0));
        if (isNegative.isFalse()) continue;
        required += refusal(condition(isNegative), "RISE_BAD_ARGUMENT", "a length of " + array.name + " is negative");
      }
    }
    std::string text =
        fmt::format("static rise_status check_{}({}) {{\n", function_, list("rise_library* library", "int64_t ", {})) +
        "  if (rise_library_context(library) == NULL) return RISE_BAD_ARGUMENT;\n";
    if (!sizes_.empty())
      text += refusal(joined(sizes_, " < 0 || ") + " < 0", "RISE_BAD_ARGUMENT", "a size is negative");
    if (const std::string largest = magnitude_.text(namer_); !largest.empty()) {
      text += refusal(largest + " > 0x1p62", "RISE_TOO_LARGE", "no memory could hold the arrays");
    }
    return text + required + "  return RISE_OK;\n}\n\n";
  }

  std::string tableName(std::size_t number) const { return fmt::format("table_{}_{}", function_, number); }

  std::string tables() const {
    constexpr std::size_t perLine = 8;
    std::string text;
    for (const std::size_t number : usedTables_) {
      const loops::Buffer& buffer = plan_.temporaries[number];
      text += fmt::format("static const {} {}[] = {{", bitsType(buffer.type), tableName(number));
      std::size_t count = 0;
      for (const Scalar& value : *buffer.contents) {
        text += (count++ % perLine == 0 ? "\n    " : " ") + bitsLiteral(value) + ",";
      }
      text += "\n};\n\n";
    }
    return text;
  }

  std::string runDefinition() {
    const auto parameters = mapped(arrays_, [](const Array& array) { return "const void* " + array.variable; });
    std::string text = fmt::format("static rise_status run_{}({}) {{\n", function_,
                                   list("rise_library* library, rise_place place", "int64_t ", parameters)) +
                       checkCall("library") + "  rise_call* const call = rise_library_call(library);\n" +
                       fmt::format("  rise_argument arrays[{}];\n", arrays_.size());
    for (std::size_t position = 0; position < arrays_.size(); ++position) {
      const Array& array = arrays_[position];
      text += fmt::format("  arrays[{}] = rise_call_{}(call, (rise_array){{\"{}\", {}, {}, {}, {}}});\n", position,
                          array.isOutput ? "output" : "input", array.name, array.isByValue() ? "RISE_ON_HOST" : "place",
                          array.variable, bytes(array.buffer), alignmentOf(plan_, array.buffer));
    }
    text += block(plan_.host, "  ");
    if (!usesArrays_) text += "  (void)arrays;\n";
    if (plan_.checks.empty()) return text + "  return rise_library_end(library, NULL);\n}\n\n";
    const auto places = mapped(plan_.checks, [](const Span& span) { return stringLiteral(toString(span)); });
    return text + fmt::format("  static const char* const places[] = {{{}}};\n", joined(places)) +
           "  return rise_library_end(library, places);\n}\n\n";
  }

  std::string block(const loops::Block& statements, const std::string& indent) {
    std::string text;
    for (const loops::Statement& statement : statements) text += indent + printed(statement, indent) + "\n";
    return text;
  }

  std::string printed(const loops::Statement& statement, const std::string& indent) {
    const auto body = [&](const loops::Block& inner) { return "{\n" + block(inner, indent + "  ") + indent + "}"; };
    if (const auto* launched = statement.as<loops::Launch>()) return launch(launched->kernel, indent);
    if (const auto* swap = statement.as<loops::Swap>()) {
      return fmt::format("rise_call_swap(call, {}, {});", entry_.firstTemporary + temporaryNumber(plan_, swap->first),
                         entry_.firstTemporary + temporaryNumber(plan_, swap->second));
    }
    if (const auto* loop = statement.as<loops::Loop>()) {
      const std::string index = names_.try_emplace(loop->index, fmt::format("step{}", ++loopCount_)).first->second;
      const std::string head = fmt::format("for (int64_t {0} = {1}; {0} < {2} && !rise_call_has_failed(call); ++{0}) ",
                                           index, size(loop->begin), size(loop->end));
      loopEnds_[loop->index] = substitute(loop->end, loopEnds_);
      return head + body(loop->body);
    }
    if (const auto* branch = statement.as<loops::Branch>()) {
      std::string text = "if (" + condition(std::get<Condition>(branch->condition)) + ") " + body(branch->whenTrue);
      return branch->whenFalse.empty() ? text : text + " else " + body(branch->whenFalse);
    }
    compilerFault("the host's part of a plan holds a statement that only a kernel can run");
  }

  std::string launch(std::size_t index, const std::string& indent) {
    const loops::Kernel& kernel = plan_.kernels[index];
    std::vector<std::string> arguments = mapped(kernel.buffers, [&](const Symbol& symbol) { return buffer(symbol); });
    for (const Symbol& size : kernel.sizes) arguments.push_back("rise_integer(" + names_.at(size) + ")");
    if (kernel.canFail) arguments.emplace_back("rise_call_error_record(call)");
    const std::string next = "\n" + indent + "    ";
    return fmt::format(
        "rise_library_launch(library, {},{}(const int64_t[]){{{}}}, (const int64_t[]){{{}}},{}{}, {});",
        entry_.firstKernel + index, next, joined(mapped(kernel.groups, [&](const Size& count) { return size(count); })),
        joined(mapped(kernel.workGroupSize, [](std::int64_t count) { return std::to_string(count); })), next,
        arguments.empty() ? "NULL" : "(const rise_argument[]){" + joined(arguments, "," + next + "    ") + "}",
        arguments.size());
  }

  std::string buffer(const Symbol& symbol) {
    const std::size_t number = temporaryNumber(plan_, symbol);
    if (number == plan_.temporaries.size()) {
      usesArrays_ = true;
      const auto array = std::ranges::find(arrays_, symbol, [](const Array& it) { return it.buffer.symbol; });
      return fmt::format("arrays[{}]", array - arrays_.begin());
    }
    const loops::Buffer& temporary = plan_.temporaries[number];
    const bool isTable = temporary.contents && !temporary.contents->empty();
    if (isTable) usedTables_.insert(number);
    return fmt::format("rise_call_temporary(call, {}, {}, {})", entry_.firstTemporary + number, bytes(temporary),
                       isTable ? tableName(number) : "NULL");
  }

  std::string bytes(const loops::Buffer& buffer) {
    return size(plan_.facts.simplify(max(buffer.length, 0)) * bytesOf(buffer.type));
  }

  std::string size(const Size& size) {
    magnitude_.include(substitute(size, loopEnds_));
    return cText(size, namer_);
  }

  std::string condition(const Condition& condition) {
    magnitude_.include(substitute(condition, loopEnds_));
    return cText(condition, namer_);
  }

  const Entry& entry_;
  const loops::Plan& plan_;
  std::string function_;
  std::vector<std::string> sizes_;
  std::vector<Array> arrays_;
  std::map<Symbol, std::string> names_;
  Namer namer_ = [this](const Symbol& symbol) { return names_.at(symbol); };

  /// What the text so far has used.
  Magnitude magnitude_;
  SizeSubstitution loopEnds_;
  std::set<std::size_t> usedTables_;
  int loopCount_ = 0;
  bool usesArrays_ = false;
};

}  // namespace

EntryText printEntry(const Entry& entry) { return EntryPrinter(entry).print(); }

}  // namespace rise::library
