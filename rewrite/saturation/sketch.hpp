// Sketches: shapes of terms with holes, which tell a search what to look for (Koehler et al., "Guided Equality
// Saturation", POPL 2024). A sketch passes through `fun` and `let`, as the traversals of strategies do.
#pragma once

#include "rewrite/saturation/snapshot.hpp"

namespace rise::saturation {

struct Sketch;
using SketchPointer = std::shared_ptr<const Sketch>;

struct Sketch {
  enum class Kind {
    Hole,      ///< Any term
    Form,      ///< A node that it accepts, whose children fit the parts, where there are any
    Typed,     ///< A term that it accepts and that fits the one part
    Contains,  ///< A term with a subterm, or itself, that fits the one part
    Either,    ///< A term that fits one of the parts
  };

  Kind kind = Kind::Hole;
  std::vector<SketchPointer> parts;
  std::function<bool(const Node&, Store&)> accepts;
};

/// The smallest term of the class that fits. The snapshot measures size.
std::optional<NodeId> smallestFitting(Snapshot& snapshot, const Sketch& sketch, NodeId id);

}  // namespace rise::saturation
