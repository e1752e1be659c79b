// Activations on spans whose size is a multiple of VectorLanes(). They treat
// NaN and infinity as ATen does.

#ifndef TANDEM_KERNELS_ACTIVATION_H_
#define TANDEM_KERNELS_ACTIVATION_H_

#include <cstdint>
#include <span>

namespace tandem::internal::kernels {

enum class Activation : uint8_t { kTanh, kRelu };

// In place. The tanh is within 5e-7 of the true one, relatively, and never
// outside [-1, 1].
void Activate(Activation activation, std::span<float> values);

// Turns the gradient of the activation's `outputs` into that of its inputs.
void ActivateBackward(Activation activation, const float* outputs,
                      std::span<float> gradient);

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_ACTIVATION_H_
