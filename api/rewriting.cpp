// What the compiler makes of a program, as text.
#include "api/variants.hpp"
#include "executor/large_stack.hpp"

// Last: see there.
#include "api/internals.hpp"

namespace rise {
inline namespace v1 {

std::string show(Form form, const std::vector<SourceFile>& files, const CompileOptions& options,
                 const std::string& target, const std::string& device) {
  std::string text;
  publicly([&] {
    onLargeStack([&] {
      Devices devices;
      const Job job(moduleOf(files), optionsOf(options, backendNamed(target), device), devices);
      const Program scheduled = scheduleTuned(job, options.tuned, job.fixedSizes());
      if (form == Form::Rewritten) {
        text = toSource(scheduled);
      } else {
        const Compiled compiled = job.compile(scheduled, job.fixedSizes());
        text = form == Form::Lowered ? toSource(compiled.program) : compiled.source.text;
      }
    });
  });
  return text;
}

}  // namespace v1
}  // namespace rise
