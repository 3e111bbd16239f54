#include "command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "executor/search/tuning_file.hpp"

namespace rise::cli {
namespace {

/// CLI11 would take `-inf` for an option, and split `[1, 2]` into a list. So such words pass through it behind a space.
constexpr char shield = ' ';

std::string shielded(const std::string& word) {
  const bool isNegative =
      word.starts_with('-') && (word.find_first_of("0123456789.", 1) == 1 || word == "-inf" || word == "-nan");
  return isNegative || word.starts_with('[') || word.starts_with(shield) ? shield + word : word;
}

std::string unshielded(const std::string& word) { return word.starts_with(shield) ? word.substr(1) : word; }

template <class Value>
void addChoice(CLI::App& app, const std::string& name, const std::string& help,
               const std::vector<std::pair<std::string, Value>>& choices, const std::function<void(Value)>& take) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  addText(app, name, names, help, [=](const std::string& word) {
    for (const auto& [choice, value] : choices) {
      if (word == choice) return take(value);
    }
    throw CLI::ValidationError(name + " takes " + names + ", not '" + word + "'");
  });
}

void addFloatModes(CLI::App& app, FloatMode& mode) {
  auto* fast = app.add_flag_callback(
      "--fast-math", [&] { mode = FloatMode::Fast; }, "Allow any real-number identity, and approximate functions");
  app.add_flag_callback(
         "--strict-fp", [&] { mode = FloatMode::Strict; }, "Forbid regrouping and fusing of floats")
      ->excludes(fast);
}

void addOptions(CLI::App& app, Options& options) {
  addText(app, "--strategy", "EXPR", "How to optimise (default: auto)",
          [&](const std::string& word) { options.strategy = word; });
  addChoice<Backend>(
      app, "--target", "OpenCL (the default), C with OpenMP, CUDA or the reference interpreter",
      {{"opencl", Backend::OpenCl}, {"c", Backend::C}, {"cuda", Backend::Cuda}, {"interp", Backend::Interpreter}},
      [&](Backend backend) { options.backend = backend; });
  addText(app, "--device", "SEL", "gpu, cpu, PLATFORM:DEVICE or part of a name (default: RISE_DEVICE, else a GPU)",
          [&](const std::string& word) { options.device = word; });
  addChoice<DeviceKind>(app, "--optimize-for", "The kind of device to schedule for (default: the device's)",
                        {{"gpu", DeviceKind::Gpu}, {"cpu", DeviceKind::Cpu}},
                        [&](DeviceKind kind) { options.optimiseFor = kind; });
  addText(app, "--entry", "NAME", "The definition to use (default: main)",
          [&](const std::string& word) { options.entry = word; });
  addTexts(app, "--size", "NAME=VALUE", "Fix a size; repeatable",
           [&](const std::string& word) { addNamedSize(options.sizes, word); });
  addTexts(app, "--set", "NAME=VALUE", "Set a parameter of the strategy; repeatable",
           [&](const std::string& word) { addNamedSize(options.parameters, word); });
  app.add_flag_callback(
      "--generic", [&] { options.specialisation = Specialisation::Generic; }, "Do not specialise to the inputs' sizes");
  addFloatModes(app, options.floatMode);
}

void addCommands(CLI::App& app, Request& request) {
  const auto addCommand = [&](const std::string& name, int (*command)(const Request&),
                              const std::string& help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&request, command] { request.command = command; });
  };
  const auto addProgramCommand = [&](const std::string& name, int (*command)(const Request&),
                                     const std::string& help) -> CLI::App& {
    CLI::App& added = addCommand(name, command, help);
    addText(added, "FILE", "", "A .rise file", [&](const std::string& word) { request.file = word; })->required();
    addOptions(added, request.options);
    auto* tuning = addText(added, "--tuning", "FILE", "The tuning file (default: NAME.tuning.json beside the program)",
                           [&](const std::string& word) { request.tuningFile = word; });
    added.add_flag_callback(
             "--no-tuning", [&] { request.tuningFile.emplace(); }, "Use no tuning file")
        ->excludes(tuning);
    return added;
  };
  const auto addInputs = [&](CLI::App& command) {
    addWords(command, "INPUT", "One .npy, PNG or JPEG file or literal for each parameter",
             [&](const std::string& word) { request.inputs.push_back(word); });
  };

  CLI::App& run = addProgramCommand("run", runCommand, "Compile a program and run it");
  addInputs(run);
  addTexts(run, "-o,--output", "OUT", "One .npy or PNG file for each result (default: print them)",
           [&](const std::string& word) { request.outputs.emplace_back(word); });
  run.add_flag("--check", request.check, "Compare the results with the interpreted source");

  addProgramCommand("check", checkCommand, "Print each definition's type and size requirements");

  addRewriteOptions(addProgramCommand("rewrite", rewriteCommand, "Print the optimised program as RISE"),
                    request.rewrite);

  CLI::App& compile = addProgramCommand("compile", compileCommand, "Print the kernels' source, or write a C library");
  auto* library = addText(compile, "--library", "DIR", "Write a header and a C file with a function for each --entry",
                          [&](const std::string& word) { request.libraryFolder = word; });
  addText(compile, "--name", "NAME", "The library's name (default: the file's)", [&](const std::string& word) {
    request.libraryName = word;
  })->needs(library);
  addText(compile, "--depfile", "FILE", "List the files that the library depends on, for Make",
          [&](const std::string& word) { request.depfile = word; })
      ->needs(library);
  addChoice<std::optional<rise_form>>(compile, "--emit",
                                      "The kernels' source (the default), or what a compiler makes of it",
                                      {{"source", {}}, {"llvm", RISE_LLVM}, {"asm", RISE_ASSEMBLY}},
                                      [&](std::optional<rise_form> form) { request.form = form; });
  compile.get_option("--emit")->excludes(library);
  compile.add_flag("--check", request.check, "Have Clang or NVRTC check the source; no driver is needed")
      ->excludes(library);
  compile.get_option("--entry")->take_all()->each([&](const std::string& word) { request.entries.push_back(word); });

  CLI::App& bench = addProgramCommand("bench", benchCommand, "Time a program, on random inputs where none are given");
  addInputs(bench);
  bench.add_flag("--json", request.json, "Print JSON");
  bench.add_flag("--kernels", request.kernels, "Describe each kernel");
  bench
      .add_option_function<int>(
          "--runs", [&](int runs) { request.runs = runs; }, "Runs to time (default: half a second's worth)")
      ->check(CLI::Range(1, 1000000));

  CLI::App& tune = addProgramCommand("tune", tuneCommand, "Search for the fastest values of a strategy's parameters");
  addInputs(tune);
  addTuneOptions(tune, request);

  CLI::App& explore = addProgramCommand("explore", exploreCommand, "Search for the fastest sequence of rewrites");
  addInputs(explore);
  addExploreOptions(explore, request);
  addCommand("serve-trials", serveTrialsCommand, "").group("");

  CLI::App& prove = addProgramCommand("prove", proveCommand, "Show two programs equal, by a chain of rewrites");
  addWords(prove, "PROGRAM", "Two definitions or files, or one to compare with the entry",
           [&](const std::string& word) { request.claim.programs.push_back(word); });
  addProveOptions(prove, request.claim);

  CLI::App& rules = addCommand("rules", rulesCommand, "List rules and strategies, or test rules on random programs");
  addText(rules, "FILE", "", "A .rise file (default: the library)",
          [&](const std::string& word) { request.file = word; });
  RuleCheckOptions& checking = request.rules.options;
  addTexts(rules, "--only", "NAME", "Only this one; repeatable",
           [&](const std::string& word) { checking.names.push_back(word); });
  auto* check = rules.add_flag("--check", request.check, "Test each rule against the interpreter");
  rules.add_flag("--markdown", request.rules.markdown, "List them as a Markdown page")->excludes(check);
  rules.add_option("--seed", checking.seed, "Picks the instances")->capture_default_str()->needs(check);
  rules
      .add_option("--instances", checking.instances, "For each rule (default: 1000 for a file's, 50 for the library's)")
      ->check(CLI::Range(1, 10000000))
      ->needs(check);
  addText(rules, "--save", "DIR", "Write each counterexample to DIR/RULE.rise", [&](const std::string& word) {
    request.rules.folder = word;
  })->needs(check);
  addFloatModes(rules, checking.floatMode);

  CLI::App& test = addCommand("test", testCommand, "Run the cases in the comments of .rise files and Markdown pages");
  addWords(test, "PATH", "Files, or folders to search", [&](const std::string& word) {
    request.testPaths.emplace_back(word);
  })->required();
  addText(test, "--filter", "REGEX", "Only the cases whose place, inputs, strategy or options match",
          [&](const std::string& word) { request.filter = word; });
  addOptions(test, request.options);

  addDevicesOptions(addCommand("devices", devicesCommand, "Describe the OpenCL platforms and devices"), request);
  addDoctorOptions(addCommand("doctor", doctorCommand, "Test the OpenCL drivers"), request);
  addCommand("serve-cases", serveCasesCommand, "").group("");
}

