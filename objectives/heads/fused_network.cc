#include "tandem/objectives/heads/fused_network.h"

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tandem/modules/plan/stages.h"
#include "tandem/objectives/heads/raw_results.h"

namespace tandem::internal {
namespace {

int64_t CountParameters(std::span<const kernels::Dense> layers) {
  int64_t count = 0;
  for (const kernels::Dense& layer : layers)
    count += (layer.inputs + 1) * layer.outputs;
  return count;
}

}  // namespace

FusedNetwork::Pass::Pass(std::span<const kernels::Dense> layers,
                         kernels::Activation activation, bool trainable)
    : layers_(layers.begin(), layers.end()),
      packed_(layers, activation, trainable),
      sums_(packed_),
      saved_(kBlockRows * packed_.saved_width()),
      output_(kBlockRows * packed_.outputs()),
      output_gradient_(output_.size()),
      input_gradient_(kBlockRows * packed_.inputs()),
      flat_gradients_(trainable ? CountParameters(layers) : 0) {
  if (!trainable) return;
  for (float* next = flat_gradients_.data();
       const kernels::Dense& layer : layers) {
    float* bias = next + layer.inputs * layer.outputs;
    gradients_.push_back({layer.inputs, layer.outputs, next, bias});
    next = bias + layer.outputs;
  }
}

void FusedNetwork::Pass::Start() {
  packed_.Repack(layers_);
  sums_.Clear();
}

const float* FusedNetwork::Pass::Forward(const float* input, int64_t rows) {
  input_ = input;
  rows_ = rows;
  packed_.Forward(input, rows, output_.data(), saved_.data());
  return output_.data();
}

void FusedNetwork::Pass::Backward() {
  packed_.Backward(input_, rows_, saved_.data(), output_gradient_.data(),
                   &sums_, nullptr);
}

const float* FusedNetwork::Pass::InputGradient() {
  packed_.Backward(input_, rows_, saved_.data(), output_gradient_.data(),
                   nullptr, input_gradient_.data());
  return input_gradient_.data();
}

void FusedNetwork::Pass::Finish() { sums_.WriteTo(gradients_); }

FusedNetwork::FusedNetwork(const TensorDictModule& stage, bool trainable)
    : stage_(stage), mlp_(LayersOf(stage)), trainable_(trainable) {}

bool FusedNetwork::Prepare(int64_t rows) {
  if (!KernelsApply(mlp_, rows) ||
      std::ranges::any_of(mlp_.parameters, IsHooked)) {
    return false;
  }
  std::vector<kernels::Dense> layers = AsDense(mlp_.parameters);
  // The parameters may have been moved, as into an optimiser's buffer.
  if (layers != layers_) passes_.clear();
  layers_ = std::move(layers);
  return true;
}

int64_t FusedNetwork::work() const { return CountParameters(layers_); }

void FusedNetwork::ReservePasses(int64_t parts) {
  parts_ = parts;
  while (std::ssize(passes_) < parts) {
    passes_.push_back(
        std::make_unique<Pass>(layers_, mlp_.activation, trainable_));
  }
}

void FusedNetwork::AddGradients(double weight) const {
  for (size_t l = 0; l < layers_.size(); ++l) {
    for (int64_t part = 0; part < parts_; ++part) {
      const kernels::Dense& gradient = passes_[part]->gradients_[l];
      AddGradient(mlp_.parameters[2 * l], gradient.weight, weight);
      AddGradient(mlp_.parameters[2 * l + 1], gradient.bias, weight);
    }
  }
}

}  // namespace tandem::internal
