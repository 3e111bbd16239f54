// Finding, choosing and describing devices, and running on old, small and failing ones through tests/icd.
#include <map>

#include "shell.hpp"

namespace {

/// The start of a line of shell, after which the loader sees only the test driver with these platforms.
std::string posing(const std::string& models) {
  return "unset RISE_DEVICE OCL_ICD_FILENAMES; export OCL_ICD_VENDORS='" RISE_TEST_ICD "' RISE_TEST_PLATFORMS='" +
         models + "'; ";
}

/// The same with PoCL beside it, registered in the folder `vendors`.
std::string besidePocl(const std::string& models) {
  return posing(models) +
         "mkdir -p vendors; echo \"$OCL_ICD_VENDORS\" > vendors/test.icd; echo libpocl.so.2 > vendors/pocl.icd; "
         "OCL_ICD_VENDORS=$PWD/vendors; ";
}

/// The `CL_...` lines of one platform with one device, but for those of extensions and of the loader.
std::map<std::string, std::string> coreProperties(const std::string& raw) {
  std::map<std::string, std::string> properties;
  std::istringstream lines(raw);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find("CL_");
    if (start == std::string::npos) continue;
    std::string name;
    std::string value;
    std::istringstream words(line.substr(start));
    std::getline(words >> name >> std::ws, value);
    if (!name.ends_with("_KHR") && !name.ends_with("_EXT") && !name.ends_with("_INTEL") && !name.starts_with("CL_ICDL"))
      properties[name] = value;
  }
  return properties;
}

constexpr const char* sampler = R"(
// test: random n=2003
def main(xs: n.f32) = (xs |> scan(add, 0.0), xs |> map(fun x => (i32(x * 5000), x)) |> reduceByIndex(5000, max, 0.0), xs |> map(sqrt) |> sum)

// test: random n=19 m=70
// options: --entry product --strict-fp
def product(a: n.m.f32) = a |> map(fun x => a |> map(dot(x)))

// test: [10, 20, 30] [2, 0]
// options: --entry pick
// expect: output [30, 10]
// test: [10, 20, 30] [2, -7]
// options: --entry pick
// expect: error -7.* 3
def pick(xs: n.i16, at: m.i32) = at |> map(fun i => xs[i])

// test: random n=300
// options: --entry steps
// strategy: id
def steps(xs: n.f32) = xs |> iterate(5, map(fun x => x / 2 + 1)) |> map(f16)
)";

}  // namespace

TEST_CASE_METHOD(Shell, "devices --raw gives every core property as clinfo does", "[cli][devices]") {
  // PoCL would otherwise state a share of the memory that happens to be free.
  const std::string pocl = "unset OCL_ICD_FILENAMES; export OCL_ICD_VENDORS=libpocl.so.2 POCL_MEMORY_LIMIT=1; ";
  REQUIRE(run(pocl + "clinfo --raw") == 0);
  auto expected = coreProperties(out);
  REQUIRE(expected.size() > 100);
  REQUIRE(run(pocl + "rise devices --raw") == 0);
  auto ours = coreProperties(out);
  for (const auto& [name, value] : expected) {
    INFO(name);
    REQUIRE(ours.contains(name));
    // The clock changes from one moment to the next.
    if (name != "CL_DEVICE_MAX_CLOCK_FREQUENCY") CHECK(ours[name] == value);
  }
}

