// Any values of `auto`'s parameters give right results, which is why a tuning file can do no harm.
#include "executor/job.hpp"
#include "executor/search/parameters.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace rise {

TEST_CASE("auto is right under any values of its parameters", "[executor][tune]") {
  const auto [source, sizes] = GENERATE(table<std::string, NamedSizes>({
      {"def main(a: (h+4).(w+4).i32) = a |> iterate(2, slide2D(3, 1) >> map2D(join >> sum))", {{"h", 21}, {"w", 271}}},
      {"def main(a: (d+2).(h+2).(w+2).i32) = a |> slide3D(3, 1) |> map3D(join >> join >> sum)",
       {{"d", 9}, {"h", 7}, {"w", 36}}},
      {"def main(a: n.k.i32, b: m.k.i32) = a |> map(fun row => b |> map(dot(row)))", {{"n", 37}, {"k", 41}, {"m", 70}}},
      {"def main(xs: n.i32) = xs |> map(fun x => xs |> map(bxor(x)) |> sum)", {{"n", 301}}},
      {"def main(a: n.m.i32) = (map(sum, a), a |> transpose |> map(sum))", {{"n", 35}, {"m", 1031}}},
      {"def main(xs: n.i32) = (scan(add, 3, xs), zip(xs, xs) |> reduceByIndex(90, add, 1))", {{"n", 20011}}},
      {"def main(a: n.m.i32) = (transpose(a), reverse(a))", {{"n", 67}, {"m", 133}}},
  }));
  const DeviceKind kind = GENERATE(DeviceKind::Gpu, DeviceKind::Cpu);
  Devices devices;
  const Job job(Module::fromSource({"test.rise", source}), {.backend = Backend::C, .optimiseFor = kind}, devices);
  const Arguments arguments = randomArguments(job.entry(), sizesNamed(job.entry(), sizes));
  const std::vector<Tensor> expected = job.reference(arguments);
  const std::vector<Tunable> tunables = job.scheduleAs({"auto", {}}, arguments.sizes).tunables;
  CHECK((kind == DeviceKind::Cpu || !tunables.empty()));
  for (const std::uint64_t seed : seeds(2)) {
    Random random(seed);
    Candidate candidate{"auto", {}};
    for (const auto& [name, usual, values] : tunables) candidate.values[name] = random.pick(values);
    INFO("seed " << seed << ": " << source << " with " << toString(candidate.values));
    const Compiled compiled = job.compile(job.scheduleAs(candidate, arguments.sizes).program, arguments.sizes);
    const auto difference = job.disagreement(job.runOnDevice(compiled, arguments), expected);
    INFO(difference.value_or(""));
    CHECK_FALSE(difference);
  }
}

}  // namespace rise
