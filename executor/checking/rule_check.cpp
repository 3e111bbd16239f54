#include "executor/checking/rule_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/log.hpp"
#include "core/support.hpp"
#include "executor/checking/instances.hpp"
#include "executor/checking/trial.hpp"
#include "executor/foreign_calls.hpp"
#include "executor/wording.hpp"
#include "rewrite/catalogue.hpp"
#include "rewrite/pattern_rule.hpp"
#include "rewrite/reference.hpp"

namespace rise {
namespace {

using namespace checking;

/// A user's few rules can have far more time each than the library's many.
constexpr int instancesOfOwnRule = 1000;
constexpr int instancesOfLibraryRule = 50;
/// It gives up after this many attempts in a row, or this many for each instance that is wanted.
constexpr int mostMisses = 1500;
constexpr int attemptsPerInstance = 20;
/// Each instance runs on about this many input elements, and on four sets of inputs at least.
constexpr std::size_t effortPerInstance = 32;
constexpr int shrinkingSteps = 400;
/// Arrays are small, unless the rule takes no small ones.
constexpr std::int64_t usualElements = 500;
constexpr std::int64_t mostElements = 1 << 18;

/// One left side to draw instances from, and what is applied to them.
struct Form {
  Module patterns;
  const ast::Declaration* declaration;
  /// Where the rule's name is looked up.
  Module rules;
};

/// An instance with inputs on which the rule goes wrong.
struct Finding {
  Choices choices;
  Trial trial;
  Inputs inputs;
  /// Smaller is simpler.
  std::int64_t weight;
};

class FormCheck {
 public:
  FormCheck(const Form& form, const RuleCheckOptions& options, RuleVerdict& verdict)
      : form_(form),
        instances_(form.patterns, *form.declaration),
        options_(options),
        verdict_(verdict),
        random_(options.seed) {}

  void run(int wanted) {
    int found = 0;
    int misses = 0;
    std::int64_t elements = usualElements;
    const std::int64_t attempts = mostMisses + std::int64_t{attemptsPerInstance} * wanted;
    for (std::int64_t attempt = 0; attempt < attempts && found < wanted && misses < mostMisses; ++attempt) {
      ++misses;
      // Now and then there is room for a size that the rule names.
      const auto choices =
          instances_.any(random_, random_.oneIn(10) ? std::min(16 * elements, mostElements) : elements);
      if (!choices) {
        if (found == 0 && misses % 50 == 0) elements = std::min(2 * elements, mostElements);
        continue;
      }
      if (!tryOut(*choices)) continue;
      misses = 0;
      ++found;
      if (finding_) break;
    }
    verdict_.instances += found;
    if (finding_) {
      shrink();
    } else if (found == 0) {
      verdict_.kind = RuleVerdict::Kind::Untested;
      verdict_.obstacle = obstacle_;
    }
  }

 private:
  std::string strategyFor(const Instance& instance) const {
    const std::string& name = form_.declaration->name;
    std::string call =
        instance.arguments.empty() ? name : fmt::format("{}({})", name, fmt::join(instance.arguments, ", "));
    if (takesName()) call += "(\"x\")";
    return instance.isWrapped ? fmt::format("topDown({})", call) : call;
  }

  /// Each instance declares its `foreign` functions anew, and one build serves them all.
  ForeignCall linked(const ForeignPointer& function) {
    ForeignCall& call = calls_[{function->symbol.name(), function->body}];
    if (!call) call = foreignLinker(devices_)(function);
    return call;
  }

  bool takesName() const {
    const auto builtin = std::ranges::find(builtins(), form_.declaration->name, &Builtin::name);
    return builtin != builtins().end() && builtin->parameters == std::vector{ParameterKind::Name} &&
           std::ranges::count(form_.rules.rewrites(), form_.declaration) == 0;
  }

  static std::int64_t weightOf(const Choices& choices, const Instance& instance) {
    std::int64_t weight = std::ssize(instance.source);
    for (const auto& [variable, size] : choices.sizes) weight += 4 * size;
    for (const auto& [variable, type] : choices.types)
      weight += type == ScalarType::I32 ? 0 : type == ScalarType::F32 ? 10 : 20;
    return weight;
  }

  /// Whether the rule applied to a program that ran. Keeps the simplest instance on which it goes wrong.
  bool tryOut(const Choices& choices) {
    try {
      const auto instance = instances_.build(choices);
      if (!instance) return false;
      const std::int64_t weight = weightOf(choices, *instance);
      if (finding_ && weight >= finding_->weight) return false;
      log(LogLevel::Debug, "{} on {}", strategyFor(*instance), instance->source);
      const Trial trial(form_.rules, instance->source, instance->sizes, strategyFor(*instance), options_.floatMode,
                        std::bind_front(&FormCheck::linked, this));
      bool ran = false;
      for (std::size_t effort = 0; effort < effortPerInstance * (finding_ ? 8 : 1);) {
        Inputs inputs = trial.someInputs(random_, instances_.hints());
        std::size_t elements = 0;
        for (const Tensor& input : inputs) elements += input.count();
        effort += inputs.empty() ? effortPerInstance : std::clamp<std::size_t>(elements, 1, effortPerInstance / 4);
        const Trial::Result result = trial.run(inputs);
        if (result.kind == Trial::Kind::Different) {
          finding_.emplace(Finding{choices, trial, std::move(inputs), weight});
          return true;
        }
        if (result.kind == Trial::Kind::Invalid) note(result.counterexample.actual, Progress::Ran);
        ran = ran || result.kind == Trial::Kind::Same;
      }
      return ran;
    } catch (const Diagnostic& error) {
      note(error.message, error.message.starts_with('`') ? Progress::Applied : Progress::Built);
      return false;
    }
  }