[[noreturn]] void usageError(const std::string& message, const std::string& hint) {
  throw Diagnostic(Fault::Usage, {}, message, {hint});
}

void checkCommandName(CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (word.starts_with('-') || std::ranges::count(names, word) != 0) return;
  const auto closest = closestName(word, names);
  usageError("there is no command '" + word + "'",
             closest ? "did you mean '" + *closest + "'?" : "`rise --help` lists them");
}

}  // namespace

CLI::Option* addText(CLI::App& app, const std::string& name, const std::string& placeholder, const std::string& help,
                     const Take& take) {
  const auto takeAll = [take](const CLI::results_t& words) {
    for (const std::string& word : words) take(unshielded(word));
    return true;
  };
  return app.add_option(name, takeAll, help)->type_name(placeholder)->expected(1);
}

CLI::Option* addTexts(CLI::App& app, const std::string& name, const std::string& placeholder, const std::string& help,
                      const Take& take) {
  return addText(app, name, placeholder, help, take)->take_all();
}

CLI::Option* addWords(CLI::App& app, const std::string& name, const std::string& help, const Take& take) {
  return addTexts(app, name, "", help, take)->expected(1, -1)->allow_extra_args();
}

void addFlag(CLI::App& app, const std::string& name, const std::string& help, bool& flag) {
  app.add_flag(name, flag, help);
}

