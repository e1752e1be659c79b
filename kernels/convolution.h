#ifndef TANDEM_KERNELS_CONVOLUTION_H_
#define TANDEM_KERNELS_CONVOLUTION_H_

#include <cstdint>
#include <variant>

#include "tandem/kernels/dense.h"

namespace tandem::internal::kernels {

// A convolution without padding, as a dense layer on the patches of a few
// output lines at a time, which stay in the cache. Thread-safe.
//
// An image is [planes, height, width, depth]: its channels are either its
// planes or its depth. A filter is [planes, kernel, kernel, depth], and an
// output is [height, width, filters].
class PackedConvolution {
 public:
  struct Shape {
    int64_t planes;
    int64_t height;
    int64_t width;
    int64_t depth;
    int64_t filters;
    int64_t kernel;
    int64_t stride;

    int64_t image() const { return planes * height * width * depth; }
    int64_t patch() const { return planes * kernel * kernel * depth; }
    int64_t lines() const { return (height - kernel) / stride + 1; }
    int64_t line() const { return (width - kernel) / stride + 1; }
  };

  using Images = std::variant<const float*, const uint8_t*>;

  // `for_images` permits their gradient.
  PackedConvolution(const Shape& shape, const float* weight, const float* bias,
                    bool relu, bool for_images);

  PackedDense::Sums NewSums() const {
    return PackedDense::Sums(dense_.shape());
  }

  // Both do `count` images of a batch, from `first` on. All pointers are to the
  // start of the batch.
  void Forward(Images images, int64_t first, int64_t count,
               float* outputs) const;

  struct Gradients {
    // It reads `outputs` only for a ReLU.
    const float* outputs;
    const float* of_outputs;
    // These are added to. The second may be null.
    PackedDense::Sums* of_parameters;
    float* of_images;
  };
  void Backward(Images images, int64_t first, int64_t count,
                const Gradients& gradients) const;

 private:
  // Output lines, counted through the whole batch.
  struct Block {
    int64_t first;
    int64_t count;
  };

  int64_t BlockLines() const;
  template <typename Task>
  void ForEachBlock(int64_t first, int64_t count, Task task) const;
  template <typename Task>
  void ForEachRun(Block block, Task task) const;
  void Gather(Images images, Block block, float* patches) const;

  Shape shape_;
  PackedDense dense_;
  bool relu_;
};

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_CONVOLUTION_H_
