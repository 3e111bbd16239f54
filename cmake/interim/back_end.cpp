// Stands in for the back end until it joins the build, so that the front end and the interpreter can be used.
#include "emit/opencl.hpp"
#include "lower/lower.hpp"

namespace rise {
loops::Plan lower(const Program&, const Target&) { return {}; }
OpenClSource emitOpenCl(const loops::Plan&, loops::IndexWidth, OpenClVendor) { return {}; }
loops::IndexWidth loops::indexWidthFor(const Plan&, const SizeValues&) { return IndexWidth::Bits64; }
}  // namespace rise