void addInteger(CLI::App& app, const std::string& name, const std::string& help, int least,
                const std::function<void(int)>& take) {
  app.add_option_function<int>(name, take, help)
      ->check(CLI::Range(least, std::numeric_limits<int>::max()).description(""));
}

void addReal(CLI::App& app, const std::string& name, const std::string& help, double least,
             const std::function<void(double)>& take) {
  const auto takeChecked = [=](double value) {
    if (!std::isfinite(value) || value < least)
      throw CLI::ValidationError(fmt::format("{} takes a number from {} up", name, least));
    take(value);
  };
  app.add_option_function<double>(name, takeChecked, help);
}

std::optional<Request> parseCommandLine(std::vector<std::string> words) {
  Request request;
  CLI::App app("The RISE compiler: array programs, optimised by rewriting, run on OpenCL devices", "rise");
  app.set_version_flag("--version", "rise " RISE_VERSION);
  app.require_subcommand(1);
  addCommands(app, request);
  if (!words.empty()) checkCommandName(app, words.front());
  std::ranges::transform(words, words.begin(), shielded);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success& answer) {
    app.exit(answer);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    usageError(error.what(), "see `rise " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help`");
  }
  if (!request.file.empty()) request.options.tuningFile = request.tuningFile.value_or(tuningFileFor(request.file));
  const bool mustExist = request.tuningFile && !request.tuningFile->empty() && request.command != tuneCommand;
  if (mustExist && !std::filesystem::exists(*request.tuningFile)) {
    userError({}, "there is no tuning file " + request.tuningFile->string());
  }
  return request;
}

Options parseOptions(const std::string& text, Options defaults) {
  CLI::App app;
  app.set_help_flag();
  addOptions(app, defaults);
  try {
    app.parse(text);
  } catch (const CLI::ParseError& error) {
    usageError(error.what(), "a case takes the options that `rise test --help` lists");
  }
  return defaults;
}

}  // namespace rise::cli
