#include "api/variants.hpp"

#include "core/log.hpp"

namespace rise {
namespace {

constexpr std::size_t mostSpecialised = 8;

}  // namespace

Program scheduleTuned(const Job& job, const ParameterValues& tuned, const SizeValues& sizes) {
  if (tuned.empty()) return job.schedule(sizes);
  Candidate candidate{job.options().strategy.value_or("auto"), job.options().parameters};
  candidate.values.insert(tuned.begin(), tuned.end());
  return job.scheduleAs(candidate, sizes).program;
}

Executable Variants::build(const Compiled& compiled) const {
  const std::lock_guard lock(contextMutex_);
  return job_.build(compiled);
}

bool Variants::usesGenericCode() {
  if (generic_) return true;
  const bool isAskedFor = job_.options().specialisation == Specialisation::Generic;
  if (!isAskedFor && (specialised_.size() < mostSpecialised || hasNoGenericCode_)) return false;
  try {
    generic_ = compile(job_.fixedSizes());
  } catch (const Diagnostic& failure) {
    if (isAskedFor) throw;
    log(LogLevel::Info, "each set of sizes is compiled anew, since for any sizes {}", failure.message);
    hasNoGenericCode_ = true;
  }
  return generic_.has_value();
}

void Variants::compileAhead() {
  if (job_.fixedSizes().size() == job_.entry().sizes.size()) {
    executableFor(job_.fixedSizes());
  } else {
    usesGenericCode();
  }
}

const Executable& Variants::executableFor(const SizeValues& sizes) {
  if (const auto found = specialised_.find(sizes); found != specialised_.end()) return found->second;
  if (!usesGenericCode()) return specialised_.emplace(sizes, build(compile(sizes))).first->second;
  const loops::IndexWidth width = loops::indexWidthFor(generic_->plan, sizes);
  if (const auto found = genericByWidth_.find(width); found != genericByWidth_.end()) return found->second;
  generic_->source = job_.emit(generic_->plan, sizes);
  return genericByWidth_.emplace(width, build(*generic_)).first->second;
}

}  // namespace rise
