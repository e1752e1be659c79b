#include "tandem/modules/sequential.h"

#include <algorithm>
#include <string>
#include <utility>

namespace tandem {
namespace {

bool Has(const std::vector<Key>& keys, const Key& key) {
  return std::ranges::count(keys, key) > 0;
}

struct Flow {
  std::vector<Key> in_keys;
  std::vector<Key> out_keys;
  // Some key holds different things at different points.
  bool overwrites = false;
};

Flow TraceKeys(const std::vector<ModulePtr>& modules) {
  TORCH_CHECK(!modules.empty(), "a Sequential needs at least one module");
  Flow flow;
  for (const ModulePtr& module : modules) {
    TORCH_CHECK(module != nullptr, "a Sequential cannot hold a null module");
    for (const Key& key : module->in_keys()) {
      if (!Has(flow.out_keys, key) && !Has(flow.in_keys, key))
        flow.in_keys.push_back(key);
    }
    for (const Key& key : module->out_keys()) {
      flow.overwrites =
          flow.overwrites || Has(flow.out_keys, key) || Has(flow.in_keys, key);
      if (!Has(flow.out_keys, key)) flow.out_keys.push_back(key);
    }
  }
  return flow;
}

class SequentialModule final : public TensorDictModule {
 public:
  SequentialModule(std::vector<ModulePtr> modules, const Flow& flow)
      : TensorDictModule(flow.in_keys, flow.out_keys),
        modules_(std::move(modules)),
        overwrites_(flow.overwrites) {}

  std::unique_ptr<Distribution> ActionDistribution(
      TensorDict& data, const Context& context) override {
    for (size_t i = 0; i + 1 < modules_.size(); ++i)
      modules_[i]->Forward(data, context);
    return modules_.back()->ActionDistribution(data, context);
  }

  TensorDict Parameters() const override {
    return Gather(&TensorDictModule::Parameters);
  }
  TensorDict Buffers() const override {
    return Gather(&TensorDictModule::Buffers);
  }

  void To(at::Device device) override {
    for (const ModulePtr& module : modules_) module->To(device);
  }

  StepFunction Bind(const TensorDict& steps) override {
    // The buffers have room for only the last value of each key.
    if (overwrites_) return TensorDictModule::Bind(steps);
    std::vector<StepFunction> bound;
    bound.reserve(modules_.size());
    for (const ModulePtr& module : modules_)
      bound.push_back(module->Bind(steps));
    return [bound = std::move(bound)](int64_t t, const Context& context) {
      for (const StepFunction& run : bound) run(t, context);
    };
  }

 private:
  void DoForward(TensorDict& data, const Context& context) override {
    for (const ModulePtr& module : modules_) module->Forward(data, context);
  }

  TensorDict Gather(TensorDict (TensorDictModule::*tensors)() const) const {
    TensorDict all;
    for (size_t i = 0; i < modules_.size(); ++i) {
      const TensorDict own = (*modules_[i].*tensors)();
      if (!own.Keys().empty()) all.Set(std::to_string(i), own);
    }
    return all;
  }

  std::vector<ModulePtr> modules_;
  bool overwrites_;
};

}  // namespace

ModulePtr Sequential(std::vector<ModulePtr> modules) {
  const Flow flow = TraceKeys(modules);
  return std::make_shared<SequentialModule>(std::move(modules), flow);
}

}  // namespace tandem
