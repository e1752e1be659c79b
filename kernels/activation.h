#ifndef TANDEM_KERNELS_ACTIVATION_H_
#define TANDEM_KERNELS_ACTIVATION_H_

#include <cstdint>
#include <span>

namespace tandem::internal::kernels {

enum class Activation : uint8_t { kTanh, kRelu };

// On a multiple of VectorLanes() values. It is within 5e-7 of the true one,
// relatively, never outside [-1, 1], and keeps NaN. The other activation and
// both slopes are so cheap that Multiply applies them.
void ApplyTanh(std::span<float> values);

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_ACTIVATION_H_