  /// How far an attempt came. The reason of the furthest is the one to report.
  enum class Progress { Sized, Built, Applied, Ran };

  void note(const std::string& obstacle, Progress progress) {
    log(LogLevel::Debug, "no instance: {}", obstacle);
    if (progress < progress_) return;
    progress_ = progress;
    obstacle_ = obstacle;
  }

  void shrink() {
    for (int step = 0; step < shrinkingSteps; ++step) {
      // A fresh start now and then leaves a corner that small changes cannot.
      const auto fresh = step % 8 == 0 ? instances_.any(random_, usualElements) : std::nullopt;
      const std::int64_t before = finding_->weight;
      tryOut(instances_.simpler(fresh.value_or(finding_->choices), random_));
      if (finding_->weight < before) step /= 2;
    }
    verdict_.kind = RuleVerdict::Kind::Unsound;
    verdict_.counterexample = finding_->trial.shrunk(finding_->inputs);
  }

  const Form& form_;
  const Instances instances_;
  const RuleCheckOptions& options_;
  RuleVerdict& verdict_;
  Random random_;
  Devices devices_;
  std::map<std::pair<std::string, std::string>, ForeignCall> calls_;
  std::optional<Finding> finding_;
  Progress progress_ = Progress::Sized;
  std::string obstacle_ =
      fmt::format("no sizes meet its conditions, with at most {} elements in an array", mostElements);
};

/// The forms of each rule, in order.
using Subjects = std::vector<std::vector<Form>>;

bool isWanted(const ast::Declaration& declaration, const RuleCheckOptions& options) {
  return declaration.kind == ast::DeclarationKind::Rule &&
         (options.names.empty() || std::ranges::count(options.names, declaration.name) > 0);
}

void addRules(Subjects& subjects, const Module& module, const RuleCheckOptions& options) {
  for (const ast::Declaration* declaration : module.rewrites()) {
    if (!isWanted(*declaration, options)) continue;
    const PatternRule wellFormed(module, *declaration);
    subjects.push_back({{module, declaration, module}});
  }
}

void addBuiltins(Subjects& subjects, const RuleCheckOptions& options) {
  for (const ast::Declaration& declaration : builtinDeclarations()) {
    if (!isWanted(declaration, options)) continue;
    std::string text(textOf(declaration));
    const bool showsRight = !isBuiltinMark(declaration.right);
    if (!showsRight) {
      const std::string_view mark = ast::textOf(declaration.right);
      const std::size_t colon = text.find(':', declaration.parameters.empty() ? 0 : text.find(')'));
      text.replace(text.rfind(mark), mark.size(), text.substr(colon + 1, text.find("~>") - colon - 1));
    }
    const Module patterns = Module::library({declaration.span.source->name, text}, {&ruleLibrary(), 1});
    if (subjects.empty() || subjects.back().front().declaration->name != declaration.name) subjects.emplace_back();
    subjects.back().push_back({patterns, patterns.rewrites().back(), ruleLibrary()});
    // The right side that the reference shows must be true as well.
    if (showsRight) subjects.back().push_back({patterns, patterns.rewrites().back(), patterns});
  }
}

std::vector<RuleVerdict> check(const Subjects& subjects, const RuleCheckOptions& options, int usualInstances,
                               const VerdictObserver& observer) {
  for (const std::string& name : options.names) {
    const auto bearsIt = [&](const std::vector<Form>& forms) { return forms.front().declaration->name == name; };
    if (std::ranges::any_of(subjects, bearsIt)) continue;
    userError({}, fmt::format("`{}` is a strategy, not a rule", name),
              {"a strategy is as sound as the rules that it applies"});
  }
  return mapped(subjects, [&](const std::vector<Form>& forms) {
    RuleVerdict verdict{forms.front().declaration->name, forms.front().declaration->span};
    const int wanted = options.instances > 0 ? options.instances : usualInstances;
    for (const Form& form : forms) {
      if (verdict.kind == RuleVerdict::Kind::Passed) FormCheck(form, options, verdict).run(wanted);
    }
    if (observer) observer(verdict);
    return verdict;
  });
}

}  // namespace

std::vector<RuleVerdict> checkRules(const Module& module, const RuleCheckOptions& options,
                                    const VerdictObserver& observer) {
  selected(referenceOf(module), options.names);
  Subjects subjects;
  addRules(subjects, module, options);
  return check(subjects, options, instancesOfOwnRule, observer);
}

std::vector<RuleVerdict> checkLibrary(const RuleCheckOptions& options, const VerdictObserver& observer) {
  selected(libraryReference(), options.names);
  Subjects subjects;
  addBuiltins(subjects, options);
  addRules(subjects, ruleLibrary(), options);
  return check(subjects, options, instancesOfLibraryRule, observer);
}

std::string fileOf(const Counterexample& counterexample, const std::filesystem::path& rules) {
  const FloatMode mode = counterexample.floatMode;
  return fmt::format("{}// test: {}\n// strategy: {}\n// options: --target interp{}\n// expect: tolerance {}\n{}",
                     rules.empty() ? "" : fmt::format("import \"{}\"\n", rules.generic_string()),
                     joined(counterexample.inputs, " "), counterexample.strategy,
                     mode == FloatMode::Strict ? " --strict-fp"
                     : mode == FloatMode::Fast ? " --fast-math"
                                               : "",
                     counterexample.tolerance, counterexample.program);
}

}  // namespace rise
