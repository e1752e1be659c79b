// Operations on the shapes of specs. Each gives the spec of what the same
// operation makes of a member. A OneHot's last dim takes no part in them.

#ifndef TANDEM_SPECS_SPEC_OPS_H_
#define TANDEM_SPECS_SPEC_OPS_H_

#include <ATen/TensorIndexing.h>
#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "tandem/specs/composite.h"
#include "tandem/specs/spec.h"

namespace tandem {

// By NumPy's rules. {at::indexing::None} unsqueezes, and an integer squeezes or
// unbinds.
Spec Index(const Spec& spec, at::ArrayRef<at::indexing::TensorIndex> index);
Composite Index(const Composite& spec,
                at::ArrayRef<at::indexing::TensorIndex> index);

// One size may be -1.
Spec Reshape(const Spec& spec, at::IntArrayRef shape);
Composite Reshape(const Composite& spec, at::IntArrayRef shape);

// The leaves must agree in shape, dtype and device, since a member is one
// tensor, but may differ in bounds, categories and masks. To stack others, put
// each in a composite.
Spec Stack(const std::vector<Spec>& parts, int64_t dim = 0);

// The composites must have one shape. If they differ otherwise, the result is a
// stacked composite, the spec of a lazy stack.
Composite Stack(const std::vector<Composite>& parts, int64_t dim = 0);

}  // namespace tandem

#endif  // TANDEM_SPECS_SPEC_OPS_H_
