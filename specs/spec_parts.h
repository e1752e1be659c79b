// The inside of a Spec, for the operations in this package.

#ifndef TANDEM_SPECS_SPEC_PARTS_H_
#define TANDEM_SPECS_SPEC_PARTS_H_

#include <c10/util/DimVector.h>
#include <c10/util/FunctionRef.h>

#include <array>
#include <limits>
#include <string_view>
#include <utility>

#include "tandem/specs/spec.h"

namespace tandem::internal {

struct SpecAccess {
  using Parts = Spec::Parts;

  static const Parts& PartsOf(const Spec& spec) { return spec.parts_; }
  // Throws if no value could be a member.
  static Spec FromParts(Parts parts) { return Spec(std::move(parts)); }
};

using SpecParts = SpecAccess::Parts;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// In the order of Spec::Kind.
inline constexpr std::array<std::string_view, 6> kSpecKindNames = {
    "Bounded",          "Unbounded", "Categorical",
    "MultiCategorical", "OneHot",    "Binary"};

// With any shape, as indexing may leave them. `categories` is int64, and
// broadcasts to it.
Spec MultiCategorical(const at::Tensor& categories, at::IntArrayRef shape,
                      at::TensorOptions options);
Spec Binary(at::IntArrayRef shape, at::TensorOptions options);

// Of what Spec::mask gives.
c10::DimVector MaskShape(const Spec& spec);

// The dims that the operations in spec_ops.h act on.
at::IntArrayRef LeadingShape(const Spec& spec);

// `function` moves the elements in the leading dims of any tensor.
Spec Rearranged(const Spec& spec,
                c10::function_ref<at::Tensor(const at::Tensor&)> function);

}  // namespace tandem::internal

#endif  // TANDEM_SPECS_SPEC_PARTS_H_
