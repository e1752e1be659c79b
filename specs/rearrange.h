// The walks over a Composite that its shape operations are built from.

#ifndef TANDEM_SPECS_REARRANGE_H_
#define TANDEM_SPECS_REARRANGE_H_

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include <cstdint>

#include "tandem/specs/composite.h"

namespace tandem::internal {

// `function` moves the elements in the first `dims` dims of any tensor, which
// then have `size`.
Composite Rearranged(const Composite& spec, int64_t dims, at::IntArrayRef size,
                     c10::function_ref<at::Tensor(const at::Tensor&)> function);

Composite::Value SelectAlong(const Composite::Value& value, int64_t dim,
                             int64_t index);

// Along a new dim.
Composite Repeated(const Composite& spec, int64_t dim, int64_t count);

}  // namespace tandem::internal

#endif  // TANDEM_SPECS_REARRANGE_H_
