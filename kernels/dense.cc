#include "tandem/kernels/dense.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "tandem/kernels/arrays.h"

namespace tandem::internal::kernels {

int64_t Padded(int64_t width) {
  const int64_t lanes = VectorLanes();
  return (width + lanes - 1) / lanes * lanes;
}

PackedDense::Sums::Sums(const Shape& shape)
    : shape_(shape),
      padded_inputs_(Padded(shape.inputs)),
      padded_outputs_(Padded(shape.outputs)),
      // Vectors run along the outputs, unless the inputs are padded, and waste
      // no more lanes.
      along_inputs_(shape.stride == padded_inputs_ &&
                    shape.outputs * padded_inputs_ <=
                        shape.inputs * padded_outputs_),
      weight_(along_inputs_ ? shape.outputs * padded_inputs_
                            : shape.inputs * padded_outputs_),
      bias_(padded_outputs_) {}

void PackedDense::Sums::Add(const float* x, const float* dy, int64_t rows) {
  const int64_t columns = along_inputs_ ? padded_inputs_ : padded_outputs_;
  Multiply({.rows = along_inputs_ ? shape_.outputs : shape_.inputs,
            .depth = rows,
            .columns = columns,
            .a = along_inputs_ ? dy : x,
            .a_row_stride = 1,
            .a_depth_stride = along_inputs_ ? padded_outputs_ : shape_.stride,
            .b = along_inputs_ ? x : dy,
            .c = weight_.data(),
            .start = empty_ ? nullptr : weight_.data(),
            .start_stride = columns});
  if (std::exchange(empty_, false)) std::ranges::fill(bias_, 0.0F);
  AddRows(dy, rows, bias_);
}

void PackedDense::Sums::AddTo(float* weight, float* bias) const {
  if (empty_) return;
  const auto [inputs, outputs, stride] = shape_;
  if (bias != nullptr)
    AddMatrix(bias_.data(), outputs, 1, outputs, bias, outputs);
  if (weight == nullptr) return;
  if (along_inputs_) {
    AddMatrix(weight_.data(), padded_inputs_, outputs, inputs, weight, inputs);
    return;
  }
  thread_local Floats turned;
  turned.resize(std::max<size_t>(turned.size(), outputs * inputs));
  Transpose(weight_.data(), padded_outputs_, inputs, outputs, turned.data(),
            inputs);
  AddMatrix(turned.data(), inputs, outputs, inputs, weight, inputs);
}

PackedDense::PackedDense(const Shape& shape, bool trainable, bool may_be_narrow)
    : shape_(shape),
      padded_inputs_(Padded(shape.inputs)),
      padded_outputs_(Padded(shape.outputs)),
      // Padding would turn an infinite input into NaN.
      narrow_(may_be_narrow && shape.inputs == padded_inputs_ &&
              2 * shape.outputs <= VectorLanes()),
      transposed_(narrow_ ? 0 : shape.inputs * padded_outputs_),
      weight_(trainable || narrow_ ? shape.outputs * padded_inputs_ : 0),
      bias_(padded_outputs_) {}

void PackedDense::Pack(const float* weight, const float* bias) {
  const auto [inputs, outputs, stride] = shape_;
  if (!weight_.empty())
    CopyMatrix(weight, inputs, outputs, inputs, weight_.data(), padded_inputs_);
  if (!narrow_) {
    Transpose(weight, inputs, outputs, inputs, transposed_.data(),
              padded_outputs_);
  }
  if (bias != nullptr) std::copy_n(bias, outputs, bias_.data());
}

void PackedDense::Forward(const float* x, int64_t rows, float* y,
                          Finish finish) const {
  if (narrow_) {
    MultiplyNarrow(x, rows, shape_.inputs, weight_.data(),
                   std::span(bias_).first(shape_.outputs), y);
    return;
  }
  Multiply({.rows = rows,
            .depth = shape_.inputs,
            .columns = padded_outputs_,
            .a = x,
            .a_row_stride = shape_.stride,
            .a_depth_stride = 1,
            .b = transposed_.data(),
            .c = y,
            .start = bias_.data(),
            .finish = finish});
}

Product PackedDense::ProductForInput(const float* dy, int64_t rows,
                                     float* dx) const {
  return {.rows = rows,
          .depth = shape_.outputs,
          .columns = padded_inputs_,
          .a = dy,
          .a_row_stride = padded_outputs_,
          .a_depth_stride = 1,
          .b = weight_.data(),
          .c = dx};
}

void PackedDense::InputGradient(const float* dy, int64_t rows, float* dx,
                                Finish finish, const float* activated) const {
  Product product = ProductForInput(dy, rows, dx);
  product.finish = finish;
  product.activated = activated;
  Multiply(product);
}

void PackedDense::AddInputGradient(const float* dy, int64_t rows,
                                   float* dx) const {
  Product product = ProductForInput(dy, rows, dx);
  product.start = dx;
  product.start_stride = padded_inputs_;
  Multiply(product);
}

}  // namespace tandem::internal::kernels
