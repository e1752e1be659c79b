#include "tandem/modules/module.h"

#include <utility>

#include "tandem/modules/step_view.h"

namespace tandem {

TensorDictModule::TensorDictModule(std::vector<Key> in_keys,
                                   std::vector<Key> out_keys)
    : in_keys_(std::move(in_keys)), out_keys_(std::move(out_keys)) {
  TORCH_CHECK(!in_keys_.empty(), "a module needs at least one in-key");
  TORCH_CHECK(!out_keys_.empty(), "a module needs at least one out-key");
}

TensorDict TensorDictModule::Forward(TensorDict data, const Context& context) {
  DoForward(data, context);
  return data;
}

std::unique_ptr<Distribution> TensorDictModule::ActionDistribution(
    TensorDict& /*data*/, const Context& /*context*/) {
  TORCH_CHECK(false, "the module that writes ", out_keys_.front(),
              " draws from no distribution; end the policy with "
              "SampleCategorical or SampleNormal");
}

void TensorDictModule::To(at::Device device) {
  for (const TensorDict& tensors : {Parameters(), Buffers()}) {
    for (const auto& [key, tensor] : tensors.Leaves())
      tensor.set_data(tensor.detach().to(device));
  }
}

StepFunction TensorDictModule::Bind(const TensorDict& steps) {
  std::vector<at::Tensor> outputs;
  outputs.reserve(out_keys_.size());
  for (const Key& key : out_keys_) outputs.push_back(steps.Get(key));
  return [this, inputs = steps.Select(in_keys_), outputs](
             int64_t t, const Context& context) {
    const TensorDict step = Forward(internal::StepOf(inputs, t), context);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const at::Tensor result = step.Get(out_keys_[i]);
      const at::Tensor slot = outputs[i].select(0, t);
      TORCH_CHECK(result.sizes() == slot.sizes(), "the module wrote ",
                  out_keys_[i], " with the shape ", result.sizes(), ", where ",
                  slot.sizes(), " was expected");
      slot.copy_(result);
    }
  };
}

}  // namespace tandem
