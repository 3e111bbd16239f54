#include "sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace rise::fuzz {
namespace {

/// Each `#` stands for a small number.
constexpr std::string_view rewrites =
    "mapFusion mapFission generateFusion indexFusion fuseReduceMap fuseScanMap reduceMapFission reduceSeqToReduce "
    "fullyFused fullyFissioned splitJoin(#) splitJoin(#) tile(#) tile(#,#) tile(#,#) reorder(2,1) splitReduce(#) "
    "splitScan(#) splitReduceSeq(#) interleaveReduce(#) mapInterchange mapReduceInterchange reduceJoin outerProducts "
    "mapSeq mapPar reduceSeq scanSeq generateAsMap unroll vectorize(#) vectorize(#) vectorize(4) (isMap;toGlobal) "
    "(isMap;toPrivate) storeTransposed hoistStore circularBufferInGlobal circularBufferInPrivate rotateValues "
    "mapGlobal(0) mapGlobal(1) (mapWorkGroup(0);try(body(topDown(mapLocal(0))))) (isMap;toLocal) "
    "cancelLayouts splitBeforeMap slideBeforeMap joinBeforeMap transposeBeforeMap takeBeforeMap dropBeforeMap "
    "reverseBeforeMap padClampBeforeMap slideAfterMap takeAfterMap dropAfterMap padClampAfterMap addTransposes "
    "tileWindows(#) mapOutOfWindows dropBeforeSlide mapOutOfZipLeft zipSwap takeBeforeZip slideBeforeZip";

/// These find their own places.
constexpr std::array bigSteps = {"tileOverlapped(#,#)",        "tileOverlapped(#)", "circularBuffering",
                                 "vectorCircularBuffering(#)", "parallelTiles",     "auto"};

std::string someStrategy(Random& random) {
  std::istringstream words{std::string(rewrites)};
  const std::vector<std::string> names(std::istream_iterator<std::string>(words), {});
  std::string strategy = "id";
  for (std::int64_t step = random.between(0, 12); step > 0; --step) {
    strategy += random.oneIn(6) ? fill(" ; try($)", {random.pick(bigSteps)})
                                : fill(" ; try($($))", {random.pick({"topDown", "bottomUp"}), random.pick(names)});
  }
  for (char& letter : strategy) letter = letter == '#' ? random.pick({'2', '3', '4', '8'}) : letter;
  return strategy;
}

/// Small, or round the usual tiles, or long enough to take several levels.
std::int64_t someSize(Random& random, Style style, std::int64_t budget) {
  if (style != Style::Patterns || random.oneIn(4)) return random.pick({0, 1, 2, 3, 4, 5, 5, 7, 7, 8, 9, 13, 17, 33});
  const std::int64_t tile =
      random.oneIn(4) ? random.pick({1024, 4096, 16384, 65536}) : random.pick({16, 32, 32, 64, 64, 128, 128, 256});
  return std::min(tile, budget / 2) + random.pick({-1, 0, 0, 1, 3, 4});
}

Taste tasteOf(Style style) {
  const auto ownForm = [style](Generator& make, const Type& type, const Scope& scope) -> Text {
    if (style == Style::HighLevel) return std::nullopt;
    if (style != Style::Patterns) return make.random.oneIn(3) ? std::nullopt : lowLevelForm(make, type, scope);
    return scope.onHost && !make.random.oneIn(6) ? patternForm(make, type, scope) : std::nullopt;
  };
  return {ownForm, style == Style::Patterns ? 8 : 3, style == Style::Reckless};
}

Sample replaced(Sample sample, const std::string& part, const std::string& replacement) {
  for (Expression& expression : sample.expressions) {
    const std::size_t at = expression.text.find(part);
    if (at != std::string::npos) expression.text.replace(at, part.size(), replacement);
  }
  return sample;
}

/// Each is the sample with the expression at this position made smaller, or with nothing but that expression.
std::vector<Sample> candidates(const Sample& sample, std::size_t position) {
  const auto& [text, type] = sample.expressions[position];
  constexpr std::size_t shortest = 10;
  if (text.size() < shortest || sample.expressions.back().text.find(text) == std::string::npos) return {};
  std::vector<Sample> results;
  if (position + 1 < sample.expressions.size()) results.emplace_back(sample).expressions.resize(position + 1);
  Random random(1);
  const std::string name = fill("in$_", {std::to_string(sample.inputs.size())});
  if (Generator(random, {}).input(type)) {
    results.emplace_back(replaced(sample, text, name)).inputs.push_back({name, type});
  }
  for (const Expression& inner : std::span(sample.expressions).first(position) | std::views::reverse) {
    const bool isPart = inner.text.size() < text.size() && text.find(inner.text) != std::string::npos;
    if (inner.type == type && isPart && results.size() < 5) results.push_back(replaced(sample, text, inner.text));
  }
  return results;
}

}  // namespace

