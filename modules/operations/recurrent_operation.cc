#include "tandem/modules/operations/recurrent_operation.h"

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tandem/kernels/recurrent.h"
#include "tandem/modules/fused/mlp_layers.h"
#include "tandem/modules/operations/mlp_operation.h"
#include "tandem/specs/step_keys.h"

namespace tandem::internal::plan {
namespace {

struct RecurrentSlots {
  Slot input;
  Slot is_init;
  Slot output;
  // A state that the batch lacks is zeros.
  std::array<std::optional<Slot>, 2> states;
  std::array<std::optional<Slot>, 2> reached;
};

// One layer: see kernels/recurrent.h. All layers of a module share the slots of
// its states, in which each has its own columns.
class RecurrentOperation final : public Copyable<RecurrentOperation> {
 public:
  RecurrentOperation(std::vector<const at::Tensor*> tensors,
                     const RecurrentSlots& slots, int64_t layer, int64_t layers)
      : tensors_(std::move(tensors)),
        slots_(slots),
        hidden_(tensors_[1]->size(1)),
        column_(layer * hidden_),
        stride_(layers * hidden_) {}

  void Start(bool trainable) override {
    if (packed_ == nullptr) {
      packed_ = std::make_shared<kernels::PackedRecurrent>(
          slots_.reached[1].has_value(), tensors_[0]->size(1), hidden_,
          trainable);
    }
    packed_->Pack(LayerWith(
        [](const at::Tensor& tensor) { return tensor.data_ptr<float>(); }));
  }

  void Forward(const Block& block) override {
    const auto value = [&](Slot slot) { return block.value(slot); };
    packed_->Forward(SequencesIn(block), block.value(slots_.input),
                     OwnColumns<const float>(slots_.states, value),
                     block.value(slots_.output),
                     OwnColumns<float>(slots_.reached, value), Saved(block));
  }

  void Backward(const Block& block) override {
    packed_->Backward(
        SequencesIn(block), Saved(block), block.gradient(slots_.output),
        OwnColumns<const float>(
            slots_.reached, [&](Slot slot) { return block.gradient(slot); }),
        block.to_parameters, block.gradient(slots_.input));
  }

  void AddGradients() const override {
    packed_->AddGradientsTo(LayerWith(GradientOf));
  }

 private:
  kernels::RecurrentLayer LayerWith(float* (*floats)(const at::Tensor&)) const {
    const bool biased = tensors_.size() > 2;
    return {floats(*tensors_[0]), floats(*tensors_[1]),
            biased ? floats(*tensors_[2]) : nullptr,
            biased ? floats(*tensors_[3]) : nullptr};
  }

  template <typename T, typename Find>
  std::array<T*, 2> OwnColumns(const std::array<std::optional<Slot>, 2>& slots,
                               Find find) const {
    std::array<T*, 2> found = {};
    for (size_t i = 0; const std::optional<Slot>& slot : slots) {
      T* all = slot ? find(*slot) : nullptr;
      found[i++] = all == nullptr ? nullptr : all + column_;
    }
    return found;
  }

  kernels::Sequences SequencesIn(const Block& block) const {
    return {block.rows / block.steps, block.steps,
            block.value<bool>(slots_.is_init), stride_};
  }
  float* Saved(const Block& block) {
    return SavedForBackward(saved_, block, packed_->saved_width());
  }

  std::vector<const at::Tensor*> tensors_;
  RecurrentSlots slots_;
  int64_t hidden_;
  int64_t column_;
  int64_t stride_;
  // Null until Start, so no two copies share it.
  std::shared_ptr<kernels::PackedRecurrent> packed_;
  kernels::Floats saved_;
};

Signature SignatureOf(const RecurrentSlots& slots) {
  Signature signature = {.inputs = {slots.input, slots.is_init},
                         .outputs = {slots.output}};
  for (const std::optional<Slot>& slot : slots.states) {
    if (slot) signature.inputs.push_back(*slot);
  }
  for (const std::optional<Slot>& slot : slots.reached) {
    if (slot) signature.outputs.push_back(*slot);
  }
  return signature;
}

}  // namespace

const char* LowerRecurrent(const RecurrentOptions& options,
                           const std::vector<Key>& states,
                           const TensorDictModule& module, Lowering& lowering) {
  const std::vector<ModuleParts::Tensor>& tensors = PartsOf(module).tensors;
  RecurrentSlots slots = {.output = lowering.Read(options.in_key)};
  slots.is_init = lowering.Read(kIsInit);
  if (tensors.empty() || !lowering.IsVector(slots.output, options.input_size) ||
      !lowering.IsVector(slots.is_init, 1, at::kBool)) {
    return kOddInputs;
  }
  const std::vector<int64_t> shape = {options.layers, options.hidden_size};
  for (size_t i = 0; i < states.size(); ++i) {
    const Slot reached = lowering.NewSlot(shape);
    slots.reached[i] = reached;
    lowering.Write(module.out_keys()[i + 1], reached);
    const std::optional<Slot> state = slots.states[i] =
        lowering.Find(states[i]);
    if (!state) continue;
    const SlotInfo& info = lowering.info(*state);
    if (info.dtype != at::kFloat || info.shape != shape) return kOddInputs;
    if (info.source != SlotInfo::Source::kBatch)
      return "another module writes its state";
  }

  const int64_t each = std::ssize(tensors) / options.layers;
  for (int64_t layer = 0; layer < options.layers; ++layer) {
    slots.input =
        std::exchange(slots.output, lowering.NewSlot({options.hidden_size}));
    Signature signature = SignatureOf(slots);
    for (const ModuleParts::Tensor& tensor :
         std::span(tensors).subspan(layer * each, each)) {
      // Each gate is a layer.
      if (tensor.value.numel() > (2 + std::ssize(states)) * kMaxLayerWeights)
        return kTooWide;
      signature.tensors.push_back(&tensor.value);
      signature.work += tensor.value.numel();
    }
    lowering.Emit(signature,
                  std::make_shared<RecurrentOperation>(signature.tensors, slots,
                                                       layer, options.layers));
  }
  lowering.Write(options.out_key, slots.output);
  return nullptr;
}

}  // namespace tandem::internal::plan
