#include "tandem/kernels/mlp.h"

#include <algorithm>
#include <utility>

#include "tandem/kernels/arrays.h"
#include "tandem/kernels/matmul.h"

namespace tandem::internal::kernels {
namespace {

int64_t Padded(int64_t width) {
  const int64_t lanes = VectorLanes();
  return (width + lanes - 1) / lanes * lanes;
}

void CopyRows(const float* from, int64_t from_stride, int64_t rows,
              int64_t width, float* to, int64_t to_stride) {
  // Few columns are not worth a call to memcpy for each row.
  constexpr int64_t kFew = 8;
  if (width > kFew) {
    for (int64_t r = 0; r < rows; ++r)
      std::copy_n(from + r * from_stride, width, to + r * to_stride);
    return;
  }
  for (int64_t c = 0; c < width; ++c) {
    for (int64_t r = 0; r < rows; ++r)
      to[r * to_stride + c] = from[r * from_stride + c];
  }
}

// Two blocks for the calling thread to work in, valid until its next call.
std::pair<float*, float*> Scratch(int64_t width) {
  thread_local hwy::AlignedVector<float> floats;
  const int64_t block = PackedMlp::kBlockRows * width;
  floats.resize(std::max<size_t>(floats.size(), 2 * block));
  return {floats.data(), floats.data() + block};
}

}  // namespace

PackedMlp::Sums::Sums(const PackedMlp& mlp) : mlp_(mlp) {
  if (!mlp.trainable_) return;
  for (const Layer& layer : mlp.layers_) {
    // Vectors run along the outputs, unless the inputs are padded, as all but
    // the first are, and waste no more lanes.
    const int64_t along_inputs = layer.outputs * layer.padded_inputs;
    const int64_t along_outputs = layer.inputs * layer.padded_outputs;
    const bool chosen = !layers_.empty() && along_inputs <= along_outputs;
    layers_.push_back({.along_inputs = chosen,
                       .weight = Floats(chosen ? along_inputs : along_outputs),
                       .bias = Floats(layer.padded_outputs)});
  }
}

void PackedMlp::Sums::Add(size_t l, const float* input, const float* delta,
                          int64_t rows) {
  const Layer& layer = mlp_.layers_[l];
  auto& [along_inputs, weight, bias] = layers_[l];
  const int64_t input_stride = l == 0 ? layer.inputs : layer.padded_inputs;
  const int64_t columns =
      along_inputs ? layer.padded_inputs : layer.padded_outputs;
  Multiply(
      {.rows = along_inputs ? layer.outputs : layer.inputs,
       .depth = rows,
       .columns = columns,
       .a = along_inputs ? delta : input,
       .a_row_stride = 1,
       .a_depth_stride = along_inputs ? layer.padded_outputs : input_stride,
       .b = along_inputs ? input : delta,
       .c = weight.data(),
       .start = empty_ ? nullptr : weight.data(),
       .start_stride = columns});
  if (empty_) std::ranges::fill(bias, 0.0F);
  AddRows(delta, rows, bias);
}

void PackedMlp::Sums::WriteTo(std::span<const Dense> gradients) const {
  for (size_t l = 0; l < layers_.size(); ++l) {
    const Layer& layer = mlp_.layers_[l];
    const auto& [along_inputs, weight, bias] = layers_[l];
    if (along_inputs) {
      CopyRows(weight.data(), layer.padded_inputs, layer.outputs, layer.inputs,
               gradients[l].weight, layer.inputs);
    } else {
      Transpose(weight.data(), layer.padded_outputs, layer.inputs,
                layer.outputs, gradients[l].weight, layer.inputs);
    }
    std::copy_n(bias.data(), layer.outputs, gradients[l].bias);
  }
}

PackedMlp::PackedMlp(std::span<const Dense> layers, Activation activation,
                     bool trainable)
    : activation_(activation), trainable_(trainable) {
  layers_.reserve(layers.size());
  for (const Dense& dense : layers) {
    if (!layers_.empty()) saved_width_ += layers_.back().padded_outputs;
    Layer& layer =
        layers_.emplace_back(Layer{.inputs = dense.inputs,
                                   .outputs = dense.outputs,
                                   .padded_inputs = Padded(dense.inputs),
                                   .padded_outputs = Padded(dense.outputs),
                                   .saved_before = saved_width_});
    widest_ = std::max({widest_, layer.padded_inputs, layer.padded_outputs});
    layer.bias.resize(layer.padded_outputs);
    // Padding would turn an infinite input into NaN.
    layer.narrow = &dense == &layers.back() &&
                   layer.inputs == layer.padded_inputs &&
                   2 * layer.outputs <= VectorLanes();
    if (!layer.narrow)
      layer.transposed.resize(layer.inputs * layer.padded_outputs);
    if (trainable || layer.narrow)
      layer.weight.resize(layer.outputs * layer.padded_inputs);
  }
  Repack(layers);
}

void PackedMlp::Repack(std::span<const Dense> layers) {
  for (size_t l = 0; l < layers_.size(); ++l) {
    Layer& layer = layers_[l];
    const Dense& dense = layers[l];
    if (!layer.weight.empty()) {
      CopyRows(dense.weight, layer.inputs, layer.outputs, layer.inputs,
               layer.weight.data(), layer.padded_inputs);
    }
    if (!layer.narrow) {
      Transpose(dense.weight, layer.inputs, layer.outputs, layer.inputs,
                layer.transposed.data(), layer.padded_outputs);
    }
    std::copy_n(dense.bias, layer.outputs, layer.bias.data());
  }
}

// A block saves its hidden layers one after the other, each as [block rows,
// padded outputs].
void PackedMlp::Forward(const float* input, int64_t rows, float* output,
                        float* saved) const {
  auto [scratch, spare] = Scratch(widest_);
  for (int64_t first = 0; first < rows; first += kBlockRows) {
    const int64_t count = std::min(kBlockRows, rows - first);
    int64_t stride = layers_.front().inputs;
    const float* x = input + first * stride;
    for (const Layer& layer : layers_) {
      if (layer.narrow) {
        MultiplyNarrow(x, count, layer.inputs, layer.weight.data(),
                       std::span(layer.bias).first(layer.outputs),
                       output + first * layer.outputs);
        break;
      }
      const bool hidden = &layer != &layers_.back();
      float* y = hidden && saved != nullptr
                     ? saved + first * saved_width_ + count * layer.saved_before
                     : scratch;
      Multiply({.rows = count,
                .depth = layer.inputs,
                .columns = layer.padded_outputs,
                .a = x,
                .a_row_stride = stride,
                .a_depth_stride = 1,
                .b = layer.transposed.data(),
                .c = y,
                .start = layer.bias.data(),
                .finish = hidden && activation_ == Activation::kRelu
                              ? Finish::kRelu
                              : Finish::kNothing});
      if (!hidden) {
        CopyRows(y, layer.padded_outputs, count, layer.outputs,
                 output + first * layer.outputs, layer.outputs);
      } else if (activation_ == Activation::kTanh) {
        ApplyTanh(std::span(y, count * layer.padded_outputs));
      }
      x = y;
      stride = layer.padded_outputs;
      std::swap(scratch, spare);
    }
  }
}

void PackedMlp::Backward(const float* input, int64_t rows, const float* saved,
                         const float* output_gradient, Sums* sums,
                         float* input_gradient) const {
  const Layer& last = layers_.back();
  const int64_t inputs = layers_.front().inputs;
  const Finish slope = activation_ == Activation::kTanh ? Finish::kTanhSlope
                                                        : Finish::kReluSlope;
  auto [delta, earlier] = Scratch(widest_);
  for (int64_t first = 0; first < rows; first += kBlockRows) {
    const int64_t count = std::min(kBlockRows, rows - first);
    std::fill_n(delta, count * last.padded_outputs, 0.0F);
    CopyRows(output_gradient + first * last.outputs, last.outputs, count,
             last.outputs, delta, last.padded_outputs);
    for (size_t l = layers_.size(); l-- > 0;) {
      const Layer& layer = layers_[l];
      const float* x = l == 0 ? input + first * inputs
                              : saved + first * saved_width_ +
                                    count * layers_[l - 1].saved_before;
      if (sums != nullptr) sums->Add(l, x, delta, count);
      if (l == 0 && input_gradient == nullptr) break;
      Multiply({.rows = count,
                .depth = layer.outputs,
                .columns = layer.padded_inputs,
                .a = delta,
                .a_row_stride = layer.padded_outputs,
                .a_depth_stride = 1,
                .b = layer.weight.data(),
                .c = earlier,
                .finish = l == 0 ? Finish::kNothing : slope,
                .activated = x});
      if (l == 0) {
        CopyRows(earlier, layer.padded_inputs, count, inputs,
                 input_gradient + first * inputs, inputs);
      }
      std::swap(delta, earlier);
    }
    if (sums != nullptr) sums->empty_ = false;
  }
}

}  // namespace tandem::internal::kernels
