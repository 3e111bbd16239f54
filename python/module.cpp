// `rise._native`: the C++ interface for the package's own use. Whatever may wait runs without the GIL.
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "ctrl_c.hpp"

namespace rise::python {
namespace {

/// Names and texts are bytes, as files hold them.
using Files = std::vector<std::pair<nb::bytes, nb::bytes>>;

/// What a call gives.
enum class Results {
  Numpy,
  OnHost,  ///< `rise.Array`s in the host's memory
  OnDevice,
  LikeInputs,  ///< On the device if any input is a `rise.Array`, and else NumPy's
};

struct BoundContext {
  Context context;
  /// Of its own arrays.
  Device device;
};

struct BoundFunction {
  Function function;
  Device device;
  nb::object numpyType;
};

template <class Work>
auto withoutGil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

/// Where Python's handler of Ctrl-C raises nothing, the call starts again.
template <class Call>
auto interruptibly(const Call& call) {
  while (true) {
    {
      CtrlC key;
      try {
        return withoutGil([&] {
          return call([&] {
            key.listen();
            return key.wasPressed();
          });
        });
      } catch (const Error&) {
        if (!key.wasPressed()) throw;
      }
    }
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

std::string textOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

std::vector<SourceFile> filesOf(const Files& files) {
  std::vector<SourceFile> made;
  for (const auto& [name, text] : files) made.push_back({textOf(name), textOf(text)});
  return made;
}

nb::bytes bytesOf(const std::string& text) { return nb::bytes(text.data(), text.size()); }

void* pointerOf(std::uintptr_t number) { return reinterpret_cast<void*>(number); }  // NOLINT(*-int-to-ptr)

nb::object numpyType() { return nb::module_::import_("numpy").attr("ndarray"); }

Inputs inputsOf(const nb::tuple& objects, const Device& device, nb::handle numpyType) {
  Inputs inputs;
  if (!inputs.take(objects, device, numpyType)) throw nb::type_error("an input is neither a number nor an array");
  return inputs;
}

nb::object resultOf(const Array& array, const Device& device) {
  return nb::cast(OwnedArray{array, array.memory() == Memory::Host ? Device{nb::device::cpu::value, 0} : device});
}

/// The results, in a tuple unless there is just one. None where an input must be adapted first.
nb::object call(const BoundFunction& self, const nb::tuple& objects, Results kind, std::uintptr_t stream) {
  Inputs inputs;
  if (!inputs.take(objects, self.device, self.numpyType)) return nb::none();
  if (kind == Results::LikeInputs) kind = inputs.hasOwnedArray() ? Results::OnDevice : Results::Numpy;
  const Memory memory = kind == Results::OnDevice ? Memory::Device : Memory::Host;
  const std::vector<Array> arrays = interruptibly(
      [&](const StopCheck& stop) { return self.function.call(inputs.all(), memory, pointerOf(stream), stop); });
  const auto wrapped = [&](const Array& array) -> nb::object {
    if (kind != Results::Numpy) return resultOf(array, self.device);
    if (array.type().shape.empty()) return toNumpy(array)[nb::tuple()];
    return toNumpy(array);
  };
  if (arrays.size() == 1) return wrapped(arrays.front());
  nb::list results;
  for (const Array& array : arrays) results.append(wrapped(array));
  return nb::tuple(results);
}

template <Finding (Function::*search)(const std::vector<Input>&, const SearchOptions&) const>
Finding searched(const BoundFunction& self, const nb::tuple& objects, SearchOptions options,
                 std::function<bool(double)> progress) {
  const Inputs inputs = inputsOf(objects, self.device, self.numpyType);
  options.progress = std::move(progress);
  return withoutGil([&] { return (self.function.*search)(inputs.all(), options); });
}

void bindSearch(nb::module_& module) {
  nb::class_<SearchOptions>(module, "SearchOptions")
      .def(nb::init<>())
      .def_rw("ranges", &SearchOptions::ranges)
      .def_rw("constraints", &SearchOptions::constraints)
      .def_rw("budget", &SearchOptions::budget)
      .def_rw("seconds", &SearchOptions::seconds)
      .def_rw("seed", &SearchOptions::seed)
      .def_rw("timeout", &SearchOptions::timeout)
      .def_rw("csv", &SearchOptions::csv)
      .def_rw("plot", &SearchOptions::plot)
      .def_rw("saves", &SearchOptions::saves)
      .def_rw("moves", &SearchOptions::moves)
      .def_rw("depth", &SearchOptions::depth)
      .def_rw("then", &SearchOptions::then);
  nb::class_<Finding>(module, "Finding")
      .def_ro("strategy", &Finding::strategy)
      .def_ro("tuned", &Finding::tuned)
      .def_ro("microseconds", &Finding::microseconds)
      .def_ro("baseline_microseconds", &Finding::baselineMicroseconds);
}

void bindFunction(nb::module_& module) {
  nb::enum_<Results>(module, "Results")
      .value("numpy", Results::Numpy)
      .value("on_host", Results::OnHost)
      .value("on_device", Results::OnDevice)
      .value("like_inputs", Results::LikeInputs);
  nb::class_<BoundFunction>(module, "Function")
      .def("call", call)
      .def("call_into",
           [](const BoundFunction& self, const nb::tuple& objects, const nb::tuple& places, std::uintptr_t stream) {
             const Inputs inputs = inputsOf(objects, self.device, self.numpyType);
             const std::vector<Output> outputs = outputsOf(places, self.device);
             interruptibly([&](const StopCheck& stop) {
               self.function.callInto(inputs.all(), outputs, pointerOf(stream), stop);
             });
           })
      .def("call_at",
           [](const BoundFunction& self, const nb::tuple& objects, const std::vector<std::uintptr_t>& addresses,
              std::uintptr_t stream) {
             const Inputs inputs = inputsOf(objects, self.device, self.numpyType);
             interruptibly([&](const StopCheck& stop) {
               std::vector<Output> outputs;
               for (ArrayType& type : self.function.resultTypes(inputs.all())) {
                 outputs.emplace_back(std::move(type), pointerOf(addresses.at(outputs.size())), Memory::Device);
               }
               self.function.callInto(inputs.all(), outputs, pointerOf(stream), stop);
             });
           })
      .def("result_types",
           [](const BoundFunction& self, const nb::tuple& objects) {
             const Inputs inputs = inputsOf(objects, self.device, self.numpyType);
             nb::list types;
             for (const ArrayType& type : withoutGil([&] { return self.function.resultTypes(inputs.all()); })) {
               types.append(nb::make_tuple(tupleOf(type.shape), numpyNameOf(type.element)));
             }
             return types;
           })
      .def("tune", searched<&Function::tune>)
      .def("explore", searched<&Function::explore>)
      .def("parameter_names", [](const BoundFunction& self) { return self.function.parameterNames(); })
      .def("signature", [](const BoundFunction& self) { return self.function.signature(); })
      .def("sources", [](const BoundFunction& self) {
        Files files;
        for (const SourceFile& file : self.function.sources())
          files.emplace_back(bytesOf(file.name), bytesOf(file.text));
        return files;
      });
}

void bindContext(nb::module_& module) {
  nb::class_<BoundContext>(module, "Context")
      .def("__init__",
           [](BoundContext* self, const std::string& target, const std::string& device) {
             const Context context = withoutGil([&] { return Context(target, device); });
             const int kind = target == "cuda" ? nb::device::cuda::value : nb::device::opencl::value;
             new (self) BoundContext{context, {kind, context.deviceIndex()}};
           })
      .def("compile",
           [](const BoundContext& self, const Files& files, const CompileOptions& options) {
             const std::vector<SourceFile> sources = filesOf(files);
             return BoundFunction{withoutGil([&] { return self.context.compileFiles(sources, options); }), self.device,
                                  numpyType()};
           })
      .def("upload",
           [](const BoundContext& self, const nb::tuple& objects) {
             const Inputs inputs = inputsOf(objects, self.device, numpyType());
             return resultOf(withoutGil([&] { return self.context.upload(inputs.all().at(0)); }), self.device);
           })
      .def("wait", [](const BoundContext& self) { withoutGil([&] { self.context.wait(); }); })
      .def("device_name", [](const BoundContext& self) { return self.context.deviceName(); });
}

void bindOptions(nb::module_& module) {
  nb::enum_<CompileOptions::Floats>(module, "Floats")
      .value("default", CompileOptions::Floats::Default)
      .value("fast", CompileOptions::Floats::Fast)
      .value("strict", CompileOptions::Floats::Strict);
  nb::enum_<CompileOptions::Schedule>(module, "Schedule")
      .value("device", CompileOptions::Schedule::ForDevice)
      .value("gpu", CompileOptions::Schedule::ForGpu)
      .value("cpu", CompileOptions::Schedule::ForCpu);
  nb::class_<CompileOptions>(module, "Options")
      .def(nb::init<>())
      .def_rw("entry", &CompileOptions::entry)
      .def_rw("strategy", &CompileOptions::strategy)
      .def_rw("sizes", &CompileOptions::sizes)
      .def_rw("generic", &CompileOptions::generic)
      .def_rw("floats", &CompileOptions::floats)
      .def_rw("schedule", &CompileOptions::schedule)
      .def_rw("parameters", &CompileOptions::parameters)
      .def_rw("tuned", &CompileOptions::tuned)
      .def_prop_rw(
          "tuning_file", [](const CompileOptions& self) { return bytesOf(self.tuningFile.value_or("")); },
          [](CompileOptions& self, const nb::bytes& path) { self.tuningFile = textOf(path); });
}

void bindTools(nb::module_& module) {
  nb::enum_<Form>(module, "Form")
      .value("rewritten", Form::Rewritten)
      .value("lowered", Form::Lowered)
      .value("kernels", Form::Kernels);
  module.def("show", [](Form form, const Files& files, const CompileOptions& options, const std::string& target,
                        const std::string& device) {
    const std::vector<SourceFile> sources = filesOf(files);
    return withoutGil([&] { return show(form, sources, options, target, device); });
  });
  module.def("tuning_file_of", [](const nb::bytes& path) { return bytesOf(tuningFileOf(textOf(path))); });
  module.def("configure_drivers", configureDrivers);
  module.def("version", version);
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object raised =
        nb::module_::import_("rise._errors")
            .attr("from_native")(static_cast<int>(error.kind), bytesOf(error.what()), bytesOf(error.message),
                                 bytesOf(error.file), error.line, error.column);
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

}  // namespace
}  // namespace rise::python

NB_MODULE(_native, module) {
  using namespace rise::python;
  // Other libraries keep the arrays that they were given until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bindArrays(module);
  bindOptions(module);
  bindSearch(module);
  bindFunction(module);
  bindContext(module);
  bindTools(module);
}
