#ifndef TANDEM_SPECS_BOUNDS_H_
#define TANDEM_SPECS_BOUNDS_H_

#include <ATen/core/Tensor.h>

namespace tandem::internal {

// Throws for a dtype that specs do not serve.
void CheckSpecDtype(at::ScalarType dtype);

// Converts bounds to `dtype`. For an integer dtype they are rounded inwards,
// and infinities become its limits; a finite bound that it cannot hold is an
// error.
at::Tensor AsBound(const at::Tensor& bound, at::ScalarType dtype, bool is_low);

// With the size 1 in each dim that only repeats. It broadcasts back.
at::Tensor Compact(const at::Tensor& tensor);

}  // namespace tandem::internal

#endif  // TANDEM_SPECS_BOUNDS_H_
