#include "tandem/kernels/convolution.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <variant>

#include "tandem/kernels/activation.h"
#include "tandem/kernels/arrays.h"
#include "tandem/kernels/matmul.h"

namespace tandem::internal::kernels {

PackedConvolution::PackedConvolution(const Shape& shape, const float* weight,
                                     const float* bias, bool relu,
                                     bool for_images)
    : shape_(shape),
      dense_({.inputs = shape.patch(),
              .outputs = shape.filters,
              .stride = Padded(shape.patch())},
             for_images),
      relu_(relu) {
  dense_.Pack(weight, bias);
}

int64_t PackedConvolution::BlockLines() const {
  return (kBlockRows + shape_.line() - 1) / shape_.line();
}

template <typename Task>
void PackedConvolution::ForEachBlock(int64_t first, int64_t count,
                                     Task task) const {
  const int64_t end = (first + count) * shape_.lines();
  for (int64_t line = first * shape_.lines(); line < end; line += BlockLines())
    task(Block{line, std::min(BlockLines(), end - line)});
}

// A run is one row of a patch in one plane, and so contiguous in the image. For
// the first patch of each line, this gives the offsets of each run in the
// images and in the patches.
template <typename Task>
void PackedConvolution::ForEachRun(Block block, Task task) const {
  const auto [planes, height, width, depth, filters, kernel, stride] = shape_;
  const int64_t lines = shape_.lines();
  const int64_t line_floats = shape_.line() * dense_.padded_inputs();
  for (int64_t i = 0; i < block.count; ++i) {
    const int64_t image = (block.first + i) / lines;
    const int64_t top = (block.first + i) % lines * stride;
    for (int64_t plane = 0; plane < planes; ++plane) {
      for (int64_t y = 0; y < kernel; ++y) {
        task(((image * planes + plane) * height + top + y) * width * depth,
             i * line_floats + (plane * kernel + y) * kernel * depth);
      }
    }
  }
}

void PackedConvolution::Gather(Images images, Block block,
                               float* patches) const {
  const int64_t line = shape_.line();
  const auto gather = [&](auto copy, const auto* pixels) {
    ForEachRun(block, [&](int64_t in_images, int64_t in_patches) {
      copy(pixels + in_images, shape_.stride * shape_.depth, line,
           shape_.kernel * shape_.depth, patches + in_patches,
           dense_.padded_inputs());
    });
  };
  if (const auto* bytes = std::get_if<const uint8_t*>(&images)) {
    gather(WidenMatrix, *bytes);
  } else {
    gather(CopyMatrix, std::get<const float*>(images));
  }
}

void PackedConvolution::Forward(Images images, int64_t first, int64_t count,
                                float* outputs) const {
  const int64_t filters = shape_.filters;
  const int64_t padded = dense_.padded_outputs();
  const int64_t most = BlockLines() * shape_.line();
  Floats patches(most * dense_.padded_inputs());
  Floats wide(padded == filters ? 0 : most * padded);
  ForEachBlock(first, count, [&](Block block) {
    const int64_t rows = block.count * shape_.line();
    float* y = outputs + block.first * shape_.line() * filters;
    Gather(images, block, patches.data());
    dense_.Forward(patches.data(), rows, wide.empty() ? y : wide.data(),
                   relu_ ? Finish::kRelu : Finish::kNothing);
    if (!wide.empty())
      CopyMatrix(wide.data(), padded, rows, filters, y, filters);
  });
}

void PackedConvolution::Backward(Images images, int64_t first, int64_t count,
                                 const Gradients& gradients) const {
  const int64_t filters = shape_.filters;
  const int64_t padded = dense_.padded_outputs();
  const int64_t line = shape_.line();
  const int64_t most = BlockLines() * line;
  Floats patches(most * dense_.padded_inputs());
  Floats narrow(most * filters);
  Floats wide(padded == filters ? 0 : most * padded);
  ForEachBlock(first, count, [&](Block block) {
    const int64_t rows = block.count * line;
    const int64_t offset = block.first * line * filters;
    const float* dy = gradients.of_outputs + offset;
    if (relu_) {
      std::copy_n(dy, rows * filters, narrow.data());
      MultiplyByDerivative(Activation::kRelu, gradients.outputs + offset,
                           std::span(narrow).first(rows * filters));
      dy = narrow.data();
    }
    if (!wide.empty()) {
      CopyMatrix(dy, filters, rows, filters, wide.data(), padded);
      dy = wide.data();
    }
    Gather(images, block, patches.data());
    gradients.of_parameters->Add(patches.data(), dy, rows);
    if (gradients.of_images == nullptr) return;
    dense_.InputGradient(dy, rows, patches.data());
    ForEachRun(block, [&](int64_t in_images, int64_t in_patches) {
      AddMatrix(&patches[in_patches], dense_.padded_inputs(), line,
                shape_.kernel * shape_.depth, gradients.of_images + in_images,
                shape_.stride * shape_.depth);
    });
  });
}

}  // namespace tandem::internal::kernels
