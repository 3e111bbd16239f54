// Arrays between Python and the C++ interface.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <optional>
#include <rise/rise.hpp>

namespace rise::python {

namespace nb = nanobind;

/// A device as DLPack names it.
using Device = std::pair<int, int>;

/// `rise.Array`
struct OwnedArray {
  Array array;
  Device device;
};

/// Someone else's array, which it keeps alive.
struct View {
  /// From a capsule, or from whatever has `__dlpack__` or a buffer. Nothing unless it is dense and of a type of RISE's.
  static std::optional<View> of(nb::handle object);

  /// Throws where it is on another CUDA device than `device`.
  Memory memoryFor(const Device& device) const;

  nb::ndarray<nb::ro> array;
  ArrayType type;
};

/// The inputs of one call.
class Inputs {
 public:
  /// False unless each is a number, a dense NumPy array, a `View` or a `rise.Array`.
  bool take(const nb::tuple& objects, const Device& device, nb::handle numpyType);
  const std::vector<Input>& all() const { return inputs_; }
  bool hasOwnedArray() const { return hasOwnedArray_; }

 private:
  std::vector<Input> inputs_;
  std::vector<nb::ndarray<nb::ro>> held_;
  bool hasOwnedArray_ = false;
};

/// Each is a `View` or a `rise.Array`.
std::vector<Output> outputsOf(const nb::tuple& objects, const Device& device);

/// `float32`
const char* numpyNameOf(Element element);
nb::tuple tupleOf(const Lengths& shape);
/// A view of an array of the host.
nb::object toNumpy(const Array& array);

void bindArrays(nb::module_& module);

}  // namespace rise::python
