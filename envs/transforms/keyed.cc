#include "tandem/envs/transforms/keyed.h"

#include <c10/util/FunctionRef.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/envs/core/warnings.h"

namespace tandem::internal {
namespace {

void Complete(const std::vector<Key>& in_keys, std::vector<Key>& out_keys,
              const char* name) {
  if (out_keys.empty()) out_keys = in_keys;
  TORCH_CHECK(out_keys.size() == in_keys.size(), "a transform with ",
              in_keys.size(), " in_keys", name, " cannot have ",
              out_keys.size(), " out_keys", name);
}

// Reads all before it writes any, so that keys can be swapped.
TensorDict Map(
    TensorDict data, const std::vector<Key>& from, const std::vector<Key>& to,
    bool moves,
    c10::function_ref<at::Tensor(size_t, const at::Tensor&)> function) {
  std::vector<std::pair<size_t, at::Tensor>> results;
  for (size_t i = 0; i < from.size(); ++i) {
    if (data.Contains(from[i]))
      results.emplace_back(i, function(i, data.Get(from[i])));
  }
  for (size_t i = 0; moves && i < from.size(); ++i) data.Erase(from[i]);
  for (const auto& [i, result] : results) data.Set(to[i], result);
  return data;
}

class OutwardMap final : public KeyedTransform {
 public:
  OutwardMap(const TransformKeys& keys,
             std::function<at::Tensor(const at::Tensor&)> value,
             std::function<Spec(const Spec&)> spec, RawMap raw)
      : KeyedTransform(keys),
        value_(std::move(value)),
        spec_(std::move(spec)),
        raw_(std::move(raw)) {}

 private:
  at::Tensor Outward(size_t /*i*/, const at::Tensor& value) const override {
    return value_(value);
  }
  Spec OutwardSpec(size_t /*i*/, const Spec& spec) override {
    return spec_(spec);
  }
  Stage::Task RawOutward(const at::Tensor& from,
                         const at::Tensor& to) const override {
    return raw_ == nullptr ? nullptr : raw_(from, to);
  }

