#include "executor/inspection/samples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "core/random.hpp"
#include "core/support.hpp"
#include "executor/wording.hpp"

namespace rise {
namespace {

constexpr double smallWork = 3e5;
constexpr int drawsOfOneRange = 300;
constexpr int mostDoublings = 10;

/// Empty and single rows, a few rows, and more than most tiles hold.
constexpr std::array<std::int64_t, 3> usualSizes = {2, 12, 70};

class Work {
 public:
  explicit Work(const SizeValues& sizes) : sizes_(sizes) {}

  double of(const Term& term) {
    if (term.children().empty()) return 1;
    if (const auto known = memo_.find(term.identity()); known != memo_.end()) return known->second;
    double work = lengthOf(term);
    if (!term.is(TermKind::Apply)) {
      for (const Term& child : term.children()) work += of(child);
      return memo_[term.identity()] = work;
    }
    const Call call = callOf(term);
    const double calls = call.saturated() == Primitive::Iterate ? valueOf(call.head.sizes().front())
                                                                : std::max(work, lengthOf(call.arguments.back()));
    work += of(call.head);
    for (const Term& argument : call.arguments) work += of(argument) * (argument.is(TermKind::Lambda) ? calls : 1);
    return memo_[term.identity()] = work;
  }

 private:
  double valueOf(const Size& size) const { return std::max(1.0, static_cast<double>(evaluate(size, sizes_))); }
  double lengthOf(const Term& term) const {
    return term.type().is(TypeKind::Array) ? valueOf(term.type().length()) : 1;
  }

  const SizeValues& sizes_;
  std::unordered_map<const void*, double> memo_;
};

/// Later draws range more widely, and favour what requirements tend to ask for: multiples, and equal sizes.
SizeValues drawSizes(const Program& program, std::int64_t usual, int draw, Random& random) {
  const auto upTo = [&](std::int64_t most) { return random.between(0, most); };
  const bool isEarly = draw < drawsOfOneRange / 10;
  const std::int64_t most = usual << (draw / drawsOfOneRange);
  SizeValues sizes;
  std::int64_t value = 0;
  for (const Symbol& size : program.sizes) {
    if (isEarly || upTo(3) > 0) value = most - upTo(isEarly && usual > usualSizes[0] ? most / 2 : most);
    if (!isEarly && upTo(2) == 0) value = (1 + upTo(3)) << upTo(mostDoublings);
    sizes[size] = usual > usualSizes[0] ? std::max(value, usualSizes[0]) : value;
  }
  return sizes;
}

/// Leaves out the values that the program refuses, as it may negative indices.
void addSamples(const Job& job, const Program& program, const SizeValues& sizes, std::vector<Sample>& samples) {
  const auto add = [&](std::optional<RandomRange> range) {
    try {
      Arguments arguments = randomArguments(program, sizes, range);
      std::vector<Tensor> results = job.interpret(program, arguments);
      samples.push_back({std::move(arguments), std::move(results)});
      return true;
    } catch (const Diagnostic& error) {
      if (error.fault == Fault::Compiler) throw;
      return false;
    }
  };
  // More of them are positive, so that sums do not cancel to their rounding errors.
  add(RandomRange{-3, 9});
  if (!add(std::nullopt)) add(RandomRange{0, 1});
}

}  // namespace

double workOf(const Program& program, const SizeValues& sizes) { return Work(sizes).of(program.body); }

std::vector<Sample> samplesOf(const Job& job, const Program& program, double mostWork) {
  Random random(std::mt19937_64::default_seed);
  std::vector<Sample> samples;
  const auto addNear = [&](std::int64_t usual, double limit) {
    constexpr int mostRuns = 20;
    const std::size_t before = samples.size();
    for (int draw = 0, runs = 0; draw < drawsOfOneRange * mostDoublings && runs < mostRuns; ++draw) {
      const SizeValues sizes = drawSizes(program, usual, draw, random);
      const auto isMet = [&](const Requirement& each) { return evaluate(each.condition, sizes); };
      const auto isTaken = [&](const Sample& sample) { return sample.arguments.sizes == sizes; };
      if (std::ranges::any_of(samples, isTaken) || !std::ranges::all_of(program.requirements, isMet) ||
          workOf(program, sizes) > limit) {
        if (sizes.empty()) return;
        continue;
      }
      addSamples(job, program, sizes, samples);
      if (samples.size() > before || sizes.empty()) return;
      ++runs;
    }
  };
  for (const std::int64_t usual : usualSizes) addNear(usual, std::min(smallWork, mostWork));
  if (samples.empty() && mostWork > smallWork) addNear(usualSizes[0], mostWork);
  return samples;
}

std::string toString(const SizeValues& sizes) {
  return joined(mapped(sizes, [](const auto& size) { return fmt::format("{}={}", size.first.name(), size.second); }),
                " ");
}

}  // namespace rise
