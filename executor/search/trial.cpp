// The parent sends the job, then the bytes of each input, then candidates. All but the inputs is JSON, and the job is
// that as CBOR, since a source need not be UTF-8.
#include "executor/search/trial.hpp"

#include <nlohmann/json.hpp>

#include "core/support.hpp"
#include "executor/files/contents.hpp"
#include "executor/search/examiner.hpp"
#include "executor/timing.hpp"

namespace rise {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, name, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Candidate, strategy, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, candidate, verdict, microseconds, note, code, seconds)

namespace {

using Json = nlohmann::json;

/// Working out the expected results may take this many times as long as a candidate, and so many seconds at least.
constexpr double patienceForSetup = 10;
constexpr double leastSetupSeconds = 120;

std::string lineOf(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string setupOf(const Job& job, const Arguments& arguments, std::optional<double> tolerance) {
  const Options& options = job.options();
  if (options.backend == Backend::Interpreter) {
    throw Diagnostic(Fault::Usage, {}, "a search times kernels, and the interpreter has none");
  }
  Json setup = {{"sources", job.module().sources()},
                {"entry", options.entry},
                {"backend", options.backend},
                {"device", options.device},
                {"deviceName", job.chosenDevice().name},
                {"kind", job.target().kind},
                {"floatMode", options.floatMode},
                {"fixed", options.sizes},
                {"specialisation", options.specialisation},
                {"sizes", Json::object()},
                {"inputs", Json::array()}};
  if (tolerance) setup["tolerance"] = *tolerance;
  for (const auto& [size, value] : arguments.sizes) setup["sizes"][size.name()] = value;
  for (const Tensor& input : arguments.inputs)
    setup["inputs"].push_back({{"type", input.type}, {"shape", input.shape}});
  std::string bytes;
  Json::to_cbor(setup, bytes);
  return bytes;
}

class Worker {
 public:
  /// Answers the job and the inputs with nothing, unless they are at fault.
  std::string answer(const std::string& question) {
    if (examiner_) {
      const Json asked = Json::parse(question);
      return encode(examiner_->examine(asked.at("candidate"), asked.at("known")));
    }
    try {
      job_ ? takeInput(question) : takeSetup(Json::from_cbor(question));
      if (received_ == arguments_.inputs.size()) examiner_.emplace(*job_, arguments_, tolerance_);
      return {};
    } catch (const Diagnostic& error) {
      return lineOf({{"fault", error.fault}, {"message", error.message}, {"place", toString(error.span)}});
    }
  }

 private:
  void takeSetup(const Json& setup) {
    Options options;
    setup.at("entry").get_to(options.entry);
    setup.at("backend").get_to(options.backend);
    setup.at("device").get_to(options.device);
    options.optimiseFor = setup.at("kind").get<DeviceKind>();
    setup.at("floatMode").get_to(options.floatMode);
    setup.at("fixed").get_to(options.sizes);
    setup.at("specialisation").get_to(options.specialisation);
    if (setup.contains("tolerance")) tolerance_ = setup.at("tolerance").get<double>();
    job_.emplace(Module::fromSources(setup.at("sources").get<std::vector<Source>>()), options, devices_);
    arguments_.sizes = sizesNamed(job_->entry(), setup.at("sizes"));
    for (const Json& input : setup.at("inputs")) arguments_.inputs.push_back({input.at("type"), input.at("shape"), {}});
  }

  void takeInput(std::string_view text) {
    const auto bytes = std::as_bytes(std::span(text));
    arguments_.inputs.at(received_++).bytes.assign(bytes.begin(), bytes.end());
  }

  Devices devices_;
  std::optional<Job> job_;
  Arguments arguments_;
  std::size_t received_ = 0;
  std::optional<double> tolerance_;
  std::optional<Examiner> examiner_;
};

}  // namespace

std::string_view nameOf(Verdict verdict) {
  constexpr std::array names = {"timed", "same", "refused", "wrong", "failed", "crashed", "hung"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string encode(const Trial& trial) { return lineOf(trial); }

std::optional<Trial> decodeTrial(std::string_view line) {
  try {
    Trial trial = Json::parse(line);
    return trial.verdict >= Verdict::Timed && trial.verdict <= Verdict::Hung ? std::optional(trial) : std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

TrialRunner::TrialRunner(const Job& job, const Arguments& arguments, TrialSettings settings)
    : arguments_(arguments),
      settings_(std::move(settings)),
      setup_(setupOf(job, arguments, settings_.tolerance)),
      child_(settings_.worker) {}

std::size_t TrialRunner::identity() const {
  const std::hash<std::string_view> hashOf;
  std::size_t hash = hashOf(setup_);
  for (const Tensor& input : arguments_.inputs) hash = combineHashes(hash, hashOf(asText(input.bytes)));
  return hash;
}

void TrialRunner::prepare() {
  const auto send = [&](std::string_view question) {
    const auto [ending, text] = child_.ask(question, std::max(patienceForSetup * settings_.timeout, leastSetupSeconds));
    const std::string problem = "cannot work out the expected results: ";
    if (ending != Child::Ending::Answered) throw Diagnostic(Fault::Device, {}, problem + text);
    if (text.empty()) return;
    const Json error = Json::parse(text);
    const std::string place = error.at("place");
    throw Diagnostic(error.at("fault"), {},
                     problem + error.at("message").get<std::string>() + (place.empty() ? "" : ", at " + place));
  };
  send(setup_);
  for (const Tensor& input : arguments_.inputs) send(asText(input.bytes));
  isPrepared_ = true;
}

Trial TrialRunner::run(const Candidate& candidate, const std::vector<std::size_t>& known) {
  Trial trial;
  const double seconds = secondsOf([&] {
    if (!isPrepared_) prepare();
    const auto [ending, text] = child_.ask(lineOf({{"candidate", candidate}, {"known", known}}), settings_.timeout);
    const auto answer = ending == Child::Ending::Answered ? decodeTrial(text) : std::nullopt;
    trial = answer.value_or(Trial{{}, ending == Child::Ending::Hung ? Verdict::Hung : Verdict::Crashed, 0, text});
  });
  trial.candidate = candidate;
  trial.seconds = seconds;
  // A driver that has failed once may fail everything after it.
  if (trial.verdict >= Verdict::Failed) {
    child_.stop();
    isPrepared_ = false;
  }
  return trial;
}

void serveTrials() {
  Worker worker;
  answerParent([&](const std::string& question) { return worker.answer(question); });
}

}  // namespace rise
