#ifndef TANDEM_KERNELS_DENSE_H_
#define TANDEM_KERNELS_DENSE_H_

#include <cstdint>

#include "hwy/aligned_allocator.h"
#include "tandem/kernels/matmul.h"

namespace tandem::internal::kernels {

using Floats = hwy::AlignedVector<float>;

// Rounded up to whole vectors.
int64_t Padded(int64_t width);

// y = x weight^T + bias, with a copy of both that is laid out for this CPU's
// vectors. Matrices are row-major. The rows of y and of both gradients are
// Padded, and those of x are `stride` apart. Thread-safe.
class PackedDense {
 public:
  struct Shape {
    int64_t inputs;
    int64_t outputs;
    // Of x: `inputs`, or that Padded.
    int64_t stride;
  };

  // The parameters' gradients, summed over any number of rows. Not thread-safe.
  class Sums {
   public:
    explicit Sums(const Shape& shape);

    void Clear() { empty_ = true; }
    // weight += dy^T x, bias += the sum of dy's rows
    void Add(const float* x, const float* dy, int64_t rows);
    // Laid out as for Pack. Either may be null.
    void AddTo(float* weight, float* bias) const;

   private:
    Shape shape_;
    int64_t padded_inputs_;
    int64_t padded_outputs_;
    // Whether `weight_` is [outputs, padded inputs], or else [inputs, padded
    // outputs].
    bool along_inputs_;
    Floats weight_;
    Floats bias_;
    bool empty_ = true;
  };

  // `trainable` permits InputGradient. With `may_be_narrow`, a layer that has
  // few outputs is narrow(): the rows of its y are not padded, and it takes no
  // Finish.
  PackedDense(const Shape& shape, bool trainable, bool may_be_narrow = false);

  // `weight` is [outputs, inputs], and a null `bias` is zeros. It allocates
  // nothing.
  void Pack(const float* weight, const float* bias);

  const Shape& shape() const { return shape_; }
  int64_t padded_inputs() const { return padded_inputs_; }
  int64_t padded_outputs() const { return padded_outputs_; }
  bool narrow() const { return narrow_; }

  void Forward(const float* x, int64_t rows, float* y,
               Finish finish = Finish::kNothing) const;

  // dx = dy weight, finished as in a Product; and dx += dy weight.
  void InputGradient(const float* dy, int64_t rows, float* dx,
                     Finish finish = Finish::kNothing,
                     const float* activated = nullptr) const;
  void AddInputGradient(const float* dy, int64_t rows, float* dx) const;

 private:
  Product ProductForInput(const float* dy, int64_t rows, float* dx) const;

  Shape shape_;
  int64_t padded_inputs_;
  int64_t padded_outputs_;
  bool narrow_;
  // The padding holds zeros.
  Floats transposed_;  // [inputs, padded outputs], unless narrow.
  Floats weight_;      // [outputs, padded inputs], if it is needed.
  Floats bias_;
};

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_DENSE_H_