TEST_CASE_METHOD(Shell, "devices prints for people, as a list and as JSON", "[cli][devices]") {
  CHECK(run(posing("1.2+embedded+int64") + "rise devices") == 0);
  CHECK_THAT(out, ContainsSubstring("Capabilities                integers64\n") &&
                      ContainsSubstring("buffers up to 1 MiB") &&
                      ContainsSubstring("up to 64 work-items, 3 dimensions, within 64 x 64 x 64"));
  CHECK(run(posing("1.1 2.0") + "rise devices -l --device 2.0") == 0);
  CHECK(out ==
        "Platform 0: Test platform\n  Device 0:0: Test device 1.1\nPlatform 1: Test platform\n  Device 1:0: Test "
        "device 2.0  (chosen)\n");
  CHECK(run(posing("2.0+doubles") + R"(rise devices --json | python3 -c 'import json, sys
device = json.load(sys.stdin)["platforms"][0]["devices"][0]
print(device["capabilities"], [device["properties"]["CL_DEVICE_" + name] for name in ["TYPE", "LOCAL_MEM_SIZE", "AVAILABLE"]])')") ==
        0);
  CHECK(out == "['integers64', 'doubles', 'atomic-loads'] [['CL_DEVICE_TYPE_CPU'], 32768, True]\n");
}

TEST_CASE_METHOD(Shell, "the hardware's own driver comes first, and a broken platform hides none", "[cli][devices]") {
  for (const auto& [models, chosen] : std::map<std::string, std::string>{
           {"1.2 1.2+integrated 1.1+gpu", "1.1+gpu"},
           {"1.2 2.0+integrated", "2.0+integrated"},
           {"1.2+broken 1.2+empty 1.2+gpu+mute 1.0+gpu 1.2+gpu+no-compiler 1.2+gpu+truncating 2.0", "2.0"}}) {
    CHECK(run(besidePocl(models) + "rise devices -l") == 0);
    CHECK_THAT(out, ContainsSubstring("Test device " + chosen + "  (chosen)"));
  }
  CHECK(run(besidePocl("1.2+broken 1.2+empty 1.2+gpu+no-compiler") + "rise run main.rise 2 '[1]'") == 0);
  CHECK(out == "[3.0]\n");
  CHECK_THAT(errors, ContainsSubstring("using PoCL") && ContainsSubstring("CL_OUT_OF_HOST_MEMORY") &&
                         ContainsSubstring("offers no device") && ContainsSubstring("has no compiler"));
  CHECK(run(besidePocl("1.2+empty") + "rise run main.rise 2 '[1]' --device cpu") == 0);
  CHECK(errors.empty());
  CHECK(run(besidePocl("1.2+gpu") + "RISE_DEVICE=pocl rise devices -l --device gpu") == 0);
  CHECK_THAT(out, ContainsSubstring("1.2+gpu  (chosen)"));
}

TEST_CASE_METHOD(Shell, "a driver that is not registered, or does not load, is pointed out", "[cli][devices]") {
  const std::string installed =
      besidePocl("") + "cp '" RISE_TEST_ICD "' libnvidia-opencl.so.1; export LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH; ";
  CHECK(run(installed + "rise run main.rise 2 '[1]'") == 0);
  CHECK_THAT(errors, ContainsSubstring("NVIDIA's driver is installed but not registered") &&
                         ContainsSubstring("vendors/nvidia.icd"));
  CHECK(run(installed + "rise run main.rise 2 '[1]' --device gpu") == 3);
  CHECK_THAT(errors, ContainsSubstring("these exist") && ContainsSubstring("not registered"));
  CHECK(run(installed +
            "echo libnvidia-opencl.so.1 > vendors/nvidia.icd; echo libgone.so > vendors/old.icd; rise devices -l") ==
        0);
  CHECK_THAT(errors, !ContainsSubstring("NVIDIA") && ContainsSubstring("old.icd names a driver that does not load"));
}

TEST_CASE_METHOD(Shell, "without a loader only running on OpenCL fails", "[cli][devices]") {
  CHECK(run("ldd \"$PROGRAM_FOLDER/rise\"") == 0);
  CHECK_THAT(out, !ContainsSubstring("OpenCL"));
  const std::string without = "export RISE_OPENCL_LIBRARY=$PWD/none/libOpenCL.so.1; rise ";
  for (const char* command : {"check main.rise", "rewrite main.rise", "compile main.rise",
                              "run main.rise 1 '[1]' --target interp", "doctor --list"}) {
    CHECK(run(without + command) == 0);
  }
  for (const char* command : {"run main.rise 1 '[1]'", "devices", "doctor"}) {
    CHECK(run(without + command) == 3);
    CHECK_THAT(errors, ContainsSubstring("apt install ocl-icd-libopencl1 pocl-opencl-icd"));
  }
}

TEST_CASE_METHOD(Shell, "printing kernels loads a driver once, and again when the drivers change", "[cli][devices]") {
  const std::string cached = "export RISE_CACHE_DIR=$PWD/cache LD_DEBUG=files RISE_DEVICE=; ";
  CHECK(run(cached + "rise compile main.rise") == 0);
  CHECK_THAT(errors, ContainsSubstring("libpocl"));
  const std::string forCpu = out;
  CHECK(run(cached + "rise compile main.rise") == 0);
  CHECK_THAT(errors, !ContainsSubstring("libpocl"));
  CHECK(out == forCpu);
  CHECK(run(cached + besidePocl("1.2+gpu") + "rise compile main.rise") == 0);
  CHECK(out != forCpu);
}

TEST_CASE_METHOD(Shell, "nothing is asked of a device that its version or profile lacks", "[cli][devices][icd]") {
  const std::string model = GENERATE("1.1", "1.2+gpu", "2.0+gpu", "1.2+embedded+gpu");
  folder.write("sampler.rise", sampler);
  CHECK(run(posing(model) + "rise devices --raw") == 0);
  CHECK_THAT(out, ContainsSubstring("CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE") && !ContainsSubstring("failed"));
  CHECK_THAT(errors, !ContainsSubstring("test driver:"));
  CHECK(run(posing(model) + "rise test sampler.rise") == 0);
  CHECK_THAT(errors, !ContainsSubstring("test driver:"));
  // The second run loads the driver's binary.
  CHECK(
      run(posing(model) +
          "export RISE_CACHE_DIR=cache; for round in 1 2; do rise bench main.rise --size n=9 --runs 3 --json; done") ==
      0);
  CHECK_THAT(out, ContainsSubstring("\"cached\": true"));
  CHECK_THAT(errors, !ContainsSubstring("test driver:"));
}

TEST_CASE_METHOD(Shell, "atomic loads are used exactly where the device has them", "[cli][devices][icd]") {
  folder.write("language.cl",
               "// prefers: atomic-loads\n// output: i32 [1]\nkernel void test(global int* out) { *out = "
               "__OPENCL_C_VERSION__ >= 200; }");
  CHECK(run(posing("2.0") + "rise doctor language.cl") == 0);
  CHECK(run(posing("1.2") + "rise doctor language.cl") == 3);
  CHECK_THAT(out, ContainsSubstring("got 0"));
  folder.write("sampler.rise", sampler);
  CHECK(run("rise compile sampler.rise --size n=1000000 --optimize-for gpu --device pocl") == 0);
  CHECK_THAT(out, ContainsSubstring("// prefers: atomic-loads") && ContainsSubstring("atomic_load_explicit"));
}

TEST_CASE_METHOD(Shell, "what a device lacks, and each of its faults, has a clear message and leaks nothing",
                 "[cli][devices][icd]") {
  folder.write("wide.rise",
               "def doubles(xs: n.f64) = xs |> map(sqrt)\ndef longs(xs: n.i64) = xs |> map(mul(3))\n"
               "def bins(xs: n.i64) = xs |> map(fun x => (x, x)) |> reduceByIndex(100000, add, 0)\n");
  struct Row {
    const char* model;
    const char* command;
    int status;
    const char* message;
  };
  for (const auto& [model, command, status, message] : std::initializer_list<Row>{
           {"1.2", "run wide.rise --entry doubles '[4]'", 3,
            "needs double precision (f64; cl_khr_fp64), which Test device 1.2 lacks"},
           {"1.1+doubles", "run wide.rise --entry doubles '[4]' --check", 0, ""},
           {"1.2+embedded", "run wide.rise --entry longs '[4]'", 3, "needs 64-bit integers"},
           {"1.2+embedded+int64", "run wide.rise --entry longs '[4]' --check", 0, ""},
           {"1.2+gpu", "bench wide.rise --entry bins --size n=100000", 3, "needs 64-bit atomics"},
           {"1.2+gpu+atomics64", "bench wide.rise --entry bins --size n=100000 --runs 1", 0, ""},
           {"1.2+embedded", "bench main.rise --size n=300000", 1,
            "1200000 bytes (1.1 MiB) is too large: the limit of Test device 1.2+embedded is 1048576 bytes"},
           {"1.2+full", "bench main.rise --size n=1000", 1,
            "out of memory: clCreateBuffer failed with CL_MEM_OBJECT_ALLOCATION_FAILURE (other programs"},
           {"1.2+failing-build", "run main.rise 1 '[1]'", 3, "this compiler is broken"},
           {"1.2+lost", "run main.rise 1 '[1]'", 3,
            "CL_OUT_OF_RESOURCES (a kernel needs more registers or memory than are free, or the device has been reset "
            "or lost)"},
           {"1.2+lost", "bench main.rise --size n=9", 3, "reset or lost"},
           {"1.2+empty", "run main.rise 1 '[1]'", 3, "platform 0 (Test platform) offers no device"},
           {"1.2+empty", "devices", 3, "pocl-opencl-icd"},
           {"1.2+empty", "compile main.rise", 0, ""}}) {
    CHECK(run(posing(model) + "rise " + command) == status);
    CHECK_THAT(errors, ContainsSubstring(message) && !ContainsSubstring("test driver:"));
  }
  CHECK(run(posing("1.2+failing-build") +
            "cat \"$(rise run main.rise 1 '[1]' 2>&1 | sed -n 's/^the source is kept in //p')\"") == 0);
  CHECK_THAT(out, ContainsSubstring("__kernel"));
}

TEST_CASE_METHOD(Shell, "the manual's recipe for CI and its example of a case work", "[cli][devices][docs]") {
  const auto block = [](const std::string& firstLine) {
    return "sed -n '\\|^" + firstLine + "|,/^```/p' '" RISE_SOURCE_DIR "/docs/devices.md' | sed '$d'";
  };
  folder.write("main.rise", "// test: random n=100\ndef main(xs: n.f32) = sum(xs)\n");
  CHECK(run(block("export OCL_ICD_VENDORS") + " > recipe; env -u RISE_DEVICE HOME=/dev/null bash -e recipe") == 0);
  CHECK_THAT(out, ContainsSubstring("(chosen)") && ContainsSubstring("1 passed, 0 failed\n1 passed, 0 failed"));
  CHECK(run(block("// Neighbours") + " > swap.cl; rise doctor swap.cl --device pocl") == 0);
  CHECK_THAT(out, ContainsSubstring("1 of 1 passed"));
}
