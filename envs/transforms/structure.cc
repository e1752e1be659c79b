#include "tandem/envs/transforms/structure.h"

#include <ATen/ops/cat.h>

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include "tandem/envs/transforms/keyed.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/specs/step_keys.h"

namespace tandem {
namespace {

class Filter final : public Transform, public internal::Staged {
 public:
  Filter(std::vector<Key> keys, bool keeps)
      : keys_(std::move(keys)), keeps_(keeps) {}

  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    for (const Key& key : keys_) {
      TORCH_CHECK(specs.observation.Has(key), "cannot select or exclude ", key,
                  ", since the environment's observation is ",
                  specs.observation);
    }
    for (const Composite& part : std::initializer_list<Composite>{
             specs.action, specs.reward, specs.done}) {
      for (const auto& [key, spec] : part.Leaves()) fixed_.push_back(key);
    }
    own_ = specs.provenance;
    Composite kept({}, specs.observation.shape(), specs.observation.device());
    for (const auto& [key, spec] : specs.observation.Leaves()) {
      if (Stays(key)) kept.Set(key, spec);
    }
    specs.observation = kept;
    std::erase_if(specs.action_masks,
                  [&](const auto& pair) { return !kept.Has(pair.second); });
    return specs;
  }

  TensorDict Forward(TensorDict data, const Context& /*context*/) override {
    std::vector<Key> kept;
    for (const auto& [key, value] : data.Leaves()) {
      if (Stays(internal::WithinNext(key).value_or(key))) kept.push_back(key);
    }
    return data.Select(kept);
  }

  bool Uses(const Key& /*key*/) const override { return false; }

  bool Extend(internal::Stage& stage) override {
    stage.next = Forward(stage.next, {});
    stage.fresh = Forward(stage.fresh, {});
    return true;
  }

 private:
  bool Stays(const Key& key) const {
    const auto holds = [&](const Key& outer) {
      return internal::IsWithin(key, outer);
    };
    return (std::ranges::any_of(fixed_, holds) && !own_.IsOwn(key)) ||
           std::ranges::any_of(keys_, holds) == keeps_;
  }

  std::vector<Key> keys_;
  bool keeps_;
  internal::Provenance own_;
  std::vector<Key> fixed_ = {"action", "raw",        "reward",
                             "done",   "terminated", "truncated"};
};

class Concatenation final : public Transform, public internal::Staged {
 public:
  Concatenation(std::vector<Key> in_keys, Key out_key)
      : in_keys_(std::move(in_keys)), out_key_(std::move(out_key)) {}

  bool Uses(const Key& key) const override {
    return key == out_key_ || std::ranges::count(in_keys_, key) > 0;
  }

  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    if (in_keys_.empty()) {
      for (const auto& [key, spec] : specs.observation.Leaves()) {
        if (!internal::IsRaw(key, specs) && !internal::IsMask(key, specs) &&
            std::ranges::count(specs.provenance.central, key) == 0)
          in_keys_.push_back(key);
      }
      std::ranges::sort(in_keys_);
    }
    TensorDict low(specs.observation.shape());
    TensorDict high(specs.observation.shape());
    for (const Key& key : in_keys_) {
      TORCH_CHECK(&internal::PartWith(specs, key) == &specs.observation,
                  "CatTensors joins observations, and ", key, " is none");
      internal::PassOnCentral(specs, key, out_key_);
      low.Set(key, specs.observation[key].low());
      high.Set(key, specs.observation[key].high());
    }
    Composite rest({}, specs.observation.shape(), specs.observation.device());
    for (const auto& [key, spec] : specs.observation.Leaves()) {
      if (!low.Contains(key)) rest.Set(key, spec);
    }
    std::erase_if(specs.action_masks,
                  [&](const auto& pair) { return !rest.Has(pair.second); });
    specs.observation =
        rest.Set(out_key_, internal::Between(Joined(low), Joined(high)));
    return specs;
  }

  TensorDict Forward(TensorDict data, const Context& context) override {
    TORCH_CHECK(!in_keys_.empty(),
                "outside an environment, CatTensors needs in-keys");
    if (data.Contains("next"))
      data.Set("next", Forward(data.GetNested("next").ShallowCopy(), context));
    if (std::ranges::none_of(
            in_keys_, [&](const Key& key) { return data.Contains(key); })) {
      return data;
    }
    const at::Tensor joined = Joined(data);
    for (const Key& key : in_keys_) {
      data.Erase(key);
      // Nor does a level stay that has become empty.
      for (auto names = key.names(); names.size() > 1;) {
        names = names.first(names.size() - 1);
        if (data.GetNested(Key(names)).Keys().empty()) data.Erase(Key(names));
      }
    }
    return data.Set(out_key_, joined);
  }

  bool Extend(internal::Stage& stage) override {
    stage.AfterStep(JoinWithin(stage.next));
    stage.AfterReset([join = JoinWithin(stage.fresh)](
                         internal::Stage::Mask /*mask*/) { join(); });
    return true;
  }

 private:
  // Does Forward to a stage's tensors, and returns the task that repeats it.
  internal::Stage::Task JoinWithin(TensorDict& data) {
    const TensorDict from = data.Select(in_keys_);
    data = Forward(data, {});
    const at::Tensor to = data.Get(out_key_);
    std::vector<internal::Stage::Task> copies;
    for (int64_t column = 0; const Key& key : in_keys_) {
      const at::Tensor part = from.Get(key).unsqueeze(-1).flatten(1);
      copies.push_back(
          internal::CastTask(part, to.narrow(1, column, part.size(1))));
      column += part.size(1);
    }
    return [copies] {
      for (const internal::Stage::Task& copy : copies) copy();
    };
  }

  at::Tensor Joined(const TensorDict& data) const {
    std::vector<at::Tensor> parts;
    for (const Key& key : in_keys_) {
      const at::Tensor value = data.Get(key);
      parts.push_back(
          value.unsqueeze(-1)
              .flatten(data.batch_dims())
              .to(at::promoteTypes(value.scalar_type(), at::kFloat)));
    }
    return at::cat(parts, -1);
  }

  std::vector<Key> in_keys_;
  Key out_key_;
};

}  // namespace

TransformPtr RenameKeys(const TransformKeys& keys) {
  TORCH_CHECK(keys.in_keys.size() == keys.out_keys.size() &&
                  keys.in_keys_inv.size() == keys.out_keys_inv.size(),
              "RenameKeys needs an out-key for each in-key");
  return std::make_shared<internal::KeyedTransform>(keys, /*moves=*/true);
}

TransformPtr SelectKeys(const std::vector<Key>& keys) {
  return std::make_shared<Filter>(keys, /*keeps=*/true);
}

TransformPtr ExcludeKeys(const std::vector<Key>& keys) {
  return std::make_shared<Filter>(keys, /*keeps=*/false);
}

TransformPtr CatTensors(const std::vector<Key>& in_keys, const Key& out_key) {
  return std::make_shared<Concatenation>(in_keys, out_key);
}

}  // namespace tandem
