// What the heads work out, as tensors.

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

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_RAW_RESULTS_H_
