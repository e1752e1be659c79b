#include "tandem/kernels/categorical.h"

#include <algorithm>

#include "tandem/kernels/softmax.h"

namespace tandem::internal::kernels {
namespace {

int64_t Drawn(const Softmax& softmax, int64_t row, int64_t categories,
              float uniform) {
  // Rounding may leave it below 1.
  float total = 0;
  for (int64_t i = 0; i < categories; ++i) total += softmax.probability(row, i);
  // Counting has no branch to mispredict. The point is below the total, so the
  // last never counts.
  const float point = uniform * total;
  int64_t pick = 0;
  float cumulative = 0;
  for (int64_t i = 0; i + 1 < categories; ++i) {
    cumulative += softmax.probability(row, i);
    pick += cumulative <= point ? 1 : 0;
  }
  return pick;
}

}  // namespace

void PickCategories(const float* logits, int64_t categories, Rng* rng,
                    std::span<int64_t> picks, float* log_probabilities) {
  thread_local Softmax room;
  Softmax& softmax = room;
  for (int64_t first = 0; first < std::ssize(picks);
       first += Softmax::kMaxRows) {
    const int64_t rows = std::min(Softmax::kMaxRows, std::ssize(picks) - first);
    softmax.Take(logits, rows, categories);
    for (int64_t row = 0; row < rows; ++row, logits += categories) {
      const int64_t pick =
          rng == nullptr
              ? std::max_element(logits, logits + categories) - logits
              : Drawn(softmax, row, categories, rng->Uniform());
      picks[first + row] = pick;
      log_probabilities[first + row] = softmax.log_probability(row, pick);
    }
  }
}

}  // namespace tandem::internal::kernels
