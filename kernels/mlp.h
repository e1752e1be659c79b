#ifndef TANDEM_KERNELS_MLP_H_
#define TANDEM_KERNELS_MLP_H_

#include <cstdint>
#include <span>
#include <vector>

#include "hwy/aligned_allocator.h"
#include "tandem/kernels/activation.h"

namespace tandem::internal::kernels {

// One dense layer's parameters, or their gradients. The weight is row-major
// [outputs, inputs].
struct Dense {
  int64_t inputs;
  int64_t outputs;
  float* weight;
  float* bias;
};

// A multi-layer perceptron with a copy of its weights, laid out for this CPU's
// vectors. Rows go through all layers a block at a time, so that they stay in
// the cache. Inputs and outputs are row-major and need no alignment.
// Thread-safe.
class PackedMlp {
 public:
  // A multiple of every tile's height.
  static constexpr int64_t kBlockRows = 48;

  // The activation follows every layer but the last. `trainable` permits
  // Backward.
  PackedMlp(std::span<const Dense> layers, Activation activation,
            bool trainable);

  int64_t inputs() const { return layers_.front().inputs; }
  int64_t outputs() const { return layers_.back().outputs; }

  // How many floats Forward saves for each row.
  int64_t saved_width() const { return saved_width_; }

  // Unless `saved` is null, it receives what Backward needs.
  void Forward(const float* input, int64_t rows, float* output,
               float* saved) const;

  // Overwrites `gradients`, which has an entry for each layer, and
  // `input_gradient` unless it is null. `input`, `rows` and `saved` are those
  // of a call to Forward.
  void Backward(const float* input, int64_t rows, const float* saved,
                const float* output_gradient, std::span<const Dense> gradients,
                float* input_gradient) const;

 private:
  using Floats = hwy::AlignedVector<float>;

  // The padding, up to whole vectors, holds zeros.
  struct Layer {
    int64_t inputs;
    int64_t outputs;
    int64_t padded_inputs;
    int64_t padded_outputs;
    int64_t saved_before;  // The earlier layers' padded outputs, summed.
    Floats transposed;     // [inputs, padded_outputs]
    Floats bias;           // [padded_outputs]
    Floats weight;         // [outputs, padded_inputs], if trainable.
  };
  class GradientSum;

  std::vector<Layer> layers_;
  Activation activation_;
  int64_t saved_width_ = 0;
  int64_t widest_ = 0;
};

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_MLP_H_
