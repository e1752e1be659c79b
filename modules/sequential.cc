#include "tandem/modules/sequential.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/core/samplers.h"
#include "tandem/modules/operations/columns.h"
#include "tandem/specs/step_keys.h"

namespace tandem {
namespace {

using internal::Has;

struct Flow {
  std::vector<Key> in_keys;
  std::vector<Key> out_keys;
  std::vector<Key> optional_keys;
  // None unless there are several.
  std::vector<internal::Choice> choices;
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
  std::vector<TensorDictModule*> leaves;
  for (const ModulePtr& module : modules) {
    TORCH_CHECK(module != nullptr, "a Sequential cannot hold a null module");
    AddReads(*module, flow);
    for (const Key& key : module->out_keys()) {
      if (!Has(flow.out_keys, key)) flow.out_keys.push_back(key);
    }
    std::ranges::copy(internal::LeavesOf(*module), std::back_inserter(leaves));
  }
  if (std::vector<internal::Choice> choices = internal::ChoicesIn(leaves);
      choices.size() > 1) {
    const Key joint = internal::JointLogProb(choices);
    if (!Has(flow.out_keys, joint)) flow.out_keys.push_back(joint);
    flow.choices = std::move(choices);
  }
  return flow;
}

class SequentialModule final : public TensorDictModule {
 public:
  SequentialModule(const std::vector<ModulePtr>& modules, const Flow& flow)
      : TensorDictModule(flow.in_keys, flow.out_keys,
                         {.optional_keys = flow.optional_keys}),
        size_(modules.size()),
        choices_(flow.choices) {
    internal::PartsOf(*this).sequential = true;
    internal::PartsOf(*this).lower = [](TensorDictModule& self,
                                        internal::plan::Lowering& lowering) {
      return static_cast<SequentialModule&>(self).Lower(lowering);
    };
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
  // Calls `run` with each part. If there are several samplers, those are the
  // leaves, and `drawn` follows each sampler with the key of its
  // log-probability.
  template <typename Run, typename Drawn>
  void ForEachPart(Run run, Drawn drawn) {
    if (choices_.empty()) {
      for (size_t i = 0; i < size_; ++i) run(module(i));
      return;
    }
    for (size_t leaf = 0; TensorDictModule* part : internal::LeavesOf(*this)) {
      run(*part);
      const auto own =
          std::ranges::find(choices_, leaf++, &internal::Choice::leaf);
      if (own != choices_.end()) drawn(own->log_prob);
    }
  }

  void DoForward(TensorDict& data, const Context& context) override {
    at::Tensor sum;
    ForEachPart(
        [&](TensorDictModule& part) { data = part.Forward(data, context); },
        [&](const Key& key) {
          const at::Tensor own =
              data.Get(key).unsqueeze(-1).flatten(data.batch_dims()).sum(-1);
          sum = sum.defined() ? sum.add(own) : own;
        });
    if (sum.defined()) data.Set(internal::JointLogProb(choices_), sum);
  }

  const char* Lower(internal::plan::Lowering& lowering) {
    std::vector<internal::plan::Slot> terms;
    ForEachPart([&](TensorDictModule& part) { lowering.Add(part); },
                [&](const Key& key) { terms.push_back(lowering.Read(key)); });
    for (const internal::plan::Slot term : terms) {
      if (lowering.info(term).dtype != at::kFloat ||
          lowering.info(term).width != 1)
        return "a sampler's log-probability is not one float32 for each row";
    }
    if (!terms.empty()) {
      lowering.Write(internal::JointLogProb(choices_),
                     EmitSum(lowering, terms));
    }
    return nullptr;
  }

  size_t size_;
  std::vector<internal::Choice> choices_;
};

}  // namespace

ModulePtr Sequential(const std::vector<ModulePtr>& modules) {
  return std::make_shared<SequentialModule>(modules, TraceKeys(modules));
}

}  // namespace tandem
