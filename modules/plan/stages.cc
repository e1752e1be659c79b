#include "tandem/modules/plan/stages.h"

#include <optional>
#include <vector>

#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/mlp.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {

Stages::Stages(const TensorDictModule& module) {
  Add(module);
  // Where a key is written over, its name does not say what a part reads.
  std::vector<Key> seen = module.in_keys();
  for (const TensorDictModule* stage : stages_) {
    for (const Key& key : stage->out_keys()) {
      if (Has(seen, key)) {
        stages_ = {nullptr};
        return;
      }
      seen.push_back(key);
    }
  }
}

void Stages::Add(const TensorDictModule& module) {
  if (PartsOf(module).stock != Stock::kSequential || module.safe()) {
    stages_.push_back(&module);
    return;
  }
  for (const auto& [name, part] : PartsOf(module).modules) Add(*part);
}

const TensorDictModule* Stages::Take(Stock kind,
                                     const std::vector<Key>& in_keys) {
  const TensorDictModule* stage = done() ? nullptr : stages_[next_];
  if (stage == nullptr || PartsOf(*stage).stock != kind || stage->safe() ||
      (!in_keys.empty() && stage->in_keys() != in_keys)) {
    return nullptr;
  }
  ++next_;
  return stage;
}

const MlpLayers& LayersOf(const TensorDictModule& stage) {
  return LayersOf(
      static_cast<const MlpImpl&>(*PartsOf(stage).networks.front().second));
}

std::vector<kernels::Squash> SquashesOf(const TensorDictModule& stage) {
  const std::optional<Spec> spec = OutputSpec(stage, stage.out_keys().front());
  if (!spec || spec->shape().size() != 1 || spec->dtype() != at::kFloat ||
      !spec->device().is_cpu()) {
    return {};
  }
  const at::Tensor low = spec->low();
  const at::Tensor high = spec->high();
  std::vector<kernels::Squash> squashes;
  squashes.reserve(low.numel());
  for (int64_t i = 0; i < low.numel(); ++i) {
    squashes.emplace_back(low.accessor<float, 1>()[i],
                          high.accessor<float, 1>()[i]);
  }
  return squashes;
}

const float* LogScalesOf(const TensorDictModule& stage, int64_t size) {
  const at::Tensor& parameter = PartsOf(stage).tensors.front().value;
  return IsDense<float>(parameter) && parameter.sizes() == at::IntArrayRef{size}
             ? parameter.const_data_ptr<float>()
             : nullptr;
}

}  // namespace tandem::internal
