#include "tandem/trainers/algorithms/on_policy.h"

#include <ATen/ops/arange.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/core/samplers.h"
#include "tandem/modules/plan/parallel.h"
#include "tandem/modules/sequential.h"
#include "tandem/tensordict/layout/direct_copy.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/plain_tensor.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/trainers/algorithms/policy_checks.h"

namespace tandem::internal {

TensorDict ActorCriticParameters(const AlgorithmInputs& inputs,
                                 const char* algorithm) {
  const Model& model = inputs.model;
  if (model.value == nullptr || !Has(model.value->out_keys(), "state_value") ||
      !Has(model.policy->out_keys(), "action_log_prob") ||
      FindExplorer(*model.policy) != nullptr) {
    throw ArgError(c10::str(
        algorithm,
        R"( needs a model like "actor_critic": a policy that ends with a sampler, and a value module that writes "state_value")"));
  }
  RefuseUnscoredActions(*model.policy, inputs.specs);
  RefuseInputs(model, {"advantage", "state_value", "value_target"});
  const Composite carried = model.policy->state_spec();
  for (const auto& [key, spec] :
       Sequential({model.policy, model.value})->state_spec().Leaves()) {
    if (carried.Has(key)) continue;
    throw ArgError(
        c10::str("actors run only the policy, so the value module cannot have "
                 "the recurrent state ",
                 key, " to itself; share the policy's with SharedActorCritic"));
  }
  return TensorDict()
      .Set("policy", model.policy->Parameters())
      .Set("value", model.value->Parameters());
}

Minibatches::Minibatches(const AlgorithmInputs& inputs, const Args& section,
                         int fallback, bool whole_unrolls)
    : inputs_(inputs.model.policy->in_keys()),
      device_(inputs.model.policy->device()),
      recurrent_(!inputs.model.policy->state_spec().Leaves().empty()),
      whole_unrolls_(whole_unrolls),
      count_(section.Get("minibatches", fallback, {.min = 1})) {
  for (const Key& key : inputs.model.value->in_keys()) inputs_.push_back(key);
  for (const Key& key : SampledActions(*inputs.model.policy))
    inputs_.push_back(key);
  inputs_.insert(inputs_.end(), {"action", kActionLogProb, kIsInit});

  const int64_t unroll = inputs.unroll_length;
  const int64_t frames = inputs.fewest_envs * unroll;
  const int64_t given =
      whole_unrolls ? unroll
                    : section.Get("sequence_length", int64_t{0}, {.min = 0});
  if (given > 0 && unroll % given != 0) {
    section.Refuse(
        "sequence_length",
        absl::StrCat("must divide unroll_length, which is ", unroll));
  }
  if (given > 0) {
    length_ = given;
  } else if (recurrent_) {
    length_ = std::clamp<int64_t>(frames / count_, 1, unroll);
    while (unroll % length_ != 0) --length_;
  }
  if (count_ > frames / length_) {
    section.Refuse(
        "minibatches",
        absl::StrCat("is ", count_, ", but an update has only ",
                     frames / length_, length_ == 1 ? " frames" : " sequences",
                     " for a learner"));
  }
}

TensorDict Minibatches::Arrange(const TensorDict& rollout,
                                std::vector<Key> more) const {
  more.insert(more.end(), inputs_.begin(), inputs_.end());
  TensorDict data = rollout.Select(more, /*strict=*/false);
  if (whole_unrolls_) return data;
  return length_ == 1 ? Reshape(data, {-1}) : Reshape(data, {-1, length_});
}

std::vector<at::Tensor> Minibatches::Deal(const TensorDict& data,
                                          Rng& rng) const {
  const int64_t size = data.batch_size()[0];
  const at::Tensor order = at::arange(size, at::kLong);
  auto* rows = order.data_ptr<int64_t>();
  for (int64_t i = size - 1; i > 0; --i)
    std::swap(rows[i], rows[rng.Integer(0, i)]);
  return order.to(device_).tensor_split(count_);
}

TensorDict Minibatches::Take(const TensorDict& data, const at::Tensor& rows) {
  const c10::DimVector size = ReplacePrefix(data.batch_size(), 1, rows.sizes());
  // Fewer are not worth waking a thread for.
  constexpr int64_t kManyRows = 1024;
  std::vector<TensorDict::Leaf> leaves = data.Leaves();
  const bool direct =
      rows.is_cpu() &&
      std::ranges::all_of(leaves, [](const TensorDict::Leaf& leaf) {
        return IsPlain(leaf.second) && leaf.second.is_contiguous() &&
               !leaf.second.requires_grad();
      });
  if (!direct) {
    return data.Apply(
        [&](const at::Tensor& leaf) { return leaf.index_select(0, rows); },
        size);
  }

  const std::span<const int64_t> list(rows.const_data_ptr<int64_t>(),
                                      rows.numel());
  const int64_t parts = rows.numel() < kManyRows ? 1 : ComputeThreads();
  RunInParallel(parts, [&](int64_t part) {
    for (int64_t i = part; i < std::ssize(leaves); i += parts)
      leaves[i].second = DirectRows(leaves[i].second, list);
  });
  TensorDict taken(size, data.device());
  for (const auto& [key, leaf] : leaves) taken.Set(key, leaf);
  return taken;
}

}  // namespace tandem::internal
