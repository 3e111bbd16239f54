#include "arrays.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <array>

namespace rise::python {
namespace {

using namespace nb::literals;

struct ElementInfo {
  nb::dlpack::dtype dtype;
  const char* name;
};

/// In the order of `Element`.
constexpr std::array<ElementInfo, 12> elements = {{
    {nb::dtype<bool>(), "bool"},
    {nb::dtype<std::int8_t>(), "int8"},
    {nb::dtype<std::int16_t>(), "int16"},
    {nb::dtype<std::int32_t>(), "int32"},
    {nb::dtype<std::int64_t>(), "int64"},
    {nb::dtype<std::uint8_t>(), "uint8"},
    {nb::dtype<std::uint16_t>(), "uint16"},
    {nb::dtype<std::uint32_t>(), "uint32"},
    {nb::dtype<std::uint64_t>(), "uint64"},
    {{static_cast<std::uint8_t>(nb::dlpack::dtype_code::Float), 16, 1}, "float16"},
    {nb::dtype<float>(), "float32"},
    {nb::dtype<double>(), "float64"},
}};

constexpr Device host = {nb::device::cpu::value, 0};

template <class Framework>
nb::object exported(const Array& array, void* address, const Device& device) {
  const ArrayType& type = array.type();
  const nb::capsule owner(new Array(array), [](void* held) noexcept { delete static_cast<Array*>(held); });
  const std::vector<std::size_t> shape(type.shape.begin(), type.shape.end());
  return nb::ndarray<Framework>(address, shape.size(), shape.data(), owner, nullptr,
                                elements[static_cast<std::size_t>(type.element)].dtype, device.first, device.second)
      .cast();
}

nb::object copyToNumpy(const Array& array) {
  nb::object copy =
      nb::module_::import_("numpy").attr("empty")(tupleOf(array.type().shape), numpyNameOf(array.type().element));
  void* address = nb::cast<nb::ndarray<>>(copy).data();
  const nb::gil_scoped_release released;
  array.read(address);
  return copy;
}

/// `copy` is as NumPy and DLPack have it: always, never, or where need be.
nb::object onHost(const OwnedArray& self, std::optional<bool> copy) {
  if (self.device == host && copy != true) return toNumpy(self.array);
  if (copy == false) throw nb::value_error("the array is on the device, so it must be copied");
  return copyToNumpy(self.array);
}

nb::object toDlpack(const OwnedArray& self, std::optional<std::intptr_t> stream, const nb::object& version,
                    std::optional<Device> device, std::optional<bool> copy) {
  if (device.value_or(self.device) == host) return onHost(self, copy).attr("__dlpack__")("max_version"_a = version);
  if (self.device.first != nb::device::cuda::value) {
    throw nb::buffer_error("an array on an OpenCL GPU cannot be shared: numpy.asarray copies it to the host");
  }
  void* address = nullptr;
  {
    const nb::gil_scoped_release released;
    // -1 asks for no order, and the default stream's does no harm.
    address = self.array.share(
        reinterpret_cast<Stream>(std::max<std::intptr_t>(stream.value_or(0), 0)));  // NOLINT(*-int-to-ptr)
  }
  return exported<nb::array_api>(self.array, address, self.device)
      .attr("__dlpack__")("max_version"_a = version, "dl_device"_a = device, "copy"_a = copy);
}

}  // namespace

std::optional<View> View::of(nb::handle object) {
  nb::ndarray<nb::ro, nb::c_contig> dense;
  if (!nb::try_cast(object, dense, false)) return std::nullopt;
  const auto* found = std::ranges::find(elements, dense.dtype(), &ElementInfo::dtype);
  if (found == elements.end()) return std::nullopt;
  return View{nb::ndarray<nb::ro>(dense),
              {static_cast<Element>(found - elements.begin()), {dense.shape_ptr(), dense.shape_ptr() + dense.ndim()}}};
}

Memory View::memoryFor(const Device& device) const {
  const int kind = array.device_type();
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value) return Memory::Host;
  if (kind != nb::device::cuda::value && kind != nb::device::cuda_managed::value) {
    throw Error(Error::Kind::Program, "an array is neither on the host nor on a CUDA device");
  }
  if (device == Device{nb::device::cuda::value, array.device_id()}) return Memory::Device;
  const std::string number = std::to_string(array.device_id());
  throw Error(Error::Kind::Program, "an array is on CUDA device " + number +
                                        ", so the function needs target=\"cuda\" and device=\"0:" + number + '"');
}