  std::function<at::Tensor(const at::Tensor&)> value_;
  std::function<Spec(const Spec&)> spec_;
  RawMap raw_;
};

}  // namespace

Composite& PartWith(EnvSpecs& specs, const Key& key) {
  if (specs.reward.Has(key)) return specs.reward;
  if (specs.done.Has(key)) return specs.done;
  TORCH_CHECK(specs.observation.Has(key), "a transform reads ", key,
              ", but the environment's observation is ", specs.observation);
  return specs.observation;
}

void WarnIfReplaces(const EnvSpecs& specs, const Key& key) {
  if (!specs.provenance.IsOwn(key)) return;
  WarnOnce(c10::str("a transform replaces the environment's observation ", key,
                    "; to keep that, give it another name with RenameKeys"));
}

TransformKeys Completed(TransformKeys keys, const std::vector<Key>& fallback) {
  if (keys.in_keys.empty() && keys.in_keys_inv.empty()) keys.in_keys = fallback;
  Complete(keys.in_keys, keys.out_keys, "");
  Complete(keys.in_keys_inv, keys.out_keys_inv, "_inv");
  return keys;
}

TransformKeys OutwardKeys(const TransformKeys& keys, const Key& fallback) {
  TORCH_CHECK(keys.in_keys_inv.empty(),
              "this transform has no inverse, so it takes no in_keys_inv");
  return Completed(keys, {fallback});
}

TransformKeys InwardKeys(const TransformKeys& keys) {
  TORCH_CHECK(
      keys.in_keys.empty(),
      "this transform acts on actions, so it takes in_keys_inv, not in_keys");
  TransformKeys named = keys;
  if (named.in_keys_inv.empty()) named.in_keys_inv = {"action"};
  return Completed(named);
}

Spec Between(const at::Tensor& low, const at::Tensor& high) {
  return low.isfinite().logical_or(high.isfinite()).any().item<bool>()
             ? Bounded(low, high)
             : Unbounded(low.sizes(), low.options());
}

void PassOnCentral(EnvSpecs& specs, const Key& from, const Key& to) {
  std::vector<Key>& central = specs.provenance.central;
  if (std::ranges::count(central, from) > 0 &&
      std::ranges::count(central, to) == 0)
    central.push_back(to);
}

Spec Mapped(const Spec& spec, TensorDict::LeafFunction function) {
  const at::Tensor a = function(spec.low());
  const at::Tensor b = function(spec.high());
  return Between(a.minimum(b), a.maximum(b));
}

EnvSpecs KeyedTransform::TransformSpecs(EnvSpecs specs) {
  std::vector<std::pair<Composite*, Spec>> outward;
  for (size_t i = 0; const Key& key : keys_.in_keys) {
    Composite& part = PartWith(specs, key);
    outward.emplace_back(&part, OutwardSpec(i++, part[key]));
  }
  for (size_t i = 0; moves_ && i < outward.size(); ++i)
    outward[i].first->Erase(keys_.in_keys[i]);
  for (size_t i = 0; i < outward.size(); ++i) {
    outward[i].first->Set(keys_.out_keys[i], outward[i].second);
    PassOnCentral(specs, keys_.in_keys[i], keys_.out_keys[i]);
  }

  std::vector<std::pair<Key, Spec>> inward;
  const Composite inner = specs.action;
  for (size_t i = 0; i < keys_.in_keys_inv.size(); ++i) {
    const Key& caller = keys_.in_keys_inv[i];
    const Key& own = keys_.out_keys_inv[i];
    if (!inner.Has(own)) {
      // The environment may read the original and ignore the copy.
      TORCH_CHECK(!moves_ && inner.Has(caller), "a transform writes ", own,
                  ", but the environment's action is ", inner);
      InwardSpec(i, inner[caller]);
      continue;
    }
    inward.emplace_back(caller, InwardSpec(i, inner[own]));
    specs.action.Erase(own);
  }
  for (const auto& [key, spec] : inward) specs.action.Set(key, spec);

  const auto follow = [](Key& key, const std::vector<Key>& from,
                         const std::vector<Key>& to) {
    if (const auto found = std::ranges::find(from, key); found != from.end())
      key = to[found - from.begin()];
  };
  for (auto& [action, mask] : specs.action_masks) {
    follow(action, keys_.out_keys_inv, keys_.in_keys_inv);
    if (moves_) follow(mask, keys_.in_keys, keys_.out_keys);
  }
  for (auto& [action, bounds] : specs.provenance.clipped)
    follow(action, keys_.out_keys_inv, keys_.in_keys_inv);
  return specs;
}

TensorDict KeyedTransform::Forward(TensorDict data,
                                   const Context& /*context*/) {
  return Map(
      std::move(data), keys_.in_keys, keys_.out_keys, moves_,
      [this](size_t i, const at::Tensor& value) { return Outward(i, value); });
}

TensorDict KeyedTransform::Inverse(TensorDict data,
                                   const Context& /*context*/) {
  return Map(
      std::move(data), keys_.in_keys_inv, keys_.out_keys_inv, moves_,
      [this](size_t i, const at::Tensor& value) { return Inward(i, value); });
}

std::vector<Stage::Task> KeyedTransform::ExtendOutward(TensorDict& data) const {
  std::vector<Stage::Task> tasks;
  data = Map(data, keys_.in_keys, keys_.out_keys, moves_,
             [&](size_t i, const at::Tensor& from) {
               const at::Tensor example = Outward(i, from);
               if (example.is_same(from)) return from;
               at::Tensor to = BufferLike(example);
               const Stage::Task raw = RawOutward(from, to);
               tasks.push_back(raw != nullptr ? raw : [this, i, from, to] {
                 to.copy_(Outward(i, from));
               });
               return to;
             });
  return tasks;
}

std::optional<std::vector<Stage::Task>> KeyedTransform::ExtendInward(
    TensorDict& inputs) const {
  std::vector<Stage::Task> tasks;
  std::vector<TensorDict::Leaf> outer;
  for (size_t i = 0; i < keys_.in_keys_inv.size(); ++i) {
    const at::Tensor to = inputs.Get(keys_.out_keys_inv[i], at::Tensor());
    if (!to.defined()) continue;
    inputs.Erase(keys_.out_keys_inv[i]);
    const at::Tensor from = BufferLike(to).to(InwardDtype(to.scalar_type()));
    const bool unchanged = Inward(i, from).is_same(from);
    outer.emplace_back(keys_.in_keys_inv[i], unchanged ? to : from);
    if (unchanged) continue;
    const Stage::Task raw = RawInward(i, from, to);
    tasks.push_back(raw != nullptr ? raw : [this, i, from, to] {
      to.copy_(Inward(i, from));
    });
  }
  for (const auto& [key, tensor] : outer) {
    // One entry would have to go to two places.
    if (inputs.Contains(key)) return std::nullopt;
    inputs.Set(key, tensor);
  }
  return tasks;
}

bool KeyedTransform::Uses(const Key& key) const {
  return std::ranges::count(keys_.in_keys, key) +
             std::ranges::count(keys_.out_keys, key) >
         0;
}

bool KeyedTransform::Extend(Stage& stage) {
  const std::optional<std::vector<Stage::Task>> inward =
      ExtendInward(stage.inputs);
  if (!inward) return false;
  for (const Stage::Task& task : *inward) stage.BeforeStep(task);
  for (const Stage::Task& task : ExtendOutward(stage.next))
    stage.AfterStep(task);
  for (const Stage::Task& task : ExtendOutward(stage.fresh))
    stage.AfterReset([task](Stage::Mask /*mask*/) { task(); });
  return true;
}

TransformPtr MapOutward(const TransformKeys& keys,
                        std::function<at::Tensor(const at::Tensor&)> value,
                        std::function<Spec(const Spec&)> spec, RawMap raw) {
  return std::make_shared<OutwardMap>(keys, std::move(value), std::move(spec),
                                      std::move(raw));
}

}  // namespace tandem::internal
