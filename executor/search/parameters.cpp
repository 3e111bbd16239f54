#include "executor/search/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>

#include "core/support.hpp"
#include "executor/arguments.hpp"
#include "executor/wording.hpp"
#include "rewrite/catalogue.hpp"
#include "syntax/parser.hpp"

namespace rise {
namespace {

constexpr std::size_t mostValues = 10000;

/// A name in a strategy that is not called, with the parameters that it leaves out.
struct Mention {
  Span span;
  std::string name;
  std::vector<std::string> omitted;
};

/// The parameters of the rule or strategy of this name, where all are numbers.
std::vector<std::string> numbersTakenBy(const Module& module, const std::string& name) {
  const ast::Declaration* found = nullptr;
  for (const Module* scope : {&ruleLibrary(), &module}) {
    for (const ast::Declaration* each : scope->rewrites()) found = each->name == name ? each : found;
  }
  const auto isNumber = [&](const ast::Node& parameter) {
    return found->kind == ast::DeclarationKind::Rule ||
           (parameter.annotation() != nullptr && parameter.annotation()->isName("nat"));
  };
  if (found == nullptr || !std::ranges::all_of(found->parameters, isNumber)) return {};
  return mapped(found->parameters, [](const ast::Node& parameter) { return parameter.bare().text; });
}

void collectMentions(const Module& module, const ast::Node& node, std::vector<Mention>& mentions) {
  if (node.kind == ast::Kind::Name) mentions.push_back({node.span, node.text, numbersTakenBy(module, node.text)});
  for (const ast::Node& child : std::span(node.children).subspan(node.kind == ast::Kind::Call ? 1 : 0)) {
    collectMentions(module, child, mentions);
  }
}

/// In the order of the text.
std::vector<Mention> mentionsIn(const Module& module, const std::string& strategy) {
  std::vector<Mention> mentions;
  collectMentions(module, parseStrategy(std::make_shared<const Source>(Source{"--strategy", strategy})), mentions);
  return mentions;
}

}  // namespace

void addRange(ParameterRanges& ranges, const std::string& assignment) {
  const auto refuse = [&] {
    throw Diagnostic(
        Fault::Usage, {},
        fmt::format("'{}' is not a new name with up to {} natural numbers, as in rows=4,8,16 or rows=1..12", assignment,
                    mostValues));
  };
  const std::string name = assignment.substr(0, assignment.find('='));
  if (name.empty() || name == assignment || ranges.contains(name)) refuse();
  const auto numberOf = [&](const std::string& digits) {
    NamedSizes one;
    try {
      addNamedSize(one, name + "=" + digits);
    } catch (const Diagnostic&) {
      refuse();
    }
    return one.at(name);
  };
  std::vector<std::string> items;
  boost::split(items, assignment.substr(name.size() + 1), [](char letter) { return letter == ','; });
  std::set<std::int64_t> values;
  for (const std::string& item : items) {
    const std::size_t dots = item.find("..");
    const std::int64_t first = numberOf(item.substr(0, dots));
    const std::int64_t last = dots == std::string::npos ? first : numberOf(item.substr(dots + 2));
    if (last < first || values.size() + (last - first) >= mostValues) refuse();
    for (std::int64_t step = 0; step <= last - first; ++step) values.insert(first + step);
  }
  ranges[name].assign(values.begin(), values.end());
}

std::string withValues(const Module& module, const std::string& strategy, const ParameterValues& values) {
  if (values.empty()) return strategy;
  std::string text;
  std::size_t done = 0;
  for (const auto& [span, name, omitted] : mentionsIn(module, strategy)) {
    text.append(strategy, done, span.begin - done);
    done = span.end;
    const auto isGiven = [&](const std::string& each) { return values.contains(each); };
    if (isGiven(name)) {
      text += std::to_string(values.at(name));
    } else if (!omitted.empty() && std::ranges::all_of(omitted, isGiven)) {
      const auto numbers = mapped(omitted, [&](const std::string& each) { return values.at(each); });
      text += fmt::format("{}({})", name, fmt::join(numbers, ", "));
    } else {
      text += ast::textOf(span);
    }
  }
  return text.append(strategy, done);
}

ParameterRanges openParameters(const Module& module, const std::string& strategy, const ParameterRanges& given) {
  ParameterRanges open;
  for (const Mention& mention : mentionsIn(module, strategy)) {
    for (const std::string& name : given.contains(mention.name) ? std::vector{mention.name} : mention.omitted) {
      open[name] = given.contains(name) ? given.at(name) : std::vector<std::int64_t>{2, 4, 8, 16, 32, 64, 128};
    }
  }
  return open;
}

void checkParameters(const Module& module, const std::string& strategy, const ParameterRanges& given,
                     std::span<const Tunable> tunables) {
  if (given.empty()) return;
  const ParameterRanges open = openParameters(module, strategy, given);
  for (const auto& [name, values] : given) {
    if (open.contains(name)) continue;
    const auto tunable = std::ranges::find(tunables, name, &Tunable::name);
    if (tunable == tunables.end()) {
      std::vector<std::string> names = mapped(open, [](const auto& each) { return each.first; });
      for (const Tunable& each : tunables) names.push_back(each.name);
      userError({}, fmt::format("`{}` has no parameter named '{}' for this program and device", strategy, name),
                {names.empty() ? "it has none" : "it has " + joined(names)});
    }
    for (const std::int64_t value : values) {
      if (std::ranges::count(tunable->candidates, value) != 0) continue;
      userError({}, fmt::format("{} cannot be {}", name, value),
                {fmt::format("it may be {}", fmt::join(tunable->candidates, ", "))});
    }
  }
}

ParameterRanges rangesOf(const ParameterValues& values) {
  ParameterRanges ranges;
  for (const auto& [name, value] : values) ranges[name] = {value};
  return ranges;
}

std::string toString(const ParameterValues& values) {
  return joined(mapped(values, [](const auto& each) { return fmt::format("{}={}", each.first, each.second); }), " ");
}

}  // namespace rise
