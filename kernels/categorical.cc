#include "tandem/kernels/categorical.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tandem::internal::kernels {

void PickCategories(const float* logits, int64_t categories, Rng* rng,
                    std::span<int64_t> picks, float* log_probabilities) {
  thread_local std::vector<float> storage;
  storage.resize(categories);
  float* const cumulative = storage.data();
  for (size_t row = 0; row < picks.size(); ++row, logits += categories) {
    float greatest = logits[0];
    for (int64_t i = 1; i < categories; ++i)
      greatest = std::max(greatest, logits[i]);
    float total = 0;
    for (int64_t i = 0; i < categories; ++i) {
      total += std::exp(logits[i] - greatest);
      cumulative[i] = total;
    }
    int64_t pick = 0;
    if (rng == nullptr) {
      pick = std::max_element(logits, logits + categories) - logits;
    } else {
      // Counting has no branch to mispredict. The point is below the total, so
      // the last never counts.
      const float point = rng->Uniform() * total;
      for (int64_t i = 0; i + 1 < categories; ++i)
        pick += cumulative[i] <= point ? 1 : 0;
    }
    picks[row] = pick;
    log_probabilities[row] = logits[pick] - greatest - std::log(total);
  }
}

}  // namespace tandem::internal::kernels
