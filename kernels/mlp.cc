#include "tandem/kernels/mlp.h"

#include <algorithm>
#include <utility>

#include "tandem/kernels/matmul.h"

namespace tandem::internal::kernels {
namespace {

int64_t Padded(int64_t width) {
  const int64_t lanes = VectorLanes();
  return (width + lanes - 1) / lanes * lanes;
}

void CopyRows(const float* from, int64_t from_stride, int64_t rows,
              int64_t width, float* to, int64_t to_stride) {
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t c = 0; c < width; ++c)
      to[r * to_stride + c] = from[r * from_stride + c];
  }
}

// to[c][r] = from[r][c]
void CopyTransposed(const float* from, int64_t from_stride, int64_t rows,
                    int64_t width, float* to, int64_t to_stride) {
  // Few enough rows that they never evict each other from the cache.
  constexpr int64_t kStrip = 8;
  for (int64_t first = 0; first < rows; first += kStrip) {
    const int64_t last = std::min(first + kStrip, rows);
    for (int64_t c = 0; c < width; ++c) {
      for (int64_t r = first; r < last; ++r)
        to[c * to_stride + r] = from[r * from_stride + c];
    }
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

// One layer's gradients, summed block by block.
class PackedMlp::GradientSum {
 public:
  // Vectors run along the outputs, unless the inputs are padded and waste fewer
  // lanes.
  GradientSum(const Layer& layer, bool input_is_padded)
      : layer_(layer),
        along_inputs_(input_is_padded &&
                      layer.outputs * layer.padded_inputs <=
                          layer.inputs * layer.padded_outputs),
        weight_(along_inputs_ ? layer.outputs * layer.padded_inputs
                              : layer.inputs * layer.padded_outputs),
        bias_(layer.padded_outputs) {}

  void Add(const float* input, int64_t input_stride, const float* delta,
           int64_t rows) {
    const int64_t columns =
        along_inputs_ ? layer_.padded_inputs : layer_.padded_outputs;
    Multiply(
        {.rows = along_inputs_ ? layer_.outputs : layer_.inputs,
         .depth = rows,
         .columns = columns,
         .a = along_inputs_ ? delta : input,
         .a_row_stride = 1,
         .a_depth_stride = along_inputs_ ? layer_.padded_outputs : input_stride,
         .b = along_inputs_ ? input : delta,
         .c = weight_.data(),
         .start = weight_.data(),
         .start_stride = columns});
    AddRows(delta, rows, bias_);
  }

  void WriteTo(const Dense& gradient) const {
    if (along_inputs_) {
      CopyRows(weight_.data(), layer_.padded_inputs, layer_.outputs,
               layer_.inputs, gradient.weight, layer_.inputs);
    } else {
      CopyTransposed(weight_.data(), layer_.padded_outputs, layer_.inputs,
                     layer_.outputs, gradient.weight, layer_.inputs);
    }
    std::copy_n(bias_.data(), layer_.outputs, gradient.bias);
  }

 private:
  const Layer& layer_;
  bool along_inputs_;
  Floats weight_;
  Floats bias_;
};

PackedMlp::PackedMlp(std::span<const Dense> layers, Activation activation,
                     bool trainable)
    : activation_(activation) {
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
    layer.transposed.resize(layer.inputs * layer.padded_outputs);
    CopyTransposed(dense.weight, layer.inputs, layer.outputs, layer.inputs,
                   layer.transposed.data(), layer.padded_outputs);
    layer.bias.resize(layer.padded_outputs);
    std::copy_n(dense.bias, layer.outputs, layer.bias.data());
    if (trainable) {
      layer.weight.resize(layer.outputs * layer.padded_inputs);
      CopyRows(dense.weight, layer.inputs, layer.outputs, layer.inputs,
               layer.weight.data(), layer.padded_inputs);
    }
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
                .start = layer.bias.data()});
      if (hidden)
        Activate(activation_, std::span(y, count * layer.padded_outputs));
      x = y;
      stride = layer.padded_outputs;
      std::swap(scratch, spare);
    }
    const int64_t outputs = layers_.back().outputs;
    CopyRows(x, stride, count, outputs, output + first * outputs, outputs);
  }
}

void PackedMlp::Backward(const float* input, int64_t rows, const float* saved,
                         const float* output_gradient,
                         std::span<const Dense> gradients,
                         float* input_gradient) const {
  std::vector<GradientSum> sums;
  sums.reserve(layers_.size());
  for (const Layer& layer : layers_)
    sums.emplace_back(layer, /*input_is_padded=*/!sums.empty());

  const Layer& last = layers_.back();
  const int64_t inputs = layers_.front().inputs;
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
      sums[l].Add(x, l == 0 ? inputs : layer.padded_inputs, delta, count);
      if (l == 0 && input_gradient == nullptr) break;
      Multiply({.rows = count,
                .depth = layer.outputs,
                .columns = layer.padded_inputs,
                .a = delta,
                .a_row_stride = layer.padded_outputs,
                .a_depth_stride = 1,
                .b = layer.weight.data(),
                .c = earlier});
      if (l == 0) {
        CopyRows(earlier, layer.padded_inputs, count, inputs,
                 input_gradient + first * inputs, inputs);
      } else {
        ActivateBackward(activation_, x,
                         std::span(earlier, count * layer.padded_inputs));
      }
      std::swap(delta, earlier);
    }
  }
  for (size_t l = 0; l < sums.size(); ++l) sums[l].WriteTo(gradients[l]);
}

}  // namespace tandem::internal::kernels
