#include "tandem/objectives/core/passes.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <vector>

#include "tandem/kernels/switch.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/plan/stages.h"
#include "tandem/objectives/core/columns.h"
#include "tandem/tensordict/layout/direct_copy.h"
#include "tandem/tensordict/layout/plain_tensor.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem::internal {
namespace {

bool NeedsFlattening(const TensorDict& data, const Context& context) {
  return context.time == TimeMode::kStep && data.batch_dims() > 1;
}

std::vector<Key> InputsOf(const TensorDictModule& module) {
  std::vector<Key> keys = module.in_keys();
  keys.emplace_back(kIsInit);
  return keys;
}

// Whether all that `value` would get from its first part is there once `policy`
// has run.
bool SharesFirstPart(const TensorDictModule& policy,
                     const TensorDictModule& value) {
  const auto is_sequential = [](const TensorDictModule& module) {
    return PartsOf(module).stock == Stock::kSequential;
  };
  if (!is_sequential(policy) || !is_sequential(value)) return false;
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

// If `module` is one Mlp, whose rows know nothing of each other: its outputs
// for `successors`, taken from `now` wherever a successor is the following
// step.
std::optional<TensorDict> Reusing(TensorDictModule& module,
                                  const TensorDict& rollout,
                                  const TensorDict& now,
                                  const TensorDict& successors) {
  Stages stages(module);
  const TensorDictModule* stage = stages.Take(Stock::kMlp);
  if (stage == nullptr || !stages.done() || !KernelsEnabled() ||
      !DispatchIsPlain()) {
    return std::nullopt;
  }
  const Key& in_key = stage->in_keys().front();
  const Key& out_key = stage->out_keys().front();
  const at::Tensor before = rollout.Get(in_key);
  const at::Tensor after = successors.Get(in_key);
  if (!IsDense<float>(before) || !IsDense<float>(after) ||
      before.sizes() != after.sizes() || after.numel() == 0) {
    return std::nullopt;
  }
  const int64_t width = after.size(-1);
  const int64_t rows = after.numel() / width;
  const auto* following = before.const_data_ptr<float>() + width;
  const auto* successor = after.const_data_ptr<float>();
  std::vector<int64_t> others;
  for (int64_t row = 0; row < rows;
       ++row, following += width, successor += width) {
    if (row + 1 == rows || !std::equal(successor, successor + width, following))
      others.push_back(row);
  }
  const at::Tensor known = now.Get(out_key);
  const at::Tensor outputs = known.reshape({rows, -1}).roll(-1, 0);
  outputs.index_copy_(
      0, at::tensor(others),
      RunMlp(LayersOf(*stage), DirectRows(after.view({rows, width}), others)));
  return successors.ShallowCopy().Set(out_key, outputs.view(known.sizes()));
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

TensorDict EvaluatedNext(TensorDictModule& module, const TensorDict& rollout,
                         const TensorDict& now, const Context& context) {
  const at::NoGradGuard no_grad;
  TensorDict successors = rollout.GetNested("next").ShallowCopy();
  if (const std::optional<TensorDict> reused =
          Reusing(module, rollout, now, successors)) {
    return *reused;
  }
  for (const auto& [key, spec] : module.state_spec().Leaves())
    successors.Set(key, now.Get(Next(key)));
  // The successors are no sequence: an episode's last is followed by the next
  // one's second.
  Context single = context;
  single.time = TimeMode::kStep;
  return Evaluated(module, successors, single);
}

ActorCriticPass RunActorCritic(TensorDictModule& policy,
                               TensorDictModule& value, const TensorDict& batch,
                               const Key& action, const Context& context) {
  if (NeedsFlattening(batch, context)) {
    std::vector<Key> keys = InputsOf(policy);
    keys.insert(keys.end(), value.in_keys().begin(), value.in_keys().end());
    keys.push_back(action);
    ActorCriticPass flat = RunActorCritic(
        policy, value, Flatten(batch.Select(keys, /*strict=*/false)), action,
        context);
    flat.log_prob = flat.log_prob.reshape(batch.batch_size());
    flat.data = Reshape(flat.data.Select(value.out_keys()), batch.batch_size());
    return flat;
  }
  ActorCriticPass pass = {.data = batch.ShallowCopy()};
  pass.distribution = policy.ActionDistribution(pass.data, context);
  pass.log_prob =
      OnePerRow(TensorDict(batch.batch_size())
                    .Set("action_log_prob",
                         pass.distribution->LogProb(batch.Get(action))),
                "action_log_prob");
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
