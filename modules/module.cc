#include "tandem/modules/module.h"

#include <c10/util/Type.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include "tandem/accelerator/precision.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/specs/step_keys.h"

namespace tandem {

TensorDictModule::TensorDictModule(std::vector<Key> in_keys,
                                   std::vector<Key> out_keys,
                                   const ModuleOptions& options)
    : in_keys_(std::move(in_keys)), out_keys_(std::move(out_keys)) {
  TORCH_CHECK(!in_keys_.empty(), "a module needs at least one in-key");
  TORCH_CHECK(!out_keys_.empty(), "a module needs at least one out-key");
  internal::Declare(*this, options);
}

bool internal::ComputesInBfloat16(const TensorDictModule& module) {
  return CurrentPrecision() == Precision::kBfloat16 &&
         !PartsOf(module).networks.empty();
}

TensorDict TensorDictModule::Forward(TensorDict data, const Context& context) {
  if (internal::ComputesInBfloat16(*this)) {
    {
      const internal::ScopedBfloat16 autocast(device().type());
      DoForward(data, context);
    }
    for (const Key& key : out_keys_) {
      // Autocast runs cuDNN's recurrent layers in float16, whatever it is
      // asked.
      if (const at::Tensor output = data.Get(key);
          output.scalar_type() == at::kBFloat16 ||
          output.scalar_type() == at::kHalf)
        data.Set(key, output.to(at::kFloat));
    }
  } else {
    DoForward(data, context);
  }
  if (!safe()) return data;
  for (const Key& key : out_keys_) {
    if (const std::optional<Spec> spec = internal::OutputSpec(*this, key))
      data.Set(key, spec->Project(data.Get(key)));
  }
  return data;
}

TensorDict TensorDictModule::ForwardInto(const TensorDict& input,
                                         TensorDict output,
                                         const Context& context) {
  return output.Update(Forward(input.ShallowCopy(), context).Select(out_keys_));
}

TensorDict TensorDictModule::Random(TensorDict data,
                                    const Context& context) const {
  const auto specs = output_spec().Leaves();
  TORCH_CHECK(!specs.empty(), "the module that writes ", out_keys_.front(),
              " has no spec to draw from");
  Rng rng = context.NewStream();
  for (const auto& [key, spec] : specs)
    data.Set(key, internal::Draw(spec, data.batch_size(), rng));
  return data;
}

std::unique_ptr<Distribution> TensorDictModule::ActionDistribution(
    TensorDict& /*data*/, const Context& /*context*/) {
  TORCH_CHECK(false, "the module that writes ", out_keys_.front(),
              " draws from no distribution; end the policy with a sampler, "
              "such as SampleCategorical");
}

bool TensorDictModule::safe() const {
  return parts_.safe || (parts_.wraps && module(0).safe());
}

std::string TensorDictModule::name() const {
  const std::string full = c10::demangle(typeid(*this).name());
  const size_t colon = full.rfind(':', full.find('<'));
  return colon == std::string::npos ? full : full.substr(colon + 1);
}

ModulePtr TensorDictModule::ShallowCopy() const {
  TORCH_CHECK(false, "cannot clone ", name(),
              ": its class must override ShallowCopy");
}

void TensorDictModule::AddParameter(const Key& key, const at::Tensor& value) {
  parts_.tensors.push_back(
      {key,
       value.requires_grad() ? value : value.detach().set_requires_grad(true),
       true});
}

void TensorDictModule::AddBuffer(const Key& key, const at::Tensor& value) {
  parts_.tensors.push_back({key, value, false});
}

void TensorDictModule::AddNetwork(std::string name,
                                  std::shared_ptr<torch::nn::Module> network) {
  TORCH_CHECK(network != nullptr, "a module cannot hold a null network");
  parts_.networks.emplace_back(std::move(name), std::move(network));
}

void TensorDictModule::AddModule(std::string name, ModulePtr module) {
  TORCH_CHECK(module != nullptr, "a module cannot hold a null module");
  parts_.modules.emplace_back(std::move(name), std::move(module));
}

const at::Tensor& TensorDictModule::tensor(const Key& key) const {
  const auto found = std::ranges::find(parts_.tensors, key,
                                       &internal::ModuleParts::Tensor::key);
  TORCH_CHECK(found != parts_.tensors.end(), name(),
              " has no parameter or buffer ", key);
  return found->value;
}

at::Tensor TensorDictModule::Input(const TensorDict& data,
                                   const Key& key) const {
  return internal::Has(parts_.optional_keys, key) ? data.Get(key, at::Tensor())
                                                  : data.Get(key);
}

}  // namespace tandem