std::string Sample::source() const {
  const std::string& body = expressions.back().text;
  std::string parameters = "k: nat, m: nat, n: nat";
  for (const auto& [name, type] : inputs) {
    if (body.find(name) != std::string::npos) parameters += fmt::format(", {}: {}", name, toString(type));
  }
  return fmt::format(
      "// test: random k={} m={} n={} in {}..{}\n// options: {}--optimize-for {}{}{}\n// strategy: {}\ndef main({}) "
      "=\n  "
      "{}\n",
      sizes.at("k"), sizes.at("m"), sizes.at("n"), inputRange.low, inputRange.high,
      options.backend == Backend::C      ? "--target c "
      : options.backend == Backend::Cuda ? "--target cuda "
                                         : "",
      options.optimiseFor == DeviceKind::Gpu ? "gpu" : "cpu",
      options.specialisation == Specialisation::Generic ? " --generic" : "",
      options.floatMode == FloatMode::Strict ? " --strict-fp" : "", *options.strategy, parameters, body);
}

Sample sampleFor(std::uint64_t seed, std::int64_t budget) {
  Random random(seed);
  const Style style =
      std::array{Style::HighLevel, Style::LowLevel, Style::Patterns, Style::Reckless, Style::Patterns}[seed % 5];
  Sample sample;
  sample.options.optimiseFor = random.pick({DeviceKind::Gpu, DeviceKind::Cpu});
  sample.options.specialisation = random.pick({Specialisation::Generic, Specialisation::ToInputs});
  if (random.oneIn(10)) sample.options.floatMode = FloatMode::Strict;
  const bool isByHand = random.oneIn(style == Style::Patterns ? 5 : 2);
  const bool isLow = style == Style::LowLevel || style == Style::Reckless;
  sample.options.strategy = !isByHand ? "auto" : isLow && !random.oneIn(4) ? "id" : someStrategy(random);
  const auto names = [&](const char* word) { return sample.options.strategy->find(word) != std::string::npos; };
  const bool spreads = isLow || std::ranges::any_of(std::array{"auto", "Tiles", "mapGlobal", "mapWorkGroup"}, names);
  sample.mayRace = style == Style::Reckless || (spreads && names(";"));
  if (style != Style::Patterns || isByHand) budget = std::min<std::int64_t>(budget, 1000);

  SizeValues values;
  for (const char* name : {"k", "m", "n"})
    values[Symbol::fresh(name)] = sample.sizes[name] = someSize(random, style, budget);
  Generator make(random, values, tasteOf(style));
  const Scope scope{.depth = static_cast<int>(style == Style::Patterns ? random.between(1, 4) : random.between(2, 5)),
                    .budget = budget};
  // A small result leaves room for long reductions.
  const Scope room{.budget = style == Style::Patterns ? budget / random.pick({1, 8, 32, 256}) : budget};
  Type type = random.oneIn(6) ? Type::tuple({make.someScalar(), make.someScalar()}) : make.someScalar();
  for (int rank = random.pick({0, 1, 1, 1, 2, 2, 2, 2, 3}); rank > 0; --rank)
    type = Type::array(make.someLength(type, room), type);
  make.produce(random.oneIn(8) ? Type::tuple({type, type}) : type, scope);
  sample.expressions = make.produced();
  sample.inputs = make.inputs();
  return sample;
}

Sample shrunk(Sample sample, const std::function<bool(const Sample&)>& fails) {
  for (std::size_t position = sample.expressions.size(); position-- > 0;) {
    const std::vector<Sample> smaller = candidates(sample, position);
    if (const auto found = std::ranges::find_if(smaller, fails); found != smaller.end()) sample = *found;
  }
  for (std::size_t step = sample.options.strategy->rfind(" ; "); step != std::string::npos;
       step = sample.options.strategy->rfind(" ; ", step - 1)) {
    Sample shorter = sample;
    shorter.options.strategy->erase(step, sample.options.strategy->find(" ; ", step + 1) - step);
    if (fails(shorter)) sample = shorter;
  }
  return sample;
}

}  // namespace rise::fuzz
