#pragma once

#include "symbolizer/base/error.h"
#include "symbolizer/vendor/vendor.h"

namespace gpusym {

// The operator's own figures, laid over the bundled ones: a simulator's configuration or a compiler's tables.
class ModelOverlay {
 public:
  virtual ~ModelOverlay() = default;
  // Leaves alone an instruction that it does not know. `gpu` may be null.
  virtual void Apply(std::string_view text, const Gpu* gpu, v1::Annotation& annotation,
                     Warnings& warnings) const = 0;
};

}  // namespace gpusym
