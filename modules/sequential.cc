#include "tandem/modules/sequential.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/plan/stock.h"

namespace tandem {
namespace {

using internal::Has;

struct Flow {
  std::vector<Key> in_keys;
  std::vector<Key> out_keys;
  std::vector<Key> optional_keys;
  // Some key holds different things at different points.
  bool overwrites = false;
};

void AddReads(const TensorDictModule& module, Flow& flow) {
  for (const Key& key : module.in_keys()) {
    if (Has(flow.out_keys, key)) continue;
    const bool optional = Has(module.optional_keys(), key);
    if (!Has(flow.in_keys, key)) {
      flow.in_keys.push_back(key);
      if (optional) flow.optional_keys.push_back(key);
    }
    if (!optional) std::erase(flow.optional_keys, key);
  }
}

Flow TraceKeys(const std::vector<ModulePtr>& modules) {
  TORCH_CHECK(!modules.empty(), "a Sequential needs at least one module");
  Flow flow;
  for (const ModulePtr& module : modules) {
    TORCH_CHECK(module != nullptr, "a Sequential cannot hold a null module");
    AddReads(*module, flow);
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
  SequentialModule(const std::vector<ModulePtr>& modules, const Flow& flow)
      : TensorDictModule(flow.in_keys, flow.out_keys,
                         {.optional_keys = flow.optional_keys}),
        size_(modules.size()),
        overwrites_(flow.overwrites) {
    for (size_t i = 0; i < size_; ++i) AddModule(std::to_string(i), modules[i]);
    internal::StatesIn({this});
  }

  std::unique_ptr<Distribution> ActionDistribution(
      TensorDict& data, const Context& context) override {
    for (size_t i = 0; i + 1 < size_; ++i)
      data = module(i).Forward(data, context);
    return module(size_ - 1).ActionDistribution(data, context);
  }

  std::string name() const override { return "Sequential"; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<SequentialModule>(*this);
  }

 private:
  void DoForward(TensorDict& data, const Context& context) override {
    for (size_t i = 0; i < size_; ++i) data = module(i).Forward(data, context);
  }

  internal::StepFunction DoBind(const TensorDict& steps) override {
    // The buffers have room for only the last value of each key.
    if (overwrites_) return internal::BindForward(*this, steps);
    std::vector<internal::StepFunction> bound;
    bound.reserve(size_);
    for (size_t i = 0; i < size_; ++i)
      bound.push_back(internal::Bind(module(i), steps));
    return [bound = std::move(bound)](int64_t t, const Context& context) {
      for (const internal::StepFunction& run : bound) run(t, context);
    };
  }

  size_t size_;
  bool overwrites_;
};

}  // namespace

ModulePtr Sequential(const std::vector<ModulePtr>& modules) {
  return AsStock(
      internal::Stock::kSequential,
      std::make_shared<SequentialModule>(modules, TraceKeys(modules)));
}

}  // namespace tandem
