#ifndef TANDEM_KERNELS_CATEGORICAL_H_
#define TANDEM_KERNELS_CATEGORICAL_H_

#include <cstdint>
#include <span>

#include "tandem/base/rng.h"

namespace tandem::internal::kernels {

// Picks a category for each row of row-major `logits`, and gives its
// log-probability. With an `rng` it draws one Uniform() for each row and
// inverts the distribution function there; without, it takes the first of the
// most likely. A logit of minus infinity is never picked.
void PickCategories(const float* logits, int64_t categories, Rng* rng,
                    std::span<int64_t> picks, float* log_probabilities);

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_CATEGORICAL_H_
