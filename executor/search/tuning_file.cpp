#include "executor/search/tuning_file.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include "core/log.hpp"
#include "executor/files/contents.hpp"
#include "executor/search/parameters.hpp"
#include "syntax/printer.hpp"

namespace rise {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view formatName = "rise tuning";
constexpr int formatVersion = 1;
constexpr int deepestNesting = 32;

std::string textOf(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

/// A file that does not exist has no entries.
Json load(const fs::path& path) {
  if (!fs::exists(path)) return {{"format", formatName}, {"version", formatVersion}, {"entries", Json::array()}};
  const Bytes bytes = readFile(path);
  const auto limitNesting = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > deepestNesting) cannotRead(path, "it is not a tuning file");
    return true;
  };
  Json file = Json::parse(asText(bytes), limitNesting, false);
  if (file.is_discarded()) cannotRead(path, "it is not valid JSON");
  if (!file.is_object() || file["format"] != formatName || !file["version"].is_number_unsigned()) {
    cannotRead(path, "it is not a tuning file");
  }
  if (file["version"] > formatVersion) {
    cannotRead(path, fmt::format("it has version {}, which needs a later rise", file["version"].dump()));
  }
  const auto isEntry = [](Json& entry) {
    return entry.is_object() && entry["for"].is_object() && entry["values"].is_object() &&
           std::ranges::all_of(entry["values"], [](const Json& value) { return value.is_number_unsigned(); });
  };
  if (!file["entries"].is_array() || !std::ranges::all_of(file["entries"], isEntry)) {
    cannotRead(path, "an entry is damaged");
  }
  return file;
}

/// What an entry is for.
Json keyOf(const Job& job, const SizeValues& sizes) {
  constexpr std::array targets = {"opencl", "c", "cuda"};
  constexpr std::array floatModes = {"default", "fast", "strict"};
  const Options& options = job.options();
  Json key = {{"entry", options.entry},
              {"strategy", options.strategy.value_or("auto")},
              {"target", targets.at(runtimeTargetOf(options.backend))},
              {"device", job.chosenDevice().name},
              {"optimize_for", job.target().kind == DeviceKind::Gpu ? "gpu" : "cpu"},
              {"floats", floatModes.at(static_cast<std::size_t>(options.floatMode))},
              {"sizes", Json::object()}};
  for (const auto& [size, value] : job.knownSizes(sizes)) key["sizes"][size.name()] = value;
  // As it reads back, where a name is not UTF-8.
  return Json::parse(textOf(key));
}

/// Of the entry and, under a strategy of the user's, of the rules. Comments and layout do not count.
std::string checksumOf(const Job& job) {
  boost::crc_32_type checksum;
  const auto add = [&](std::string_view text) { checksum.process_bytes(text.data(), text.size()); };
  add(print(job.entry()));
  const std::function<void(const ast::Node&)> addTree = [&](const ast::Node& node) {
    add(node.text + "(");
    std::ranges::for_each(node.children, addTree);
    add(")");
  };
  if (job.options().strategy.value_or("auto") != "auto") {
    for (const ast::Declaration* declaration : job.module().rewrites()) {
      add(declaration->name);
      for (const ast::Node& part :
           {declaration->body, declaration->right, declaration->condition.value_or(ast::Node())}) {
        addTree(part);
      }
    }
  }
  return fmt::format("{:08x}", checksum.checksum());
}

ParameterValues lookUp(const Job& job, const SizeValues& sizes) {
  const std::string path = job.options().tuningFile;
  const Json key = keyOf(job, sizes);
  Json file = load(path);
  bool hasOtherSizes = false;
  for (Json& entry : file["entries"]) {
    if (entry["for"] != key) {
      entry["for"]["sizes"] = key["sizes"];
      hasOtherSizes = hasOtherSizes || entry["for"] == key;
    } else if (entry["program"] != checksumOf(job)) {
      log(LogLevel::Warn, "{} is not used: the program has changed since it was tuned", path);
      return {};
    } else {
      auto values = entry["values"].get<ParameterValues>();
      log(LogLevel::Info, "tuned values from {}: {}", path, toString(values));
      return values;
    }
  }
  // Without values `auto` has its own, but a strategy may now lack arguments.
  log(hasOtherSizes && key["strategy"] != "auto" ? LogLevel::Warn : LogLevel::Info, "{} has no values for {}", path,
      hasOtherSizes ? "these sizes" : "this device and these options");
  return {};
}

}  // namespace

fs::path tuningFileFor(const fs::path& program) { return fs::path(program).replace_extension(".tuning.json"); }

ParameterValues tunedValues(const Job& job, const SizeValues& sizes) {
  std::error_code ignored;
  if (!fs::exists(job.options().tuningFile, ignored) || job.device() == nullptr) return {};
  try {
    return lookUp(job, sizes);
  } catch (const Diagnostic& error) {
    log(LogLevel::Warn, "{}; going on without it", error.message);
    return {};
  }
}

void checkTuningFile(const Job& job) {
  try {
    load(PendingFiles::placeFor(job.options().tuningFile));
  } catch (Diagnostic& error) {
    error.hints.emplace_back("`--tuning FILE` saves the result elsewhere");
    throw;
  }
}

void saveTuned(const Job& job, const SizeValues& sizes, const Tuned& tuned) {
  const fs::path path = PendingFiles::placeFor(job.options().tuningFile);
  // Searches on several devices may end at once.
  const Owned<DIR, closedir> folder(opendir(path.parent_path().c_str()));
  if (folder) flock(dirfd(folder.get()), LOCK_EX);

  Json file = load(path);
  const Json key = keyOf(job, sizes);
  auto& entries = file["entries"].get_ref<Json::array_t&>();
  std::erase_if(entries, [&](const Json& entry) { return entry.at("for") == key; });
  const auto rounded = [](double microseconds) { return std::round(microseconds * 10) / 10; };
  entries.push_back({{"for", key},
                     {"program", checksumOf(job)},
                     {"values", tuned.values},
                     {"median_us", rounded(tuned.microseconds)},
                     {"baseline_us", rounded(tuned.baselineMicroseconds)},
                     {"driver", job.chosenDevice().driver}});
  PendingFiles files;
  files.add(path, {textOf(file)});
  files.commit();
}

}  // namespace rise