bool Inputs::take(const nb::tuple& objects, const Device& device, nb::handle numpyType) {
  inputs_.reserve(objects.size());
  for (const nb::handle object : objects) {
    if (object.type().is(numpyType)) {
      std::optional<View> view = View::of(object);
      if (!view) return false;
      inputs_.emplace_back(std::move(view->type), view->array.data());
      held_.push_back(std::move(view->array));
    } else if (nb::isinstance<OwnedArray>(object)) {
      inputs_.emplace_back(nb::cast<const OwnedArray&>(object).array);
      hasOwnedArray_ = true;
    } else if (nb::isinstance<View>(object)) {
      const auto& view = nb::cast<const View&>(object);
      inputs_.emplace_back(view.type, view.array.data(), view.memoryFor(device));
    } else if (PyFloat_Check(object.ptr())) {
      inputs_.emplace_back(PyFloat_AsDouble(object.ptr()));
    } else if (std::int64_t value = 0; PyLong_CheckExact(object.ptr()) && nb::try_cast(object, value)) {
      inputs_.emplace_back(value);
    } else {
      return false;
    }
  }
  return true;
}

std::vector<Output> outputsOf(const nb::tuple& objects, const Device& device) {
  std::vector<Output> outputs;
  for (const nb::handle object : objects) {
    if (nb::isinstance<OwnedArray>(object)) {
      outputs.emplace_back(nb::cast<const OwnedArray&>(object).array);
    } else {
      const auto& view = nb::cast<const View&>(object);
      outputs.emplace_back(view.type, const_cast<void*>(view.array.data()), view.memoryFor(device));
    }
  }
  return outputs;
}

const char* numpyNameOf(Element element) { return elements[static_cast<std::size_t>(element)].name; }

nb::tuple tupleOf(const Lengths& shape) {
  nb::list lengths;
  for (const std::int64_t length : shape) lengths.append(length);
  return nb::tuple(lengths);
}

nb::object toNumpy(const Array& array) { return exported<nb::numpy>(array, array.share(), host); }

void bindArrays(nb::module_& module) {
  const nb::class_<View> opaque(module, "View");
  module.def("view", &View::of);

  const auto dtypeOf = [](const OwnedArray& self) {
    return nb::module_::import_("numpy").attr("dtype")(numpyNameOf(self.array.type().element));
  };
  nb::class_<OwnedArray>(module, "Array", "An array in the memory of a context's device.")
      .def_prop_ro("shape", [](const OwnedArray& self) { return tupleOf(self.array.type().shape); })
      .def_prop_ro("dtype", dtypeOf)
      .def(
          "numpy", [](const OwnedArray& self) { return onHost(self, std::nullopt); },
          "Waits for it. A view on a CPU, and otherwise a copy.")
      .def(
          "__array__",
          [](const OwnedArray& self, const nb::object& dtype, std::optional<bool> copy) {
            return nb::module_::import_("numpy").attr("asarray")(onHost(self, copy), dtype);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", toDlpack, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
           "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", [](const OwnedArray& self) { return self.device; })
      .def("__repr__", [dtypeOf](const OwnedArray& self) {
        return nb::str("rise.Array(shape={}, dtype={})").format(tupleOf(self.array.type().shape), dtypeOf(self));
      });
}

}  // namespace rise::python
