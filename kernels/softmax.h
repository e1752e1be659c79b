#ifndef TANDEM_KERNELS_SOFTMAX_H_
#define TANDEM_KERNELS_SOFTMAX_H_

#include <cstdint>
#include <vector>

namespace tandem::internal::kernels {

// The distributions of a block of rows of logits. A row's bits depend on no
// other row. A logit of minus infinity has the probability 0, and NaN spreads
// over its row.
class Softmax {
 public:
  // A multiple of every vector's size.
  static constexpr int64_t kMaxRows = 64;

  // The rows of `logits` are `stride` apart. `allowed` is null, or laid out
  // likewise, and false for a logit that counts as minus infinity.
  void Take(const float* logits, const bool* allowed, int64_t stride,
            int64_t rows, int64_t categories);

  // The category at which the row's distribution function passes `uniform`.
  int64_t Draw(int64_t row, float uniform) const;

  float probability(int64_t row, int64_t category) const {
    return probabilities_[category * kMaxRows + row];
  }
  float log_probability(int64_t row, int64_t category) const {
    return logarithms_[category * kMaxRows + row];
  }

 private:
  int64_t categories_ = 0;
  std::vector<float> probabilities_;
  std::vector<float> logarithms_;
};

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_SOFTMAX_H_
