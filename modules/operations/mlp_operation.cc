#include "tandem/modules/operations/mlp_operation.h"

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "tandem/kernels/mlp.h"
#include "tandem/modules/fused/mlp_node.h"

namespace tandem::internal::plan {
namespace {

// Dense layers, each with its layer norm and activation: see kernels/mlp.h.
class MlpOperation final : public Copyable<MlpOperation> {
 public:
  // Each row of the input has so many `vectors`.
  MlpOperation(const MlpLayers& mlp, Slot input, Slot output, int64_t vectors)
      : mlp_(mlp), input_(input), output_(output), vectors_(vectors) {}

  void Start(bool trainable) override {
    const std::vector<kernels::MlpLayer> layers = KernelLayers(mlp_);
    if (packed_ == nullptr) {
      packed_ = std::make_shared<kernels::PackedMlp>(
          layers, KernelActivation(mlp_), trainable);
      if (trainable)
        sums_ = std::make_shared<kernels::PackedMlp::Sums>(*packed_);
      return;
    }
    packed_->Repack(layers);
    if (trainable) sums_->Clear();
  }

  void Forward(const Block& block) override {
    packed_->Forward(block.value(input_), block.rows * vectors_,
                     block.value(output_),
                     sums_ == nullptr ? nullptr : Saved(block));
  }

  void Backward(const Block& block) override {
    packed_->Backward(block.value(input_), block.rows * vectors_, Saved(block),
                      block.gradient(output_),
                      block.to_parameters ? sums_.get() : nullptr,
                      block.gradient(input_));
  }

  void AddGradients() const override {
    sums_->AddTo(KernelLayers(mlp_, GradientOf));
  }

 private:
  float* Saved(const Block& block) {
    return SavedForBackward(saved_, block, vectors_ * packed_->saved_width());
  }

  const MlpLayers& mlp_;
  Slot input_;
  Slot output_;
  int64_t vectors_;
  // Null until Start, so no two copies share them.
  std::shared_ptr<kernels::PackedMlp> packed_;
  std::shared_ptr<kernels::PackedMlp::Sums> sums_;
  kernels::Floats saved_;
};

}  // namespace

const char* LowerMlp(const MlpLayers& mlp, const TensorDictModule& module,
                     Lowering& lowering) {
  const Slot input = lowering.Read(module.in_keys().front());
  const SlotInfo info = lowering.info(input);
  const int64_t inputs = mlp.parameters.front().size(-1);
  if (info.dtype != at::kFloat || info.width == 0 || info.shape.empty() ||
      info.shape.back() != inputs)
    return kOddInputs;
  std::vector<int64_t> shape = info.shape;
  shape.back() = mlp.parameters.back().numel();
  Signature signature = {.inputs = {input},
                         .outputs = {lowering.NewSlot(shape)}};
  const int64_t vectors = info.width / inputs;
  for (const at::Tensor& parameter : mlp.parameters) {
    if (parameter.numel() > kMaxLayerWeights) return kTooWide;
    signature.tensors.push_back(&parameter);
    signature.work += vectors * parameter.numel();
  }
  const Slot output = signature.outputs.front();
  lowering.Emit(std::move(signature),
                std::make_shared<MlpOperation>(mlp, input, output, vectors));
  lowering.Write(module.out_keys().front(), output);
  return nullptr;
}

}  // namespace tandem::internal::plan
