#ifndef TANDEM_KERNELS_MLP_H_
#define TANDEM_KERNELS_MLP_H_

#include <cstdint>
#include <span>
#include <vector>

#include "tandem/kernels/activation.h"
#include "tandem/kernels/dense.h"

namespace tandem::internal::kernels {

// One layer's parameters, or their gradients. The weight is row-major [outputs,
// inputs].
struct MlpLayer {
  int64_t inputs;
  int64_t outputs;
  float* weight;
  float* bias;
  // Of a layer norm before the activation. Null without one.
  float* norm_weight = nullptr;
  float* norm_bias = nullptr;
};

struct MlpActivation {
  Activation kind = Activation::kTanh;
  // Whether it follows the last layer too.
  bool on_output = false;
};

// An MLP with a copy of its weights, laid out for this CPU's vectors. Rows go
// through all layers a block at a time, so that they stay in the cache. Inputs
// and outputs are row-major and need no alignment. Thread-safe.
class PackedMlp {
 public:
  // The parameters' gradients, summed over any number of rows. Not thread-safe.
  class Sums {
   public:
    explicit Sums(const PackedMlp& mlp);

    void Clear();
    // With an entry for each layer. A null pointer gets nothing.
    void AddTo(std::span<const MlpLayer> gradients) const;

   private:
    friend class PackedMlp;

    struct OfLayer {
      PackedDense::Sums dense;
      Floats norm_weight;
      Floats norm_bias;
    };

    std::vector<OfLayer> layers_;
  };

  // `trainable` permits Backward.
  PackedMlp(std::span<const MlpLayer> layers, MlpActivation activation,
            bool trainable);

  // Takes other weights of the same shapes, and allocates nothing.
  void Repack(std::span<const MlpLayer> layers);

  int64_t inputs() const { return layers_.front().dense.shape().inputs; }
  int64_t outputs() const { return layers_.back().dense.shape().outputs; }

  // How many floats Forward saves for each row.
  int64_t saved_width() const { return saved_width_; }

  // Unless `saved` is null, it receives what Backward needs.
  void Forward(const float* input, int64_t rows, float* output,
               float* saved) const;

  // Adds to `sums` and to `input_gradient`, either of which may be null.
  // `input`, `rows` and `saved` are those of a call to Forward.
  void Backward(const float* input, int64_t rows, const float* saved,
                const float* output_gradient, Sums* sums,
                float* input_gradient) const;

 private:
  struct Layer {
    PackedDense dense;
    bool activated;
    // Padded, or empty.
    Floats norm_weight;
    Floats norm_bias;
    // Where a block saves each matrix, in floats for each of its rows. The
    // first two are one, unless the activation NeedsInput.
    int64_t output_at = 0;
    int64_t known_at = 0;
    int64_t normalized_at = 0;
    int64_t scales_at = 0;
  };

  void ForwardBlock(const float* input, int64_t rows, float* output,
                    float* saved) const;
  void BackwardBlock(const float* input, int64_t rows, const float* saved,
                     const float* output_gradient, Sums* sums,
                     float* input_gradient) const;

  std::vector<Layer> layers_;
  Activation activation_;
  int64_t saved_width_ = 0;
  int64_t widest_ = 0;
};

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_MLP_H_
