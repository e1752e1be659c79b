#include "tandem/modules/wrap.h"

#include <optional>
#include <string>

#include "absl/strings/str_split.h"
#include "tandem/modules/fused_mlp.h"
#include "tandem/modules/mlp.h"

namespace tandem::internal {
namespace {

// libtorch's "0.weight" becomes {"0", "weight"}.
TensorDict Nested(const torch::OrderedDict<std::string, at::Tensor>& tensors) {
  TensorDict nested;
  for (const auto& item : tensors) {
    std::optional<Key> key;
    for (const std::string_view name : absl::StrSplit(item.key(), '.'))
      key = key ? *key / name : Key(name);
    if (key) nested.Set(*key, item.value());
  }
  return nested;
}

class WrappedModule final : public TensorDictModule {
 public:
  WrappedModule(TensorFunction function,
                std::shared_ptr<torch::nn::Module> owner,
                std::vector<Key> in_keys, std::vector<Key> out_keys)
      : TensorDictModule(std::move(in_keys), std::move(out_keys)),
        function_(std::move(function)),
        owner_(std::move(owner)) {
    TORCH_CHECK(function_ != nullptr, "the module that writes ",
                this->out_keys().front(), " has ", this->in_keys().size(),
                " in-keys, but cannot be called with that many tensors");
  }

  TensorDict Parameters() const override {
    return owner_ ? Nested(owner_->named_parameters()) : TensorDict();
  }

  TensorDict Buffers() const override {
    return owner_ ? Nested(owner_->named_buffers()) : TensorDict();
  }

  void To(at::Device device) override {
    if (owner_) owner_->to(device);
  }

  StepFunction Bind(const TensorDict& steps) override {
    StepFunction general = TensorDictModule::Bind(steps);
    const auto* mlp = dynamic_cast<const MlpImpl*>(owner_.get());
    if (mlp == nullptr || in_keys() == out_keys()) return general;
    return BindMlp(mlp->layers(), steps.Get(in_keys().front()),
                   steps.Get(out_keys().front()), std::move(general));
  }

 private:
  void DoForward(TensorDict& data, const Context& /*context*/) override {
    std::vector<at::Tensor> inputs;
    inputs.reserve(in_keys().size());
    for (const Key& key : in_keys()) inputs.push_back(data.Get(key));
    const std::vector<at::Tensor> outputs = function_(inputs);
    TORCH_CHECK(outputs.size() == out_keys().size(), "the module that writes ",
                out_keys().front(), " has ", out_keys().size(),
                " out-keys, but returned ", outputs.size(), " tensors");
    for (size_t i = 0; i < outputs.size(); ++i)
      data.Set(out_keys()[i], outputs[i]);
  }

  TensorFunction function_;
  std::shared_ptr<torch::nn::Module> owner_;
};

}  // namespace

ModulePtr WrapFunction(TensorFunction function,
                       std::shared_ptr<torch::nn::Module> owner,
                       std::vector<Key> in_keys, std::vector<Key> out_keys) {
  return std::make_shared<WrappedModule>(std::move(function), std::move(owner),
                                         std::move(in_keys),
                                         std::move(out_keys));
}

}  // namespace tandem::internal
