#ifndef TANDEM_KERNELS_ADAM_H_
#define TANDEM_KERNELS_ADAM_H_

#include <span>

namespace tandem::internal::kernels {

// The square root of the sum of squares.
float Norm(std::span<const float> values);

// The numbers that are the same for all parameters in one step of Adam.
struct AdamStep {
  double gradient_scale;  // From clipping.
  double beta1;
  double beta2;
  double epsilon;
  double step_size;   // The learning rate over 1 - beta1^t.
  double correction;  // The square root of 1 - beta2^t.
};

// Updates parameters and both moments in one pass. All arrays have the size of
// `parameters`.
void ApplyAdam(const AdamStep& step, const float* gradient, float* mean,
               float* variance, std::span<float> parameters);

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_ADAM_H_
