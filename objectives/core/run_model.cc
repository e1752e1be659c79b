#include "tandem/objectives/core/run_model.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "tandem/modules/core/module_tensors.h"
#include "tandem/modules/core/samplers.h"
#include "tandem/objectives/core/per_row.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem::internal {
namespace {

bool NeedsFlattening(const TensorDict& data, const Context& context) {
  return context.time == TimeMode::kStep && data.batch_dims() > 1;
}

// Whether all that `value` would get from its first part is there once `policy`
// has run.
bool SharesFirstPart(const TensorDictModule& policy,
                     const TensorDictModule& value) {
  if (!PartsOf(policy).sequential || !PartsOf(value).sequential) return false;
  const auto& parts = PartsOf(policy).modules;
  if (parts.size() < 2 || parts[0].second != PartsOf(value).modules[0].second)
    return false;
  const auto overwrites = [&](const auto& part) {
    return std::ranges::any_of(part.second->out_keys(), [&](const Key& key) {
      return Has(parts[0].second->out_keys(), key) || Has(value.in_keys(), key);
    });
  };
  return std::none_of(parts.begin() + 1, parts.end(), overwrites);
}

}  // namespace

TensorDict Evaluated(TensorDictModule& module, const TensorDict& data,
                     const Context& context) {
  const TensorDict inputs = data.Select(InputsOf(module), /*strict=*/false);
  if (!NeedsFlattening(data, context)) return module.Forward(inputs, context);
  return Reshape(
      module.Forward(Flatten(inputs), context).Select(module.out_keys()),
      data.batch_size());
}

TensorDict EvaluatedFrozen(TensorDictModule& module, const TensorDict& data,
                           const Context& context) {
  std::vector<at::Tensor> frozen;
  const absl::Cleanup thaw = [&] {
    for (const at::Tensor& parameter : frozen)
      parameter.set_requires_grad(true);
  };
  for (const TensorSlot& slot : TensorsByKey(module)) {
    if (slot.tensor.requires_grad())
      frozen.push_back(slot.tensor.set_requires_grad(false));
  }
  return Evaluated(module, data, context);
}

std::vector<Key> InputsOf(const TensorDictModule& module) {
  std::vector<Key> keys = module.in_keys();
  keys.emplace_back(kIsInit);
  return keys;
}

TensorDict SuccessorsOf(const TensorDict& batch,
                        const std::optional<Key>& mask) {
  TensorDict next = batch.GetNested("next").ShallowCopy();
  if (!mask) return next;
  const at::Tensor allowed = next.Get(*mask);
  const at::Tensor empty = allowed.any(-1, /*keepdim=*/true).logical_not();
  return next.Set(*mask, allowed.masked_fill(empty, 1));
}

ActorCriticOutputs RunActorCritic(TensorDictModule& policy,
                                  TensorDictModule& value,
                                  const TensorDict& batch, const Key& action,
                                  const Context& context) {
  if (NeedsFlattening(batch, context)) {
    std::vector<Key> keys = InputsOf(policy);
    keys.insert(keys.end(), value.in_keys().begin(), value.in_keys().end());
    keys.push_back(action);
    for (const Key& own : SampledActions(policy)) keys.push_back(own);
    ActorCriticOutputs flat = RunActorCritic(
        policy, value, Flatten(batch.Select(keys, /*strict=*/false)), action,
        context);
    flat.log_prob = flat.log_prob.reshape(batch.batch_size());
    flat.data = Reshape(flat.data.Select(value.out_keys()), batch.batch_size());
    return flat;
  }
  ActorCriticOutputs pass = {.data = batch.ShallowCopy()};
  for (const auto& [module, scored] : ScorersOf(policy, batch, action)) {
    if (!scored) {
      pass.data = module->Forward(pass.data, context);
      continue;
    }
    const Distribution& distribution = *pass.distributions.emplace_back(
        module->ActionDistribution(pass.data, context));
    const at::Tensor own = OnePerRow(
        TensorDict(batch.batch_size())
            .Set(kActionLogProb, distribution.LogProb(batch.Get(*scored))),
        kActionLogProb);
    pass.log_prob = pass.log_prob.defined() ? pass.log_prob.add(own) : own;
  }
  if (SharesFirstPart(policy, value)) {
    for (const auto& [name, part] :
         PartsOf(value).modules | std::views::drop(1))
      pass.data = part->Forward(pass.data, context);
  } else {
    pass.data = value.Forward(batch.ShallowCopy(), context);
  }
  return pass;
}

}  // namespace tandem::internal
