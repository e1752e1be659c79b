// What the fused losses work out, as tensors.

#ifndef TANDEM_OBJECTIVES_HEADS_RAW_RESULTS_H_
#define TANDEM_OBJECTIVES_HEADS_RAW_RESULTS_H_

#include <initializer_list>
#include <utility>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Float32, on the CPU, and not initialised.
at::Tensor NewFloats(at::IntArrayRef shape);

TensorDict ScalarTerms(
    std::initializer_list<std::pair<const char*, double>> terms);

// Adds `weight` times `gradient` to that of a parameter, if it takes one.
void AddGradient(const at::Tensor& parameter, const float* gradient,
                 double weight);

// Whether its gradient passes a hook, which only autograd would call.
bool IsHooked(const at::Tensor& parameter);

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_RAW_RESULTS_H_
