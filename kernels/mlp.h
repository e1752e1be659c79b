#ifndef TANDEM_KERNELS_MLP_H_
#define TANDEM_KERNELS_MLP_H_

#include <cstdint>
#include <span>
#include <vector>

#include "hwy/aligned_allocator.h"
#include "tandem/kernels/activation.h"
#include "tandem/kernels/dense.h"

namespace tandem::internal::kernels {

// A multi-layer perceptron with a copy of its weights, laid out for this CPU's
// vectors. Rows go through all layers a block at a time, so that they stay in
// the cache. Inputs and outputs are row-major and need no alignment.
// Thread-safe.
class PackedMlp {
 public:
  static constexpr int64_t kBlockRows = 64;

  // The parameters' gradients, summed over any number of rows. Not thread-safe.
  class Sums {
   public:
    // `mlp` must outlive it, and stay where it is.
    explicit Sums(const PackedMlp& mlp);

    void Clear() { empty_ = true; }
    // With an entry for each layer. Requires a Backward since the last Clear.
    void WriteTo(std::span<const Dense> gradients) const;

   private:
    friend class PackedMlp;

    struct OfLayer {
      // Whether `weight` is [outputs, padded inputs], or else [inputs, padded
      // outputs].
      bool along_inputs;
      hwy::AlignedVector<float> weight;
      hwy::AlignedVector<float> bias;
    };

    void Add(size_t l, const float* input, const float* delta, int64_t rows);

    const PackedMlp& mlp_;
    std::vector<OfLayer> layers_;
    bool empty_ = true;
  };

  // The activation follows every layer but the last. `trainable` permits
  // Backward.
  PackedMlp(std::span<const Dense> layers, Activation activation,
            bool trainable);

  // Takes other weights of the same shapes, and allocates nothing.
  void Repack(std::span<const Dense> layers);

  int64_t inputs() const { return layers_.front().inputs; }
  int64_t outputs() const { return layers_.back().outputs; }

  // How many floats Forward saves for each row.
  int64_t saved_width() const { return saved_width_; }

  // Unless `saved` is null, it receives what Backward needs.
  void Forward(const float* input, int64_t rows, float* output,
               float* saved) const;

  // Adds to `sums` and overwrites `input_gradient`, either of which may be
  // null. `input`, `rows` and `saved` are those of a call to Forward.
  void Backward(const float* input, int64_t rows, const float* saved,
                const float* output_gradient, Sums* sums,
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
    bool narrow = false;   // It takes MultiplyNarrow.
    Floats transposed;     // [inputs, padded_outputs], unless narrow.
    Floats bias;           // [padded_outputs]
    Floats weight;         // [outputs, padded_inputs], if it is needed.
  };

  std::vector<Layer> layers_;
  Activation activation_;
  bool trainable_;
  int64_t saved_width_ = 0;
  int64_t widest_ = 0;
};

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_MLP_H_
