#include "tandem/modules/wrap.h"

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/core/step_through.h"
#include "tandem/modules/lazy.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/operations/mlp_operation.h"

namespace tandem::internal {
namespace {

class WrappedModule final : public TensorDictModule {
 public:
  WrappedModule(std::vector<Key> in_keys, std::vector<Key> out_keys,
                const ModuleOptions& options)
      : TensorDictModule(std::move(in_keys), std::move(out_keys), options) {}

  void Take(Callee callee) {
    TORCH_CHECK(callee.function != nullptr, "the module that writes ",
                out_keys().front(), " has ", in_keys().size(),
                " in-keys, but cannot be called with that many tensors");
    function_ = std::move(callee.function);
    if (dynamic_cast<const MlpImpl*>(callee.network.get()) != nullptr &&
        out_keys().size() == 1 && PartsOf(*this).state.Leaves().empty()) {
      PartsOf(*this).lower = [](TensorDictModule& self,
                                plan::Lowering& lowering) {
        const auto& mlp =
            static_cast<const MlpImpl&>(*PartsOf(self).networks.front().second);
        return plan::LowerMlp(LayersOf(mlp), self, lowering);
      };
    }
    if (callee.network != nullptr) AddNetwork("", std::move(callee.network));
  }

  void Await(std::function<Callee(const TensorDict&)> factory) {
    factory_ = std::move(factory);
    start_.Defer(*this);
  }

  std::string name() const override { return "Wrap"; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<WrappedModule>(*this);
  }

 private:
  torch::nn::Module* Network() const {
    return PartsOf(*this).networks.empty() ? nullptr : &network(0);
  }

  void DoForward(TensorDict& data, const Context& context) override {
    if (context.time == TimeMode::kSequence &&
        !PartsOf(*this).state.Leaves().empty()) {
      StepThrough(*this, data, [this](TensorDict& step) { Call(step); });
    } else {
      Call(data);
    }
  }

  void Call(TensorDict& data) {
    std::vector<at::Tensor> inputs;
    inputs.reserve(in_keys().size());
    for (const Key& key : in_keys()) inputs.push_back(Input(data, key));
    if (PartsOf(*this).pending)
      start_.Run(*this, inputs.front(), [&] { Take(factory_(data)); });

    const std::vector<at::Tensor> outputs = function_(Network(), inputs);
    TORCH_CHECK(outputs.size() == out_keys().size(), "the module that writes ",
                out_keys().front(), " has ", out_keys().size(),
                " out-keys, but returned ", outputs.size(), " tensors");
    for (size_t i = 0; i < outputs.size(); ++i)
      data.Set(out_keys()[i], outputs[i]);
  }

  decltype(Callee::function) function_;
  std::function<Callee(const TensorDict&)> factory_;
  LazyStart start_;
};

}  // namespace

ModulePtr WrapCallee(Callee callee, std::vector<Key> in_keys,
                     std::vector<Key> out_keys, const ModuleOptions& options) {
  auto module = std::make_shared<WrappedModule>(std::move(in_keys),
                                                std::move(out_keys), options);
  module->Take(std::move(callee));
  return module;
}

ModulePtr WrapFactory(std::function<Callee(const TensorDict&)> factory,
                      std::vector<Key> in_keys, std::vector<Key> out_keys,
                      const ModuleOptions& options) {
  auto module = std::make_shared<WrappedModule>(std::move(in_keys),
                                                std::move(out_keys), options);
  module->Await(std::move(factory));
  return module;
}

}  // namespace tandem::internal
