#ifndef TANDEM_KERNELS_ACTION_VALUES_H_
#define TANDEM_KERNELS_ACTION_VALUES_H_

#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>

namespace tandem::internal::kernels {

// The first of the greatest, with NaN as greater than all, as in ATen.
inline int64_t Best(std::span<const float> values) {
  int64_t best = 0;
  for (int64_t i = 1; i < std::ssize(values) && !std::isnan(values[best]);
       ++i) {
    if (!(values[i] <= values[best])) best = i;
  }
  return best;
}

// Each row of `values` is its state's value, plus its advantages less their
// mean.
inline void CombineDuel(std::span<const float> states, const float* advantages,
                        int64_t actions, float* values) {
  for (const float state : states) {
    const float mean = std::accumulate(advantages, advantages + actions, 0.0F) /
                       static_cast<float>(actions);
    for (int64_t i = 0; i < actions; ++i)
      *values++ = *advantages++ + (state - mean);
  }
}

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_ACTION_VALUES_H_
