#include "tandem/kernels/mlp.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "tandem/kernels/arrays.h"
#include "tandem/kernels/layer_norm.h"

namespace tandem::internal::kernels {
namespace {

// For the calling thread to work in, valid until its next call.
float* Scratch(int64_t floats) {
  thread_local Floats memory;
  memory.resize(std::max<size_t>(memory.size(), floats));
  return memory.data();
}

// The derivatives that are so cheap that Multiply applies them.
Finish FusedDerivative(Activation activation) {
  if (activation == Activation::kTanh) return Finish::kTanhGradient;
  return activation == Activation::kRelu ? Finish::kReluGradient
                                         : Finish::kNothing;
}

LayerNorm NormOf(const PackedDense& dense, const Floats& weight,
                 const Floats& bias, int64_t rows) {
  return {.rows = rows,
          .width = dense.shape().outputs,
          .padded_width = dense.padded_outputs(),
          .weight = weight.data(),
          .bias = bias.data()};
}

}  // namespace

PackedMlp::Sums::Sums(const PackedMlp& mlp) {
  layers_.reserve(mlp.layers_.size());
  for (const Layer& layer : mlp.layers_) {
    const Floats zeros(layer.norm_weight.size());
    layers_.push_back({PackedDense::Sums(layer.dense.shape()), zeros, zeros});
  }
}

void PackedMlp::Sums::Clear() {
  for (OfLayer& layer : layers_) {
    layer.dense.Clear();
    std::ranges::fill(layer.norm_weight, 0.0F);
    std::ranges::fill(layer.norm_bias, 0.0F);
  }
}

void PackedMlp::Sums::AddTo(std::span<const MlpLayer> gradients) const {
  for (size_t l = 0; l < layers_.size(); ++l) {
    const MlpLayer& to = gradients[l];
    const auto size = static_cast<size_t>(to.outputs);
    layers_[l].dense.AddTo(to.weight, to.bias);
    if (to.norm_weight != nullptr)
      AddScaled(1, layers_[l].norm_weight.data(), {to.norm_weight, size});
    if (to.norm_bias != nullptr)
      AddScaled(1, layers_[l].norm_bias.data(), {to.norm_bias, size});
  }
}

PackedMlp::PackedMlp(std::span<const MlpLayer> layers, MlpActivation activation,
                     bool trainable)
    : activation_(activation.kind) {
  const auto reserve = [this](int64_t width) {
    return std::exchange(saved_width_, saved_width_ + width);
  };
  layers_.reserve(layers.size());
  for (const MlpLayer& given : layers) {
    const bool activated = &given != &layers.back() || activation.on_output;
    const int64_t stride =
        layers_.empty() ? given.inputs : Padded(given.inputs);
    const int64_t width = Padded(given.outputs);
    Layer& layer = layers_.emplace_back(
        Layer{.dense = PackedDense({given.inputs, given.outputs, stride},
                                   trainable, !activated),
              .activated = activated});
    widest_ = std::max({widest_, layer.dense.padded_inputs(), width});
    if (!activated) continue;
    layer.output_at = reserve(width);
    layer.known_at = NeedsInput(activation_) ? reserve(width) : layer.output_at;
    if (given.norm_weight == nullptr) continue;
    layer.norm_weight = layer.norm_bias = Floats(width);
    layer.normalized_at = reserve(width);
    layer.scales_at = reserve(Padded(1));
  }
  Repack(layers);
}

void PackedMlp::Repack(std::span<const MlpLayer> layers) {
  for (size_t l = 0; l < layers_.size(); ++l) {
    const MlpLayer& given = layers[l];
    layers_[l].dense.Pack(given.weight, given.bias);
    if (given.norm_weight == nullptr) continue;
    std::copy_n(given.norm_weight, given.outputs,
                layers_[l].norm_weight.data());
    std::copy_n(given.norm_bias, given.outputs, layers_[l].norm_bias.data());
  }
}

void PackedMlp::Forward(const float* input, int64_t rows, float* output,
                        float* saved) const {
  for (int64_t first = 0; first < rows; first += kBlockRows) {
    ForwardBlock(input + first * inputs(), std::min(kBlockRows, rows - first),
                 output + first * outputs(),
                 saved == nullptr ? nullptr : saved + first * saved_width_);
  }
}

void PackedMlp::ForwardBlock(const float* input, int64_t rows, float* output,
                             float* saved) const {
  float* last = Scratch(kBlockRows * (widest_ + saved_width_));
  if (saved == nullptr) saved = last + kBlockRows * widest_;
  const float* x = input;
  for (const Layer& layer : layers_) {
    const PackedDense& dense = layer.dense;
    if (!layer.activated) {
      const bool direct = dense.narrow() || dense.padded_outputs() == outputs();
      dense.Forward(x, rows, direct ? output : last);
      if (direct) return;
      x = last;
      break;
    }
    float* y = saved + rows * layer.output_at;
    float* before = saved + rows * layer.known_at;
    const bool normed = !layer.norm_weight.empty();
    const bool fused = activation_ == Activation::kRelu && !normed;
    dense.Forward(x, rows, before, fused ? Finish::kRelu : Finish::kNothing);
    if (normed) {
      Normalize(NormOf(dense, layer.norm_weight, layer.norm_bias, rows), before,
                before, saved + rows * layer.normalized_at,
                saved + rows * layer.scales_at);
    }
    if (!fused) {
      Activate(activation_, before,
               std::span(y, rows * dense.padded_outputs()));
    }
    x = y;
  }
  CopyMatrix(x, layers_.back().dense.padded_outputs(), rows, outputs(), output,
             outputs());
}

void PackedMlp::Backward(const float* input, int64_t rows, const float* saved,
                         const float* output_gradient, Sums* sums,
                         float* input_gradient) const {
  for (int64_t first = 0; first < rows; first += kBlockRows) {
    BackwardBlock(
        input + first * inputs(), std::min(kBlockRows, rows - first),
        saved + first * saved_width_, output_gradient + first * outputs(), sums,
        input_gradient == nullptr ? nullptr
                                  : input_gradient + first * inputs());
  }
}

void PackedMlp::BackwardBlock(const float* input, int64_t rows,
                              const float* saved, const float* output_gradient,
                              Sums* sums, float* input_gradient) const {
  float* delta = Scratch(2 * kBlockRows * widest_);
  float* earlier = delta + kBlockRows * widest_;
  const int64_t padded = layers_.back().dense.padded_outputs();
  std::fill_n(delta, rows * padded, 0.0F);
  CopyMatrix(output_gradient, outputs(), rows, outputs(), delta, padded);
  const Finish fused = FusedDerivative(activation_);
  for (size_t l = layers_.size(); l-- > 0;) {
    const Layer& layer = layers_[l];
    const PackedDense& dense = layer.dense;
    Sums::OfLayer* own = sums == nullptr ? nullptr : &sums->layers_[l];
    if (layer.activated &&
        (fused == Finish::kNothing || &layer == &layers_.back())) {
      MultiplyByDerivative(activation_, saved + rows * layer.known_at,
                           std::span(delta, rows * dense.padded_outputs()));
    }
    if (!layer.norm_weight.empty()) {
      NormalizeBackward(NormOf(dense, layer.norm_weight, layer.norm_bias, rows),
                        saved + rows * layer.normalized_at,
                        saved + rows * layer.scales_at, delta,
                        own == nullptr ? nullptr : own->norm_weight.data(),
                        own == nullptr ? nullptr : own->norm_bias.data());
    }
    const float* x = l == 0 ? input : saved + rows * layers_[l - 1].output_at;
    if (own != nullptr) own->dense.Add(x, delta, rows);
    if (l == 0) break;
    dense.InputGradient(delta, rows, earlier, fused, x);
    std::swap(delta, earlier);
  }
  if (input_gradient == nullptr) return;
  const PackedDense& first = layers_.front().dense;
  first.InputGradient(delta, rows, earlier);
  AddMatrix(earlier, first.padded_inputs(), rows, inputs(), input_gradient,
            inputs());
}

}  // namespace tandem::internal::kernels
